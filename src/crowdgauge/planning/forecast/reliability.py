"""Closed-form forecasts for ratings: the reliability and precision of mean ratings, on the scale as given."""

from typing import Any

import numpy as np

from ...beliefs.ratings import RatingBelief
from ...design import Design
from ...numerics.arrays import Floats
from ...results import Range, Z
from ..crowd.crowd import Crowd

_OUTCOMES = 4000


class RatingForecaster:
    """Forecasts any number of designs for one crowd.

    A mean is the formula at the best estimate. A range also covers the pilot's uncertainty and the luck of
    which tasks and workers a study gets, on random numbers that all designs share.
    """

    def __init__(self, crowd: Crowd, seed: int) -> None:
        variances = np.array(
            [(*belief.variances, *belief.design_effects) for belief in crowd.beliefs(RatingBelief)]
        )
        self._best = variances[0]
        self._plausible = np.resize(variances[1:] if crowd.draws else variances, (_OUTCOMES, 5)).T
        self._normals = np.random.default_rng(seed).standard_normal((4, _OUTCOMES))

    def figures_of(self, design: Design) -> dict[str, Range]:
        pool, depth = min(design.workers, design.answers), _harmonic_depth(design)
        task, worker, residual, *effects = self._plausible
        task = task * _sample_variance(design.tasks - 1, self._normals[0])
        worker = worker * _sample_variance(pool - 1, self._normals[1])
        residual = residual * _sample_variance(design.answers - 1, self._normals[2])
        formulas = self.best_figures(design.tasks, pool, depth)
        outcomes = mean_rating_figures(
            np.array([task, worker, residual, *effects]), design.tasks, pool, depth
        )
        for name in ("reliability", "panel_correlation"):
            outcomes[name] = self._observed(outcomes[name], design.tasks)
        return {name: _range(formulas[name], outcomes[name]) for name in formulas}

    def best_figures(self, tasks: int, pool: int, depth: Any) -> dict[str, Floats]:
        return mean_rating_figures(self._best, tasks, pool, depth)

    def ceiling(self, metric: str, tasks: int) -> Range:
        """What unlimited workers on each task would give."""
        best, plausible = (
            mean_rating_figures(values, tasks, 1e18, 1e18)[metric] for values in (self._best, self._plausible)
        )
        return _range(np.round(best, 6), np.round(plausible, 6))

    def _observed(self, correlation: Floats, tasks: int) -> Floats:
        """A correlation as `tasks` tasks show it.

        Fisher's z has variance 1 / (tasks - 3). The spread of the tasks drawn, which is already allowed
        for, explains 2r² / (1 + r)² of that.
        """
        left = 1 - 2 * (correlation / (1 + correlation)) ** 2
        z = np.arctanh(np.minimum(correlation, 1 - 1e-15))
        return np.tanh(z + self._normals[3] * np.sqrt(left / max(tasks - 3, 1)))


def mean_rating_figures(variances: Floats, tasks: int, pool: Any, depth: Any) -> dict[str, Floats]:
    """Equations 2 and 3 and the margins of error, with `depth` workers of a `pool` on each task.

    `variances` are the tasks', the workers' and the noise, and then the first two's design effects.
    """
    task, worker, residual, task_effect, worker_effect = variances
    # However they cluster, tasks or workers count for no less than one.
    of_mean = task / np.maximum(tasks / task_effect, 1) + worker / np.maximum(pool / worker_effect, 1)
    noise = (worker + residual) / depth
    # Leniency that all tasks meet alike, as when everyone rates everything, cannot reorder them.
    reordering = (worker * np.maximum(1 - depth / pool, 0) + residual) / depth
    return {
        "reliability": task / np.maximum(task + noise, 1e-300),
        "panel_correlation": task / np.maximum(task + reordering, 1e-300),
        "precision": Z * np.sqrt(of_mean + residual / (tasks * depth)),
        "task_precision": Z * np.sqrt(noise),
    }


def _harmonic_depth(design: Design) -> float:
    """The ratings per task that would leave the same noise on average."""
    (first, first_each), (rest, each) = design.stages
    return design.tasks / (first / first_each + rest / (each + design.top_up))


def _sample_variance(degrees: int, normals: Floats) -> Floats:
    """Chi-squared over its degrees of freedom, by Wilson and Hilferty's cube."""
    spread = 2 / (9 * max(degrees, 1))
    return np.maximum(1 - spread + normals * spread**0.5, 0) ** 3


def _range(mean: Floats, outcomes: Floats) -> Range:
    low, high = np.quantile(outcomes, [0.05, 0.95])
    return Range(float(mean), float(min(max(low, 0), mean)), float(max(high, mean)))
