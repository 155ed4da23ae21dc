import numpy as np
import pandas as pd
import pytest
from label_crowds import crowd, read

import crowdgauge as cg


@pytest.fixture(scope="module")
def characters():
    """Twelve good workers; w00 guesses, w01 always answers c0, and w02 calls every c1 a c2."""
    frame, _ = crowd([1 / 3, 1, 1] + [0.85] * 12, tasks=900)
    frame.loc[frame["worker"] == "w01", "response"] = "c0"
    frame.loc[(frame["worker"] == "w02") & (frame["response"] == "c1"), "response"] = "c2"
    return cg.aggregate(read(frame))


def test_spammers_are_flagged_with_the_reason(characters):
    spammers = characters.spammers
    assert sorted(spammers.index) == ["w00", "w01"]
    assert "guessing" in spammers.loc["w00", "reason"]
    assert "'c0' 100%" in spammers.loc["w01", "reason"]


def test_a_confusion_matrix_shows_a_steady_mistake(characters):
    assert characters.confusion("w02").loc["c1", "c2"] > 0.9
    assert characters.confusion("w02").loc["c0", "c0"] > 0.9


def test_bias_is_told_from_noise():
    frame, _ = crowd([0.95] * 8)
    own = frame["worker"] == "w00"
    frame.loc[own, "response"] = frame.loc[own, "response"].map({"c0": "c1", "c1": "c0", "c2": "c2"})
    workers = cg.aggregate(read(frame)).workers
    assert workers.loc["w00", "bias"] > 0.55
    assert workers.loc["w00", "noise"] < 0.1
    assert (workers["bias"][1:] == 0).all()
    assert workers.index[workers["spammer"]].tolist() == ["w00"]
    assert (workers["accuracy"] + workers["bias"] + workers["noise"]).to_numpy() == pytest.approx(1)


def test_with_gold_for_every_task_the_figures_are_plain_counts():
    frame, truth = crowd([0.7] * 6, tasks=81, per_task=6)
    consensus = cg.aggregate(read(frame, gold=truth.rename_axis("task").reset_index(name="truth")))
    own = frame[frame["worker"] == "w03"]
    table = pd.crosstab(own["task"].map(truth), own["response"]).to_numpy()
    assert consensus.confusion("w03", counts=True).to_numpy() == pytest.approx(table)
    worker = consensus.workers.loc["w03"]
    assert worker["accuracy"] == pytest.approx(table.trace() / 81)
    assert worker["chance"] == pytest.approx(table.sum(axis=0) @ table.sum(axis=1) / 81**2)
    for end in worker[["low", "high"]]:  # The ends of a score interval are 1.96 standard errors away.
        assert abs(worker["accuracy"] - end) / np.sqrt(end * (1 - end) / 81) == pytest.approx(1.96, abs=1e-3)
    assert consensus.expected_wrong == 0


@pytest.mark.parametrize("method", ["auto", "majority"])
def test_intervals_cover_the_true_accuracies(method):
    covered, widths = [], []
    for seed in range(4):
        accuracies = np.random.default_rng(seed).uniform(0.5, 0.95, 40)
        workers = cg.aggregate(read(crowd(accuracies, tasks=600, seed=seed)[0]), method).workers
        covered += list((workers["low"] <= accuracies) & (accuracies <= workers["high"]))
        widths += list(workers["high"] - workers["low"])
    assert np.mean(covered) > 0.92
    assert np.mean(widths) < 0.3


@pytest.mark.parametrize("with_gold", [False, True])
def test_a_few_answers_convict_nobody(with_gold):
    frame, truth = crowd([0.8] * 900, tasks=300)
    gold = truth.rename_axis("task").reset_index(name="truth") if with_gold else None
    assert cg.aggregate(read(frame, gold=gold)).workers["spammer"].mean() < 0.005


def test_a_worker_who_is_always_right_gets_a_narrow_interval():
    workers = cg.aggregate(read(crowd([1.0] * 3 + [0.7] * 9, tasks=30, labels=5, per_task=8)[0])).workers
    assert (workers["low"][:3] > 0.6).all()


@pytest.mark.parametrize(("tasks", "flagged"), [(1, False), (2, False), (8, True)])
def test_one_or_two_tasks_convict_nobody_even_beside_a_perfect_crowd(tasks, flagged):
    frame, truth = crowd([1.0] * 8, tasks=200, labels=4)
    # One task of each of two labels, swapped, is the worst that two answers can look.
    own = pd.concat([truth[truth == "c0"][: (tasks + 1) // 2], truth[truth == "c1"][: tasks // 2]])
    given = ["c1", "c0"][:tasks] if tasks < 3 else ["c1", "c2", "c3", "c2", "c0", "c2", "c3", "c3"]
    newcomer = pd.DataFrame({"task": own.index, "worker": "new", "response": given})
    assert cg.aggregate(read(pd.concat([frame, newcomer]))).workers.loc["new", "spammer"] == flagged


def test_the_many_tick_boxes_of_one_task_convict_nobody():
    options = [f"o{number}" for number in range(30)]
    rows = [
        (task, worker, "|".join(options[task % 2 :: 2])) for task in range(10) for worker in ("a", "b", "c")
    ]
    frame = pd.DataFrame([*rows, (0, "new", "|".join(options[:16]))], columns=["task", "worker", "response"])
    assert cg.aggregate(cg.read_ratings(frame, scale="multi")).spammers.empty
