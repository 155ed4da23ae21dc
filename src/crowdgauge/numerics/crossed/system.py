"""The penalised normal equations at one set of weights and variances."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from ..arrays import Floats
from . import kernels
from .layout import Layout


class System(ABC):
    """S = B'WB − C'D⁻¹C + diag(precision), where D holds a pivot per level.

    Subclasses invert its block of random columns, as if the coefficients were known: their vectors have a
    zero for each fixed column. The few fixed columns then border that block, here.
    """

    border: Floats
    """The fixed columns of S."""

    def __init__(self, layout: Layout, weight: Floats, pivot: Floats, precision: Floats) -> None:
        self.layout, self.weight, self.pivot, self.precision = layout, weight, pivot, precision
        self.link = kernels.collect(layout.link_of, layout.values, weight, len(layout.link_column))
        self.links = (layout.link_start, layout.link_column, self.link)

    @abstractmethod
    def solve(self, right: Floats, tolerance: float = 1e-7) -> Floats:
        """The inverse times a vector or a block of them."""

    @property
    @abstractmethod
    def log_determinant(self) -> float:
        """Of the random block."""

    @property
    @abstractmethod
    def column_variance(self) -> Floats:
        """The diagonal of the inverse."""

    @property
    @abstractmethod
    def pulled(self) -> Floats:
        """C times the inverse, at the links."""

    @abstractmethod
    def row_forms(self, values: Floats) -> Floats:
        """b'S⁻¹b for each row b, with `values` in the leading slots."""

    def absorb(self, by_row: Floats) -> tuple[Floats, Floats]:
        """The weighted remainder of `by_row` once the levels have taken their shares, and those shares."""
        shares = np.empty(len(self.pivot))
        return kernels.absorb(self.layout.start, self.weight, self.pivot, by_row, shares), shares

    def level_shares(self, block: Floats) -> Floats:
        """How far each level's effect falls when the column effects rise by each vector of `block`."""
        return kernels.project(*self.links, np.ascontiguousarray(block)) / self.pivot[:, None]

    @cached_property
    def inherited_variance(self) -> Floats:
        """The variance that each level's effect inherits from the random columns."""
        return np.add.reduceat(self.link * self.pulled, self.layout.link_start[:-1]) / self.pivot**2

    def row_variance(self, values: Floats, with_level: bool = True) -> Floats:
        """The variance that the random columns give to each row's total, which may include its level."""
        layout = self.layout
        values = values[: len(layout.kept)]
        forms = self.row_forms(values)
        if with_level:
            shared = kernels.expand(layout.link_of[: len(values)], values, self.pulled)
            shared *= np.repeat(2 / self.pivot, layout.counts)
            forms -= shared
            forms += np.repeat(self.inherited_variance, layout.counts)
        return forms

    @cached_property
    def column_response(self) -> Floats:
        """How the column effects move when each coefficient rises by one."""
        response = -self.solve(self.border)
        response[self.layout.n_random :] = np.eye(self.border.shape[1])
        return response

    @cached_property
    def level_response(self) -> Floats:
        """How the levels' effects move when each coefficient rises by one."""
        return -self.level_shares(self.column_response)

    @cached_property
    def information(self) -> Floats:
        """X'V⁻¹X, the information about the coefficients."""
        information = self.border.T @ self.column_response
        return (information + information.T) / 2

    @cached_property
    def information_loss(self) -> Floats:
        """Minus the derivative of `information` by each term's variance."""
        # For a level this is 1 / variance only if its integrand is normal; a unanimous one's is far less.
        precision = self.pivot - self.layout.totals(self.weight)
        blocks = self.layout.split(
            self.level_response * precision[:, None], self.column_response * self.precision[:, None]
        )
        return np.array([block.T @ block for block in blocks])
