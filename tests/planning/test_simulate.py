"""Simulated studies as users meet them: ratings, the four modules, and the experiment."""

import numpy as np
import pandas as pd
import pytest

import crowdgauge as cg
from crowdgauge.beliefs.choices import PRESETS

TWO_STAGES = cg.Design(1643, 201, 3, screen_share=0.32, screen_workers_per_task=10)
CROWDS = {
    "choice": cg.Crowd.choice(4, 0.3),
    "multi": cg.Crowd.choice(4, tick_share=0.3),
    "continuous": cg.Crowd.continuous(),
    "binary": cg.Crowd.binary(),
    "ordinal": cg.Crowd.ordinal(),
}


@pytest.mark.parametrize("scale", CROWDS)
def test_every_scale_follows_the_design_and_the_seed(scale):
    design = cg.Design(60, 500, 4)
    ratings, again, other = (cg.simulate(design, CROWDS[scale], seed) for seed in (3, 3, 4))
    assert (ratings.scale, ratings.n_tasks, ratings.n_repeats) == (scale, 60, 0)
    assert (ratings.task_counts == 4).all()
    assert ratings.worker_counts.min() > 0
    assert ratings.worker_ids.tolist() == sorted(ratings.worker_ids)
    assert ratings.to_frame().equals(again.to_frame())
    assert not ratings.to_frame().equals(other.to_frame())


@pytest.mark.parametrize("crowd", [cg.Crowd.continuous(worker_sd=0), cg.Crowd.ordinal(worker_sd=0)])
def test_gold_is_the_mean_rating_of_an_unbiased_worker(crowd):
    ratings = cg.simulate(cg.Design(30, 5000, 5000), crowd)
    assert np.bincount(ratings.task, ratings.values) / 5000 == pytest.approx(ratings.gold_values, abs=0.04)


def test_binary_gold_is_the_likelier_answer():
    ratings = cg.simulate(cg.Design(60, 5000, 5000), cg.Crowd.binary(worker_sd=0))
    share = np.bincount(ratings.task, ratings.values) / 5000
    assert ((share > 0.5) == ratings.gold_codes)[abs(share - 0.5) > 0.03].all()


@pytest.mark.parametrize(
    ("make", "field"),
    [
        (lambda: cg.simulate(cg.Design(9, 9, 3, 0.3), cg.Crowd.binary()), "screen_share"),
        (lambda: cg.simulate(cg.Design(10**8, 9, 3), cg.Crowd.binary()), "tasks"),
        (lambda: cg.simulate(cg.Design(10**8, 9, 3), cg.Crowd.choice()), "tasks"),
        (lambda: cg.simulate(cg.Design(9, 9, 3), cg.Crowd.choice(), seed=-1), "seed"),
        (lambda: cg.experiment(cg.Design(9, 9, 3), cg.Crowd.binary()), "crowd"),
        (lambda: cg.experiment(cg.Design(9, 9, 3), cg.Crowd.choice(), price=np.nan), "price"),
        (lambda: cg.Crowd.choice(1), "options"),
        (lambda: cg.Crowd.choice(hard_share=1.5), "hard_share"),
        (lambda: cg.Crowd.choice(alpha=np.nan), "alpha"),
        (lambda: cg.Crowd.choice(labels=["a", "a"]), "labels"),
        (lambda: cg.simulate_workers(5, mean=0.7), "mean"),
        (lambda: cg.simulate_assignment(cg.simulate_tasks(5), cg.simulate_workers(2), 3), "workers_per_task"),
    ],
)
def test_bad_input_names_the_argument(make, field):
    with pytest.raises(cg.CrowdgaugeError) as caught:
        make()
    assert caught.value.field == field


def test_the_four_modules_in_a_row_give_the_papers_formula():
    tasks = cg.simulate_tasks(20_000, ["cat", "dog", "None"], hard_share=0.4)
    table = cg.simulate_answers(cg.simulate_assignment(tasks, cg.simulate_workers(10_000), 4))
    t, w = table["ease"], table["ability"]
    assert tasks["hard"].equals(tasks["ease"] < 0.5)
    assert not table.duplicated(["task", "worker"]).any()
    assert table["probability"].to_numpy() == pytest.approx(t * w / (t * w + (1 - w) / 3), abs=1e-9)
    assert table["correct"].equals(table["response"] == table["truth"])
    assert table["correct"].mean() == pytest.approx(0.784, abs=0.006)
    assert cg.read_ratings(table).labels == ("None", "cat", "dog")


def test_abilities_by_mean_and_spread():
    ability = cg.simulate_workers(100_000, mean=0.8, spread=0.5)["ability"]
    # These stand for Beta(8, 2).
    assert (ability.mean(), ability.var()) == pytest.approx((0.8, 16 / 1100), rel=0.02)


def test_answers_to_a_table_of_ones_own():
    table = pd.DataFrame({"truth": "yes", "ease": [1, 0] * 50, "ability": [1, 0.5] * 50})
    answers = cg.simulate_answers(table, options=["yes", "no"])
    assert answers["response"].tolist() == ["yes", "no"] * 50
    with pytest.raises(cg.InputError, match="from 0 to 1"):
        cg.simulate_answers(table.assign(ease=2), options=["yes", "no"])
    with pytest.raises(cg.InputError, match="not among the options"):
        cg.simulate_answers(table, options=["a", "b"])


def test_presets_are_table_3():
    assert np.mean([past.accuracy for past in PRESETS.values()]) == pytest.approx(0.752, abs=0.0005)
    ability = cg.experiment(cg.Design(5, 20_000, 1), cg.Crowd.preset("hate-speech")).workers["ability"]
    assert ability.mean() == pytest.approx(0.563, abs=0.005)


def test_an_experiments_figures_follow_from_its_results_table():
    run = cg.experiment(TWO_STAGES, CROWDS["choice"], seed=2)
    table = run.results
    assert table[["task", "worker", "response", "stage"]].equals(
        cg.simulate(TWO_STAGES, CROWDS["choice"], seed=2).to_frame()
    )
    assert run.stages["cost"].tolist() == [262.5, 167.7, 430.2]
    assert run.stages["answer_accuracy"].iloc[:2].tolist() == pytest.approx(
        table.groupby("stage")["correct"].mean()
    )
    assert set(table.loc[table["stage"] == 2, "worker"]) <= set(run.workers.index[run.workers["hired"]])
    votes = pd.crosstab(table["task"], table["response"])
    assert all(
        votes.at[task, label] == votes.loc[task].max() for task, label in run.tasks["label"][::20].items()
    )
    for unit, confusion, truth, given in (
        ("answer", run.answer_confusion, table["truth"], table["response"]),
        ("task", run.confusion, run.tasks["truth"], run.tasks["label"]),
    ):
        right = truth == given
        recall, precision = right.groupby(truth).mean(), right.groupby(given).mean()
        chance = (truth.value_counts(normalize=True) * given.value_counts(normalize=True)).sum()
        expected = [
            right.mean(),
            (2 / (1 / recall + 1 / precision)).mean(),
            (right.mean() - chance) / (1 - chance),
        ]
        assert run.stages.loc[
            "overall", [f"{unit}_accuracy", f"{unit}_f1", f"{unit}_kappa"]
        ].tolist() == pytest.approx(expected)
        assert (confusion.to_numpy() == pd.crosstab(truth, given).to_numpy()).all()


@pytest.mark.parametrize(
    "design", [cg.Design(1, 1, 1), cg.Design(30, 6, 2, top_up=1), cg.Design(30, 6, 2, 1.0)]
)
@pytest.mark.parametrize("scale", ["choice", "multi"])
def test_an_experiment_of_any_shape_adds_up(design, scale):
    run = cg.experiment(design, CROWDS[scale])
    assert len(run.results) == run.workers["answers"].sum() == design.answers
    assert run.to_dict()["answer_accuracy"] == pytest.approx(run.results["correct"].mean())


def test_a_shortfall_is_reported():
    design = cg.Design(400, 10, 3, 0.5, screen_rule="few_errors")
    assert (
        "too few for stage two, so the next best 3"
        in cg.experiment(design, cg.Crowd.choice(2, 1.0)).summary()
    )


def test_the_authors_results_table_can_be_read():
    table = pd.DataFrame(
        {
            "task_id": ["task_a", "task_a", "task_b", "task_b"],
            "worker_id": ["x", "y", "x", "y"],
            "true_answers": ["yarn", "yarn", "data", "data"],
            "label_task": "easy_task",
            "prob_task": [0.9, 0.9, 0.6, 0.6],
            "prob_worker": [0.7, 0.8, 0.7, 0.8],
            "worker_answers": ["yarn", "thirty", "data", "data"],
            "performance": [1, 0, 1, 1],
        }
    )
    ratings = cg.read_ratings(table)
    assert ratings.to_frame()["response"].tolist() == table["worker_answers"].tolist()
    assert ratings.gold.tolist() == ["yarn", "data"]


def test_labels_and_the_next_batch_do_not_see_the_simulated_truth():
    ratings = cg.simulate(cg.Design(300, 20, 3), cg.Crowd.choice(3, hard_share=0.5))
    assert 0.6 < (cg.aggregate(ratings).tasks["label"] == ratings.gold).mean() < 0.95
    assert (cg.aggregate(ratings, use_gold=True).tasks["label"] == ratings.gold).all()
    assert len(cg.next_batch(ratings, size=50).tasks) == 50
