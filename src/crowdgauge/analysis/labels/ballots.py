"""Ratings as votes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError, LimitError
from ...numerics.arrays import Ints
from ...numerics.labels.votes import Votes
from ...ratings import Ratings
from ...results import count, listing
from ...scales.multi import TICKS, tick_flags

MOST_TICK_BOXES = 30_000_000
"""Ratings × options of a multi-answer study."""


@dataclass(frozen=True, eq=False)
class Ballots:
    """Votes with the names of their labels. Each option of a multi-answer task is a yes-or-no task."""

    votes: Votes
    labels: tuple[str, ...]
    notes: tuple[str, ...] = ()


def ballots(ratings: Ratings, count_repeats: bool = False, use_gold: bool = True) -> Ballots:
    if not ratings.scale.has_votes:
        raise InputError(
            "Continuous ratings have no labels to choose between. Use `fit` for task scores, "
            "or read the responses with the scale 'choice' if they are categories.",
            "scale",
        )
    gold = ratings.gold if use_gold and ratings.gold is not None else np.full(ratings.n_tasks, None)
    if ratings.scale.has_ticks:
        return _ticks(ratings, pd.Series(gold, dtype=object), count_repeats)
    labels, codes, notes = _gold_labels(ratings, pd.Series(gold, dtype=object))
    votes = Votes.collect(ratings.task, ratings.worker, ratings.response, len(labels), codes, count_repeats)
    return Ballots(votes, labels, notes)


def _gold_labels(ratings: Ratings, gold: pd.Series) -> tuple[tuple[str, ...], Ints, tuple[str, ...]]:
    """The labels, with any true one that no worker gave; each task's gold among them; and notes."""
    known = gold.notna().to_numpy()
    codes = np.where(known, ratings.gold_codes, -1)
    strange = known & (codes < 0)
    if not strange.any():
        return ratings.labels, codes, ()
    extra, position = np.unique(gold[strange].to_numpy(), return_inverse=True)
    finding = f"The gold of {count(strange.sum(), 'task')} is a label that no worker gave ({listing(extra)})"
    # Gold that mostly matches no answer is coded differently, and would make every worker look wrong.
    if not ratings.scale.has_open_labels or 2 * strange.sum() > known.sum():
        return ratings.labels, codes, (f"{finding}, and was not used for the labels.",)
    codes[strange] = len(ratings.labels) + position
    return (*ratings.labels, *extra), codes, (f"{finding}.",)


def _ticks(ratings: Ratings, gold: pd.Series, count_repeats: bool) -> Ballots:
    options = len(ratings.labels)
    if ratings.response.size > MOST_TICK_BOXES:
        raise LimitError(
            f"{count(ratings.n_ratings, 'rating')} of {count(options, 'option')} pass the limit of "
            f"{MOST_TICK_BOXES:,} tick boxes. Split the tasks into several files."
        )
    ticked, strange = tick_flags(gold.to_numpy(), ratings.labels)
    truths = np.where(gold.notna().to_numpy()[:, None], ticked, -1)
    notes = (f"Gold options that no worker ticked were not used: {listing(strange)}.",) * bool(len(strange))
    task, worker, tick = ratings.scale.votes(ratings.task, ratings.worker, ratings.response)
    votes = Votes.collect(task, worker, tick, 2, truths.ravel(), count_repeats)
    return Ballots(votes, TICKS, notes)
