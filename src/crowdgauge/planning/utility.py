"""Equation 6 of Fernández et al.: the size at which one more worker or task is least worth its cost."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from ..beliefs import RatingBelief
from ..checks import one_of, real, settle
from ..errors import NotEstimableError
from ..numerics.arrays import Floats
from .study import PARAMETERS

CostShape = Literal["exponential", "power", "linear"]

SMALLEST, LARGEST = 3, 10_000
"""The sizes searched. Equation 6 compares a size with the one before, and a size of 1 has no MSE."""

_MOST_FAILED = 0.1
_POWERS = np.arange(4)
_PERTURBATIONS = 40


@dataclass(frozen=True)
class Utility:
    """u(r) = worth × (MSE(r - 1) - MSE(r)) + penalty(r), to be minimised over the size r."""

    cost: CostShape = "exponential"
    """The penalty: exp(weight × r) - 1, (weight × r) ** exponent, or weight × r."""
    weight: float = 0.075
    exponent: float = 2.0
    worth: float | None = None
    """Units of penalty for a unit of MSE. By default an error of 1% of one rating's SD is worth one unit."""
    of: str = "average"
    """Whose MSE: one of the study's parameters, or their average."""

    def __post_init__(self) -> None:
        settle(
            self,
            cost=one_of(self.cost, "cost", ("exponential", "power", "linear")),
            weight=real(self.weight, "weight", above=0, most=100),
            exponent=real(self.exponent, "exponent", above=0, most=20),
            worth=None if self.worth is None else real(self.worth, "worth", above=0),
            of=one_of(self.of, "of", ("average", *PARAMETERS)),
        )

    def penalty(self, sizes: Floats) -> Floats:
        scaled = self.weight * sizes
        if self.cost == "exponential":
            return np.expm1(np.minimum(scaled, 700))
        return scaled**self.exponent if self.cost == "power" else scaled

    def worth_for(self, belief: RatingBelief) -> float:
        """The stated worth or else the default, which makes the answer the same in any unit of rating."""
        noise = belief.residual_sd**2 if belief.scale == "continuous" else math.pi**2 / 3
        return self.worth or 1 / (0.01**2 * (belief.task_sd**2 + belief.worker_sd**2 + noise))


@dataclass(frozen=True, eq=False)
class MseCurve:
    """Simulated MSEs by size, and a smooth falling curve through them.

    The step from one size to the next is far smaller than the Monte Carlo error of either, so equation 6 is
    applied to a + b/r + c/r² + d/r³, with no coefficient below zero.
    """

    sizes: Floats
    mse: Floats
    error: Floats

    @classmethod
    def from_study(cls, table: pd.DataFrame, varied: str, of: str) -> "MseCurve":
        """From the rows of a study in which only `varied` changes."""
        rows = table if of == "average" else table[table["parameter"] == of]
        if rows.empty:
            raise NotEstimableError(f"Binary ratings have no {of}. Choose another parameter.", "of")
        # Where many fits fail, the rest are the easy data sets and their MSE is too low.
        rows = rows[rows["failed"] <= _MOST_FAILED * (rows["failed"] + rows["fitted"])]
        sizes, position, n = np.unique(rows[varied], return_inverse=True, return_counts=True)
        if len(sizes) < len(_POWERS):
            raise NotEstimableError(
                f"At almost every number of {varied}, over a tenth of the simulated data sets cannot be "
                "fitted, so there is no curve of errors. The design is too small or the ratings too one-sided."
            )
        mse = np.bincount(position, rows["mse"]) / n
        # The parameters' errors are correlated, and their average is an upper bound.
        error = np.bincount(position, rows["mse_error"].fillna(rows["mse"])) / n
        return cls(sizes.astype(float), mse, error)

    def smooth(self, sizes: Floats, mse: Floats | None = None) -> Floats:
        """The fitted curve at `sizes`."""
        mse = self.mse if mse is None else mse
        if not mse.any():
            return np.zeros(len(sizes))
        basis, fitted = self.sizes[:, None] ** -_POWERS, np.full(len(mse), mse.max())
        # An MSE's error is proportional to its true value, for which the curve is a better guess than itself.
        for _ in range(6):
            coefficients = nnls(basis / fitted[:, None] * mse.max(), mse / fitted)[0] * mse.max()
            fitted = basis @ coefficients
        return np.polynomial.polynomial.polyval(1 / sizes, coefficients)

    def utilities(self, utility: Utility, worth: float, mse: Floats | None = None) -> Floats:
        """u(r) for every size from SMALLEST to LARGEST."""
        sizes = np.arange(SMALLEST - 1.0, LARGEST + 1)
        return -worth * np.diff(self.smooth(sizes, mse)) + utility.penalty(sizes[1:])

    def least(self, utility: Utility, worth: float, mse: Floats | None = None) -> int:
        """The size of least u."""
        return SMALLEST + int(self.utilities(utility, worth, mse).argmin())

    def best(self, utility: Utility, worth: float) -> tuple[int, float]:
        """The size of least u, and its Monte Carlo error, from curves shaken by theirs."""
        noise = np.random.default_rng(0).standard_normal((_PERTURBATIONS, len(self.mse)))
        shaken = [self.least(utility, worth, mse) for mse in np.abs(self.mse + self.error * noise)]
        return self.least(utility, worth), float(np.std(shaken))
