"""Fitting many tables at a time: the check for separation, and the search for each table's estimates."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..jit import kernel
from .binary_deviance import Factor, Side, collapse, deviance_gradient, find_modes, laplace_deviance
from .binary_steps import choose_direction, update_hessian

FITTED, SEPARATED, UNCONVERGED = 0, 1, 2

MAX_SD = 25.0
"""An SD on the logit scale that only near separation gives. `fit` refuses it too."""

_DEVIANCE_TOLERANCE = 1e-10


class BinaryFits(NamedTuple):
    """An entry or row per table. Estimates are NaN unless `status` is FITTED."""

    intercept: Floats
    task_sd: Floats
    worker_sd: Floats
    deviance: Floats
    task_effects: Floats
    worker_effects: Floats
    status: Ints


def fit_complete_binary(task_totals: Ints, worker_totals: Ints) -> BinaryFits:
    """Fit tables of at least 2 × 2 from their counts of ones: tables × tasks, and tables × workers."""
    totals = [np.array(side, dtype=np.int64, order="C") for side in (task_totals, worker_totals)]
    task_effects, worker_effects = (np.full(side.shape, np.nan) for side in totals)
    estimates = np.full((len(task_totals), 4), np.nan)
    status = np.where(_separated(*totals), SEPARATED, FITTED)
    _fit_tables(totals[0], totals[1], estimates, task_effects, worker_effects, status)
    intercept, task_sd, worker_sd, deviance = estimates.T
    return BinaryFits(intercept, task_sd, worker_sd, deviance, task_effects, worker_effects, status)


def _separated(task_totals: Ints, worker_totals: Ints) -> Flags:
    """Whether task and worker effects can predict every rating, as when every task is unanimous.

    They can when, of any two workers, one marked every task that the other did. The tasks marked by both,
    summed over pairs of workers, then reach their upper bound: the smaller total of each pair.
    """
    pairs_where_smaller = 2 * np.arange(worker_totals.shape[1])[::-1] + 1
    return (task_totals**2).sum(axis=1) == np.sort(worker_totals, axis=1) @ pairs_where_smaller


@kernel
def _start(side: Side, length: float) -> tuple[float, float, float]:
    """From the empirical logits: their mean, a variance, and the part of their spread that is noise."""
    number = mean = square = noise = 0.0
    for g in range(len(side.members)):
        ones, zeros = side.total[g] + 0.5, length - side.total[g] + 0.5
        side.step[g] = logit = math.log(ones / zeros)
        number += side.members[g]
        mean += side.members[g] * logit
        square += side.members[g] * logit * logit
        noise += side.members[g] * ones * zeros / (ones + zeros)
    mean, noise = mean / number, number / noise
    spread = square / number - mean * mean
    for g in range(len(side.members)):
        side.mode[g] = (side.step[g] - mean) / max(spread, noise)
    return mean, max(spread - noise, 0.0), noise


@kernel
def _rescale(side: Side, variance: float) -> None:
    """Guess the modes at a new variance: each effect keeps its evidence and is shrunk afresh."""
    for g in range(len(side.members)):
        pivot = 1.0 + variance * side.weight[g]
        side.mode[g] *= side.pivot[g] / pivot


@kernel
def _minimise(rows: Side, columns: Side, n_rows: int, n_columns: int, point: Floats) -> int:
    """Leave the best mean, s, t and deviance in `point`, and their modes in the sides.

    The search is over log(1 + variance / noise), in which the deviance is nearly a parabola.
    """
    shape, size = (len(rows.members), len(columns.members)), len(columns.members)
    factor = Factor(np.zeros(shape), np.zeros(shape), np.zeros((size, size)), np.zeros(3))
    noise, place, trial, direction = np.zeros(3), np.zeros(3), np.zeros(3), np.zeros(3)
    gradient, previous, hessian = np.zeros(3), np.zeros(3), np.zeros((3, 3))
    row_mean, s, noise[1] = _start(rows, n_columns)
    column_mean, t, noise[2] = _start(columns, n_rows)
    # Averaging over one side flattens the other side's logits.
    row_stretch, column_stretch = 1.0 + 0.35 * t, 1.0 + 0.35 * s
    trial[0] = row_mean * math.sqrt(row_stretch) if s > t else column_mean * math.sqrt(column_stretch)
    trial[1], trial[2] = math.log(1.0 + s / noise[1]), math.log(1.0 + t / noise[2])
    noise[1] *= row_stretch
    noise[2] *= column_stretch
    best, slope, length, drift = math.inf, 0.0, 1.0, math.inf
    for evaluation in range(300):
        point[0] = trial[0]
        for k in range(1, 3):
            point[k] = noise[k] * math.expm1(trial[k])
        if evaluation:
            _rescale(rows, point[1])
            _rescale(columns, point[2])
        if not find_modes(rows, columns, factor, point, drift):
            return UNCONVERGED
        point[3] = deviance = laplace_deviance(rows, columns, factor, point[0])
        if deviance <= best + 1e-4 * length * slope + 1e-7:
            largest_sd = math.sqrt(max(point[1], point[2]))
            if largest_sd > 4 * MAX_SD:
                return SEPARATED
            deviance_gradient(rows, columns, factor, gradient)
            for k in range(1, 3):
                gradient[k] *= point[k] + noise[k]
            if evaluation:
                for k in range(3):
                    direction[k] = trial[k] - place[k]
                update_hessian(hessian, direction, gradient, previous)
            else:
                hessian[0, 0] = 2.0 / ((point[1] + noise[1]) / n_rows + (point[2] + noise[2]) / n_columns)
                hessian[1, 1], hessian[2, 2] = 0.7 * n_rows, 0.7 * n_columns
            choose_direction(hessian, gradient, trial, direction)
            best, slope, length = deviance, 0.0, 1.0
            for k in range(3):
                place[k], previous[k] = trial[k], gradient[k]
                slope += gradient[k] * direction[k]
                length = min(length, 1.5 / abs(direction[k]))
            if -slope < _DEVIANCE_TOLERANCE:
                return SEPARATED if largest_sd > MAX_SD else FITTED
        else:
            length *= 0.3
        drift = 0.0
        for k in range(3):
            moved = place[k] + length * direction[k]
            moved = max(moved, 0.0) if k else moved
            drift, trial[k] = max(drift, abs(moved - trial[k])), moved
    return UNCONVERGED


@kernel
def _fit_tables(
    task_totals: Ints, worker_totals: Ints, estimates: Floats, task_effects: Floats, worker_effects: Floats,
    status: Ints,
) -> None:  # fmt: skip
    n_tasks, n_workers, point = task_totals.shape[1], worker_totals.shape[1], np.zeros(4)
    for table in range(len(status)):
        if status[table] == SEPARATED:
            continue
        tasks, task_position = collapse(task_totals[table], n_workers)
        workers, worker_position = collapse(worker_totals[table], n_tasks)
        # The cost is cubic in the columns, so they are the side with fewer distinct totals.
        if len(tasks.members) >= len(workers.members):
            status[table] = _minimise(tasks, workers, n_tasks, n_workers, point)
        else:
            status[table] = _minimise(workers, tasks, n_workers, n_tasks, point)
            point[1], point[2] = point[2], point[1]
        if status[table] == FITTED:
            for k in range(4):
                estimates[table, k] = math.sqrt(point[k]) if 1 <= k <= 2 else point[k]
            for i in range(n_tasks):
                task_effects[table, i] = point[1] * tasks.mode[task_position[task_totals[table, i]]]
            for j in range(n_workers):
                worker_effects[table, j] = point[2] * workers.mode[worker_position[worker_totals[table, j]]]
