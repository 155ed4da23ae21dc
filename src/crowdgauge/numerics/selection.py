"""The three rules by which Zaveri et al. pick the best workers.

An answer may be scored against gold or against the other workers, where a tie earns a fraction. A worker with no
scored answer never passes. A score equal to a threshold passes: the paper's run kept 16 workers at a median of 1.
"""

import numpy as np

from .arrays import Flags, Floats, Ints

# Equal scores must compare as equal, whatever the order in which they were summed.
_ROUNDING = 1e-9


def scores(correct: Floats, done: Ints) -> Floats:
    """The share of right answers; NaN for a worker with none scored."""
    return correct / np.where(done > 0, done, np.nan)


def select(rule: str, correct: Floats, done: Ints, threshold: float) -> Flags:
    """The workers who pass the rule of that name, given their numbers of right and of scored answers."""
    if not done.any():
        return np.zeros(len(done), dtype=bool)
    score = scores(correct, done)
    if rule == "few_errors":  # Section 2.1.4
        return (score >= score[done > 0].mean() - _ROUNDING) & (done - correct <= 1 + _ROUNDING)
    if rule == "agreement":  # Section 2.2
        return score >= threshold - _ROUNDING
    return (score >= np.median(score[done > 0]) - _ROUNDING) & (done > 1)  # Section 3
