"""Validity against a reference."""

import numpy as np
import pandas as pd
import pytest
from panels import panel
from scipy import stats
from seeded import study

import crowdgauge as cg
from crowdgauge.analysis.agreement.validity import TaskMeasure, correlate


def test_correlations_match_scipy_however_the_reference_is_given():
    frame = study(5, "continuous", tasks=40, workers=8)
    reference = (frame.groupby("task")["response"].first() / 10).round()
    ratings = cg.read_ratings(
        frame.assign(Acoustic=frame["task"].map(reference)), gold=reference.rename("truth").reset_index()
    )
    scores = cg.fit(ratings).tasks["score"]
    for given in ("acoustic", reference[::-1], reference.to_dict(), None):
        found = cg.validity(ratings, given)
        assert found.spearman.estimate == pytest.approx(stats.spearmanr(scores, reference).statistic)
    pearson = stats.pearsonr(scores, reference).confidence_interval()
    assert (found.pearson.low, found.pearson.high) == pytest.approx(tuple(pearson))


def test_the_interval_covers():
    rng, truth = np.random.default_rng(0), 6 / np.pi * np.arcsin(0.8 / 2)
    ratings = cg.read_ratings(study(0, "continuous", tasks=40, workers=1))
    covered = []
    for _ in range(1000):
        x, noise = rng.normal(size=(2, 40))
        scored = type(ratings)(
            ratings.task, ratings.worker, x, ratings.task_ids, ratings.worker_ids, "continuous"
        )
        rho = correlate(scored, TaskMeasure("y", 0.8 * x + 0.6 * noise), None).spearman
        covered.append(rho.low <= truth <= rho.high)
    assert 0.92 <= np.mean(covered) <= 0.98


def test_tasks_without_a_value_are_left_out_and_means_serve_without_a_model():
    found = cg.validity(
        panel("1.5 / 2.5 / 3.5 / 4.5 / 9"), pd.Series({"000": 9, "001": 7, "002": 5, "003": 0})
    )
    assert (found.n_tasks, found.spearman.estimate) == (4, -1)
    assert "mean ratings" in found.summary()


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (None, "no gold"),
        ("pitch", "No column"),
        ("speaker", "must hold numbers"),
        ({"elsewhere": 1}, "no number for any task"),
        ({"t00000": 1, "t00001": 2}, "needs 4 tasks"),
        ({f"t{task:05}": 1 for task in range(9)}, "same value"),
    ],
)
def test_a_reference_that_cannot_serve(reference, message):
    with pytest.raises(cg.CrowdgaugeError, match=message):
        cg.validity(cg.read_ratings(study(0, "continuous", tasks=12, workers=4, speakers=3)), reference)
