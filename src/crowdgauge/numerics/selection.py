"""The three rules by which Zaveri et al. pick the best workers.

Each takes, per worker, the number of right answers and of scored answers, and flags those who pass. An answer
may be scored against gold or against the other workers, where a tie earns a fraction. A worker with no scored
answer never passes. A score equal to a threshold passes: the paper's run kept 16 workers at a median of 1.
"""

from typing import Literal

import numpy as np

from .arrays import Flags, Floats, Ints

Rule = Literal["few_errors", "agreement", "median"]

# Equal scores must compare as equal, whatever the order in which they were summed.
_ROUNDING = 1e-9


def scores(correct: Floats, done: Ints) -> Floats:
    """The share of right answers; NaN for a worker with none scored."""
    return correct / np.where(done > 0, done, np.nan)


def few_errors(correct: Floats, done: Ints) -> Flags:
    """Section 2.1.4: at or above the mean score, with at most one error."""
    score = scores(correct, done)
    return (score >= score[done > 0].mean() - _ROUNDING) & (done - correct <= 1 + _ROUNDING)


def high_agreement(correct: Floats, done: Ints, threshold: float) -> Flags:
    """Section 2.2: a score of `threshold` or more."""
    return scores(correct, done) >= threshold - _ROUNDING


def above_median(correct: Floats, done: Ints) -> Flags:
    """Section 3: at or above the median score, with more than one task done."""
    score = scores(correct, done)
    return (score >= np.median(score[done > 0]) - _ROUNDING) & (done > 1)


def select(rule: Rule, correct: Floats, done: Ints, threshold: float) -> Flags:
    """The workers who pass the rule of that name. Only "agreement" uses `threshold`."""
    if not done.any():
        return np.zeros(len(done), dtype=bool)
    if rule == "agreement":
        return high_agreement(correct, done, threshold)
    return {"few_errors": few_errors, "median": above_median}[rule](correct, done)
