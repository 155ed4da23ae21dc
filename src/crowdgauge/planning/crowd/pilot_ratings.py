"""Learns a crowd for continuous, binary or ordinal ratings from a pilot."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from ...analysis.model.fit import choose_method
from ...analysis.model.fitted import Fit
from ...analysis.model.structured import fit_structured, structure_of
from ...analysis.model.terms import Names
from ...beliefs.ratings import RatingBelief
from ...numerics.arrays import Floats
from ...numerics.observed_scale import matching_logits
from ...numerics.partitions import per_level
from ...numerics.pilot import shuffling
from ...ratings import Ratings
from ...structure import Structure

DRAWS = 400
_ROLES = ("task", "worker")


def learn_ratings(
    ratings: Ratings, seed: int, **structure_options: Names
) -> tuple[RatingBelief, tuple[RatingBelief, ...], tuple[str, ...]]:
    """The fitted belief, others that the pilot finds plausible, and notes.

    A task's variance includes that of its speaker or other group, and a worker's likewise.
    """
    structure = structure_of(_without_repeats(ratings), **structure_options)
    clusters = [structure.groups_of(role) for role in _ROLES]
    # Forecasts are about plain means of ratings, so a slider's variances are those of the ratings as given.
    model = fit_structured(
        replace(structure, groups=tuple(dict.fromkeys(chain(*clusters))), whole=()),
        method=choose_method(ratings, None),
    )
    clusters = [[name for name in names if model.position(name) is not None] for names in clusters]
    variances = pd.concat([model.variances.to_frame().T, model.variance_draws(DRAWS, seed)])
    sds, effects = np.tile(np.sqrt(variances[["residual"]].to_numpy()), 3), np.ones((DRAWS + 1, 2))
    for side, (role, names) in enumerate(zip(_ROLES, clusters, strict=True)):
        total = variances[[role, *names]].to_numpy().sum(axis=1)
        sds[:, side] = np.sqrt(total)
        for name in names:
            others = _cluster_size(structure, name, role) - 1
            effects[:, side] += others * variances[name].to_numpy() / np.maximum(total, 1e-300)
    best = RatingBelief(
        ratings.scale,  # type: ignore[arg-type]
        model.intercept,
        sds[0, 0],
        sds[0, 1],
        sds[0, 2] * model.linear,
        model.thresholds,
        effects[0, 0],
        effects[0, 1],
        ratings.bounds,
    )
    sds = _widened(sds, model) if model.linear else np.minimum(sds, best.scale.largest_effect) * [1, 1, 0]
    fields = ("task_sd", "worker_sd", "residual_sd", "task_design_effect", "worker_design_effect")
    draws = tuple(
        replace(best, **dict(zip(fields, row, strict=True))) for row in np.hstack([sds, effects])[1:]
    )
    notes = (*_assumed_clusters(structure, clusters), *model.notes)
    return best, draws if model.linear else _with_same_shares(best, draws), notes


def _cluster_size(structure: Structure, group: str, role: str) -> float:
    """The size of the typical task's or worker's cluster, as Kish's design effect takes it."""
    sizes = np.bincount(per_level(structure.codes(group), structure.codes(role)))
    return float(sizes @ sizes / sizes.sum())


def _assumed_clusters(structure: Structure, clusters: list[list[str]]) -> Iterator[str]:
    for role, names in zip(_ROLES, clusters, strict=True):
        if names:
            sizes = " and ".join(
                f"{_cluster_size(structure, name, role):,.0f} to each {name}" for name in names
            )
            yield (
                f"The pilot's {role}s come in clusters, about {sizes}. The ranges allow for that, and the precision "
                "of the overall mean assumes clusters of the same size. The option not_groups drops such a column."
            )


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

    The variance of a sample variance is proportional to the kurtosis less one. The first row is the estimate.
    """
    stretch = []
    for values in (model.task_effects, np.zeros(1), model.residuals):
        squares = (values - values.mean()) ** 2
        kurtosis = np.mean((squares / squares.mean()) ** 2) if squares.mean() else 3.0
        stretch.append(np.sqrt(np.clip((kurtosis - 1) / 2, 1, 6)))
    return np.abs(sds[0] + (sds - sds[0]) * stretch)


def _without_repeats(ratings: Ratings) -> Ratings:
    """A worker agrees with themself more than with others, so repeats would flatter the crowd."""
    if not ratings.n_repeats:
        return ratings
    no_gold = np.zeros(ratings.n_tasks, int)
    *_, keys = shuffling.fingerprints(ratings.task, ratings.worker, ratings.response, no_gold)
    keep = np.zeros(ratings.n_ratings, dtype=bool)
    keep[shuffling.first_of_each(ratings.pairs[2], keys, 1)] = True
    return ratings.select(keep, "repeats")
