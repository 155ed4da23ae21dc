"""A pseudo-random order of tasks, workers and answers that follows from what was answered, and nothing else.

A sampler that visits them in this order gives the same result however the rows are sorted or the ids spelt.
"""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints

Keys = NDArray[np.uint64]

_ROUNDS = 4


def fingerprints(
    task: Ints, worker: Ints, response: NDArray[np.generic], gold: Ints
) -> tuple[Keys, Keys, Keys]:
    """A key for each task, worker and answer. Each round folds in the keys of the neighbours."""
    content = _mixed((np.asarray(response, dtype=np.float64) + 0.0).view(np.uint64))
    tasks, workers = _mixed(gold.astype(np.uint64)), np.zeros(worker.max() + 1, np.uint64)
    for _ in range(_ROUNDS):
        np.add.at(workers, worker, _mixed(content + tasks[task]))
        np.add.at(tasks, task, _mixed(content ^ workers[worker]))
    return tasks, workers, _mixed(content + _mixed(tasks[task]) + workers[worker])


def first_of_each(group: Ints, keys: Keys, most: int) -> Ints:
    """The positions of the `most` lowest keys in each group, in order of group and key."""
    order = np.lexsort((keys, group))
    place = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    return order[place < most]


def renumbered(codes: Ints, keys: Keys) -> tuple[Ints, Ints]:
    """The codes in use, in the order of their keys, and each entry's position among them."""
    used = np.unique(codes)
    used = used[np.argsort(keys[used], kind="stable")]
    position = np.zeros(len(keys), np.int64)
    position[used] = np.arange(len(used))
    return used, position[codes]


def _mixed(keys: Keys) -> Keys:
    """The finaliser of SplitMix64."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))
