"""Learns a crowd for continuous, binary or ordinal ratings from a pilot."""

from dataclasses import replace

import numpy as np

from ...analysis.model.fit import fit
from ...analysis.model.fitted import Fit
from ...beliefs.ratings import RatingBelief
from ...numerics.arrays import Floats
from ...numerics.observed_scale import matching_logits
from ...numerics.pilot import shuffling
from ...ratings import Ratings

DRAWS = 400


def learn_ratings(
    ratings: Ratings, seed: int
) -> tuple[RatingBelief, tuple[RatingBelief, ...], tuple[str, ...]]:
    """The fitted belief, others that the pilot finds plausible, and notes."""
    model = fit(_without_repeats(ratings))
    best = RatingBelief(
        ratings.scale,  # type: ignore[arg-type]
        model.intercept,
        model.task_sd,
        model.worker_sd,
        model.residual_sd if model.linear else 0.0,
        model.thresholds,
    )
    sds = np.sqrt(model.variance_draws(DRAWS, seed)[["task", "worker", "residual"]].to_numpy())
    sds = _widened(sds, model) if model.linear else np.minimum(sds, best.scale.largest_effect) * [1, 1, 0]
    draws = tuple(
        replace(best, task_sd=task, worker_sd=worker, residual_sd=rest) for task, worker, rest in sds
    )
    return best, draws if model.linear else _with_same_shares(best, draws), model.notes


def _with_same_shares(best: RatingBelief, draws: tuple[RatingBelief, ...]) -> tuple[RatingBelief, ...]:
    """Move each draw's mean or thresholds, since larger SDs alone would make a rare answer common."""
    sd, *others = (np.hypot(belief.task_sd, belief.worker_sd) for belief in (best, *draws))
    logits = matching_logits(best.mean - np.array(best.thresholds or [0.0]), sd, np.array(others))
    logits /= np.maximum(np.abs(logits).max(axis=1, keepdims=True) / (best.scale.largest_effect - 1), 1)
    return tuple(
        replace(draw, mean=0.0, thresholds=tuple(-row)) if best.thresholds else replace(draw, mean=row[0])
        for draw, row in zip(draws, logits, strict=True)
    )


def _widened(sds: Floats, model: Fit) -> Floats:
    """Allows for heavy tails, such as a slider left at 0 on most tasks, which the normal model ignores.

    The variance of a sample variance is proportional to the kurtosis less one.
    """
    stretch = []
    for values in (model.task_effects, np.zeros(1), model.residuals):
        squares = (values - values.mean()) ** 2
        kurtosis = np.mean((squares / squares.mean()) ** 2) if squares.mean() else 3.0
        stretch.append(np.sqrt(np.clip((kurtosis - 1) / 2, 1, 6)))
    best = np.array([model.task_sd, model.worker_sd, model.residual_sd])
    return np.abs(best + (sds - best) * stretch)


def _without_repeats(ratings: Ratings) -> Ratings:
    """A worker agrees with themself more than with others, so repeats would flatter the crowd."""
    if not ratings.n_repeats:
        return ratings
    no_gold = np.zeros(ratings.n_tasks, int)
    *_, keys = shuffling.fingerprints(ratings.task, ratings.worker, ratings.response, no_gold)
    keep = np.zeros(ratings.n_ratings, dtype=bool)
    keep[shuffling.first_of_each(ratings.pairs[2], keys, 1)] = True
    return ratings.select(keep, "repeats")
