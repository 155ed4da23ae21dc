"""Laplace fits of complete binary designs (lme4's estimator), many at a time.

Row and column totals are sufficient, so rows with equal totals share a mode and so do columns, and the table
collapses to one cell per pair of distinct totals. With row variance s and column variance t, a cell's logit
is mean + s·x + t·y, which stays smooth at a zero variance. docs/methods/complete-binary.md has the algebra.
The kernels share this file because numba's cache would miss an edit to a callee elsewhere.
"""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Flags, Floats, Ints
from .jit import kernel

FITTED, SEPARATED, UNCONVERGED = 0, 1, 2

MAX_SD = 25.0
"""An SD on the logit scale that only near separation gives. `fit` refuses it too."""

_MODE_TOLERANCE = 1e-8
_DEVIANCE_TOLERANCE = 1e-10
_STALE = 0.25
"""How far logits may move before the Hessian is factored again."""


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


class _Side(NamedTuple):
    """The rows or the columns: a value for each distinct total."""

    members: Floats  # how many rows or columns have this total
    total: Floats
    mode: Floats  # the effect over its variance
    odds: Floats
    weight: Floats  # the sum of p(1 - p) along the row or column
    pivot: Floats  # 1 + variance × weight
    step: Floats  # a right-hand side, and then its solution


class _Factor(NamedTuple):
    """The Hessian of the effects where it was last factored, with the rows eliminated."""

    weight: Floats  # p(1 - p), rows × columns
    scratch: Floats
    inverse: Floats  # of the Schur complement
    at: Floats  # s, t and the complement's log-determinant


@kernel
def _collapse(totals: Ints, most: int) -> tuple[_Side, Ints]:
    """The distinct totals, and the position among them of each possible total."""
    position = np.zeros(most + 1, dtype=np.int64)
    size = 0
    for total in totals:
        size += position[total] == 0
        position[total] += 1
    side = _Side(
        np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size),
        np.zeros(size), np.zeros(size), np.zeros(size),
    )  # fmt: skip
    size = 0
    for total in range(most + 1):
        if position[total]:
            side.members[size], side.total[size], position[total] = position[total], total, size
            size += 1
    return side, position


@kernel
def _residuals(rows: _Side, columns: _Side, mean: float, s: float, t: float) -> None:
    """Put in `step` how far each mode is from its equation. Odds multiply, so a cell needs no exponential."""
    for h in range(len(columns.members)):
        columns.odds[h] = math.exp(t * columns.mode[h])
        columns.step[h] = columns.total[h] - columns.mode[h]
    for g in range(len(rows.members)):
        odds = rows.odds[g] = math.exp(mean + s * rows.mode[g])
        count, expected = rows.members[g], 0.0
        for h in range(len(columns.members)):
            p = 1.0 - 1.0 / (1.0 + odds * columns.odds[h])
            expected += columns.members[h] * p
            columns.step[h] -= count * p
        rows.step[g] = rows.total[g] - rows.mode[g] - expected


@kernel
def _factorise(rows: _Side, columns: _Side, factor: _Factor, s: float, t: float) -> None:
    """Invert the Schur complement at the current odds."""
    weight, scaled, inverse = factor.weight, factor.scratch, factor.inverse
    size = len(columns.members)
    for h in range(size):
        columns.weight[h] = 0.0
    for g in range(len(rows.members)):
        odds, count, total = rows.odds[g], rows.members[g], 0.0
        for h in range(size):
            q = 1.0 / (1.0 + odds * columns.odds[h])
            weight[g, h] = w = q * (1.0 - q)
            total += columns.members[h] * w
            columns.weight[h] += count * w
        rows.weight[g], rows.pivot[g] = total, 1.0 + s * total
        scale = -s * t * count / rows.pivot[g]
        for h in range(size):
            scaled[g, h] = scale * weight[g, h]
    np.dot(scaled.T, weight, inverse)
    for h in range(size):
        columns.pivot[h] = 1.0 + t * columns.weight[h]
        inverse[h, h] += columns.pivot[h] / columns.members[h]
    factor.at[0], factor.at[1], factor.at[2] = s, t, _invert(inverse)


@kernel
def _invert(matrix: Floats) -> float:
    """Invert a positive definite matrix in place by Gauss-Jordan steps; return its log-determinant."""
    size, log_determinant = len(matrix), 0.0
    line = np.empty(size)
    for k in range(size):
        pivot, matrix[k, k] = matrix[k, k], 1.0
        log_determinant += math.log(pivot)
        for j in range(size):
            line[j] = matrix[k, j] / pivot
        for i in range(size):
            multiple, matrix[i, k] = matrix[i, k], 0.0
            for j in range(size):
                matrix[i, j] -= multiple * line[j]
        for j in range(size):
            matrix[k, j] = line[j]
    return log_determinant


@kernel
def _solve(rows: _Side, columns: _Side, factor: _Factor) -> None:
    """Replace the right-hand side in `step` by the solution of the factored equations."""
    s, t, size = factor.at[0], factor.at[1], len(columns.members)
    for g in range(len(rows.members)):
        multiple = s * rows.members[g] * rows.step[g] / rows.pivot[g]
        for h in range(size):
            columns.step[h] -= multiple * factor.weight[g, h]
    solution = np.zeros(size)
    for h in range(size):
        total = 0.0
        for k in range(size):
            total += factor.inverse[h, k] * columns.step[k]
        solution[h] = total
    for g in range(len(rows.members)):
        total = 0.0
        for h in range(size):
            total += factor.weight[g, h] * solution[h]
        rows.step[g] = (rows.step[g] - t * total) / rows.pivot[g]
    for h in range(size):
        columns.step[h] = solution[h] / columns.members[h]


@kernel
def _extremes(values: Floats) -> tuple[float, float]:
    low = high = values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
    return low, high


@kernel
def _find_modes(rows: _Side, columns: _Side, factor: _Factor, point: Floats, drift: float) -> bool:
    """Newton's method, reusing the factor while it is fresh. `drift` is how far the parameters have moved."""
    mean, s, t = point[0], point[1], point[2]
    for _ in range(200):
        _residuals(rows, columns, mean, s, t)
        if drift > _STALE:
            _factorise(rows, columns, factor, s, t)
            drift = 0.0
        _solve(rows, columns, factor)
        (row_low, row_high), (low, high) = _extremes(rows.step), _extremes(columns.step)
        move = max(s * row_high + t * high, -s * row_low - t * low)
        # A logistic weight changes by at most exp(move), so a step this short is sure to go downhill.
        share = 1.0 if move <= 1.0 else max(1.0, math.log(1.0 + move)) / move
        for g in range(len(rows.members)):
            rows.mode[g] += share * rows.step[g]
        for h in range(len(columns.members)):
            columns.mode[h] += share * columns.step[h]
        drift += share * move
        if move < _MODE_TOLERANCE:
            _residuals(rows, columns, mean, s, t)
            _factorise(rows, columns, factor, s, t)
            return True
    return False


@kernel
def _deviance(rows: _Side, columns: _Side, factor: _Factor, mean: float) -> float:
    """The Laplace deviance, once the modes are found."""
    s, t, deviance = factor.at[0], factor.at[1], factor.at[2]
    for h in range(len(columns.members)):
        count, mode = columns.members[h], columns.mode[h]
        deviance += count * t * mode * (mode - 2.0 * columns.total[h])
        deviance += (count - 1.0) * math.log(columns.pivot[h]) + math.log(count)
    for g in range(len(rows.members)):
        mode, normaliser = rows.mode[g], 0.0
        for h in range(len(columns.members)):
            normaliser += columns.members[h] * math.log(1.0 + rows.odds[g] * columns.odds[h])
        misfit = 2.0 * (normaliser - rows.total[g] * (mean + s * mode))
        deviance += rows.members[g] * (misfit + s * mode * mode + math.log(rows.pivot[g]))
    return deviance


@kernel
def _gradient(rows: _Side, columns: _Side, factor: _Factor, gradient: Floats) -> None:
    """The deviance's derivatives by mean, s and t. One solve carries the modes' effect on the determinant."""
    s, t, weight, product = factor.at[0], factor.at[1], factor.weight, factor.scratch
    size = len(columns.members)
    np.dot(weight, factor.inverse, product)
    by_pivot = np.zeros(size)
    by_mean = by_s = by_t = 0.0
    for h in range(size):
        count = columns.members[h]
        by_pivot[h] = (count - 1.0) / columns.pivot[h] + factor.inverse[h, h] / count
        by_t += by_pivot[h] * columns.weight[h]
        columns.step[h] = 0.0
    for g in range(len(rows.members)):
        count, pivot, odds, coupling, total = rows.members[g], rows.pivot[g], rows.odds[g], 0.0, 0.0
        for h in range(size):
            coupling += product[g, h] * weight[g, h]
        by_row_pivot = (1.0 + s * t * coupling / pivot) / pivot
        by_s += count * (by_row_pivot * rows.weight[g] - t * coupling / pivot)
        by_t -= count * s * coupling / pivot
        for h in range(size):
            spread = s * by_row_pivot * columns.members[h] + t * (
                by_pivot[h] - 2.0 * s / pivot * product[g, h]
            )
            by_logit = spread * weight[g, h] * (2.0 / (1.0 + odds * columns.odds[h]) - 1.0)
            total += by_logit
            columns.step[h] += count * by_logit
        rows.step[g] = total
    for h in range(size):
        columns.step[h] /= columns.members[h]
    _solve(rows, columns, factor)
    for g in range(len(rows.members)):
        by_mean += rows.members[g] * (rows.step[g] - 2.0 * rows.mode[g])
        by_s += rows.members[g] * rows.mode[g] * (rows.step[g] - rows.mode[g])
    for h in range(size):
        by_t += columns.members[h] * columns.mode[h] * (columns.step[h] - columns.mode[h])
    gradient[0], gradient[1], gradient[2] = by_mean, by_s, by_t


@kernel
def _start(side: _Side, length: float) -> tuple[float, float, float]:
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
def _rescale(side: _Side, variance: float) -> None:
    """Guess the modes at a new variance: each effect keeps its evidence and is shrunk afresh."""
    for g in range(len(side.members)):
        pivot = 1.0 + variance * side.weight[g]
        side.mode[g] *= side.pivot[g] / pivot


@kernel
def _direction(hessian: Floats, gradient: Floats, place: Floats, direction: Floats) -> None:
    """The quasi-Newton step, holding at zero any variance that it would push below."""
    free = np.ones(3)
    for k in range(1, 3):
        free[k] = place[k] > 0.0 or gradient[k] < 0.0
    inverse = np.empty((3, 3))
    for _ in range(3):
        for i in range(3):
            for j in range(3):
                inverse[i, j] = hessian[i, j] * (1.0 if i == j else free[i] * free[j])
        _invert(inverse)
        for i in range(3):
            direction[i] = 0.0
            for j in range(3):
                direction[i] -= free[i] * inverse[i, j] * gradient[j]
        for k in range(1, 3):
            if place[k] <= 0.0 and direction[k] < 0.0:
                free[k] = 0.0


@kernel
def _update(hessian: Floats, move: Floats, gradient: Floats, previous: Floats) -> None:
    """The BFGS update, with Powell's damping to keep the Hessian positive definite."""
    expected, seen = np.zeros(3), np.zeros(3)
    curvature = found = 0.0
    for i in range(3):
        for j in range(3):
            expected[i] += hessian[i, j] * move[j]
        curvature += move[i] * expected[i]
        found += move[i] * (gradient[i] - previous[i])
    trust = 1.0 if found > 0.2 * curvature else 0.8 * curvature / (curvature - found)
    found = trust * found + (1.0 - trust) * curvature
    for i in range(3):
        seen[i] = trust * (gradient[i] - previous[i]) + (1.0 - trust) * expected[i]
    for i in range(3):
        for j in range(3):
            hessian[i, j] += seen[i] * seen[j] / found - expected[i] * expected[j] / curvature


@kernel
def _minimise(rows: _Side, columns: _Side, n_rows: int, n_columns: int, point: Floats) -> int:
    """Leave the best mean, s, t and deviance in `point`, and their modes in the sides.

    The search is over log(1 + variance / noise), in which the deviance is nearly a parabola.
    """
    shape, size = (len(rows.members), len(columns.members)), len(columns.members)
    factor = _Factor(np.zeros(shape), np.zeros(shape), np.zeros((size, size)), np.zeros(3))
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
        if not _find_modes(rows, columns, factor, point, drift):
            return UNCONVERGED
        point[3] = deviance = _deviance(rows, columns, factor, point[0])
        if deviance <= best + 1e-4 * length * slope + 1e-7:
            largest_sd = math.sqrt(max(point[1], point[2]))
            if largest_sd > 4 * MAX_SD:
                return SEPARATED
            _gradient(rows, columns, factor, gradient)
            for k in range(1, 3):
                gradient[k] *= point[k] + noise[k]
            if evaluation:
                for k in range(3):
                    direction[k] = trial[k] - place[k]
                _update(hessian, direction, gradient, previous)
            else:
                hessian[0, 0] = 2.0 / ((point[1] + noise[1]) / n_rows + (point[2] + noise[2]) / n_columns)
                hessian[1, 1], hessian[2, 2] = 0.7 * n_rows, 0.7 * n_columns
            _direction(hessian, gradient, trial, direction)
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
        tasks, task_position = _collapse(task_totals[table], n_workers)
        workers, worker_position = _collapse(worker_totals[table], n_tasks)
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
