"""The aggregation methods, on arrays."""

from typing import Literal

import numpy as np

from .candidates import Candidates
from .dawid_skene import classic, easy_and_hard
from .posterior import Posterior
from .settings import DEFAULTS, Settings
from .votes import Votes
from .voting import blended, equal_workers, weighted_shares

Method = Literal["auto", "majority", "dawid_skene"]


def infer(votes: Votes, method: Method = "auto", settings: Settings = DEFAULTS) -> Posterior:
    """The probability of each label of each task."""
    candidates = Candidates(votes)
    if method == "majority":
        model, even = equal_workers(candidates), np.full(votes.n_labels, 1 / votes.n_labels)
        return Posterior(candidates, blended(candidates, model, candidates.shares, even, settings), model)
    model, converged = easy_and_hard(candidates, settings) if method == "auto" else classic(candidates)
    if not votes.judged.all():
        # The likelihood takes a worker whom nobody can contradict to be always right.
        model = np.where(votes.judged[votes.worker[votes.starts[:-1]]], model, equal_workers(candidates))
    if method == "dawid_skene":
        return Posterior(candidates, model, model, converged)
    usual = (candidates.by_label(candidates.shares) + 1) / (votes.n_tasks + votes.n_labels)
    belief = blended(candidates, model, weighted_shares(candidates, model), usual, settings)
    return Posterior(candidates, belief, model, converged)
