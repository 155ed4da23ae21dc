import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crowdgauge as cg

SLIDER = cg.Crowd.continuous(0.5, task_sd=0.3, worker_sd=0.1, residual_sd=0.2)
SDS = st.floats(0.01, 10)


@given(SDS, SDS, SDS, st.floats(0.05, 0.99))
def test_a_reliability_takes_the_fewest_workers_that_reach_it(task_sd, worker_sd, residual_sd, target):
    def icc(workers):
        return workers * task_sd**2 / (workers * task_sd**2 + worker_sd**2 + residual_sd**2)

    size = cg.sample_size(
        cg.Crowd.continuous(0, task_sd, worker_sd, residual_sd), tasks=20, reliability=target
    ).size
    assert icc(size - 1) < target <= icc(size) + 1e-12
    mirrored = cg.Crowd.continuous(0, worker_sd, task_sd, residual_sd)
    assert cg.sample_size(mirrored, workers=20, reliability=target).size == size


def test_an_exact_answer_is_not_rounded_up():
    assert cg.sample_size(SLIDER, tasks=20, reliability=0.9).size == 5


def test_binary_reliability_is_that_of_the_share_of_yes():
    # Spearman-Brown from the population kappa of .453.
    assert cg.sample_size(cg.Crowd.binary(), tasks=40, reliability=0.9).size == 11


def test_the_promised_precision_comes_true():
    size = cg.sample_size(SLIDER, tasks=50, precision=0.1).size
    mse = cg.study(SLIDER, 50, size, replicates=3000).table.loc[50, size, "mean"]["mse"]
    assert 1.96 * np.sqrt(mse) == pytest.approx(0.1, rel=0.04)


def test_a_target_that_workers_cannot_reach_says_what_would():
    found = cg.sample_size(SLIDER, tasks=20, precision=0.1)
    assert found.size is None
    assert "No number of workers" in found.summary()
    assert "at least 35 tasks" in found.summary()
    assert cg.sample_size(SLIDER, tasks=35, precision=0.1).size
    assert cg.sample_size(cg.Crowd.binary(task_sd=0), tasks=20, reliability=0.5).size is None
    assert "billion" in cg.sample_size(SLIDER, tasks=20, precision=1e-20).summary()


def test_a_pilots_uncertainty_gives_a_range():
    draws = tuple(cg.Crowd.continuous(0.5, sd, 0.1, 0.2).belief for sd in (0.15, 0.3, 0.5))
    found = cg.sample_size(cg.Crowd(SLIDER.belief, draws), tasks=20, reliability=0.9)
    assert "from 2 to 20 workers" in found.summary()


@pytest.mark.parametrize(
    ("cost", "penalty"),
    [("exponential", np.expm1), ("power", np.square), ("linear", lambda scaled: scaled)],
)
def test_the_utility_finds_the_minimum_of_the_exact_curve(cost, penalty):
    sizes = np.arange(2, 200)
    mse = 0.3**2 / 200 + (0.1**2 + 0.2**2 / 200) / sizes
    exact = sizes[1:][np.argmin(-2e5 * np.diff(mse) + penalty(0.075 * sizes[1:]))]
    found = cg.sample_size(SLIDER, tasks=200, cost=cost, worth=2e5, of="mean", replicates=300)
    assert found.size == pytest.approx(exact, abs=2)
    assert found.curve["utility"].idxmin() == found.size
    assert json.dumps(found.to_dict(), allow_nan=False)


def test_the_default_worth_ignores_the_unit_and_the_printed_equation_does_not_work():
    in_percent = cg.Crowd.continuous(50, 30, 10, 20)
    sizes = [cg.sample_size(crowd, workers=20, replicates=200).size for crowd in (SLIDER, in_percent)]
    assert sizes[0] == pytest.approx(sizes[1], abs=1)
    assert sizes[0] > 10
    literal = cg.sample_size(SLIDER, workers=20, worth=1, replicates=50)
    assert literal.size == 3
    assert "smallest size tried" in literal.summary()


def test_a_small_gain_is_found_although_the_few_workers_dominate_the_error():
    # The mean's MSE is 0.001 + 0.00011 / tasks, and its Monte Carlo error is larger than all that tasks remove.
    sizes = np.arange(2, 80)
    exact = sizes[1:][np.argmin(-1e7 * np.diff(0.00011 / sizes) + np.expm1(0.075 * sizes[1:]))]
    found = cg.sample_size(cg.Crowd.scenario("tvth"), workers=10, of="mean", worth=1e7)
    assert abs(found.size - exact) <= 3 * found.error < 9


def test_ratings_that_cannot_be_fitted_give_no_size():
    with pytest.raises(cg.NotEstimableError, match="cannot be fitted"):
        cg.sample_size(cg.Crowd.binary(mean=-12), tasks=10, replicates=20)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tasks": 10, "workers": 10},
        {"tasks": 1},
        {"tasks": 10**6},
        {"tasks": 10, "reliability": 90},
        {"tasks": 10, "reliability": 0.9, "cost": "linear"},
        {"tasks": 10, "precision": float("nan")},
        {"tasks": 10, "weight": 0},
        {"tasks": 10, "worth": -1},
        {"tasks": 10, "cost": "cubic"},
    ],
)
def test_bad_questions_are_refused(options):
    with pytest.raises(cg.CrowdgaugeError):
        cg.sample_size(SLIDER, **options)
