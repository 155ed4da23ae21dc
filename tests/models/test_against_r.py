"""Estimates against lme4, lmerTest and ordinal, as stored by references/make.py."""

import json
from pathlib import Path

import numpy as np
import pytest
from formula_cases import CASES as FORMULAS
from formula_cases import REAL as REAL_FORMULAS
from formula_cases import fit_case
from seeded import CASES, REAL, study

import crowdgauge as cg

REFERENCES = json.loads((Path(__file__).parent / "references/r.json").read_text())
OF_FORMULAS = json.loads((Path(__file__).parent / "references/formulas.json").read_text())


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
    for table, effects in (
        (fit.tasks, reference["task_effects"]),
        (fit.workers, reference["worker_effects"]),
    ):
        if effects:
            assert table["effect"].to_numpy()[:5] == pytest.approx(effects, abs=1e-3 * size)


def check_formula(fit, reference):
    check(fit, reference)
    pairs = fit.correlations.fillna(0)
    covariances = sorted(row.estimate * fit.sd(row.first) * fit.sd(row.second) for row in pairs.itertuples())
    assert covariances == pytest.approx(
        reference["covariances"], rel=1e-3, abs=1e-4 * max(reference["sds"]) ** 2
    )
    assert fit.coefficients["se"].to_numpy() == pytest.approx(reference["errors"], rel=1e-3)
    if fit.linear:
        assert fit.coefficients["df"].to_numpy() == pytest.approx(reference["df"], rel=1e-3)
        # In a / b, lmerTest tests a at the first level of b. Ours averages over b, as emmeans does.
        first = int("group / " in fit.formula)
        assert fit.tests["f"].to_numpy()[first:] == pytest.approx(reference["f"][first:], rel=1e-3)
        assert fit.tests["df2"].to_numpy()[first:] == pytest.approx(reference["df_error"][first:], rel=1e-3)


@pytest.mark.parametrize("name", CASES)
def test_simulated_design(name):
    design, options = CASES[name]
    check(cg.fit(cg.read_ratings(study(**design), scale=design["scale"]), **options), REFERENCES[name])


@pytest.mark.parametrize("name", REAL)
def test_real_data(name, shared):
    folder, options = REAL[name]
    ratings = cg.read_ratings(shared / "data" / folder / "ratings.csv", scale=folder.split("/")[0])
    check(cg.fit(ratings, **{"method": "reml", **options}), REFERENCES[name])


@pytest.mark.parametrize("name", FORMULAS)
def test_formula_on_simulated_ratings(name):
    fit, reference = fit_case(name), OF_FORMULAS[name]
    if name == "singular factor":  # lme4 warns that it did not converge, and stops just above this deviance.
        assert reference["deviance"] - 1e-3 < fit.deviance < reference["deviance"]
    else:
        check_formula(fit, reference)


@pytest.mark.parametrize("name", REAL_FORMULAS)
def test_formula_on_real_ratings(name, shared):
    check_formula(fit_case(name, shared), OF_FORMULAS[name])
