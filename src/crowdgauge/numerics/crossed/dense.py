"""The exact solver: form the Schur complement and factor it with LAPACK."""

from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from ..arrays import Floats
from . import kernels
from .layout import Layout
from .system import System

# Above this share of possible links, dense products beat the sparse loops, unless those have too little to do.
_CROWDED, _LEAST_PAIRS = 0.15, 50_000


class DenseSystem(System):
    """Matrices are lower triangles in C order, which LAPACK reads, transposed, as upper ones."""

    def __init__(self, layout: Layout, weight: Floats, pivot: Floats, precision: Floats) -> None:
        super().__init__(layout, weight, pivot, precision)
        size, n_random, pivot = layout.n_columns, layout.n_random, self.pivot
        lower = np.diag(precision)
        kernels.add_cross_products(layout.columns, layout.values, weight, lower)
        per_level = len(self.link) / len(pivot)
        self._crowded = per_level > max(_CROWDED * size, 12) and per_level * len(self.link) > _LEAST_PAIRS
        if self._crowded:
            self._cells = (
                np.repeat(np.arange(len(pivot)) * size, np.diff(layout.link_start)) + layout.link_column
            )
            self._link_table = np.zeros((len(pivot), size))
            self._link_table.reshape(-1)[self._cells] = self.link
            scaled = self._link_table / np.sqrt(pivot)[:, None]
            blas.dsyrk(-1.0, scaled.T, beta=1.0, c=lower.T, overwrite_c=True)
        else:
            kernels.subtract_links(*self.links, pivot, lower)

        self.border = lower[n_random:].T.copy()
        corner = self.border[n_random:]
        corner += corner.T - np.diag(corner.diagonal())
        lower[n_random:] = np.eye(size - n_random, size, n_random)
        self._factor, failed = lapack.dpotrf(lower.T, clean=False, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The Schur complement is not positive definite.")

    def solve(self, right: Floats, tolerance: float = 1e-7) -> Floats:
        solved = lapack.dpotrs(self._factor, right)[0]
        solved[self.layout.n_random :] = 0
        return solved

    @property
    def log_determinant(self) -> float:
        return float(2 * np.log(self._factor.diagonal()).sum())

    @cached_property
    def _inverse(self) -> Floats:
        inverse = lapack.dpotri(self._factor)[0].T
        inverse[self.layout.n_random :] = 0
        return inverse

    @property
    def column_variance(self) -> Floats:
        return self._inverse.diagonal()

    def column_covariance(self, later: slice, earlier: slice) -> Floats:
        return self._inverse[later, earlier].diagonal()

    @cached_property
    def pulled(self) -> Floats:
        if self._crowded:
            return blas.dsymm(1.0, self._inverse.T, self._link_table.T).T.reshape(-1)[self._cells]
        return kernels.pull_links(*self.links, self._inverse)

    def row_forms(self, values: Floats) -> Floats:
        return kernels.row_forms(self.layout.columns[: len(values)], values, self._inverse)
