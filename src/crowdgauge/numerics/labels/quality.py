"""How well each worker did, given the probability of each task's label."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from .posterior import Posterior
from .votes import sums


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
    accuracy: Floats
    low: Floats
    high: Floats
    bias: Floats
    """The share of answers that are wrong in a steady way, which relabelling would put right."""
    chance: Floats
    """The accuracy that the worker's own answers would get if dealt to their tasks at random."""
    blind: Floats
    """The accuracy of the best single answer to all of the worker's tasks."""
    confusions: Confusions


def assess(posterior: Posterior, z: float) -> Quality:
    """Judge the workers, with intervals of `z` standard errors."""
    candidates, votes = posterior.candidates, posterior.candidates.votes
    cells, (worker, _, _) = candidates.cells, votes.habits
    counts = cells.count(posterior.model[None], votes.checked)[:, 0]
    answers = sums(votes.worker, votes.checked, votes.n_workers)
    checked = np.where(answers > 0, answers, np.nan)

    def share(owner: Ints, values: Floats) -> Floats:
        return sums(owner, values, votes.n_workers) / checked

    given, hits = sums(cells.habit, counts), sums(cells.habit, counts * cells.right)
    rival = _largest(cells.habit, counts, len(worker))
    steady = rival - hits > z * np.sqrt(rival + hits)
    truths = cells.row_sums(counts)
    accuracy = np.clip(share(worker, hits), 0, 1)
    low, high = _interval(posterior, accuracy, checked, z)
    return Quality(
        checked=checked,
        accuracy=accuracy,
        low=low,
        high=high,
        bias=share(worker, steady * (rival - hits)),
        chance=share(cells.worker, given[cells.habit] * truths * cells.right) / checked,
        blind=_largest(cells.worker, truths, votes.n_workers) / checked,
        confusions=Confusions(cells.worker, cells.truth, cells.answer, counts),
    )


def _interval(posterior: Posterior, accuracy: Floats, checked: Floats, z: float) -> tuple[Floats, Floats]:
    """Wilson's interval, widened for doubt about the labels and then for doubt about the model."""
    candidates, votes = posterior.candidates, posterior.candidates.votes

    def by_worker(values: Floats) -> Floats:
        return sums(votes.worker, votes.checked * candidates.of_votes(values), votes.n_workers)

    # Louis's identity: how many gold tasks would tell as much as these tasks with their uncertain labels.
    doubt = by_worker(posterior.model * (1 - posterior.model))
    inner = (accuracy * checked + 1) / (checked + 2)  # At 0 or 1 the ratio would be one of rounding errors.
    evidence = np.maximum(checked - doubt / (inner * (1 - inner)), 1e-9)
    if posterior.belief is posterior.model:
        return wilson(accuracy, evidence, z)
    cautious = np.clip(by_worker(posterior.belief) / checked, 0, 1)
    low = wilson(np.minimum(accuracy, cautious), evidence, z)[0]
    return low, wilson(np.maximum(accuracy, cautious), evidence, z)[1]


def wilson(share: Floats, n: Floats, z: float) -> tuple[Floats, Floats]:
    """Wilson's score interval for a share of `n` trials."""
    centre = (n * share + z**2 / 2) / (n + z**2)
    half = z * np.sqrt(n * share * (1 - share) + z**2 / 4) / (n + z**2)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)


def _largest(group: Ints, values: Floats, size: int) -> Floats:
    largest = np.zeros(size)
    np.maximum.at(largest, group, values)
    return largest
