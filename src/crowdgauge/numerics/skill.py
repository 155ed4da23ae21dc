"""How likely each worker is to be poor, allowing for how little they did.

A worker's skill is how far above chance they score, as a multiple of what the typical worker would on the
same tasks. A poor worker's is under a half. The spread of skill is learnt from the crowd itself.
"""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints
from .distances import sum_by

_SKILLS = np.arange(-1.05, 2, 0.1)
_POOR = _SKILLS < 0.5
_PRIOR_WORKERS = 10
_ROUNDS = 50


@dataclass(frozen=True, eq=False)
class Tracking:
    """Each worker's correlation with the others, the typical one on those tasks, and their number."""

    correlation: Floats
    typical: Floats
    n: Ints


def tracking(task: Ints, worker: Ints, value: Floats, n_workers: int) -> Tracking:
    """Correlate each worker's values, one per task, with the mean of the other workers on the same tasks."""
    company = np.bincount(task)[task] - 1
    others = (np.bincount(task, value)[task] - value) / np.maximum(company, 1)
    shared = company > 0
    worker = worker[shared]
    n = np.bincount(worker, minlength=n_workers)

    def total(values: Floats) -> Floats:
        return sum_by(worker, values, n_workers)

    x, y = (v[shared] - (total(v[shared]) / np.maximum(n, 1))[worker] for v in (others, value))
    xx, xy, yy = total(x * x), total(x * y), total(y * y)
    tiny = 1e-18 * np.ptp(value) ** 2 + 1e-300
    correlation = np.where((xx > tiny) & (yy > tiny), xy / np.sqrt(np.maximum(xx * yy, tiny)), 0.0)
    # Tasks that are much alike give even a good worker a low correlation.
    slope = max(xy.sum(), 0) / max(xx.sum(), tiny)
    noise = max(yy.sum() - slope * xy.sum(), tiny) / max(np.maximum(n - 1, 0).sum(), 1)
    signal = slope**2 * xx / np.maximum(n - 1, 1)
    return Tracking(np.where(n > 3, correlation, np.nan), np.sqrt(signal / (signal + noise)), n)


def poor_by_correlation(found: Tracking) -> Floats:
    """The probability that each worker is poor; NaN for one with fewer than four shared tasks."""

    def fisher(correlation: Floats) -> Floats:
        return np.arctanh(np.clip(correlation, -0.99, 0.99))

    error = 1 / np.sqrt(np.maximum(found.n - 3, 1))
    return _poor(fisher(found.correlation), fisher(found.typical[:, None] * _SKILLS), error)


def poor_by_accuracy(accuracy: Floats, low: Floats, high: Floats, chance: Floats, z: float) -> Floats:
    """The same from each worker's accuracy, whose interval reaches `z` standard errors each way."""

    def arcsine(share: Floats) -> Floats:
        return np.arcsin(np.sqrt(np.clip(share, 0, 1)))

    error = np.maximum(arcsine(high) - arcsine(low), 1e-6) / (2 * z)
    room = 1 - chance
    typical = max(np.nansum((accuracy - chance) / error**2), 0) / max(np.nansum(room / error**2), 1e-9)
    return _poor(arcsine(accuracy), arcsine(chance[:, None] + typical * room[:, None] * _SKILLS), error)


def _poor(seen: Floats, expected: Floats, error: Floats) -> Floats:
    """Empirical Bayes over `_SKILLS`, for a normal score whose mean at each skill is in `expected`."""
    judged = ~np.isnan(seen)
    misfit = ((seen[judged, None] - expected[judged]) / error[judged, None]) ** 2
    likelihood = np.exp((misfit.min(axis=1, keepdims=True) - misfit) / 2)
    prior = start = _starting_prior()
    for _ in range(_ROUNDS):
        workers = prior * (likelihood.T @ (1 / (likelihood @ prior)))
        prior = (workers + _PRIOR_WORKERS * start) / (len(likelihood) + _PRIOR_WORKERS)
    poor = np.full(len(seen), np.nan)
    poor[judged] = (likelihood @ (prior * _POOR)) / (likelihood @ prior)
    return np.minimum(poor, 1)


def _starting_prior() -> Floats:
    """Nine workers in ten are near typical, most of the rest guess, and a few could be anywhere."""
    typical, guessing = (np.exp(-(((_SKILLS - mean) / sd) ** 2) / 2) for mean, sd in ((1, 0.2), (0, 0.1)))
    return 0.9 * typical / typical.sum() + 0.08 * guessing / guessing.sum() + 0.02 / len(_SKILLS)
