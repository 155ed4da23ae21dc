"""Practice trials are never scored unasked."""

import numpy as np
import pytest

import crowdgauge as cg


def collected(practice=3):
    table = cg.assign(tasks=20, workers=8, workers_per_task=4, practice=practice).table
    return table.assign(rating=np.random.default_rng(0).normal(50, 10, len(table)).round(1))


@pytest.mark.parametrize("form", ["flag", "phase", "ids"])
def test_practice_is_left_out_and_counted(form, tmp_path):
    table = collected(3 if form == "ids" else ["a", "b", "c"])
    if form == "phase":
        table["Phase"] = np.where(table["practice"], "Practice", "main")
    table.drop(columns=[] if form == "flag" else "practice").to_csv(path := tmp_path / "got.csv", index=False)
    ratings = cg.read_ratings(path)
    assert (ratings.n_tasks, ratings.account.dropped) == (20, {"in practice trials": 24})
    assert cg.read_ratings(path, keep="practice").n_tasks == 23


def test_rows_chosen_by_the_practice_column_stay():
    table = collected(["a", "b", "c"])
    assert cg.read_ratings(table, where=["practice=True", "practice=False"]).n_tasks == 23


def test_practice_as_a_group_of_workers_or_a_word_to_rate_stays():
    table = collected(0)
    assert not cg.read_ratings(table.assign(practice=table["worker"] < "w3")).account.dropped
    assert not cg.read_ratings(table.replace({"task": {"t01": "practice"}})).account.dropped


def test_catch_trials_are_left_out_unless_there_is_gold_to_mark_them_by():
    table = cg.assign(tasks=20, workers=8, workers_per_task=4, gold=2, gold_per_worker=2).table
    table["rating"] = np.where(
        table["catch"], 100, np.random.default_rng(0).normal(50, 10, len(table)).round(1)
    )
    assert cg.read_ratings(table).account.dropped == {"in catch trials": 16}
    assert cg.read_ratings(table, keep="catch").n_tasks == 22
    assert cg.read_ratings(table, gold={"gold1": 100, "gold2": 100}).n_tasks == 22
