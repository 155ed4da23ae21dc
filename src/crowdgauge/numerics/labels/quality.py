"""How well each worker did, given the probability of each task's label."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Floats, Ints
from .posterior import Posterior, leaders
from .votes import Votes


@dataclass(frozen=True, eq=False)
class Confusions:
    """Expected counts of each true label (columns), a row for each label that a worker gave."""

    worker: Ints
    answer: Ints
    counts: csr_array


@dataclass(frozen=True, eq=False)
class Quality:
    """Arrays with a value per worker, from the tasks on which the worker can be checked; NaN if none."""

    accuracy: Floats
    evidence: Floats
    """The number of gold tasks that would tell as much about `accuracy`."""
    bias: Floats
    """The share of answers that are wrong in a steady way, which relabelling would put right."""
    chance: Floats
    """The accuracy that the worker's own answers would get if dealt to their tasks at random."""
    blind: Floats
    """The accuracy of the best single answer to all of the worker's tasks."""
    favourite: Ints
    favourite_share: Floats
    checked: Floats
    confusions: Confusions


def assess(votes: Votes, posterior: Posterior, z: float) -> Quality:
    """Judge the workers. A steady error counts as bias once it is `z` standard errors past a coin toss."""
    weight = votes.weight * votes.checkable[votes.task]
    right = posterior.chances[votes.task, votes.label]
    worker, answer, habit = votes.habits
    given = np.bincount(habit, weight)
    counts = csr_array((weight, habit, votes.starts)).T.tocsr() @ posterior.chances
    counts.sort_indices()
    confusions = Confusions(worker, answer, counts)

    def total(values: Floats) -> Floats:
        return np.bincount(worker, values, votes.n_workers)

    checked = np.where(votes.judged, total(given), np.nan)
    hits = np.bincount(habit, weight * right)
    accuracy = np.clip(total(hits) / checked, 0, 1)
    # Louis's identity: doubt about the labels takes this much from the information on a worker's accuracy.
    doubt = np.bincount(votes.worker, weight * right * (1 - right), votes.n_workers)
    evidence = np.maximum(checked - doubt / np.maximum(accuracy * (1 - accuracy), 1e-9), 1e-9)

    rival = counts.max(axis=1).toarray().ravel()
    steady = rival - hits > z * np.sqrt(rival + hits)
    own = csr_array((np.ones(len(worker)), (worker, np.arange(len(worker)))), (votes.n_workers, len(worker)))
    truths = own @ counts
    chance = total(given * truths[worker, answer]) / checked**2
    blind = truths.max(axis=1).toarray().ravel() / checked

    present = np.unique(worker)
    top = np.zeros(votes.n_workers, dtype=np.intp)
    top[present] = leaders(given, np.append(np.searchsorted(worker, present), len(worker)))[0]
    bias = total(steady * (rival - hits)) / checked
    return Quality(
        accuracy, evidence, bias, chance, blind, answer[top], given[top] / checked, checked, confusions
    )


def wilson(share: Floats, n: Floats, z: float) -> tuple[Floats, Floats]:
    """Wilson's score interval for a share of `n` trials."""
    centre = (n * share + z**2 / 2) / (n + z**2)
    half = z * np.sqrt(n * share * (1 - share) + z**2 / 4) / (n + z**2)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)
