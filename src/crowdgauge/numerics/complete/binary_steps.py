"""Quasi-Newton steps over a mean and two variances, and the small inverse that they need."""

import math

import numpy as np

from ..arrays import Floats
from ..jit import kernel


@kernel
def invert(matrix: Floats) -> float:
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
def choose_direction(hessian: Floats, gradient: Floats, place: Floats, direction: Floats) -> None:
    """The quasi-Newton step, holding at zero any variance that it would push below."""
    free = np.ones(3)
    for k in range(1, 3):
        free[k] = place[k] > 0.0 or gradient[k] < 0.0
    inverse = np.empty((3, 3))
    for _ in range(3):
        for i in range(3):
            for j in range(3):
                inverse[i, j] = hessian[i, j] * (1.0 if i == j else free[i] * free[j])
        invert(inverse)
        for i in range(3):
            direction[i] = 0.0
            for j in range(3):
                direction[i] -= free[i] * inverse[i, j] * gradient[j]
        for k in range(1, 3):
            if place[k] <= 0.0 and direction[k] < 0.0:
                free[k] = 0.0


@kernel
def update_hessian(hessian: Floats, move: Floats, gradient: Floats, previous: Floats) -> None:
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
