"""Votes weighted by one accuracy per worker, and the probability that a lead in votes deserves."""

import numpy as np

from ..arrays import Floats
from .candidates import Candidates
from .settings import Settings
from .votes import sums

ASSUMED_ACCURACY, ASSUMED_ANSWERS = 0.75, 4.0
"""What is believed of a crowd before any answer has been checked, and how firmly."""

WORKER_PRIOR = 5.0
"""What a worker's accuracy borrows from the crowd's, in answers."""

LEAST_WEIGHT = 0.01
"""The weight of a worker who does no better than chance: enough to decide where nobody else voted."""

ROUNDS = 8


def odds(share: Floats) -> Floats:
    return share / (1 - share)


def typical_accuracy(hits: Floats, answers: Floats) -> Floats:
    return (hits + ASSUMED_ACCURACY * ASSUMED_ANSWERS) / (answers + ASSUMED_ANSWERS)


def shrunk_accuracy(hits: Floats, answers: Floats) -> Floats:
    """Each worker's accuracy, drawn towards the crowd's."""
    return (hits + WORKER_PRIOR * typical_accuracy(hits.sum(), answers.sum())) / (answers + WORKER_PRIOR)


def vote_weight(accuracy: Floats, n_labels: int) -> Floats:
    """The log odds that an answer adds to its label, if errors are spread evenly."""
    return np.maximum(np.log(odds(accuracy) * max(n_labels - 1, 1)), LEAST_WEIGHT)


def equal_workers(candidates: Candidates) -> Floats:
    """Each candidate's probability if all workers have one accuracy and err independently."""
    votes = candidates.votes
    tally = candidates.tally(votes.weight)
    top = tally.max(axis=0)
    behind, checked = tally - top, tally * votes.checkable
    unlisted = votes.n_labels - candidates.used.sum(axis=0)
    answers = (votes.task_totals * votes.checkable).sum()
    chances = candidates.shares
    for _ in range(ROUNDS):
        weight = vote_weight(typical_accuracy((checked * chances).sum(), answers), votes.n_labels)
        support = np.exp(weight * behind) * candidates.used
        chances = candidates.pinned(support / (support.sum(axis=0) + unlisted * np.exp(-weight * top)))
    return chances


def weighted_shares(candidates: Candidates, model: Floats) -> Floats:
    """Each candidate's share of the votes, with workers weighted by their accuracy under `model`."""
    votes = candidates.votes
    hits = sums(votes.worker, votes.checked * candidates.of_votes(model))
    accuracy = shrunk_accuracy(hits, sums(votes.worker, votes.checked))
    weight = votes.weight * vote_weight(accuracy, votes.n_labels)[votes.worker]
    return candidates.tally(weight) / sums(votes.task, weight)


def blended(
    candidates: Candidates, model: Floats, shares: Floats, spare: Floats, settings: Settings
) -> Floats:
    """A model's probabilities mixed with vote shares. The spare votes are dealt to the labels as in `spare`.

    A model grows certain as votes pile up, but on real tasks a lasting minority is often right.
    """
    totals = candidates.votes.task_totals
    smoothed = (shares * totals + settings.spare_votes * candidates.spread(spare)) / (
        totals + settings.spare_votes
    )
    return candidates.pinned((1 - settings.blend) * model + settings.blend * smoothed)
