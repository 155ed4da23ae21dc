"""What scale the answers are on, and what is never scored."""

import numpy as np
import pandas as pd
import pytest
from reading_samples import answers, read, refused, upload

import crowdgauge as cg


@pytest.mark.parametrize(
    ("responses", "scale", "labels"),
    [
        ((12, 80, 45), "continuous", ()),
        ((0.25, 0.75), "continuous", ()),
        ((0, 3, 10, 7), "continuous", ()),
        ((1, 0, "1.0"), "binary", ("0", "1")),
        ((0, 0), "binary", ("0", "1")),
        (("yes", "no", "YES", "yes", "NA"), "binary", ("no", "yes")),
        (("correct", "incorrect"), "binary", ("incorrect", "correct")),
        (("Y", "yes", "yes", "n", "No", "No"), "binary", ("No", "yes")),
        (("Not at all 1", 2, "Very (3)"), "ordinal", ("Not at all 1", "2", "Very (3)")),
        (("TRUE",), "binary", ("FALSE", "TRUE")),
        ((5, 1, 3), "ordinal", ("1", "3", "5")),
        ((-2, 0, 2), "ordinal", ("-2", "0", "2")),
        (("Good", "Bad", "Excellent", "Fair"), "ordinal", ("Bad", "Fair", "Good", "Excellent")),
        (("10 - best", "2 - poor", "1 - bad"), "ordinal", ("1 - bad", "2 - poor", "10 - best")),
        (("natural", "very unnatural", "neutral"), "ordinal", ("very unnatural", "neutral", "natural")),
        (("agree", "disagree", "neutral", "don't know"), "ordinal", ("disagree", "neutral", "agree")),
        ((*range(8), "other"), "choice", (*"01234567", "other")),
        (("None", "NA", "null", "cat"), "choice", ("NA", "None", "cat", "null")),
        (("s", "S", "z"), "choice", ("S", "s", "z")),
        (("Yes, surely", "Yes, maybe", "No"), "choice", ("No", "Yes, maybe", "Yes, surely")),
        (("a|b", "c"), "multi", ("a", "b", "c")),
        (("a; b", "a", "b"), "multi", ("a", "b")),
        (('["a", "b"]', "['b']"), "multi", ("a", "b")),
        (("1,2,4", "2", "1,3"), "multi", ("1", "2", "3", "4")),
    ],
)
def test_inferred_scale(responses, scale, labels):
    ratings = answers(*responses)
    assert (ratings.scale, ratings.labels) == (scale, labels)


def test_the_label_none_is_a_label():
    assert answers("None", "None", "mild").to_frame().response.tolist() == ["None", "None", "mild"]


def test_a_column_name_decides_between_codes_and_points_and_the_guess_is_stated():
    assert answers(0, 1, 2, 3, column="rating").scale == "ordinal"
    ratings = answers(1, 2, 3, 4, column="class")
    assert ratings.scale == "choice"
    assert "--scale ordinal" in ratings.summary()


@pytest.mark.parametrize(("first", "size"), [(1, 5), (0, 7), (0, 20)])
def test_the_pattern_of_disagreement_tells_classes_from_points(first, size):
    generator = np.random.default_rng(0)
    task, worker = np.divmod(np.arange(1000), 5)
    truth = generator.integers(size, size=200)[task]
    slips = np.where(generator.random(1000) < 0.7, truth, generator.integers(size, size=1000))
    near = np.clip(np.round(truth + generator.normal(0, size / 6, 1000)), 0, size - 1)
    frame = pd.DataFrame({"task": task, "worker": worker})
    assert cg.read_ratings(frame.assign(response=slips + first)).scale == "choice"
    assert cg.read_ratings(frame.assign(response=near + first)).scale in ("ordinal", "continuous")


@pytest.mark.parametrize("scale", ["continuous", "binary", "ordinal", "choice", "multi"])
def test_a_stated_scale_wins(scale):
    assert answers(1, 2, 2, scale=scale).scale == scale


@pytest.mark.parametrize("scale", [None, "continuous"])
def test_a_remark_in_a_slider_column_is_never_scored_and_its_rows_are_named(scale):
    ratings = answers(10, "I cannot rate", 55, "too noisy", 80, scale=scale)
    assert (ratings.scale, ratings.response.tolist()) == ("continuous", [10, 55, 80])
    assert ratings.account.dropped == {"not a rating": 2}
    assert "'I cannot rate', 'too noisy' in rows 3, 5" in ratings.summary()


def test_a_code_for_no_answer_is_not_scored_unless_the_scale_is_stated():
    assert answers(1, 2, 5, 99).labels == ("1", "2", "5")
    assert answers(20, 99, 55, -99).response.tolist() == [20, 99, 55]
    assert answers(1, 2, 5, 98, 99, -99).labels == ("1", "2", "5")
    assert answers(0, 10, 99).response.tolist() == [0, 10, 99]
    stated = answers(1, 2, 5, 99, scale="continuous")
    assert stated.n_ratings == 4
    assert "--missing 99" in stated.summary()


@pytest.mark.parametrize("stray", [9, 55, -1])
def test_a_number_apart_from_the_scale_is_asked_about(stray):
    given = [*range(1, 6)] * 8 + [stray]
    refused("missing", f"{stray} in row 42", answers, *given, column="rating")
    assert answers(*given, missing=[stray]).n_ratings == 40
    assert answers(*given, scale="ordinal").n_ratings == 41


def test_worded_ends_of_a_scale_are_never_dropped_as_remarks():
    given = ("Not at all", 2, 3, 4, 2, 3, "Extremely")
    refused("labels", "'Extremely', 'Not at all'", answers, *given)
    assert answers(*given, labels="Not at all,2,3,4,Extremely").response.tolist() == [0, 1, 2, 3, 1, 2, 4]
    assert answers(1, 2, 3, 4, "too noisy").account.dropped == {"not a rating": 1}


@pytest.mark.parametrize("negative", ["(3.5)", "3.5-"])
def test_a_bookkeepers_negative_is_never_dropped_as_a_remark(negative):
    with pytest.raises(cg.InputError, match="leading minus"):
        answers(10.5, negative, 55, 80)


def test_declared_labels_keep_unused_points():
    ratings = answers(1, "2.0", 5, labels=[1, 2, 3, 4, 5])
    assert (ratings.labels, ratings.response.tolist()) == (("1", "2", "3", "4", "5"), [0, 1, 4])
    refused("labels", "'7' in row 3", answers, 1, 7, labels="1,2,3")


def test_ordinal_words_are_never_sorted_by_the_alphabet():
    refused("labels", "--labels", answers, "tiny", "big", "huge", scale="ordinal")
    assert answers("Tiny", "big", "huge", labels="tiny,big,huge").response.tolist() == [0, 1, 2]


def test_an_ordered_categorical_declares_its_scale():
    response = pd.Categorical(["hot", "cold"], ["cold", "tepid", "hot"], ordered=True)
    ratings = cg.read_ratings(pd.DataFrame({"task": [1, 2], "worker": 1, "response": response}))
    assert (ratings.scale, ratings.response.tolist()) == ("ordinal", [2, 0])


def test_an_ambiguous_comma_asks_for_the_decimal_mark():
    refused("decimal", "'1,234'", answers, "1,234", 999, 12)
    assert answers("1,234", 999, 12, decimal=".").response[0] == 1234
    assert answers("1,234", "0,5", 12).response[0] == 1.234
    refused("decimal", "mix", answers, "1,5", "2.5")


@pytest.mark.parametrize(
    ("responses", "options", "field", "cause"),
    [
        (("a", "b", "c"), {"scale": "binary"}, "scale", "has 3"),
        (("a", "b"), {"scale": "continuous"}, "scale", "no scores"),
        ((1, 2), {"scale": "likert"}, "scale", "must be one of"),
        ((1, 2), {"labels": "1,1"}, "labels", "each once"),
        ((1.5, 2, 1e200), {}, "response", "row 4"),
    ],
)
def test_answers_that_do_not_fit(responses, options, field, cause):
    refused(field, cause, answers, *responses, **options)


RATED = "task,worker,response\n007,x,cat\n8,x,dog\n9,x,None\n"


@pytest.mark.parametrize(
    "gold",
    [
        upload("task,truth\n007,cat\n9,None\n"),
        upload("Answer key\n\nLabel;Item\nCAT ;7\nNone;9.0\n;8\n".encode("utf-16")),
        pd.DataFrame({"task": [7, 9], "truth": ["cat", "None"]}),
        {"007": "cat", 9: "None"},
        upload("007\tcat\n9\tNone\n"),
        upload('{"007": "cat", "9": "None"}', "gold.json"),
    ],
)
def test_gold_however_it_is_saved(gold):
    assert read(RATED, gold=gold).gold.tolist() == ["cat", None, "None"]


def test_gold_that_no_worker_chose_still_counts():
    ratings = read(RATED, gold={"8": "bird", "9": "None"})
    assert ratings.labels[ratings.gold_codes[1]] == "bird"


def test_numeric_gold_with_decimal_commas():
    assert answers(10, 55, 80, gold=upload("task;truth\nt0;3,5\n")).gold_values.tolist() == [3.5]


@pytest.mark.parametrize(
    ("gold", "cause"),
    [
        ("task,truth\nx,cat\n", "No task in the gold"),
        ("task,truth\n8,cat\n8,dog\n", "different answers"),
        ("task,truth\n8,1\n", "No gold answer"),
        ("a,b,c\n8,1,1\n", "needs the columns"),
    ],
)
def test_gold_that_does_not_fit(gold, cause):
    refused("gold", cause, read, RATED, gold=upload(gold))


def test_a_column_that_only_flags_test_questions_is_not_gold():
    ratings = read("task,worker,response,gold\na,x,cat,True\nb,x,dog,False\n")
    assert ratings.gold is None
    assert "not used as gold" in ratings.summary()


@pytest.mark.parametrize(
    ("labels", "values"),
    [
        (["0 - None", "1", "2", "3 - A lot"], [0, 1, 2, 3]),
        (["\u22122 = Bad", "\u22121", "0", "+2 = Good"], [-2, -1, 0, 2]),
        (["Against (-1)", "Neither (0)", "For (1)"], [-1, 0, 1]),
        (["Not at all 0", "1", "Very 4"], [0, 1, 4]),
    ],
)
def test_a_numbered_label_counts_as_its_number(labels, values):
    ratings = answers(*labels[::-1], gold={"t0": values[0]})
    assert ratings.values.tolist() == values[::-1]
    assert ratings.gold_codes[0] == 0


def test_worded_ends_continue_the_numbers_between_them():
    assert answers("None", 2, "All", labels="None,1,2,All").values.tolist() == [0, 2, 3]


@pytest.mark.parametrize(("both", "none"), [("a|b", ""), ("a;b", ""), ('["a", "b"]', "[]")])
def test_no_tick_is_an_answer_where_several_are_allowed(both, none):
    given = (both, "a", "b", none, none, "a")
    assert answers(*given).response.sum(axis=1).tolist() == [2, 1, 1, 0, 0, 1]
    assert answers(*given, missing="|").n_ratings == 4


def test_an_unused_sheet_and_a_skipped_single_choice_are_no_answers():
    assert answers("a|b", "a", "", "b", "", "").account.dropped == {"blank": 2}
    assert answers("a|b", "a", "b", "[]", "", "a").account.dropped == {"blank": 1}
    assert answers("a", "b", "c", "", "[]", "a").account.dropped == {"blank": 2}
