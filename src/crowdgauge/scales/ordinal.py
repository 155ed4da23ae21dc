"""Ordered categories, on the cumulative logit scale. A response is a position in the labels, from low to high."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..numerics.arrays import Floats
from ..numerics.observed_scale import observed_moments
from .scale import Labels, LabelScale, RatingScale, Responses, as_numbers, parameters

_NUMBERED = (
    r"([-+]?\d{1,9})$|[(\[]?([-+]?\d{1,9})(?:\s*[-—=:.)\]]\s*|\s+)\(?[^\W\d]|.*[^\W\d]\s*\(([-+]?\d{1,9})\)$"
)
_MINUS_SIGNS = str.maketrans("\u2212\u2013", "--")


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
    has_grades, distance = True, "ordinal"
    seeks_labels = scores_a_share = has_open_labels = refits_logits = False
    usual_crowd = parameters(mean=0.0, task_sd=2.0, worker_sd=1.0, thresholds=(-3.6, -1.2, 1.2, 3.6))

    def label_values(self, labels: Labels) -> Floats:
        """The number that each label shows, or else its rank from 1."""
        values = as_numbers(labels)
        if np.isfinite(values).all():
            return values
        values, ranks = np.array(label_numbers(labels), dtype=float), np.arange(1.0, len(values) + 1)
        if (np.diff(values) > 0).all() and np.isfinite(values).all():
            return values
        shifts = (values - ranks)[np.isfinite(values)]  # In `None, 1, 2, A lot` the ends are 0 and 3.
        return ranks + shifts[0] if len(shifts) > 1 and not np.ptp(shifts) else ranks

    def cuts(self, belief: Any) -> tuple[float, ...]:
        return belief.thresholds

    def truth(self, predictor: Floats, belief: Any) -> Responses:
        return 1 + (0.5 + 0.5 * np.tanh((predictor[:, None] - belief.thresholds) / 2)).sum(axis=1)

    def points(self, belief: Any) -> Labels:
        return tuple(str(point) for point in range(1, len(belief.thresholds) + 2))


def label_numbers(labels: Sequence[str]) -> list[int | None]:
    """The 4 of each `4`, `4 - Good` and `Good (4)`."""
    # Beside a bare 2 and 3, `Not at all 1` is a point; among `Poem 1` and `Poem 2`, the number is a name.
    pattern = _NUMBERED + (r"|.*\s([-+]?\d{1,9})$" if any(map(str.isdigit, labels)) else "")
    found = (re.match(pattern, " ".join(label.translate(_MINUS_SIGNS).split())) for label in labels)
    return [int(match[match.lastindex or 0]) if match else None for match in found]


SCALE = Ordinal("ordinal")
