"""Estimates against lme4, lmerTest and ordinal, as stored by references/make.py."""

import json
from pathlib import Path

import numpy as np
import pytest
from seeded import CASES, REAL, study

import crowdgauge as cg

REFERENCES = json.loads((Path(__file__).parent / "references/r.json").read_text())


def check(fit, reference):
    assert fit.converged
    assert fit.deviance == pytest.approx(reference["deviance"], abs=1e-3)
    size = max(reference["sds"])
    assert np.sort(np.sqrt(fit.solution.variances)) == pytest.approx(
        reference["sds"], rel=1e-3, abs=1e-4 * size
    )
    coefficients = fit.coefficients
    # Near zero a relative error means nothing, and glmer itself stops a thousandth of a standard error short.
    slack = 1e-3 * np.maximum(np.abs(reference["estimates"]), 2 * np.array(reference["errors"]))
    assert (np.abs(coefficients["estimate"] - reference["estimates"]) < slack).all()
    assert coefficients["se"].to_numpy() == pytest.approx(
        reference["errors"], rel=1e-3 if fit.linear else 2e-2
    )
    if reference["df"]:
        assert coefficients["df"].to_numpy() == pytest.approx(reference["df"], rel=5e-3)
    assert fit.tasks["effect"].to_numpy()[:5] == pytest.approx(reference["task_effects"], abs=1e-3 * size)
    assert fit.workers["effect"].to_numpy()[:5] == pytest.approx(reference["worker_effects"], abs=1e-3 * size)


@pytest.mark.parametrize("name", CASES)
def test_simulated_design(name):
    design, options = CASES[name]
    check(cg.fit(cg.read_ratings(study(**design), scale=design["scale"]), **options), REFERENCES[name])


@pytest.mark.parametrize("name", REAL)
def test_real_data(name, shared):
    folder, options = REAL[name]
    ratings = cg.read_ratings(shared / "data" / folder / "ratings.csv", scale=folder.split("/")[0])
    check(cg.fit(ratings, **options), REFERENCES[name])
