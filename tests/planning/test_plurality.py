"""The closed form for a plurality vote, against enumeration and the binomial distribution."""

from collections import Counter
from itertools import product
from math import prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from crowdgauge.numerics.plurality import plurality_accuracy


@given(st.integers(2, 5), st.integers(1, 5), st.floats(0, 1), st.floats(0, 1))
def test_it_equals_a_sum_over_every_possible_vote(options, votes, right, pull):
    stray = (1 - right) * (1 - pull) / (options - 1)
    chances = [right, stray + (1 - right) * pull, *[stray] * (options - 2)]
    expected = 0
    for answers in product(range(options), repeat=votes):
        tally = Counter(answers)
        leaders = [option for option, count in tally.items() if count == max(tally.values())]
        expected += prod(chances[answer] for answer in answers) * (0 in leaders) / len(leaders)
    found = plurality_accuracy(np.array([right]), np.array([chances[1]]), options, votes)
    assert found[0] == pytest.approx(expected, abs=1e-12)


def test_it_stays_exact_at_the_largest_vote():
    right = np.array([0.4, 0.5, 0.55])
    expected = binom.sf(50, 100, right) + binom.pmf(50, 100, right) / 2
    assert plurality_accuracy(right, 1 - right, 2, 100) == pytest.approx(expected)
    assert plurality_accuracy(np.array([0.05]), np.array([0.05]), 20, 60) == pytest.approx(0.05)
