"""Each named coefficient as a choice of weights and of what counts as chance."""

import numpy as np

from ..numerics.arrays import Floats
from ..numerics.disagreement import (
    FEWEST_SAMPLED_RATERS,
    Coefficient,
    Disagreement,
    Layout,
    chance,
    limits,
    observed,
    peer_distance,
    strangers,
)
from ..numerics.distances import Distance
from ..results import LEVEL, Interval


class Pairs:
    """The coefficients that share one layout and one distance."""

    def __init__(self, layout: Layout, distance: Distance) -> None:
        self.layout, self.distance = layout, distance
        self.peers = peer_distance(layout, distance)
        self.sampled = (
            np.count_nonzero(np.bincount(layout.rater, layout.equal_votes)) >= FEWEST_SAMPLED_RATERS
        )

    def pooled(self) -> Coefficient:
        """Krippendorff's: chance is two different votes, whoever gave them."""
        layout = self.layout
        seen = observed(self.peers, layout.equal_votes)
        return Coefficient(layout, seen, chance(self.distance, layout.equal_votes, layout.cells))

    def alpha(self) -> Interval:
        return self._pooled_interval(self.pooled(), self.layout.equal_votes)

    def fleiss(self) -> Interval:
        weight = self.layout.equal_units()
        return self._pooled_interval(self._per_unit(chance(self.distance, weight)), weight)

    def cohen(self) -> Interval:
        """Conger's form for any number of raters: chance is two different raters, each with their habits."""
        weight = self.layout.equal_votes
        expected = chance(self.distance, weight, self.layout.rater)
        return self._interval(Coefficient(self.layout, observed(self.peers, weight), expected))

    def gwet(self, n_labels: int) -> Interval:
        scale = 1 / max(n_labels - 1, 1)
        # Gwet's own definition counts units with one rater towards chance.
        weight = self.layout.equal_units(fewest=2 if self.layout.many_alone else 1)
        expected = chance(self.distance, weight).complement(scale)
        return self._interval(self._per_unit(expected), floor=-scale)

    def agreement(self) -> Interval:
        return self._interval(self._per_unit(Disagreement(1.0)), floor=0.0)

    def intraclass(self) -> Interval:
        """ICC(2,1) by moments, given a squared distance. In a complete design it is Shrout and Fleiss's."""
        expected = strangers(self.distance, self.layout.equal_units(), self.layout)
        return self._interval(self._per_unit(expected))

    def _per_unit(self, expected: Disagreement) -> Coefficient:
        return Coefficient(self.layout, observed(self.peers, self.layout.equal_units()), expected)

    def _pooled_interval(self, coefficient: Coefficient, weight: Floats) -> Interval:
        """Pairing raters with themselves lowers chance, so the interval's centre leaves such pairs out."""
        if not self.sampled or np.isnan(coefficient.estimate):
            return self._interval(coefficient)
        fair = Coefficient(
            self.layout, coefficient.observed, chance(self.distance, weight, self.layout.rater)
        )
        return self._interval(coefficient, centre=fair.estimate)

    def _interval(
        self, coefficient: Coefficient, floor: float | None = None, centre: float | None = None
    ) -> Interval:
        units = len(self.layout.paired)
        if np.isnan(coefficient.estimate) or units < 2:
            # One unit shows how often its raters agree, but not what chance would give.
            return Interval(coefficient.estimate if floor == 0 else np.nan, np.nan, np.nan)
        variances = [(coefficient.unit_variance, units - 1.0)]
        if self.sampled:
            variances.append(coefficient.rater_variance())
        ends = limits(coefficient, variances, LEVEL, self.distance.step, floor, centre)
        return Interval(coefficient.estimate, *ends)
