"""The table of worker quality, with the likely spammers and why."""

import numpy as np
import pandas as pd

from ..numerics.arrays import Flags
from ..numerics.labels.quality import Quality, wilson
from ..ratings import Ratings
from ..results import Z

SAME_ANSWER_SHARE = 0.9


def worker_table(ratings: Ratings, quality: Quality, labels: tuple[str, ...]) -> pd.DataFrame:
    """The `workers` table of a `Consensus`."""
    low, high = wilson(quality.accuracy, quality.evidence, Z)
    spammer = _spammers(quality)
    reason = np.full(ratings.n_workers, "", dtype=object)
    reason[spammer] = [_reason(quality, worker, labels) for worker in np.flatnonzero(spammer)]
    columns = {
        "accuracy": quality.accuracy,
        "low": low,
        "high": high,
        "n": np.bincount(ratings.pairs[1], minlength=ratings.n_workers),
        "chance": quality.chance,
        "bias": quality.bias,
        "noise": np.maximum(1 - quality.accuracy - quality.bias, 0),
        "spammer": spammer,
        "reason": reason,
    }
    return pd.DataFrame(columns, index=ratings.worker_index)


def _spammers(quality: Quality) -> Flags:
    """Workers who gain next to nothing on guessing, and clearly less than half of what the crowd gains.

    The gain is taken as a share of the room above chance, so an easy run of tasks convicts nobody. A worker
    who steadily swaps labels is informative, and is far from chance on the low side.
    """
    room = np.maximum(1 - quality.chance, 1e-9)
    crowd = np.nansum(quality.checked * (quality.accuracy - quality.chance))
    crowd /= max(np.nansum(quality.checked * room), 1e-9)
    gain = (quality.accuracy - quality.chance) / room
    high = wilson(quality.accuracy, quality.evidence, Z)[1]
    # Relabelling helps only so far as it beats always giving one answer, which `chance` may fall short of.
    swaps = (gain < -crowd / 4) & (quality.bias > 0)
    relabelled = (quality.bias > 0) & (
        quality.accuracy + quality.bias > quality.blind + crowd / 2 * (1 - quality.blind)
    )
    return (gain < crowd / 4) & (high < quality.chance + crowd / 2 * room) & ~swaps & ~relabelled


def _reason(quality: Quality, worker: int, labels: tuple[str, ...]) -> str:
    accuracy, share = quality.accuracy[worker], quality.favourite_share[worker]
    if share >= SAME_ANSWER_SHARE:
        return f"answers {labels[quality.favourite[worker]]!r} {share:.0%} of the time, whatever the task"
    return f"right {accuracy:.0%} of the time, where guessing gets {quality.chance[worker]:.0%}"
