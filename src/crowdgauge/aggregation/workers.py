"""The table of worker quality, with the likely spammers and why."""

import numpy as np
import pandas as pd

from ..numerics.arrays import Flags
from ..numerics.labels.quality import Quality
from ..ratings import Ratings, Scale
from .ballots import Ballots

SAME_ANSWER_SHARE = 0.9
ROUNDING = 1e-6

FEWEST_CHECKED = 3
"""One or two tasks convict nobody, however good the rest of the crowd and however many the tick boxes."""


def worker_table(ratings: Ratings, cast: Ballots, quality: Quality) -> pd.DataFrame:
    """The `workers` table of a `Consensus`."""
    votes = cast.votes
    boxes = votes.n_tasks // ratings.n_tasks
    spammer = _spammers(quality) & (quality.checked / boxes > FEWEST_CHECKED - ROUNDING)
    reason = np.full(ratings.n_workers, "", dtype=object)
    reason[spammer] = [
        _reason(quality, worker, cast.labels, ratings.scale) for worker in np.flatnonzero(spammer).tolist()
    ]
    columns = {
        "accuracy": quality.accuracy,
        "low": quality.low,
        "high": quality.high,
        "n": np.bincount(votes.worker[votes.first_of_pair]) // boxes,
        "checked": np.nan_to_num(quality.checked / boxes).round().astype(int),
        "chance": quality.chance,
        "bias": quality.bias,
        "noise": np.maximum(1 - quality.accuracy - quality.bias, 0),
        "spammer": spammer,
        "reason": reason,
    }
    return pd.DataFrame(columns, index=ratings.worker_index)


def _spammers(quality: Quality) -> Flags:
    """Workers who gain next to nothing on guessing, and clearly less than half of what the crowd gains.

    A gain is a share of the room above chance, so a run of tasks with one true label convicts nobody. Workers
    whose answers would be good once relabelled are biased, which the models can undo, and are not flagged.
    """
    room = 1 - quality.chance
    gained = np.nansum(quality.checked * (quality.accuracy - quality.chance))
    crowd = gained / max(np.nansum(quality.checked * room), ROUNDING)
    idle = quality.accuracy < quality.chance + crowd / 4 * room
    clearly = quality.high + ROUNDING < quality.chance + crowd / 2 * room
    relabelled = quality.accuracy + quality.bias > quality.blind + crowd / 4 * (1 - quality.blind) + ROUNDING
    return idle & clearly & ~relabelled


def _reason(quality: Quality, worker: int, labels: tuple[str, ...], scale: Scale) -> str:
    found = quality.confusions
    own = slice(*np.searchsorted(found.worker, [worker, worker + 1]))
    given = np.bincount(found.answer[own], found.count[own]) / quality.checked[worker]
    # Good workers leave most tick boxes empty too, so that is no reason.
    if scale != "multi" and given.max().round(9) >= SAME_ANSWER_SHARE:
        return f"answers {labels[given.argmax()]!r} {given.max():.0%} of the time, whatever the task"
    return (
        f"right {quality.accuracy[worker]:.0%} of the time, where guessing gets {quality.chance[worker]:.0%}"
    )
