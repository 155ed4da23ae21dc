"""How well each worker did, given the probability of each task's label."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, sum_by
from .posterior import Posterior


@dataclass(frozen=True, eq=False)
class Confusions:
    """How often each worker is expected to have given each answer for each truth. Zeros may be left out."""

    worker: Ints
    truth: Ints
    answer: Ints
    count: Floats


@dataclass(frozen=True, eq=False)
class Quality:
    """Arrays with a value per worker, from the tasks on which the worker can be checked; NaN if none."""

    checked: Floats
    trials: Floats
    """How many gold tasks would tell as much as the checked ones, with their uncertain labels."""
    accuracy: Floats
    low: Floats
    high: Floats
    bias: Floats
    """The share of answers that are wrong in a steady way, which relabelling would put right."""
    chance: Floats
    """The accuracy that the worker's own answers would get if dealt to their tasks at random."""
    confusions: Confusions


def assess(posterior: Posterior, z: float, weight: Floats) -> Quality:
    """Judge the workers on votes that count by `weight`, with intervals of `z` standard errors."""
    candidates, votes = posterior.candidates, posterior.candidates.votes
    cells, (worker, _, _) = candidates.cells, votes.habits
    counts = cells.count(posterior.model[None], weight)[:, 0]
    answers = sum_by(votes.worker, weight, votes.n_workers)
    checked = np.where(answers > 0, answers, np.nan)

    def share(owner: Ints, values: Floats) -> Floats:
        return sum_by(owner, values, votes.n_workers) / checked

    given, hits = sum_by(cells.habit, counts), sum_by(cells.habit, counts * cells.right)
    rival = np.zeros(len(worker))
    np.maximum.at(rival, cells.habit, counts)
    steady = rival - hits > z * np.sqrt(rival + hits)
    truths = cells.row_sums(counts)
    accuracy = np.clip(share(worker, hits), 0, 1)
    trials, low, high = _interval(posterior, weight, accuracy, checked, z)
    return Quality(
        checked=checked,
        trials=trials,
        accuracy=accuracy,
        low=low,
        high=high,
        bias=share(worker, steady * (rival - hits)),
        chance=share(cells.worker, given[cells.habit] * truths * cells.right) / checked,
        confusions=Confusions(cells.worker, cells.truth, cells.answer, counts),
    )


def _interval(
    posterior: Posterior, weight: Floats, accuracy: Floats, checked: Floats, z: float
) -> tuple[Floats, Floats, Floats]:
    """The effective trials by Louis's identity, and Wilson's interval, widened for doubt about the model."""
    candidates, votes = posterior.candidates, posterior.candidates.votes

    def by_worker(values: Floats) -> Floats:
        return sum_by(votes.worker, weight * candidates.of_votes(values), votes.n_workers)

    missing_information = by_worker(posterior.model * (1 - posterior.model))
    inner = (accuracy * checked + 1) / (checked + 2)  # At 0 or 1 the ratio would be one of rounding errors.
    trials = np.maximum(checked - missing_information / (inner * (1 - inner)), 1e-9)
    cautious = np.clip(by_worker(posterior.belief) / checked, 0, 1)
    low = wilson(np.minimum(accuracy, cautious), trials, z)[0]
    return trials, low, wilson(np.maximum(accuracy, cautious), trials, z)[1]


def wilson(share: Floats, n: Floats, z: float) -> tuple[Floats, Floats]:
    """Wilson's score interval for a share of `n` trials."""
    centre = (n * share + z**2 / 2) / (n + z**2)
    half = z * np.sqrt(n * share * (1 - share) + z**2 / 4) / (n + z**2)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)
