"""Equation 6 of Fernández et al.: the size at which one more worker or task is least worth its cost."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...beliefs import RatingBelief
from ...numerics.arrays import Floats
from ...numerics.crossed.model import LOGISTIC_VARIANCE
from ...options.papers import CostShape, UtilityOptions
from .mse_curve import MseCurve

SMALLEST, LARGEST = 3, 10_000
"""The sizes searched. Equation 6 compares a size with the one before, and a size of 1 has no MSE."""

_RESAMPLES = 40


@dataclass(frozen=True)
class Utility:
    """u(r) = worth × (MSE(r - 1) - MSE(r)) + penalty(r), to be minimised over the size r."""

    cost: CostShape = UtilityOptions.utility
    weight: float = UtilityOptions.utility_weight
    exponent: float = UtilityOptions.utility_exponent
    worth: float | None = None
    of: str = UtilityOptions.utility_of

    def penalty(self, sizes: Floats) -> Floats:
        scaled = self.weight * sizes
        if self.cost == "exponential":
            return np.expm1(np.minimum(scaled, 700))
        return scaled**self.exponent if self.cost == "power" else scaled

    def worth_for(self, belief: RatingBelief) -> float:
        """The stated worth or else the default, which makes the answer the same in any unit of rating."""
        noise = LOGISTIC_VARIANCE if belief.scale.refits_logits else belief.residual_sd**2
        return self.worth or 1 / (0.01**2 * (belief.task_sd**2 + belief.worker_sd**2 + noise))

    def best(self, errors: MseCurve, worth: float) -> tuple[int, float]:
        """The size of least u, and its Monte Carlo error."""
        sizes = [
            SMALLEST + int(self._values(errors, worth, mse).argmin()) for mse in errors.resampled(_RESAMPLES)
        ]
        return SMALLEST + int(self._values(errors, worth).argmin()), float(np.std(sizes))

    def curve(self, errors: MseCurve, worth: float, largest: int) -> pd.DataFrame:
        """By size: the smoothed MSE, the simulated one where there is one, the penalty and the utility."""
        sizes = np.arange(float(SMALLEST), largest + 1)
        columns = {
            "mse": errors.smooth(sizes),
            "simulated_mse": pd.Series(errors.mse, errors.sizes).reindex(sizes).to_numpy(),
            "penalty": self.penalty(sizes),
            "utility": self._values(errors, worth)[: len(sizes)],
        }
        return pd.DataFrame(columns, sizes.astype(int))

    def _values(self, errors: MseCurve, worth: float, mse: Floats | None = None) -> Floats:
        sizes = np.arange(SMALLEST - 1.0, LARGEST + 1)
        return -worth * np.diff(errors.smooth(sizes, mse)) + self.penalty(sizes[1:])
