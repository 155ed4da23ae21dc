"""What a reliability coefficient's interval gains when its units come in clusters.

Such a coefficient is the units' share of the variance. With a few speakers, the part of it that lies between
speakers is known only as well as a variance of a few numbers is, however many clips each of them gave.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtri

from .arrays import Floats, Ints
from .disagreement import Grouping
from .distances import Distance

_NEARLY_ALL = 1 - 1e-12


@dataclass(frozen=True)
class Reach:
    """How far other clusters could lower or raise the variance between units, as shares of all the variance."""

    down: float = 0.0
    up: float = 0.0

    @classmethod
    def of(cls, layout: Grouping, distance: Distance, level: float) -> Self:
        """Graybill and Wang's limits for a sum of mean squares, less what independent units would give."""
        if not layout.unit_clusters or not len(layout.paired):
            return cls()
        weight = layout.equal_units(fewest=1)
        total = weight @ distance.sums(np.zeros(len(weight), dtype=np.int8), weight)
        if total <= 0:
            return cls()

        def between(codes: Ints) -> tuple[float, float]:
            """The variance of the levels' means, and the number of equal levels that would know it as well."""
            shares = np.bincount(codes, weight)
            within = (weight / shares[codes]) @ distance.sums(codes, weight)
            size = 1 / float(shares @ shares)
            return float(1 - within / total) * size / (size - 1), size

        unit_variance, units = between(layout.unit)
        squares = np.zeros(2)
        for codes in layout.unit_clusters:
            variance, size = between(codes)
            freedom = max(size - 1, 1)
            low, high = freedom / chdtri(freedom, np.array([1 - level, 1 + level]) / 2)
            by_chance = unit_variance * size / units
            down = max(variance - by_chance, 0) * (1 - low)
            # A sample of clusters hides the variance of its own mean, so the estimate lies that much too low.
            up = max(variance * high - by_chance, 0) * (1 - 1 / high) + max(variance - by_chance, 0) / size
            squares += np.square([down, up])
        return cls(*np.sqrt(squares).tolist())


def widened(row: Floats, units: Reach, raters: Reach, share: float | None = None) -> Floats:
    """Estimate, low and high with both reaches added in quadrature, on the scale of true to error variance.

    `share` is the units' share of all the variance, for a row that measures it in another way.
    """
    if units == raters == Reach() or not np.isfinite(row).all():
        return row
    share = min(row[0] if share is None else share, _NEARLY_ALL)
    ratio, low, high = row / (1 - np.minimum(row, _NEARLY_ALL))
    scale = ratio / share if min(share, ratio) > 0.01 else 1 / (1 - share)
    true, error = max(ratio, 0), 1 - share
    down = np.linalg.norm(
        [ratio - low, min(scale * units.down, true), true * raters.up / (error + raters.up)]
    )
    up = np.linalg.norm(
        [high - ratio, scale * units.up, true * raters.down / max(error - raters.down, error / 10)]
    )
    ends = np.array([max(ratio - down, min(low, 0)), ratio + up])
    ends /= 1 + ends
    return np.array([row[0], min(ends[0], row[1]), max(ends[1], row[2])])
