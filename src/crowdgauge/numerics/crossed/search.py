"""A bounded quasi-Newton search that needs gradients and no function values.

The iterative solver and the restricted quadrature fit have accurate gradients but no exact objective.
"""

from abc import ABC, abstractmethod

import numpy as np

from ..arrays import Floats, Ints
from .layout import Layout
from .state import State

_LONGEST_STRIDE = 2.0
_MOST_STEPS = 150
_MEMORY = 6


class Objective(ABC):
    """A deviance whose parameters are variances, followed by any coefficients."""

    layout: Layout
    start: Floats
    lowest: Floats
    """A floor for each variance, at which it counts as zero."""
    highest: Floats | float
    noise: Floats
    """For each variance, the size below which the data hardly tell it from zero."""
    tolerance: float
    """The search ends with the first step shorter than this, and takes it."""
    trusted_steps: int
    """For this many steps the objective's own Hessian is better left uncorrected."""
    restricted: bool
    """Whether the variances allow for estimating the coefficients."""
    source: Ints
    """The rating behind each row of the layout."""
    state: State

    @abstractmethod
    def evaluate(self, parameters: Floats, stride: float) -> State:
        """Set `state` for these parameters, to an accuracy that suits a last step of `stride`."""

    def stride(self, coefficients: Floats, step: Floats) -> float:
        """The length of a step in the coefficients, on a scale on which 1 is long."""
        return 0.0

    def astray(self, point: Floats) -> bool:
        """Whether the search should stop here, to be started afresh."""
        return False

    def basis(self, parameters: Floats) -> Floats:
        """The matrix that turns the effects of the layout's independent terms into those of the model's."""
        return np.eye(len(self.layout.sizes))

    def search(self) -> tuple[Floats, float, bool]:
        return minimise(self)


def minimise(objective: Objective) -> tuple[Floats, float, bool]:
    """The best parameters, the deviance there, and whether the search converged.

    It moves in log(variance + noise), where the information is nearly constant and zero is within reach.
    """
    noise, n = objective.noise, len(objective.noise)
    point = np.concatenate(
        [np.log(np.maximum(objective.start[:n], objective.lowest) + noise), objective.start[n:]]
    )
    low, high = np.full(len(point), -np.inf), np.full(len(point), np.inf)
    low[:n], high[:n] = np.log(objective.lowest + noise), np.log(objective.highest + noise)
    point = np.clip(point, low, high)

    def parameters(at: Floats) -> Floats:
        variances = objective.lowest + (objective.lowest + noise) * np.expm1(np.maximum(at - low, 0)[:n])
        return np.concatenate([variances, at[n:]])

    def slope(at: Floats, stride: float) -> tuple[Floats, Floats]:
        state = objective.evaluate(parameters(at), stride)
        scale = np.ones(len(at))
        scale[:n] = np.exp(at[:n])
        return state.gradient * scale, state.curvature * scale * scale[:, None]

    gradient, curvature = slope(point, 1.0)
    history: list[tuple[Floats, Floats]] = []
    reach = _LONGEST_STRIDE
    for taken in range(_MOST_STEPS):
        if objective.astray(point):
            break
        hessian = curvature if taken < objective.trusted_steps else _corrected(curvature, history)
        step = _bounded_step(hessian, gradient, low - point, high - point)
        length = max(np.abs(step[:n]).max(), objective.stride(point[n:], step[n:]))
        # A small variance needs a finer step for the same relative accuracy.
        share = np.maximum(-np.expm1(low[:n] - point[:n]), 0.01)
        if max(length, np.abs(step[:n] / share).max()) < objective.tolerance and objective.state.accurate:
            return parameters(point + step), objective.state.deviance() + float(gradient @ step) / 2, True
        stride = min(length, reach)
        if length > reach:
            step *= reach / length
        point = np.clip(point + step, low, high)
        before, solver = gradient, type(objective.state.system)
        gradient, curvature = slope(point, stride)
        # A change of solver moves the gradient a little, which says nothing about the curvature.
        comparable = type(objective.state.system) is solver and stride > objective.tolerance / 100
        if comparable:
            history = [*history[1 - _MEMORY :], (step, gradient - before)]
        overshot = comparable and gradient @ step > -0.8 * (before @ step)
        reach = stride / 2 if overshot else min(2 * reach, _LONGEST_STRIDE)
    return parameters(point), objective.state.deviance(), False


def _corrected(curvature: Floats, history: list[tuple[Floats, Floats]]) -> Floats:
    """The approximate Hessian after damped BFGS updates for the latest steps."""
    for step, change in history:
        expected = curvature @ step
        bend, seen = step @ expected, step @ change
        if bend <= 0:
            continue
        if seen < 0.1 * bend:
            blend = 0.9 * bend / (bend - seen)
            change, seen = blend * change + (1 - blend) * expected, 0.1 * bend
        curvature = curvature + change[:, None] * (change / seen) - expected[:, None] * (expected / bend)
    return curvature


def _bounded_step(curvature: Floats, gradient: Floats, low: Floats, high: Floats) -> Floats:
    """Newton's step within bounds: stop each parameter at the bound it meets first, and solve for the rest."""
    curvature = curvature + np.diag(1e-10 * curvature.diagonal() + 1e-12)
    step = -np.linalg.solve(curvature, gradient)
    if ((low < step) & (step < high)).all():
        return step
    free = ~(((low >= 0) & (gradient > 0)) | ((high <= 0) & (gradient < 0)))
    step = np.zeros(len(gradient))
    while free.any():
        move = np.zeros(len(step))
        move[free] = -np.linalg.solve(curvature[free][:, free], (gradient + curvature @ step)[free])
        if not np.isfinite(move).all():  # NaN never meets a bound, so this loop would never end.
            raise np.linalg.LinAlgError("The search has no finite step.")
        bound = np.clip(step + move, low, high)
        blocked = np.flatnonzero(bound != step + move)
        if not len(blocked):
            return step + move
        room = (bound - step)[blocked] / move[blocked]
        first = blocked[room.argmin()]
        step = np.clip(step + room.min() * move, low, high)
        step[first], free[first] = bound[first], False
    return step
