import json

import numpy as np
import pandas as pd
import pytest

import crowdgauge as cg
from crowdgauge.analysis.model import complete_fits
from crowdgauge.beliefs.ratings import SCENARIOS, RatingBelief, scenario
from crowdgauge.numerics.observed_scale import observed_moments
from crowdgauge.planning.sample_size.recovery import Cell, draw_tables
from crowdgauge.runner import run as runner


def test_scenarios_by_name():
    assert len(SCENARIOS) == 24
    assert scenario(" WBTLM ") == scenario("tbtm") == RatingBelief("binary", -1.043, 0.925, 2.025)
    with pytest.raises(cg.InputError, match="wvtl"):
        scenario("wxyz")


def test_ordinal_responses_follow_the_cumulative_logit():
    belief = RatingBelief("ordinal", 0.5, 1, 1, thresholds=(-1, 0.3, 2))
    drawn = belief.draw_responses(np.full(100_000, -0.2), np.random.default_rng(0))
    expected = 1 / (1 + np.exp(0.3 - np.array(belief.thresholds)))
    assert np.bincount(drawn).cumsum()[:3] / len(drawn) == pytest.approx(expected, abs=0.005)


def test_continuous_responses_are_the_effects_plus_noise():
    task, worker = np.divmod(np.arange(40_000), 200)
    belief, generator = scenario("wvtl"), np.random.default_rng(0)
    by_task, by_worker = belief.draw_effects(200, 200, generator)
    response = belief.draw_responses(by_task[task] + by_worker[worker], generator)
    noise = response - by_task[task] - by_worker[worker]
    assert [noise.mean(), noise.std()] == pytest.approx([0.593, 0.224], abs=0.004)
    assert [by_task.std(), by_worker.std()] == pytest.approx([0.267, 0.098], rel=0.15)


def test_observed_moments_are_those_of_simulated_ratings():
    belief, generator = RatingBelief("ordinal", 0.7, 6, 1.5, thresholds=(-2, 0, 3)), np.random.default_rng(1)
    task, worker = generator.normal(0, 6, (2, 400_000)), generator.normal(0, 1.5, (2, 400_000))
    first, same_task, same_worker = (
        belief.draw_responses(task[i] + worker[j], generator) for i, j in ((0, 0), (0, 1), (1, 0))
    )
    total, by_task, by_worker = np.cov([first, same_task, same_worker])[0]
    expected = (first.mean(), by_task, by_worker, total - by_task - by_worker)
    assert observed_moments(0.7, 6, 1.5, belief.thresholds) == pytest.approx(expected, abs=0.012)


def test_gaussian_errors_match_their_closed_forms():
    tasks, workers, (task, worker, noise) = 40, 30, np.square([0.267, 0.098, 0.224])
    table = cg.study(cg.Crowd.continuous(), tasks, workers, replicates=6000).table.loc[tasks, workers]

    def effect_mse(variance, levels, ratings_each):
        """With known variances, plus the 2/levels of the shrinkage that estimating them costs."""
        shrinkage = noise / (noise + ratings_each * variance)
        known = variance / levels + (1 - 1 / levels) * variance * shrinkage
        return known + 2 / levels * shrinkage * noise / ratings_each

    expected = pd.Series(
        {
            "mean": task / tasks + worker / workers + noise / tasks / workers,
            "task_effects": effect_mse(task, tasks, workers),
            "worker_effects": effect_mse(worker, workers, tasks),
        }
    )
    found = table.loc[expected.index]
    assert (abs(found["mse"] - expected) < 3 * found["mse_error"]).all()
    assert (found["mse_error"] < 0.02 * expected).all()
    assert (abs(found["bias"]) < 3 * found["bias_error"]).all()


@pytest.mark.parametrize(("name", "method"), [("wvtm", "reml"), ("wbtl", "laplace"), ("wbth", "laplace")])
def test_batched_fits_equal_single_fits(name, method):
    belief, batch = scenario(name), runner.Replicates(1, range(6))
    tables = draw_tables(Cell(belief, 14, 12), batch)[0]
    fits = complete_fits.fit_tables(belief.scale.refits_logits, tables, batch.reasons)
    task, worker = np.indices((14, 12)).reshape(2, -1) + 10
    for row, table in enumerate(tables):
        frame = pd.DataFrame({"task": task, "worker": worker, "response": table.ravel()})
        single = cg.fit(cg.read_ratings(frame, scale=belief.scale), method=method)
        ours = [*fits.parameters[row, :3], *fits.task_effects[row], *fits.worker_effects[row]]
        effects = [*single.tasks["effect"], *single.workers["effect"]]
        assert ours == pytest.approx([single.intercept, single.task_sd, single.worker_sd, *effects], abs=2e-3)


@pytest.mark.parametrize("name", ["wvtl", "wbtl"])
def test_batching_changes_no_digit(name, monkeypatch):
    expected = cg.study(scenario(name), [9, 31], [4, 17], replicates=30).table
    monkeypatch.setattr(runner, "_CHUNK_REPLICATES", 1)
    found = cg.study(scenario(name), [31, 9], [17, 4], replicates=30).table
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_data_sets_that_cannot_be_fitted_are_counted_not_scored():
    found = cg.study(cg.Crowd.scenario("wbwh"), tasks=10, workers=[1, 2], replicates=50)
    lone, pair = (found.table.loc[10, workers, "task_sd"] for workers in (1, 2))
    assert lone["failed"] == 50
    assert np.isnan(lone["mse"])
    assert 0 < pair["failed"] == 50 - pair["fitted"] < 50
    assert found.failures == {complete_fits.TOO_SMALL: 50, complete_fits.SEPARATION: pair["failed"]}
    assert "one worker" in found.summary()
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["table"][0]["mse"] is None


@pytest.mark.parametrize(
    "options",
    [
        {"tasks": 0},
        {"tasks": []},
        {"workers": [2.5]},
        {"tasks": 10**7},
        {"workers": range(1, 10**12)},
        {"crowd": cg.Crowd.choice()},
        {"crowd": cg.Crowd.continuous(task_sd=1e90)},
        {"crowd": cg.Crowd.binary(mean=90)},
    ],
)
def test_bad_studies_are_refused(options):
    with pytest.raises(cg.CrowdgaugeError):
        cg.study(**{"crowd": cg.Crowd.continuous(), **options})
