import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from label_crowds import answers, crowd, read

import crowdgauge as cg

METHODS = ["auto", "majority", "dawid_skene"]
MIXED = [0.95] * 5 + [0.6] * 10 + [1 / 3] * 5


def accuracy(consensus, truth):
    return (consensus.tasks["label"] == truth).mean()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rows", ["t a cat, t b dog", "t b dog, t a cat"])
def test_one_vote_each_is_a_flagged_tie_in_any_row_order(method, rows):
    consensus = cg.aggregate(answers(rows), method)
    task = consensus.tasks.loc["t"]
    assert (task["label"], task["runner_up"], task["tie"]) == ("cat", "dog", True)
    assert task["probability"] == pytest.approx(0.5)
    assert list(consensus.ambiguous.index) == ["t"]


@pytest.mark.parametrize("method", METHODS)
def test_none_is_a_label_like_any_other(method):
    consensus = cg.aggregate(answers("t a None, t b None, t c mild"), method)
    assert consensus.tasks.loc["t", "label"] == "None"


@pytest.mark.parametrize("method", METHODS)
def test_repeats_share_one_vote_unless_asked(method):
    ratings = answers("t a x, t a x, t a x, t b y, t c y")
    consensus = cg.aggregate(ratings, method)
    assert consensus.tasks.loc["t", ["label", "n"]].tolist() == ["y", 3]
    assert any("Repeated" in note and "2" in note for note in consensus.notes)
    assert cg.aggregate(ratings, method, count_repeats=True).tasks.loc["t", "label"] == "x"


def test_a_worker_who_changes_their_mind_splits_their_vote():
    consensus = cg.aggregate(answers("t a x, t a y, t b x"), "majority")
    assert consensus.tasks.loc["t", "share"] == pytest.approx(0.75)


@pytest.mark.parametrize("method", METHODS)
def test_workers_who_share_no_task_give_no_certainty_and_no_quality(method):
    consensus = cg.aggregate(answers("1 a x, 2 a y, 3 b x, 4 b y"), method)
    assert consensus.tasks["label"].tolist() == ["x", "y", "x", "y"]
    assert consensus.tasks["probability"].between(0.6, 0.85).all()
    assert consensus.workers[["accuracy", "low", "high"]].isna().all(axis=None)
    assert "disconnected" in consensus.summary()
    assert "not estimable" in consensus.summary()
    json.dumps(consensus.to_dict(), allow_nan=False)


@pytest.mark.parametrize("method", METHODS)
def test_everyone_gives_one_label(method):
    consensus = cg.aggregate(answers("1 a x, 1 b x, 2 a x, 2 b x"), method)
    assert consensus.tasks["label"].tolist() == ["x", "x"]
    assert not consensus.tasks["tie"].any()
    assert consensus.spammers.empty


def test_majority_is_the_plurality_with_its_ties():
    frame, _ = crowd(MIXED, labels=4, per_task=4)
    votes = pd.crosstab(frame["task"], frame["response"])
    tasks = cg.aggregate(read(frame), "majority").tasks
    assert tasks["label"].tolist() == votes.idxmax(axis=1).tolist()
    assert tasks["tie"].tolist() == (votes.eq(votes.max(axis=1), axis=0).sum(axis=1) > 1).tolist()


@pytest.mark.parametrize(("tasks", "per_task"), [(150, 5), (40, 30)])
def test_dawid_skene_ends_at_a_fixed_point_of_the_textbook_update(tasks, per_task):
    frame, _ = crowd(np.linspace(0.3, 0.6, 30), tasks, per_task=per_task)
    ratings = read(pd.concat([frame, frame[:40].assign(response="c0")]))
    chances = cg.aggregate(ratings, "dawid_skene", count_repeats=True).probabilities().to_numpy()
    given = np.zeros((ratings.n_tasks, ratings.n_workers, 3))
    np.add.at(given, (ratings.task, ratings.worker, ratings.response), 1)
    confusion = np.einsum("tk,twl->wkl", chances, given) + 1e-10
    confusion /= confusion.sum(axis=2, keepdims=True)
    joint = chances.mean(axis=0) * np.exp(np.einsum("twl,wkl->tk", given, np.log(confusion)))
    assert joint / joint.sum(axis=1, keepdims=True) == pytest.approx(chances, abs=2e-3)


def test_dawid_and_skenes_anaesthetists(shared):
    path = shared / "data/textbook/anaesthetist.csv"
    ratings = cg.read_ratings(path, task="item", worker="rater", response="rating", scale="choice")
    counted = cg.aggregate(ratings, "dawid_skene", count_repeats=True)
    assert counted.class_shares.tolist() == pytest.approx([0.4, 0.4216, 0.1118, 0.0667], abs=1e-4)
    for consensus in (counted, cg.aggregate(ratings, "dawid_skene")):
        labels = "".join(consensus.tasks["label"][[str(patient) for patient in range(1, 46)]])
        assert labels == "142222132243121111222222112111131224233111212"


def test_the_default_beats_a_majority_when_workers_differ():
    frame, truth = crowd(MIXED, tasks=800)
    ratings = read(frame)
    assert accuracy(cg.aggregate(ratings), truth) > accuracy(cg.aggregate(ratings, "majority"), truth) + 0.05


def test_the_default_keeps_a_rare_class():
    frame, truth = crowd([0.9] * 20, tasks=1500, labels=2, shares=[0.95, 0.05])
    labels = cg.aggregate(read(frame)).tasks["label"]
    assert (labels[truth == "c1"] == "c1").mean() > 0.85
    assert (labels == truth).mean() > 0.985


def test_a_third_answer_bought_only_for_disputes_does_not_mislead_the_default():
    frame, truth = crowd([0.75] * 20, tasks=900, per_task=3)
    place = frame.groupby("task").cumcount()
    disputed = frame["task"].map(frame[place < 2].groupby("task")["response"].nunique()) > 1
    ratings = read(frame[(place < 2) | disputed])
    assert accuracy(cg.aggregate(ratings), truth) > accuracy(cg.aggregate(ratings, "majority"), truth) - 0.02


@pytest.mark.parametrize("method", METHODS)
def test_hundreds_of_labels_take_memory_by_the_answer(method):
    frame, truth = crowd([0.7] * 20, tasks=1500, labels=300)
    consensus = cg.aggregate(read(frame), method)
    assert accuracy(consensus, truth) > (0.85 if method == "dawid_skene" else 0.95)
    assert consensus.chances.nnz <= len(frame)
    assert len(consensus.confusions.count) <= 5 * len(frame)


def test_thousands_of_answers_to_one_task_do_not_underflow():
    frame, truth = crowd([0.5] * 3000, tasks=8, per_task=3000)
    for method in METHODS:
        assert accuracy(cg.aggregate(read(frame), method), truth) == 1


@given(
    seed=st.integers(0, 10**6),
    method=st.sampled_from(METHODS),
    shape=st.sampled_from([(2, 2), (2, 7), (3, 4), (40, 5), (40, 14)]),
)
def test_row_order_and_names_change_nothing(seed, method, shape):
    frame, _ = crowd(MIXED, tasks=60, labels=shape[0], per_task=shape[1], seed=seed)
    random = np.random.default_rng(seed)
    names = {
        name: new
        for column in frame
        for name, new in zip(frame[column].unique(), random.permutation(frame[column].unique()), strict=True)
    }
    first = cg.aggregate(read(frame), method)
    shuffled = cg.aggregate(read(frame.sample(frac=1, random_state=seed)), method)
    pd.testing.assert_frame_equal(first.tasks, shuffled.tasks, check_exact=True)
    renamed = cg.aggregate(read(frame.map(names.get)), method)
    tasks = renamed.tasks.loc[first.tasks.index.map(names)].set_axis(first.tasks.index)
    assert tasks["tie"].tolist() == first.tasks["tie"].tolist()
    assert (tasks["label"] == first.tasks["label"].map(names))[~tasks["tie"]].all()
    assert tasks["probability"].to_numpy() == pytest.approx(first.tasks["probability"].to_numpy(), abs=1e-6)
    workers = renamed.workers.loc[first.workers.index.map(names)]
    assert workers["accuracy"].to_numpy() == pytest.approx(first.workers["accuracy"].to_numpy(), abs=1e-6)
    assert workers["spammer"].tolist() == first.workers["spammer"].tolist()


@pytest.mark.parametrize("method", METHODS)
def test_gold_fixes_its_tasks(method):
    ratings = answers("1 a x, 1 b x, 2 a x, 2 b y", gold={"1": "y"})
    task = cg.aggregate(ratings, method).tasks.loc["1"]
    assert task[["label", "probability", "gold", "share"]].tolist() == ["y", 1, True, 0]
    assert cg.aggregate(ratings, method, use_gold=False).tasks.loc["1", "label"] == "x"


def test_gold_shows_that_the_minority_is_right():
    frame, truth = crowd([0.97, 0.97, 0.1, 0.1, 0.1], labels=2)
    gold = truth[:120].rename_axis("task").reset_index(name="truth")
    assert accuracy(cg.aggregate(read(frame)), truth) < 0.2
    assert accuracy(cg.aggregate(read(frame, gold=gold)), truth) > 0.95


def test_gold_may_be_a_label_that_nobody_gave():
    consensus = cg.aggregate(answers("1 a x, 2 a y, 3 a x", gold={"1": "x", "2": "y", "3": "z"}))
    assert consensus.tasks["label"].tolist() == ["x", "y", "z"]
    assert consensus.workers.loc["a", "accuracy"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("method", METHODS)
def test_multi_answer_tasks_are_decided_option_by_option(method):
    rows = "1 a x|y, 1 b x|y, 1 c x, 2 a z, 2 b z, 2 c y|z, 3 a x, 3 b x, 3 c x"
    consensus = cg.aggregate(answers(rows, "multi", gold={"3": "x|z"}), method)
    assert consensus.tasks["label"].tolist() == ["x|y", "z", "x|z"]
    assert consensus.tasks["share"].tolist() == pytest.approx([2 / 3, 2 / 3, 0])
    assert consensus.workers["n"].tolist() == [3, 3, 3]
    assert consensus.probabilities().loc["3"].tolist() == [1, 0, 1]


def test_a_multi_answer_label_is_not_empty_if_no_answer_was():
    tasks = cg.aggregate(answers("1 a x, 1 b y, 1 c z", "multi"), "majority").tasks
    assert tasks.loc["1", ["label", "tie"]].tolist() == ["x", True]


@pytest.mark.parametrize("scale", ["binary", "ordinal"])
def test_rating_scales_with_labels_are_accepted(scale):
    consensus = cg.aggregate(answers("1 a 1, 1 b 1, 1 c 0, 2 a 0, 2 b 0, 2 c 0", scale))
    assert consensus.tasks["label"].tolist() == ["1", "0"]


def test_refusals_name_the_fix():
    with pytest.raises(cg.CrowdgaugeError, match="Use `fit`"):
        cg.aggregate(answers("1 a 0.5, 1 b 0.7", "continuous"))
    with pytest.raises(cg.CrowdgaugeError, match="dawid_skene"):
        cg.aggregate(answers("1 a x, 1 b y"), "best")
    with pytest.raises(cg.CrowdgaugeError, match="No worker 'c'"):
        cg.aggregate(answers("1 a x, 1 b y")).confusion("c")


def test_accuracy_and_calibration_on_the_benchmark_sets(shared):
    found = []
    for name in "cf cf_amt zc_all zc_in zc_us product senti_1k adult bird dog web".split():  # noqa: SIM905
        folder = shared / "data/choice" / name
        truth = pd.read_csv(folder / "truth.csv", dtype=str).set_index("task")["truth"]
        tasks = cg.aggregate(read(folder / "ratings.csv")).tasks.loc[truth.index]
        gap = (tasks["label"] == truth) - tasks["probability"]
        bins = (tasks["probability"] * 10).astype(int).clip(upper=9)
        found.append([(tasks["label"] == truth).mean(), gap.groupby(bins).sum().abs().sum() / len(gap)])
    mean_accuracy, calibration_error = np.mean(found, axis=0)
    assert mean_accuracy > 0.8643
    assert calibration_error < 0.055


def test_multi_answer_gold_that_no_worker_ticked():
    consensus = cg.aggregate(answers("1 a y, 1 b y", "multi", gold={"1": "x"}))
    assert consensus.class_shares["y"] == 0
    assert consensus.workers["accuracy"].tolist() == [0, 0]
