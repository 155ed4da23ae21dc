"""Worker screening on planted guessers and on small worked cases."""

import numpy as np
import pandas as pd
import pytest
from panels import panel
from seeded import study

import crowdgauge as cg

GUESSERS = ["w00000", "w00001", "w00002"]


def planted(scale, seed=0, tasks=600):
    frame = study(seed, "ordinal" if scale == "choice" else scale, tasks, 30, per_task=6, task_sd=4.0)
    shuffled = np.random.default_rng(seed).permutation(frame["response"])
    return frame.assign(response=frame["response"].mask(frame["worker"].isin(GUESSERS), shuffled))


def gold(*truths):
    return pd.DataFrame({"task": [f"{task:03}" for task in range(len(truths))], "truth": truths})


@pytest.mark.parametrize("scale", ["continuous", "ordinal", "binary", "choice"])
def test_the_default_finds_the_guessers_and_nobody_else(scale):
    frame = planted(scale)
    found = cg.screen(cg.read_ratings(frame, scale=scale))
    assert sorted(found.excluded) == GUESSERS
    assert found.wrongly_excluded < 0.01
    assert (found.workers.loc[GUESSERS, "reason"] != "").all()
    clean = cg.read_ratings(frame[~frame["worker"].isin(GUESSERS)], scale=scale)
    before, after = found.comparison.loc["krippendorff_alpha"]
    assert before < after == pytest.approx(cg.reliability(clean)["krippendorff_alpha"].estimate)
    assert sum(found.kept.account.dropped.values()) == len(frame) - clean.n_ratings

    renamed = frame.sample(frac=1, random_state=1).assign(task=lambda rows: rows["task"].str[::-1])
    pd.testing.assert_frame_equal(
        cg.screen(cg.read_ratings(renamed, scale=scale)).workers, found.workers, atol=1e-4
    )


def test_leniency_and_a_narrow_range_are_no_fault_but_a_reversed_scale_is():
    frame = study(0, "continuous", tasks=60, workers=12, task_sd=2.0)
    habits = {"w00000": lambda y: 90 + y / 20, "w00001": lambda y: 100 - y, "w00002": lambda y: 0 * y + 50}
    for worker, habit in habits.items():
        frame["response"] = frame["response"].mask(frame["worker"] == worker, habit)
    reasons = cg.screen(cg.read_ratings(frame)).workers.query("excluded")["reason"]
    assert reasons.index.tolist() == ["w00001", "w00002"]
    assert reasons.str.split().str[:2].tolist() == [["runs", "against"], ["gives", "the"]]


@pytest.mark.parametrize("habit", [lambda y: 0 * y, lambda y: 100 - y])
def test_a_worker_at_the_wrong_end_fails_even_where_tasks_are_alike(habit):
    frame = study(0, "continuous", tasks=100, workers=40, per_task=4, task_sd=0.2)
    frame["response"] = np.minimum(95 + 8 * (frame["response"] - 50) / frame["response"].std(), 100)
    assert cg.screen(cg.read_ratings(frame)).excluded.empty
    frame["response"] = frame["response"].mask(frame["worker"].isin(GUESSERS), habit)
    found = cg.screen(cg.read_ratings(frame))
    assert sorted(found.excluded) == GUESSERS
    assert "below the other workers" in found.summary()


@pytest.mark.parametrize("scale", ["continuous", "choice"])
def test_a_few_answers_convict_nobody(scale):
    frame = study(0, "ordinal", tasks=60, workers=150, per_task=5, task_sd=3.0)
    assert cg.screen(cg.read_ratings(frame, scale=scale)).excluded.empty


@pytest.mark.parametrize("rule", ["few_errors", "agreement", "median"])
def test_the_reported_loss_of_good_workers_is_the_real_one(rule):
    found = cg.screen(cg.read_ratings(planted("continuous", tasks=150)), rule)
    assert found.wrongly_excluded == pytest.approx(found.workers["excluded"].drop(GUESSERS).mean(), abs=0.02)


def test_gold_against_chance_is_a_binomial_test():
    # Guessing gets 9 of 10 right 1.1% of the time, and 8 of 10 right 5.5%.
    rows = [
        "y y y y y n n n n y n",
        "y y y y y n n n y y n",
        "y y . . . . . . . . n",
        "n y . . . . . . . . n",
    ]
    ratings = panel("/".join([*rows, ". . . . . . . . . . n"]), rows="worker", gold=gold(*"yyyyynnnnn"))
    found = cg.screen(ratings, "gold")
    assert found.workers["excluded"].tolist() == [False, True, False, True, False]
    assert found.workers.at["001", "reason"] == "right on 8 of 10 gold tasks"
    assert "1 worker who did no gold task" in found.summary()


@pytest.mark.parametrize("truths", [(100, 100, 100, 0, 0, 0), (5, 4, 5, 1, 2, 1), (90, 100, 100)])
def test_catch_trials_on_a_slider(truths):
    text = "90 80 70 0 10 20 / 100 95 60 30 5 40 / 10 20 70 90 80 30"
    found = cg.screen(panel(text, rows="worker", scale="continuous", gold=gold(*truths)), "gold")
    assert found.excluded.tolist() == ["002"]


@pytest.mark.parametrize(
    ("rule", "passing"),
    [("few_errors", ["000", "001", "004"]), ("agreement", ["000", "001", "004"]), ("median", ["000", "001"])],
)
def test_the_crowded_rules(rule, passing):
    text = "a b c a b / a b c a c / a b c b a / b c a a b / a . . . ."
    found = cg.screen(panel(text, rows="worker", gold=gold(*"abcab")), rule)
    assert found.kept.worker_ids.tolist() == passing


def test_multi_answer_gold_earns_the_overlap():
    ratings = panel("a|b c / a c / c a|b", rows="worker", scale="multi", gold=gold("a|b", "c"))
    assert cg.screen(ratings, "gold").workers["score"].tolist() == [1, 0.75, 0]


def test_a_rule_that_nobody_passes():
    found = cg.screen(panel("b a / b a", rows="worker", gold=gold("a", "b")), "gold")
    assert found.kept is None
    assert "No worker passes" in found.summary()


@pytest.mark.parametrize(("rule", "message"), [("gold", "needs gold"), ("strict", "strict")])
def test_a_rule_that_cannot_be_applied(rule, message):
    with pytest.raises(cg.CrowdgaugeError, match=message):
        cg.screen(panel("a b / b c"), rule)
