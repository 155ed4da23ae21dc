"""Sliders and other measurements: equation 1 of Fernández et al. A response is a float."""

from typing import Any

import numpy as np

from ..numerics.arrays import Floats
from ..numerics.clipping import normal_mean
from .scale import Labels, RatingScale, Responses, parameters


class Continuous(RatingScale):
    noun, prompt = "continuous ratings", "Slider"
    has_votes = has_ticks = has_grades = has_open_labels = seeks_labels = scores_a_share = False
    methods, distance = ("reml", "ml", "censored"), "interval"
    # The paper's estimates, on a slider from 0 to 1.
    usual_crowd = parameters(mean=0.593, task_sd=0.267, worker_sd=0.098, residual_sd=0.224)
    largest_effect, refits_logits = 1e100, False

    def texts(self, response: Responses, labels: Labels) -> Floats:
        return response

    def scores(self, response: Responses, labels: Labels) -> Floats:
        return response

    def draw(self, predictor: Floats, belief: Any, generator: np.random.Generator) -> Responses:
        ratings = predictor + belief.residual_sd * generator.standard_normal(predictor.shape)
        return np.clip(ratings, *belief.bounds) if belief.bounds else ratings

    def truth(self, predictor: Floats, belief: Any) -> Responses:
        return normal_mean(predictor, belief.residual_sd, belief.bounds) if belief.bounds else predictor

    def points(self, belief: Any) -> Labels:
        return ()

    def moments(self, belief: Any) -> tuple[float, float, float, float]:
        return belief.mean, belief.task_sd**2, belief.worker_sd**2, belief.residual_sd**2


SCALE = Continuous("continuous")
