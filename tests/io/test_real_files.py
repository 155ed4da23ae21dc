"""Real exports and data sets give their published counts and their kind of scale."""

import re

import pandas as pd
import pytest

import crowdgauge as cg
from crowdgauge.io.preview import preview

QUALTRICS = "qualtrics/wide_with_prolific_pid.csv"

EXPORTS = [
    ("mturk/single_item.csv", None, (126, 42, 15)),
    ("mturk/rejected_and_booleans.csv", "poem1rating", (85, 48, 50)),
    ("mturk/ten_items_per_hit.csv", None, (800, 160, 12)),
    ("mturk/taskanswers_resaved.csv", None, (60, 20, 3)),
    (f"{QUALTRICS} prolific/demographics_2023.csv", "*_acc_*", (800, 8, 100)),
    (QUALTRICS, "0_com_a", (800, 8, 100)),
    ("qualtrics/wide_sparse_300_items.csv", None, (2018, 300, 10)),
    ("labelstudio/choices.json", None, (32, 32, 1)),
    ("labelstudio/cancelled_spans.json", None, (16, 6, 3)),
    ("labelstudio/choices_rater1.csv", None, (20, 20, 1)),
    ("labelstudio/choices_rater1.csv labelstudio/choices_rater2.csv", None, (40, 20, 2)),
    ("labelstudio/rating.csv", "ap", (59, 59, 1)),
    ("appen/full_report.csv", None, (126, 26, 15)),
    ("appen/full_report_with_gold.csv", None, (90, 3, 30)),
    ("toloka/assignments.tsv", None, (210, 88, 18)),
    ("jspsych/session_1.csv", None, (84, 84, 1)),
    ("jspsych", None, (168, 84, 2)),
    ("gorilla/task_builder1.csv", None, (165, 15, 11)),
    ("webmushra/mushra.csv", None, (36, 36, 1)),
    ("zooniverse/question_tasks.csv", "T0", (7, 7, 1)),
    ("zooniverse/question_tasks.csv", "T1", (3, 3, 1)),
    ("zooniverse/survey_task.csv", None, (20, 20, 1)),
    ("argilla/records.json", None, (64, 47, 2)),
    ("prodigy/choice.jsonl", None, (186, 63, 3)),
]
PERSONAL = re.compile(r"192\.0\.2\.|@example\.org|City\d|made-up comment|not-logged-in|Exampleland")


def counts(ratings):
    return ratings.n_ratings, ratings.n_tasks, ratings.n_workers


@pytest.mark.parametrize(("names", "response", "expected"), EXPORTS)
def test_export(shared, names, response, expected):
    files = [shared / "exports" / name for name in names.split()]
    ratings = cg.read_ratings(files, response=response)
    assert counts(ratings) == expected
    assert not PERSONAL.search(ratings.to_frame().to_csv() + ratings.summary())
    confirmed = preview(files, response=response).roles
    assert (
        counts(cg.read_ratings(files, **confirmed | ({"response": response} if response else {}))) == expected
    )


@pytest.mark.parametrize(
    ("name", "tasks", "rated"),
    [("toloka/assignments.tsv", 17, 42), ("appen/full_report_with_gold.csv", 1, 30)],
)
def test_gold_columns_become_gold(shared, name, tasks, rated):
    ratings = cg.read_ratings(shared / "exports" / name)
    known = ratings.gold_codes >= 0
    assert (known.sum(), ratings.task_counts[known].sum()) == (tasks, rated)


@pytest.mark.parametrize("kind", ["continuous", "binary", "ordinal", "choice", "multilabel"])
def test_data_sets_get_their_scale_with_no_options(shared, kind):
    folders = sorted((shared / "data" / kind).iterdir())
    assert folders
    for folder in folders:
        frame = pd.read_csv(folder / "ratings.csv", dtype=str, keep_default_na=False)
        ratings = cg.read_ratings(folder)
        scale = "binary" if frame.response.nunique() == 2 else kind.removesuffix("label")
        assert ratings.scale == scale, folder.name
        assert counts(ratings) == (len(frame), frame.task.nunique(), frame.worker.nunique())
        assert list(ratings.covariates) == list(frame.columns[3:])
        assert (ratings.gold is not None) == (folder / "truth.csv").exists()
