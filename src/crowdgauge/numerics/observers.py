"""The arithmetic by which the ITU's standards compare an observer with the panel."""

import numpy as np

from .arrays import Flags, Floats, Ints
from .partitions import means

FEWEST_SHARED = 4
_TINY = 1e-9


def outlying(task: Ints, values: Floats) -> Floats:
    """BT.500: 1 for a rating far above its task's mean, -1 for one far below, and otherwise 0."""
    gap = (values - means(values, task)[task]) / (np.ptp(values) or 1.0)
    second = means(gap**2, task)
    # Where all agree the range has no width, and read literally everyone would be outside it on both sides.
    varies = second > _TINY**2
    kurtosis = means(gap**4, task) / np.where(varies, second, 1) ** 2
    normal = np.abs(kurtosis - 3) <= 1 + _TINY
    # The variance divides by n and not n - 1, which gives the verdicts of sureal, the usual tool.
    reach = np.sqrt(np.where(normal, 4, 20) * second)
    return np.sign(gap) * (varies[task] & (np.abs(gap) >= reach[task] * (1 - _TINY)))


def bias(task: Ints, worker: Ints, values: Floats) -> Floats:
    """P.913: each worker's mean distance above the means of the tasks that they rated."""
    return means(values - means(values, task)[task], worker)


def drop_uncorrelated(task: Ints, worker: Ints, values: Floats, least: float) -> tuple[Ints, Floats, Flags]:
    """P.913: drop the worker who correlates least with the tasks' means, until all reach `least`.

    There is one value for each pair, sorted by task. Returns each worker's shared tasks and correlation, as they
    were when dropped or at the end, and who was dropped.
    """
    values = (values - values.mean()) / (np.ptp(values) or 1.0)
    size, total = np.bincount(task), np.bincount(task, values)
    panel, starts, workers = size.copy(), np.cumsum(size) - size, worker.max() + 1
    own = np.split(np.argsort(worker, kind="stable"), np.cumsum(np.bincount(worker))[:-1])

    def moments(rows: Ints) -> Floats:
        # A task's only rating would agree with itself.
        rows = rows[panel[task[rows]] > 1]
        x, y = values[rows], total[task[rows]] / panel[task[rows]]
        return np.array(
            [np.bincount(worker[rows], part, workers) for part in (x**0, x, y, x * x, y * y, x * y)]
        )

    sums = moments(np.arange(len(task)))
    shared, score, dropped = np.zeros(workers, int), np.full(workers, np.nan), np.zeros(workers, bool)
    while True:
        n, (x, y, xx, yy, xy) = sums[0].round(), sums[1:] / np.maximum(sums[0], 1)
        own_spread, spread = xx - x * x, yy - y * y
        found = (xy - x * y) / np.sqrt(np.maximum(own_spread * spread, _TINY**2)) * (own_spread > _TINY)
        found[(n < FEWEST_SHARED) | (spread <= _TINY)] = np.nan
        shared[~dropped], score[~dropped] = n[~dropped], found[~dropped]
        low = np.where(~dropped & (found < least), found, np.inf)
        if np.isinf(low.min()):
            return shared, score, dropped
        for worst in np.flatnonzero(low <= low.min() + _TINY):
            # Only this worker's tasks change, so a large crowd costs little more than one pass.
            tasks = task[own[worst]]
            ends = np.cumsum(size[tasks])
            rows = np.repeat(starts[tasks] - ends + size[tasks], size[tasks]) + np.arange(ends[-1])
            sums = sums - moments(rows)
            panel[tasks] -= 1
            total[tasks] -= values[own[worst]]
            sums += moments(rows)
            dropped[worst] = True
