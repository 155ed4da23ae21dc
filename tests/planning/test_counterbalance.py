"""Counterbalanced lists, counted on the sheet with pandas."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crowdgauge as cg


def crossed(**sizes):
    levels = ([f"{name}{level}" for level in range(size)] for name, size in sizes.items())
    tasks = pd.DataFrame(itertools.product(*levels), columns=list(sizes))
    return tasks.assign(task=tasks.agg("_".join, axis=1))


def held(table, column):
    return pd.crosstab(table["worker"], table[column]).to_numpy()


@settings(max_examples=40, deadline=None)
@given(st.integers(2, 20), st.integers(2, 6), st.integers(1, 4), st.integers(0, 15), st.integers(0, 99))
def test_one_balanced_and_one_distinct_column_are_met_as_far_as_arithmetic_allows(
    rows, columns, k, more, seed
):
    tasks, workers = crossed(sentence=rows, condition=columns), columns * k + more
    table = cg.assign(
        tasks=tasks, workers=workers, workers_per_task=k, balance="condition", distinct="sentence", seed=seed
    ).table
    assert held(table, "sentence").max() == 1
    assert np.ptp(held(table, "condition")) <= 1
    assert np.ptp(table["worker"].value_counts()) <= 1
    assert table["task"].value_counts().tolist() == [k] * len(tasks)


@pytest.mark.parametrize(("rows", "columns", "k"), [(24, 3, 6), (11, 11, 2), (12, 4, 2)])
def test_a_latin_square_is_built_where_there_is_one_and_its_workers_are_linked(rows, columns, k):
    sheet = cg.assign(tasks=crossed(text=rows, codec=columns), workers=columns * k, workers_per_task=k)
    assert (held(sheet.table, "text") == 1).all()
    assert (held(sheet.table, "codec") == rows // columns).all()
    assert "Latin square of 'text' by 'codec'" in sheet.summary()
    assert sheet.connected


def test_lists_that_cannot_be_equal_say_how_near_they_came():
    summary = cg.assign(tasks=crossed(sentence=10, condition=3), workers=6, workers_per_task=2).summary()
    assert "3 or 4 trials of each 'condition'" in summary
    assert "divides 20" in summary
    assert "Latin" not in summary


def test_roles_come_from_the_values_and_not_the_names_or_the_row_order():
    tasks = crossed(sentence=24, condition=4).assign(seconds=np.arange(96) % 37 / 8, url=range(96))
    sheet = cg.assign(tasks=tasks, workers=30, workers_per_task=5)
    assert (sheet.distinct, sheet.balance, sheet.space) == (("sentence",), ("condition",), None)
    assert held(sheet.table, "sentence").max() == 1
    assert (held(sheet.table, "condition") == 4).all()
    other = tasks.rename(columns={"sentence": "condition", "condition": "x"}).sample(frac=1, random_state=0)
    assert cg.assign(tasks=other, workers=30, workers_per_task=5).blocks == sheet.blocks


def test_with_no_roles_the_sheet_is_that_of_the_bare_ids():
    tasks, sizes = crossed(sentence=12, condition=3), {"workers": 9, "workers_per_task": 2}
    plain = cg.assign(tasks=tasks, balance="", distinct="", space="", **sizes)
    assert plain.blocks == cg.assign(tasks=list(tasks["task"]), **sizes).blocks


def test_speakers_are_balanced_too_and_kept_apart_around_practice_and_repeats():
    tasks = crossed(sentence=24, condition=3, speaker=4)
    sheet = cg.assign(tasks=tasks, workers=24, workers_per_task=2, practice=3, repeats=4, gold=2)
    table = sheet.table
    first = table[~(table["catch"] | table["practice"] | table["repeat"])]
    assert [np.unique(held(first, name)).tolist() for name in ("sentence", "condition", "speaker")] == [
        [1],
        [8],
        [6],
    ]
    assert not (table["speaker"] == table.groupby("worker")["speaker"].shift()).any()
    assert table["practice"].equals(table["position"] <= 3)
    again = table[table["repeat"]].merge(first, on=["worker", "task"])
    assert again["worker"].value_counts().tolist() == [4] * 24
    assert (again["position_x"] - again["position_y"]).min() > 3
    assert "24 tasks, 3 practice trials, 4 repeated trials and 2 gold trials" in sheet.summary()


@settings(max_examples=40, deadline=None)
@given(st.lists(st.sampled_from("aabc"), min_size=1, max_size=25))
def test_a_speaker_follows_itself_only_where_it_must(voices):
    tasks = pd.DataFrame({"task": range(len(voices)), "who": voices})
    sheet = cg.assign(tasks=tasks, workers=3, workers_per_task=3, space="who")
    runs = (sheet.table["who"] == sheet.table.groupby("worker")["who"].shift()).sum()
    must = 2 * max(map(voices.count, voices)) > len(voices) + 1
    assert (runs > 0) == must == (f"follows itself {runs} time" in sheet.summary())


def test_fillers_with_no_sentence_do_not_count_as_one_sentence():
    fillers = pd.DataFrame({"task": [f"filler{n}" for n in range(12)]})
    tasks = pd.concat([crossed(sentence=6, condition=2), fillers])
    table = cg.assign(tasks=tasks, workers=4, workers_per_task=2, distinct="sentence").table
    assert (held(table.fillna(""), "condition") == [6, 3, 3]).all()


def test_practice_from_the_task_list_is_not_also_rated():
    table = cg.assign(tasks=list("abcde"), workers=2, workers_per_task=2, practice=["c"]).table
    assert table["practice"].equals(table["task"] == "c")


@pytest.mark.parametrize(
    ("options", "field", "words"),
    [
        ({"distinct": "sentence", "workers": 5}, "distinct", "takes 6 workers"),
        ({"balance": "system"}, "balance", "sentence, condition"),
        ({"balance": 3}, "balance", "no column 3"),
        ({"space": ["sentence", "condition"]}, "space", "one column"),
        ({"repeats": 9}, "repeats", "only 4 tasks"),
        ({"practice": -1}, "practice", "practice"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_fix(options, field, words):
    with pytest.raises(cg.CrowdgaugeError, match=words) as caught:
        cg.assign(
            **{"tasks": crossed(sentence=4, condition=3), "workers": 6, "workers_per_task": 2, **options}
        )
    assert caught.value.field == field
