"""What a logit-scale model of binary or ordinal ratings implies for the category numbers themselves."""

from collections.abc import Sequence

import numpy as np

from .arrays import Floats


def observed_moments(
    mean: float, task_sd: float, worker_sd: float, thresholds: Sequence[float] = (0.0,)
) -> tuple[float, float, float, float]:
    """The mean category, counted from 0, and its task, worker and residual variances, by quadrature.

    The residual includes the interaction that the logistic curve creates. For binary ratings, the task and
    worker shares of the total are the population values of Fleiss' kappa.
    """
    (task, task_weight), (worker, worker_weight) = _normal_grid(task_sd), _normal_grid(worker_sd)
    logit = mean + task[:, None] + worker
    expected, square = np.zeros(logit.shape), 0.0
    for category, threshold in enumerate(thresholds, start=1):
        reached = 0.5 + 0.5 * np.tanh((logit - threshold) / 2)
        expected += reached
        square += (2 * category - 1) * float(task_weight @ reached @ worker_weight)
    overall = float(task_weight @ expected @ worker_weight)
    by_task = float(task_weight @ (expected @ worker_weight - overall) ** 2) if task_sd else 0.0
    by_worker = float(worker_weight @ (task_weight @ expected - overall) ** 2) if worker_sd else 0.0
    return overall, by_task, by_worker, max(square - overall**2 - by_task - by_worker, 0.0)


def _normal_grid(sd: float) -> tuple[Floats, Floats]:
    # Gauss-Hermite nodes spread with the SD and step over the logistic curve. Even steps of at most one logit
    # are exact to about seven digits.
    points = np.linspace(-6.5, 6.5, max(21, int(13 * sd) + 2))
    weights = np.exp(-(points**2) / 2)
    return sd * points, weights / weights.sum()


def matching_logits(logits: Floats, sd: float, others: Floats) -> Floats:
    """For each of the `others` SDs of the random effects, the logits that give the same shares as with `sd`."""
    sds = np.linspace(0, max(others.max(), sd, 1e-3), 40)
    points, weights = _normal_grid(sds[-1])
    points /= sds[-1]
    shares = (1 + np.tanh((logits[:, None] + sd * points) / 2)) @ weights
    found, step = np.zeros((len(sds), len(logits))), 4 * sds[-1] + 16
    for _ in range(24):  # Bisection, since a share rises with its logit.
        here = (1 + np.tanh((found[..., None] + sds[:, None, None] * points) / 2)) @ weights
        found, step = found + step * np.sign(shares - here), step / 2
    return np.column_stack([np.interp(others, sds, column) for column in found.T])
