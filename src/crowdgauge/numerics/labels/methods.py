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
    converged = True
    if method == "auto":
        model, converged = easy_and_hard(candidates, settings)
        usual = (candidates.by_label(candidates.shares) + 1) / (votes.n_tasks + votes.n_labels)
        chances = blended(candidates, model, weighted_shares(candidates, model), usual, settings)
    elif method == "majority":
        model = equal_workers(candidates)
        even = np.full(votes.n_labels, 1 / votes.n_labels)
        chances = blended(candidates, model, candidates.shares, even, settings)
    else:
        model, converged = classic(candidates)
        # Maximum likelihood takes a worker whom nobody can contradict to be always right.
        if not votes.judged.all():
            model = np.where(votes.judged[votes.worker[votes.starts[:-1]]], model, equal_workers(candidates))
        chances = model
    return Posterior(candidates, chances, model, converged)
