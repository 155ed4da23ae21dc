"""Correlated effects, by a triangular factor per block of terms.

A block's covariance is BVB', with V diagonal. The columns ZB are then independent terms with the variances V, which
the objectives already fit. B is a fixed basis times a unit lower triangle, whose entries are the further parameters.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from .model import Model
from .search import Objective, minimise
from .state import State

# An entry of the triangle past this size means that the terms are in a poor order, so the basis is renewed.
_LARGEST_ENTRY = 2.5
_MOST_BASES = 12


def whitened(model: Model) -> tuple[Model, Floats]:
    """The model with orthonormal columns in each block, so that units and origins matter nowhere; and their basis."""
    random, basis = list(model.random), np.eye(len(model.random))
    for block in model.blocks:
        if len(block) > 1 or random[block[0]].values is not None:
            values = np.array([random[index].entries() for index in block])
            change = np.linalg.inv(np.linalg.cholesky(values @ values.T / values.shape[1]))
            basis[block.start : block.stop, block.start : block.stop] = change.T
            for index, row in zip(block, change @ values, strict=True):
                random[index] = random[index]._replace(values=row)
    return replace(model, random=tuple(random)), basis


class Correlated(Objective):
    """The parameters are those of `inner`, and then the triangles' entries."""

    def __init__(self, inner: Objective, blocks: tuple[range, ...]) -> None:
        self.inner, self.layout, self.tolerance = inner, inner.layout, inner.tolerance
        self.lowest, self.highest, self.noise = inner.lowest, inner.highest, inner.noise
        self.restricted, self.source, self.trusted_steps = inner.restricted, inner.source, 2
        self._blocks = [slice(block.start, block.stop) for block in blocks if len(block) > 1]
        self._later, self._earlier = np.array(self.layout.pairs).T
        terms, pairs, self._own = len(self.layout.sizes), len(self._later), len(inner.start)
        self.start, self._basis = np.append(inner.start, np.zeros(pairs)), np.eye(terms)
        # The inner gradient has the covariances straight after the terms' variances.
        self._order = np.r_[:terms, terms + pairs : self._own + pairs, terms : terms + pairs]
        self._same_column = self._earlier[:, None] == self._earlier

    def stride(self, coefficients: Floats, step: Floats) -> float:
        own = -len(self._later)
        return max(self.inner.stride(coefficients[:own], step[:own]), float(np.abs(step[own:]).max()))

    def astray(self, point: Floats) -> bool:
        return bool(np.abs(point[self._own :]).max() > _LARGEST_ENTRY)

    def _triangle(self, parameters: Floats) -> Floats:
        triangle = np.eye(len(self._basis))
        triangle[self._later, self._earlier] = parameters[self._own :]
        return triangle

    def basis(self, parameters: Floats) -> Floats:
        return self._basis @ self._triangle(parameters)

    def evaluate(self, parameters: Floats, stride: float) -> State:
        later, earlier, own, terms = self._later, self._earlier, self._own, len(self._basis)
        self.inner.layout = self.inner.layout.in_basis(self.basis(parameters))
        state = self.inner.evaluate(parameters[:own], stride)
        gradient, curvature = state.gradient[self._order], state.curvature[self._order][:, self._order]
        self._slopes = np.diag(gradient[:terms])
        self._slopes[later, earlier] = self._slopes[earlier, later] = gradient[own:] / 2

        # The entries below a zero variance change nothing, and stay where they are.
        idle = parameters[earlier] <= 1.01 * self.lowest[earlier]
        reach = self._same_column * np.where(idle, 0, parameters[earlier])
        inverse = np.linalg.inv(self._triangle(parameters))
        jacobian = np.eye(len(gradient))
        jacobian[own:, own:] = inverse[later][:, later] * reach
        # An entry also adds its square to later variances. In a singular fit, where the deviance rises with
        # those, this is much of the curvature.
        values, vectors = np.linalg.eigh(self._slopes)
        rising = inverse.T @ (vectors * np.maximum(values, 0)) @ vectors.T @ inverse
        curvature = jacobian.T @ curvature @ jacobian
        curvature[own:, own:] += 2 * rising[later][:, later] * reach + np.diag(idle)
        # Slopes that the design cannot tell from their intercept leave a direction flat.
        curvature += np.diag(1e-4 * curvature.diagonal())
        self.state = replace(
            state,
            gradient=gradient @ jacobian,
            curvature=curvature,
            entries=parameters[own:],
            by_entry=jacobian[own:, own:],
        )
        return self.state

    def search(self) -> tuple[Floats, float, bool]:
        """`minimise`, again from the principal axes wherever the triangle may have hidden a way down."""
        before = np.inf
        for _ in range(_MOST_BASES):
            parameters, deviance, converged = minimise(self)
            hidden = (parameters[self._earlier] <= 1.01 * self.lowest[self._earlier]).any()
            if converged and (not hidden or deviance > before - 1e-6):
                return parameters, deviance, True
            before = deviance if converged else np.inf
            self._renew(parameters)
        return minimise(self)

    def _renew(self, parameters: Floats) -> None:
        """Turn each block to its axes, the longest first. Among those of no length, the steepest descent leads."""
        triangle = self._triangle(parameters)
        inverse = np.linalg.inv(triangle)
        variances = np.where(
            parameters[: len(self.lowest)] > 1.01 * self.lowest, parameters[: len(self.lowest)], 0
        )
        covariance = triangle * variances[: len(triangle)] @ triangle.T
        slopes = inverse.T @ self._slopes @ inverse
        self.start = np.append(parameters[: self._own], np.zeros(len(self._later)))
        for block in self._blocks:
            values, axes = np.linalg.eigh(-covariance[block, block])
            rank = np.count_nonzero(variances[block])
            flat = axes[:, rank:]
            axes[:, rank:] = flat @ np.linalg.eigh(flat.T @ slopes[block, block] @ flat)[1]
            self._basis[block, block] = self._basis[block, block] @ axes
            self.start[block] = -values
