"""The label of a multi-answer task, from the verdicts on its options."""

from typing import Any

import numpy as np

from ..numerics.labels.posterior import Posterior, leading
from ..ratings import Ratings
from ..scales.multi import tick_texts
from .consensus import AMBIGUOUS_BELOW


def set_columns(ratings: Ratings, posterior: Posterior) -> dict[str, Any]:
    """The columns of `Consensus.tasks`. The runner-up differs from the label in the option most in doubt."""
    shape, rows = (ratings.n_tasks, len(ratings.labels)), np.arange(ratings.n_tasks)
    applies = posterior.belief[1].reshape(shape)
    ticked, tie = posterior.label.reshape(shape) == 1, posterior.tie.reshape(shape).any(axis=1)
    gold = posterior.candidates.votes.gold.reshape(shape)[:, 0] >= 0
    # Where the form made every worker tick something, ticking nothing is not a possible label.
    needs_tick = ratings.response.any(axis=1).all() & ~gold
    empty = needs_tick & ~ticked.any(axis=1)
    likeliest = leading(applies.T).T
    ticked[empty, likeliest[empty].argmax(axis=1)] = True
    tie |= empty & (likeliest.sum(axis=1) > 1)
    possible = 1 - needs_tick * (1 - applies).prod(axis=1)

    sure = np.where(ticked, applies, 1 - applies)
    sole = ticked & (needs_tick & (ticked.sum(axis=1) == 1))[:, None]
    flipped = ticked.copy()
    flipped[rows, np.where(sole, 2, sure.round(9)).argmin(axis=1)] ^= True
    second = np.where(flipped, applies, 1 - applies).prod(axis=1) * (flipped.any(axis=1) | ~needs_tick)

    pair_task, _, pair = ratings.pairs
    matches = np.bincount(pair, (ratings.response == ticked[ratings.task]).all(axis=1)) / np.bincount(pair)
    return {
        "label": tick_texts(ticked, ratings.labels),
        "probability": np.minimum(sure.prod(axis=1) / possible, 1),
        "tie": tie,
        "n": ratings.workers_per_task,
        "share": np.bincount(pair_task, matches) / ratings.workers_per_task,
        "runner_up": np.where(second > 0, tick_texts(flipped, ratings.labels), ""),
        "runner_up_probability": second / possible,
        "gold": gold,
        "ambiguous": sure.min(axis=1) < AMBIGUOUS_BELOW,
    }
