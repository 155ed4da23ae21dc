"""Votes weighted by one accuracy per worker, and the probability that a lead in votes deserves."""

from functools import cached_property

import numpy as np

from ..arrays import Floats, sum_by
from .candidates import Candidates
from .constants import Constants

ASSUMED_ACCURACY, ASSUMED_ANSWERS = 0.75, 4.0
"""What is believed of a crowd before any answer has been checked, and how firmly."""

WORKER_PRIOR = 5.0
"""What a worker's accuracy borrows from the crowd's, in answers."""

CLASS_PRIOR = 5.0
"""Tasks added to the size of each class."""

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


class WeightedVote:
    """The votes, each weighted by the log odds that its worker's accuracy under `chances` deserves."""

    def __init__(self, candidates: Candidates, chances: Floats) -> None:
        votes = candidates.votes
        hits = sum_by(votes.worker, votes.checked * candidates.of_votes(chances))
        self.candidates = candidates
        self.accuracy = shrunk_accuracy(hits, sum_by(votes.worker, votes.checked))
        self.weight: Floats = votes.weight * vote_weight(self.accuracy, votes.n_labels)[votes.worker]
        self.tally: Floats = candidates.tally(self.weight)
        self.total: Floats = candidates.task_sums(self.weight, self.tally)
        self.shares: Floats = self.tally / self.total
        self._sizes = candidates.by_label(chances) + CLASS_PRIOR

    @cached_property
    def chances(self) -> Floats:
        """Each candidate's probability if workers err independently, and evenly over the wrong labels."""
        candidates, top = self.candidates, self.tally.max(axis=0)
        prior = candidates.spread(self._sizes / self._sizes.sum()) * candidates.used
        support = prior * np.exp(self.tally - top)
        unlisted = 0 if candidates.full else np.maximum(1 - prior.sum(axis=0), 0) * np.exp(-top)
        return candidates.pinned(support / (support.sum(axis=0) + unlisted))

    def refitted(self) -> "WeightedVote":
        """The same with workers judged by this vote, and so less by the model that it started from."""
        return WeightedVote(self.candidates, self.chances)


def cautious(
    candidates: Candidates, model: Floats, shares: Floats, spare: Floats, settings: Constants
) -> Floats:
    """The mean of a model's probabilities, softened, and vote shares with spare votes dealt as in `spare`.

    A model grows certain as votes pile up, but where workers share errors a lasting minority is often right.
    """
    totals, extra = candidates.votes.task_totals, settings.spare_votes
    smoothed = (shares * totals + extra * candidates.spread(spare)) / (totals + extra)
    softened = model**settings.power
    softened *= model.sum(axis=0) / softened.sum(axis=0)
    return candidates.pinned((softened + smoothed) / 2)
