"""The collapsed table: its modes, its Laplace deviance and that deviance's gradient.

Row and column totals are sufficient, so rows with equal totals share a mode and so do columns, and the table
collapses to one cell per pair of distinct totals. With row variance s and column variance t, a cell's logit
is mean + s·x + t·y, which stays smooth at a zero variance.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..jit import kernel
from .binary_steps import invert

_MODE_TOLERANCE = 1e-8
_STALE = 0.25
"""How far logits may move before the Hessian is factored again."""


class Side(NamedTuple):
    """The rows or the columns: a value for each distinct total."""

    members: Floats  # how many rows or columns have this total
    total: Floats
    mode: Floats  # the effect over its variance
    odds: Floats
    weight: Floats  # the sum of p(1 - p) along the row or column
    pivot: Floats  # 1 + variance × weight
    step: Floats  # a right-hand side, and then its solution


class Factor(NamedTuple):
    """The Hessian of the effects where it was last factored, with the rows eliminated."""

    weight: Floats  # p(1 - p), rows × columns
    scratch: Floats
    inverse: Floats  # of the Schur complement
    at: Floats  # s, t and the complement's log-determinant


@kernel
def collapse(totals: Ints, most: int) -> tuple[Side, Ints]:
    """The distinct totals, and the position among them of each possible total."""
    position = np.zeros(most + 1, dtype=np.int64)
    size = 0
    for total in totals:
        size += position[total] == 0
        position[total] += 1
    side = Side(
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
def _residuals(rows: Side, columns: Side, mean: float, s: float, t: float) -> None:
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
def _factorise(rows: Side, columns: Side, factor: Factor, s: float, t: float) -> None:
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
    factor.at[0], factor.at[1], factor.at[2] = s, t, invert(inverse)


@kernel
def _solve(rows: Side, columns: Side, factor: Factor) -> None:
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
def find_modes(rows: Side, columns: Side, factor: Factor, point: Floats, drift: float) -> bool:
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
def laplace_deviance(rows: Side, columns: Side, factor: Factor, mean: float) -> float:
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
def deviance_gradient(rows: Side, columns: Side, factor: Factor, gradient: Floats) -> None:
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
