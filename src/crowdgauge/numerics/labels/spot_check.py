"""Which labels an expert should check, and what the checked ones say about all of them."""

import numpy as np
from scipy.special import expit, logit

from ..arrays import Flags, Floats, Ints

SUREST = 0.9
"""Labels that seem surer than this are checked as often: an error that all workers share looks certain."""

SHIFT_SD, SLOPE_SD = 0.7, 0.4
"""How far the log odds that a label is right may lie from the model's, and their slope from 1."""

_GROUPS, _GRID, _OUTCOMES = 100, np.linspace(-4, 4, 161), 4000


def tasks_to_check(probability: Floats, size: int) -> Ints:
    """A stratified sample, evenly spread from the least sure label to the surest.

    As in Neyman's allocation, a task's chance follows the SD of whether its label is right.
    """
    order = np.argsort(probability.round(9), kind="stable")
    if size >= len(order):
        return order
    sure = np.clip(probability[order], 0.5, SUREST)
    ends = np.cumsum(np.sqrt(sure * (1 - sure)))
    places, steps = np.searchsorted(ends, (np.arange(size) + 0.5) / size * ends[-1]), np.arange(size)
    # In a large sample, two steps can land on one task.
    return order[np.maximum.accumulate(np.minimum(places - steps, len(order) - size).clip(0)) + steps]


def checked_accuracy(probability: Floats, checked: Flags, right: Flags, level: float) -> Floats:
    """The share of all labels that are right, with the ends of its interval. `right` counts where `checked`.

    A logistic regression of being right on the model's log odds is carried to the unchecked tasks. It holds
    however the checked tasks were chosen, as long as that went by the probabilities or by chance.
    """
    odds = logit(np.clip(probability, 0.05, 0.99))
    levels, group = np.unique(np.round(odds * _GROUPS / 10) * 10 / _GROUPS, return_inverse=True)
    hits, seen, rest = (np.bincount(group, flags) for flags in (right & checked, checked, ~checked))
    shift, slope = (axis.reshape(-1, 1) for axis in np.meshgrid(_GRID, _GRID[::4]))
    centre = odds.mean()
    chance = expit(centre + SHIFT_SD * shift + (1 + SLOPE_SD * slope) * (levels - centre))
    log_weight = np.log(chance) @ hits + np.log1p(-chance) @ (seen - hits) - (shift**2 + slope**2)[:, 0] / 2
    ends = np.cumsum(np.exp(log_weight - log_weight.max()))
    drawn = chance[np.searchsorted(ends, (np.arange(_OUTCOMES) + 0.5) / _OUTCOMES * ends[-1])]
    luck = np.sqrt((drawn * (1 - drawn)) @ rest) * np.random.default_rng(0).standard_normal(_OUTCOMES)
    expected = drawn @ rest
    outcomes = np.quantile(np.clip(expected + luck, 0, rest.sum()), [(1 - level) / 2, (1 + level) / 2])
    return (hits.sum() + np.append(expected.mean(), outcomes)) / len(probability)
