"""The exact chance that a plurality vote is right, with ties sharing the credit.

Each answer is the truth, a lure, or one of the other options with equal chances.
"""

from functools import lru_cache

import numpy as np
from scipy.special import gammaln

from .arrays import Floats

MOST_VOTES = 100
"""Past this the factorials leave the range of floating point."""


def plurality_accuracy(right: Floats, lured: Floats, options: int, votes: int) -> Floats:
    """For each task, given its chances of a right answer and of the lure."""
    counts = np.arange(votes + 1)
    rest = np.maximum(1 - right - lured, 0)
    weights = _winning_ways(options, votes)
    right_powers, lure_powers, rest_powers = (_powers(chance, votes) for chance in (right, lured, rest))
    total = np.zeros(len(right))
    for for_truth in counts[1:]:
        left = votes - for_truth
        ways = weights[for_truth, : left + 1]
        if ways.any():
            total += right_powers[for_truth] * (ways @ (lure_powers[: left + 1] * rest_powers[left::-1]))
    return np.minimum(total, 1)


def _powers(values: Floats, highest: int) -> Floats:
    powers = np.ones((highest + 1, len(values)))
    for power in range(highest):
        np.multiply(powers[power], values, out=powers[power + 1])
    return powers


@lru_cache(maxsize=512)
def _winning_ways(options: int, votes: int) -> Floats:
    """By votes for the truth and for the lure: the multinomial coefficient times the truth's expected credit.

    A tie with t others earns 1 / (1 + t), the integral of x^t over (0, 1). So each rival contributes the
    series of z^c / c! over the counts c that do not beat the truth, with x marking the count that ties.
    """
    nodes, node_weights = np.polynomial.legendre.leggauss(min(votes, options) // 2 + 1)
    nodes, node_weights = (nodes + 1) / 2, node_weights / 2
    inverse_factorial = np.exp(-gammaln(np.arange(votes + 1) + 1.0))
    others = options - 2
    ways = np.zeros((votes + 1, votes + 1))
    for for_truth in range(1, votes + 1):
        left = votes - for_truth
        for node, weight in zip(nodes, node_weights, strict=True):
            rival = inverse_factorial * (np.arange(votes + 1) <= for_truth)
            rival[for_truth] *= node
            rest = _series_power(rival[: left + 1] / max(others, 1) ** np.arange(left + 1.0), others)
            ways[for_truth, : left + 1] += weight * rival[: left + 1] * rest[::-1]
    return ways * (inverse_factorial / inverse_factorial[-1])[:, None]


def _series_power(series: Floats, exponent: int) -> Floats:
    """A power series to a power, cut to the same length."""
    result = np.eye(1, len(series))[0]
    while exponent:
        if exponent % 2:
            result = np.convolve(result, series)[: len(series)]
        series, exponent = np.convolve(series, series)[: len(series)], exponent // 2
    return result
