"""What a fit shows about the ratings and their design, in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ...results import count, number

if TYPE_CHECKING:
    from .fitted import Fit

# Repeats get a note when their likeness is beyond chance and adds this share to the noise variance of a score.
_LEAST_Z = 3.0
_LEAST_INFLATION = 0.2


def zero_variances(fit: "Fit") -> Iterator[str]:
    if fit.residual_sd == 0:
        yield "The residual SD is zero: the model accounts for every rating exactly."
    for named in fit.random:
        if fit.sd(named.name) == 0:
            high = fit.components["high"][named.name]
            bound = f" It could be up to {number(np.max(high))}." if fit.residual_sd else ""
            yield (
                f"The {named.name} SD is estimated as zero: the ratings differ by {named.name} no more than "
                f"noise alone would make them.{bound}"
            )


def disconnection(fit: "Fit") -> Iterator[str]:
    if fit.position("worker") is not None and (islands := fit.ratings.islands[0]) > 1:
        yield (
            f"The design is disconnected: {count(islands, 'group')} of tasks share no worker. Scores from "
            "different groups are comparable only if their workers are alike on average."
        )


def alike_repeats(fit: "Fit") -> Iterator[str]:
    """Whether a worker's residuals on one task are correlated, which the model takes them not to be."""
    if not fit.ratings.n_repeats or not fit.residual_sd:
        return
    pair, residuals = fit.ratings.pairs[2], fit.residuals / fit.residuals.std()
    sums, squares, fourths = (np.bincount(pair, residuals**power) for power in (1, 2, 4))
    products = (sums**2 - squares).sum()
    if products > max(
        _LEAST_Z * np.sqrt(2 * abs((squares**2 - fourths).sum())), _LEAST_INFLATION * len(pair)
    ):
        yield (
            "A worker's repeats of a task are more alike than independent ratings would be, so the tasks' "
            "intervals are too narrow. To allow for that, add the group task:worker."
        )
