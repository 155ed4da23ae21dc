"""Crowds learnt from pilots."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crowdgauge as cg

STUDY = cg.Design(5000, 100, 5)
TYPICAL = cg.Crowd.typical(0.72, 4)


def pilot(crowd, tasks=150, answers=3, seed=0):
    return cg.simulate(cg.Design(tasks, 60, answers), crowd, seed)


def accuracy(ratings, design=STUDY):
    return cg.forecast(design, cg.Crowd.from_pilot(ratings)).accuracy


def width(found):
    return found.high - found.low


def table(rows, **options):
    return cg.read_ratings(pd.DataFrame(rows, columns=["task", "worker", "response"]), **options)


@pytest.mark.parametrize("crowd", [TYPICAL, cg.Crowd.choice(3, 0.4), cg.Crowd.choice(9)])
def test_a_large_pilot_recovers_a_simulated_crowd(crowd):
    ratings = cg.simulate(cg.Design(900, 600, 5), crowd)
    assert accuracy(ratings).mean == pytest.approx(cg.forecast(STUDY, crowd).accuracy.mean, abs=0.025)


def test_tasks_on_which_everyone_is_wrong_set_a_ceiling():
    gold = pd.DataFrame({"task": range(120), "truth": ["abc"[task % 3] for task in range(120)]})
    rows = [(t, (t + w) % 20, "abc"[(t + (t < 30)) % 3]) for t in range(120) for w in range(5)]
    crowd = cg.Crowd.from_pilot(table(rows, gold=gold))
    assert cg.forecast(cg.Design(5000, 100, 25), crowd).accuracy.mean == pytest.approx(0.75, abs=0.03)


def test_less_evidence_widens_the_range():
    small = pilot(TYPICAL)
    without_gold = cg.forecast(STUDY, cg.Crowd.from_pilot(replace(small, gold=None)))
    assert width(without_gold.accuracy) > 1.5 * width(accuracy(small))
    assert width(accuracy(pilot(TYPICAL, 30))) > width(accuracy(small)) > width(accuracy(pilot(TYPICAL, 600)))
    assert "no gold" in without_gold.summary()


def test_a_new_panel_is_less_certain_after_a_pilot_with_few_workers():
    crowd = cg.Crowd.from_pilot(cg.simulate(cg.Design(300, 8, 3), TYPICAL))
    same, new = (
        cg.forecast(cg.Design(5000, 8, 3, assignment=way), crowd).accuracy for way in ("random", "balanced")
    )
    assert new.mean == same.mean
    assert width(new) > 1.2 * width(same)


def test_a_nearly_perfect_crowd_is_not_marked_down_for_lacking_gold():
    found = accuracy(replace(pilot(cg.Crowd.choice(9), 400, 5), gold=None))
    assert found.high > 0.99
    assert found.mean > 0.96


def test_skewed_workloads_carry_over_into_simulations():
    rng = np.random.default_rng(0)
    appetite = 1 / np.arange(1, 61)
    workers = [rng.choice(60, 3, replace=False, p=appetite / appetite.sum()) for _ in range(200)]
    crowd = cg.Crowd.from_pilot(table([(t, w, "abc"[t % 3]) for t, row in enumerate(workers) for w in row]))
    loads = cg.simulate(cg.Design(1000, 60, 3), crowd).worker_counts
    assert loads.max() > 3 * np.median(loads)


@settings(max_examples=3)
@given(st.integers(0, 1000), st.sampled_from([TYPICAL, cg.Crowd.continuous()]))
def test_row_order_and_ids_change_nothing(seed, crowd):
    ratings, rng = pilot(crowd, 40, seed=seed), np.random.default_rng(seed)
    frame = ratings.to_frame()
    frame = pd.concat([frame, frame.head(9).assign(response=frame["response"].tail(9).to_numpy())])
    names = {
        old: f"x{new}"
        for ids in (ratings.task_ids, ratings.worker_ids)
        for old, new in zip(ids, rng.permutation(len(ids)), strict=True)
    }
    other = frame.sample(frac=1, random_state=seed).replace({"task": names, "worker": names})
    first, second = (cg.forecast(STUDY, cg.Crowd.from_pilot(cg.read_ratings(one))) for one in (frame, other))
    for name, figure in first.figures.items():
        assert vars(second.figures[name]) == pytest.approx(vars(figure), rel=1e-5)


def test_repeated_answers_are_not_taken_for_agreement():
    frame = pilot(cg.Crowd.continuous()).to_frame()
    once, thrice = (cg.Crowd.from_pilot(cg.read_ratings(pd.concat([frame] * n))) for n in (1, 3))
    assert thrice.belief.task_sd == pytest.approx(once.belief.task_sd)


@pytest.mark.parametrize("crowd", [cg.Crowd.continuous(), cg.Crowd.binary(), cg.Crowd.ordinal()])
def test_a_pilot_of_ratings_recovers_their_reliability(crowd):
    found = cg.forecast(STUDY, cg.Crowd.from_pilot(pilot(crowd, 300, 4))).reliability
    exact = cg.forecast(STUDY, crowd).reliability
    assert found.mean == pytest.approx(exact.mean, abs=0.05)
    assert width(found) > 1.3 * width(exact)


def test_two_valued_answers_are_forecast_both_ways_and_gold_puts_accuracy_first():
    labelled = pilot(cg.Crowd.typical(0.8, labels=("0", "1")))
    gold = pd.DataFrame({"task": labelled.task_ids, "truth": labelled.gold})
    for truth, metric in ((gold, "accuracy"), (None, "reliability")):
        ratings = cg.read_ratings(labelled.to_frame(), gold=truth)
        plan = cg.plan(cg.Crowd.from_pilot(ratings), workers_per_task=3)
        assert (ratings.scale, plan.metric) == ("binary", metric)
        assert {"accuracy", "reliability"} <= plan.forecast.figures.keys()


def test_a_pilot_with_several_ticks_is_forecast_per_option():
    forecast = cg.forecast(STUDY, cg.Crowd.from_pilot(pilot(cg.Crowd.choice(4, tick_share=0.2))))
    assert forecast.answer_accuracy.mean == pytest.approx(0.82, abs=0.04)
    assert "share of options" in forecast.summary()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(t, t % 5, "abc"[t % 3]) for t in range(30)], "gold or a second worker"),
        ([(t, w, "cat") for t in range(30) for w in range(3)], "Every answer"),
    ],
)
def test_a_pilot_that_shows_nothing_says_what_to_collect(rows, cause):
    with pytest.raises(cg.NotEstimableError, match=cause):
        cg.Crowd.from_pilot(table(rows, scale="choice"))


@pytest.mark.parametrize(("name", "of_all_answers"), [("dog", 0.8222), ("senti_1k", 0.9335)])
def test_three_real_answers_foretell_the_published_accuracy_of_all(shared, name, of_all_answers):
    folder = shared / "data" / "choice" / name
    frame = pd.read_csv(folder / "ratings.csv", dtype=str)
    few = frame.sample(frac=1, random_state=0).groupby("task").head(3)
    ratings = cg.read_ratings(few, scale="choice", gold=folder / "truth.csv")
    found = accuracy(ratings, cg.Design(ratings.n_tasks, ratings.n_workers, len(frame) // ratings.n_tasks))
    assert found.low <= of_all_answers <= found.high
