"""Continuous ratings: the REML or ML deviance, its gradient, and its average information."""

from collections.abc import Callable
from itertools import permutations

import numpy as np

from ..arrays import Floats
from .layout import Layout, largest
from .model import Model, belongs_to
from .search import Objective
from .solvers import Solver
from .starting import moments
from .state import State
from .system import System

_SHORT_STRIDE = 0.05


class Gaussian(Objective):
    """The parameters are the terms' variances and the residual's. The response should have variance one."""

    highest, tolerance, trusted_steps = np.inf, 3e-4, 4

    def __init__(self, model: Model, restricted: bool, exact: bool | None, start: Floats | None) -> None:
        rows = len(model.response)
        self.layout = Layout(model.random, model.with_intercept, largest(model), model.response, model.blocks)
        self.solver = Solver(self.layout, exact)
        self.restricted, self.source = restricted, self.layout.order
        self.response = np.asarray(model.response[self.layout.order], dtype=float)
        self.weight = np.ones(rows) if model.weights is None else model.weights[self.layout.order]
        self.start = moments(model, np.asarray(model.response, dtype=float))[1] if start is None else start
        sizes = np.array([rows * term.mean_square() / term.size for term in model.random])
        self.noise = np.append(max(self.start[-1], 1e-8) / sizes + _nested_noise(model, self.start), 0)
        self.lowest = np.append(1e-9 * self.noise[:-1], 1e-8)

    def evaluate(self, parameters: Floats, stride: float) -> State:
        layout, variances, residual_variance = self.layout, parameters[:-1], parameters[-1]
        accurate = self.solver.approach(stride)
        level_variance = variances[layout.eliminated]
        weight = self.weight / residual_variance
        plain, level_weight = layout.level_values is None, layout.totals(weight)
        pivot = level_weight + 1 / level_variance if plain else 1 / variances[layout.together]
        system = self.solver.system(layout, weight, pivot, layout.precision(variances))
        covariance = np.linalg.inv(system.information)

        def solve(right: Floats, tolerance: float) -> Floats:
            response = system.column_response
            return system.solve(right, tolerance) + response @ (covariance @ (response.T @ right))

        column_effects = solve(layout.collect(system.absorb(self.response)[0]), 1e-7)
        left = self.response - layout.expand(column_effects)
        weighted, level_effects = system.absorb(left)
        effects = layout.split(level_effects, column_effects)

        # The gradient by each variance is a trace less a quadratic form.
        if plain:
            by_level = (level_weight / pivot - system.inherited_variance / level_variance) / level_variance
        else:
            by_level = system.level_traces
        by_column = system.precision * (1 - system.precision * system.column_variance)
        traces = np.array([block.sum() for block in layout.split(by_level, by_column)])
        freedom, terms = len(weight), len(variances)
        if layout.pairs:
            traces = np.append(traces, [2 * block.sum() for block in system.pair_traces(variances)])
        if self.restricted:
            traces -= (system.information_loss * covariance).sum((1, 2))
            freedom -= len(covariance)
        traces = np.append(traces, (freedom - traces[:terms] @ variances) / residual_variance)
        scores = [block / variance for block, variance in zip(effects, variances, strict=True)]
        residuals = weighted / weight
        own = [score @ score for score in scores]
        across = [2 * scores[k] @ scores[j] for k, j in layout.pairs]
        forms = np.array([*own, *across, weighted @ residuals / residual_variance])

        # With many parameters the curvature is half the work, and a short step hardly changes it.
        if stride > _SHORT_STRIDE or not layout.pairs:
            every = [*scores, residuals / residual_variance]
            self._curvature = _average_information(system, solve, every, traces, forms, freedom)

        restricted = self.restricted  # A closure over `self` would make a cycle, and hold these arrays long.

        def deviance() -> float:
            logs = layout.sizes @ np.log(variances) + np.log(system.pivot).sum() - np.log(weight).sum()
            logs += system.log_determinant + restricted * np.linalg.slogdet(system.information)[1]
            return float(freedom * np.log(2 * np.pi) + logs + np.append(own, forms[-1]) @ parameters)

        self.state = State(
            system=system,
            variances=parameters,
            level_effects=level_effects,
            level_variance=system.level_variance,
            column_effects=column_effects,
            information=system.information,
            traces=traces,
            gradient=traces - forms,
            curvature=self._curvature,
            deviance=deviance,
            accurate=accurate,
        )
        return self.state


def _average_information(
    system: System,
    solve: Callable[[Floats, float], Floats],
    scores: list[Floats],
    traces: Floats,
    forms: Floats,
    freedom: int,
) -> Floats:
    """`scores` has Z'Py for each term, and then Py."""
    layout, terms = system.layout, len(scores) - 1
    *scores, residual_scores = scores
    # dV·Py for each parameter: the responses whose cross-products are the average information.
    working = np.empty((len(forms), len(residual_scores)))
    for index, score in enumerate(scores):
        working[index] = layout.spread(index, score)
    for index, (k, j) in enumerate(layout.pairs, terms):
        working[index] = layout.spread(k, scores[j]) + layout.spread(j, scores[k])
    working[-1] = residual_scores
    absorbed = np.array([system.absorb(vector)[0] for vector in working])
    reduced = np.array([layout.collect(vector) for vector in absorbed]).T
    average = working @ absorbed.T - reduced.T @ solve(reduced, 1e-3)
    # This scaling turns the average information into about the expected one, which is exact for a
    # balanced design however poor the start. At an interior optimum it changes nothing.
    scale = np.sqrt(np.abs(traces) / np.maximum(forms, 1e-100))
    scale[terms:-1] = [min(scale[k], scale[j]) for k, j in layout.pairs]
    curvature = (average + average.T) / 2 * scale * scale[:, None]
    least = traces**2 / np.concatenate([layout.sizes, np.full(len(layout.pairs), np.inf), [freedom]])
    curvature += np.diag(np.maximum(least - curvature.diagonal(), 0))
    return curvature


def _nested_noise(model: Model, variances: Floats) -> Floats:
    """What the terms nested in each term add to the noise in one of its effects, as tasks do to a speaker's."""
    noise = np.zeros(len(model.random))
    if len(noise) > 2:
        for (index, outer), (other, inner) in permutations(enumerate(model.random), 2):
            if inner.size > outer.size and inner.values is None and belongs_to(outer, inner):
                noise[index] += variances[other] * outer.size / (inner.size * outer.mean_square())
    return noise
