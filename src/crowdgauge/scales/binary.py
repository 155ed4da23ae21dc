"""Yes or no: equation 4 of Fernández et al. A response is 0 for the lower label and 1 for the higher."""

from typing import Any

import numpy as np

from ..numerics.arrays import Floats
from .ordinal import LogitScale
from .scale import Labels, Responses, parameters


class Binary(LogitScale):
    noun, prompt = "binary ratings", "Yes or no"
    seeks_labels = scores_a_share = refits_logits = True
    has_grades, has_open_labels, distance = False, False, "nominal"
    # The paper's estimates.
    usual_crowd = parameters(mean=-1.043, task_sd=2.827, worker_sd=1.055)

    def label_values(self, labels: Labels) -> Floats:
        return np.array([0.0, 1.0])

    def cuts(self, belief: Any) -> tuple[float, ...]:
        return (0.0,)

    def truth(self, predictor: Floats, belief: Any) -> Responses:
        return (predictor > 0).astype(int)

    def points(self, belief: Any) -> Labels:
        return ("0", "1")


SCALE = Binary("binary")
