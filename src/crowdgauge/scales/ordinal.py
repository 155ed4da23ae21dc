"""Ordered categories, on the cumulative logit scale. A response is a position in the labels, from low to high."""

from typing import Any

import numpy as np

from ..numerics.arrays import Floats
from ..numerics.observed_scale import observed_moments
from .scale import Labels, LabelScale, RatingScale, Responses, as_numbers, parameters


class LogitScale(LabelScale, RatingScale, abstract=True):
    """A rating is at most category k with probability logistic(cuts[k] - predictor)."""

    methods = ("quadrature", "laplace", "reml", "ml")
    largest_effect = 100.0

    def cuts(self, belief: Any) -> tuple[float, ...]:
        raise NotImplementedError

    def draw(self, predictor: Floats, belief: Any, generator: np.random.Generator) -> Responses:
        uniform = generator.random(predictor.shape)
        # The odds are clipped only where the probability is already 0 or 1 to the last digit.
        odds = np.exp(np.minimum(predictor, 700.0))
        response = np.zeros(predictor.shape, dtype=np.int32)
        for cut in self.cuts(belief):
            response += uniform * (odds + np.exp(cut)) < odds
        return response

    def moments(self, belief: Any) -> tuple[float, float, float, float]:
        return observed_moments(belief.mean, belief.task_sd, belief.worker_sd, self.cuts(belief))


class Ordinal(LogitScale):
    noun, prompt = "ordinal ratings", "Ordered points, like 1 to 5"
    seeks_labels, distance = False, "ordinal"
    usual_crowd = parameters(mean=0.0, task_sd=2.0, worker_sd=1.0, thresholds=(-3.6, -1.2, 1.2, 3.6))

    def label_values(self, labels: Labels) -> Floats:
        """Each label's own value, or else its rank from 1."""
        values = as_numbers(labels)
        return values if np.isfinite(values).all() else np.arange(1.0, len(values) + 1)

    def cuts(self, belief: Any) -> tuple[float, ...]:
        return belief.thresholds

    def truth(self, predictor: Floats, belief: Any) -> Responses:
        return 1 + (0.5 + 0.5 * np.tanh((predictor[:, None] - belief.thresholds) / 2)).sum(axis=1)

    def points(self, belief: Any) -> Labels:
        return tuple(str(point) for point in range(1, len(belief.thresholds) + 2))


SCALE = Ordinal("ordinal")
