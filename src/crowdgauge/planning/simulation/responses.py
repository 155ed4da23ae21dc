"""Draws ratings from a `RatingBelief`: equations 1 and 4 of Fernández et al., and their ordinal extension."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...beliefs import RatingBelief
from ...numerics.arrays import Floats, Ints


def draw_effects(
    belief: RatingBelief, tasks: int, workers: int, generator: np.random.Generator
) -> tuple[Floats, Floats]:
    """The true effects of `tasks` tasks and of `workers` workers."""
    normal = generator.standard_normal(tasks + workers)
    return belief.task_sd * normal[:tasks], belief.worker_sd * normal[tasks:]


def draw_responses(belief: RatingBelief, effects: Floats, generator: np.random.Generator) -> NDArray[Any]:
    """A response for each sum of effects, in any shape: floats, or int32 categories counted from 0."""
    if belief.scale == "continuous":
        return belief.mean + effects + belief.residual_sd * generator.standard_normal(effects.shape)
    uniform = generator.random(effects.shape)
    # The odds are clipped only where the probability is already 0 or 1 to the last digit.
    odds = np.exp(np.minimum(belief.mean + effects, 700.0))
    response = np.zeros(effects.shape, dtype=np.int32)
    for threshold in belief.thresholds if belief.scale == "ordinal" else (0.0,):
        response += uniform * (odds + np.exp(threshold)) < odds
    return response


def draw_ratings(
    belief: RatingBelief, task: Ints, worker: Ints, generator: np.random.Generator
) -> tuple[NDArray[Any], Floats, Floats]:
    """A response for each pair of task and worker codes, with the true task and worker effects."""
    task_effects, worker_effects = draw_effects(belief, int(task.max()) + 1, int(worker.max()) + 1, generator)
    effects = task_effects[task] + worker_effects[worker]
    return draw_responses(belief, effects, generator), task_effects, worker_effects
