"""The paper's three rules, and the vote counting behind them, against cases worked out by hand."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdgauge.numerics.choice_answers import agreement_with_others, majority
from crowdgauge.numerics.selection import select

# Scores: 1, 0.9, 0.9, 1, 0.5, 0.75, 0.2 and none. Their mean is 0.75 and their median 0.9.
CORRECT = np.array([10.0, 9, 18, 1, 1, 3, 2, 0])
DONE = np.array([10, 10, 20, 1, 2, 4, 10, 0])


@pytest.mark.parametrize(
    ("rule", "passing"), [("few_errors", [0, 1, 3, 5]), ("agreement", [0, 1, 2, 3]), ("median", [0, 1, 2])]
)
def test_rules(rule, passing):
    assert np.flatnonzero(select(rule, CORRECT, DONE, 0.8)).tolist() == passing


@pytest.mark.parametrize("rule", ["few_errors", "agreement", "median"])
def test_equal_scores_all_pass_and_no_scores_none(rule):
    assert select(rule, np.full(7, 9.0), np.full(7, 10), 0.8).all()
    assert not select(rule, np.zeros(3), np.zeros(3, dtype=int), 0.8).any()


def leaders(votes):
    counts = Counter(votes)
    return [option for option in counts if counts[option] == max(counts.values())]


@given(st.integers(2, 9), st.integers(2, 5), st.integers(0, 99))
def test_counting_matches_a_plain_count(per_task, options, seed):
    answer = np.random.default_rng(seed).integers(options, size=(40, per_task), dtype=np.int32)
    (winner, lead), credit = majority(answer, options), agreement_with_others(answer, options)
    for task, row in enumerate(answer.tolist()):
        counts = sorted([*Counter(row).values(), 0])
        assert (winner[task], lead[task]) == (leaders(row)[0], counts[-1] - counts[-2])
        for place, own in enumerate(row):
            others = leaders(row[:place] + row[place + 1 :])
            assert credit[task, place] == pytest.approx((own in others) / len(others))
