"""Forecasts against closed forms and against whole simulated studies."""

import numpy as np
import pytest

import crowdgauge as cg
from crowdgauge.planning.simulation.trial import run_trial

UNEVEN = cg.Crowd.choice(3, hard_share=0.4, alpha=3, beta=1.5)


def outcomes(design, crowd, runs):
    rng, beliefs = np.random.default_rng(1), crowd.draws or (crowd.belief,)
    return np.array(
        [run_trial(design, beliefs[run % len(beliefs)], rng).task_accuracy for run in range(runs)]
    )


@pytest.mark.parametrize(
    ("options", "hard_share", "beta", "right"),
    [(9, 0, 2.3, 0.951), (9, 0, 3.3, 0.931), (3, 0, 2.3, 0.871), (3, 0.4, 2.3, 0.784), (5, 1, 2.3, 0.736)],
)
def test_single_answers_match_the_integrals_of_the_crowded_model(options, hard_share, beta, right):
    forecast = cg.forecast(cg.Design(100, 10, 1), cg.Crowd.choice(options, hard_share, beta=beta))
    assert forecast.accuracy.mean == pytest.approx(right, abs=6e-4)
    assert forecast.replicates == 0


@pytest.mark.parametrize(
    ("design", "crowd"),
    [
        (cg.Design(500, 40, 4), UNEVEN),
        (cg.Design(2000, 6, 3), UNEVEN),
        (cg.Design(500, 40, 5), cg.Crowd.typical(0.7, 4)),
        (cg.Design(600, 30, 3, screen_share=0.25, screen_workers_per_task=5), UNEVEN),
        (cg.Design(500, 40, 2, top_up=1), UNEVEN),
        (cg.Design(300, 40, 3), cg.Crowd.choice(4, tick_share=0.2)),
    ],
)
def test_the_mean_and_range_are_those_of_whole_simulated_studies(design, crowd):
    expected, actual = cg.forecast(design, crowd).accuracy, outcomes(design, crowd, 400)
    assert expected.mean == pytest.approx(actual.mean(), abs=0.007)
    assert 0.84 <= np.mean((expected.low <= actual) & (actual <= expected.high)) <= 0.97


def test_a_miniature_gains_as_much_as_the_study_that_it_stands_for():
    design = cg.Design(60_000, 1500, 3, screen_share=0.1, max_tasks_per_worker=250)
    expected = cg.forecast(design, UNEVEN).accuracy
    assert expected.mean == pytest.approx(outcomes(design, UNEVEN, 8).mean(), abs=0.004)
    assert expected.mean > cg.forecast(cg.Design(60_000, 1500, 3), UNEVEN).accuracy.high


def test_the_forecast_follows_the_aggregator():
    design, crowd = cg.Design(600, 20, 5), cg.Crowd.choice(2, alpha=1.5, beta=0.8)
    studies = [cg.simulate(design, crowd, seed) for seed in range(12)]
    gains = [
        np.mean(cg.aggregate(one, use_gold=False).tasks["label"] == one.gold)
        - np.mean(cg.aggregate(one, "majority", use_gold=False).tasks["label"] == one.gold)
        for one in studies
    ]
    gain = cg.forecast(design, crowd, "auto").accuracy.mean - cg.forecast(design, crowd).accuracy.mean
    assert gain == pytest.approx(np.mean(gains), rel=0.5)


def test_a_very_deep_vote_approaches_the_ceiling_from_below():
    means = [cg.forecast(cg.Design(100, 5000, k), UNEVEN).accuracy.mean for k in (51, 100, 101, 5000)]
    assert means == sorted(means)
    assert means[-1] == pytest.approx(cg.plan(UNEVEN, workers_per_task=1).ceiling.mean, abs=0.002)


def test_ratings_follow_spearman_and_brown():
    crowd = cg.Crowd.continuous(0, 3, 1, 2)
    forecast = cg.forecast(cg.Design(40, 9, 9), crowd)
    assert forecast.accuracy is None
    assert forecast.reliability.mean == pytest.approx(9 / (9 + 5 / 9))
    assert forecast.panel_correlation.mean == pytest.approx(9 / (9 + 4 / 9))
    assert forecast.precision.mean == pytest.approx(1.96 * np.sqrt(9 / 40 + 1 / 9 + 4 / 360), rel=1e-4)


@pytest.mark.parametrize("crowd", [cg.Crowd.continuous(), cg.Crowd.binary(), cg.Crowd.ordinal()])
def test_two_simulated_panels_correlate_as_forecast(crowd):
    expected, found = cg.forecast(cg.Design(80, 200, 3), crowd).reliability, []
    for seed in range(500):
        ratings = cg.simulate(cg.Design(80, 200, 6), crowd, seed)
        panels = ratings.values.reshape(80, 2, 3).mean(axis=2)
        found.append(np.corrcoef(panels.T)[0, 1])
    assert expected.mean == pytest.approx(np.mean(found), abs=0.015)
    assert 0.83 <= np.mean([expected.low <= value <= expected.high for value in found]) <= 0.97


def test_a_seed_repeats_a_forecast():
    design = cg.Design(300, 20, 3, screen_share=0.2)
    first, again, other = (cg.forecast(design, UNEVEN, seed=seed).accuracy for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("options", [{"aggregate": "mode"}, {"seed": -1}, {"crowd": "good"}])
def test_bad_arguments_are_refused(options):
    with pytest.raises(cg.CrowdgaugeError):
        cg.forecast(**{"design": cg.Design(10, 5, 3), "crowd": UNEVEN} | options)
