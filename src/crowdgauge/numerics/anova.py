"""Shrout and Fleiss's intraclass correlations of one rating, with their F intervals.

Each function gives (estimate, low, high). `step_up` turns any of them into the figure for a mean of ratings.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import fdtri

from .arrays import Floats, Ints


@dataclass(frozen=True)
class MeanSquares:
    """The two-way analysis of variance of a table with one rating of every unit by every rater."""

    units: int
    raters: int
    unit: float
    rater: float
    residual: float

    @classmethod
    def of(cls, table: Floats) -> "MeanSquares":
        units, raters = table.shape
        centred = (table - table.mean()) / np.ptp(table)
        rows, columns = centred.mean(axis=1), centred.mean(axis=0)
        residual = np.square(centred - rows[:, None] - columns).sum() / ((units - 1) * (raters - 1))
        return cls(units, raters, raters * rows.var(ddof=1), units * columns.var(ddof=1), residual)

    def reversed(self) -> "MeanSquares":
        return MeanSquares(self.raters, self.units, self.rater, self.unit, self.residual)


def step_up(single: Any, raters: Any) -> Floats:
    """Spearman and Brown's reliability of the mean of `raters` ratings; -inf at or below its pole."""
    spread = 1 + (np.asarray(raters) - 1) * single
    return np.where(spread <= 0, -np.inf, raters * single / np.where(spread <= 0, 1, spread))


def one_way(unit: Ints, values: Floats, level: float, averaged_out: float = 0.0) -> Floats:
    """ICC(1,1), for any number of values per unit. Values that are means lack the variance `averaged_out`."""
    counts = np.bincount(unit)
    centred = (values - values.mean()) / np.ptp(values)
    means = np.bincount(unit, centred) / counts
    between_df, within_df = len(counts) - 1, len(values) - len(counts)
    between, within = counts @ means**2 / between_df, np.square(centred - means[unit]).sum() / within_df
    typical = (len(values) - counts @ counts / len(values)) / between_df
    scaled = between / _f_factors(between_df, within_df, level)
    return _ratio(
        scaled - within, scaled + (typical - 1) * within + typical * averaged_out / np.ptp(values) ** 2
    )


def consistency(squares: MeanSquares, level: float) -> Floats:
    """ICC(3,1): a rater's steady leniency is no error."""
    n, k = squares.units, squares.raters
    scaled = squares.unit / _f_factors(n - 1, (n - 1) * (k - 1), level)
    return _ratio(scaled - squares.residual, scaled + (k - 1) * squares.residual)


def absolute(squares: MeanSquares, level: float) -> Floats:
    """ICC(2,1), with Satterthwaite's degrees of freedom for the error."""
    n, k = squares.units, squares.raters
    error = (k * squares.rater + (k * n - k - n) * squares.residual) / n
    estimate = max(float(_ratio(squares.unit - squares.residual, squares.unit + error)), 0.0)
    rater, residual = k * estimate * squares.rater, (n + (k * n - n - k) * estimate) * squares.residual
    spread = rater**2 / (k - 1) + residual**2 / ((n - 1) * (k - 1))
    scaled = squares.unit / _f_factors(n - 1, (rater + residual) ** 2 / spread if spread else k - 1, level)
    return _ratio(scaled - squares.residual, scaled + error)


def _f_factors(first: float, second: float, level: float) -> Floats:
    """What to divide the units' mean square by for the estimate and each end of the interval."""
    return np.array([1.0, fdtri(first, second, (1 + level) / 2), fdtri(first, second, (1 - level) / 2)])


def _ratio(top: Any, bottom: Any) -> Floats:
    return top / np.where(bottom > 1e-20, bottom, np.nan)
