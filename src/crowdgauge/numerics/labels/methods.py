"""The aggregation methods, on arrays."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from .posterior import Posterior
from .votes import Votes

Method = Literal["auto", "majority", "dawid_skene"]


def infer(votes: Votes, method: Method = "auto") -> Posterior:
    """The probability of each label of each task."""
    chances = votes.tally.toarray() / votes.task_totals[:, None]
    known = votes.gold >= 0
    truth = np.eye(votes.n_labels)[votes.gold[known]]
    chances[known] = truth
    worker, label, habit = votes.habits
    links = csr_array((votes.weight, habit, votes.starts))
    for _ in range(0 if method == "majority" else 50):
        counts = links.T @ chances + 1e-10
        totals = np.zeros((votes.n_workers, votes.n_labels))
        np.add.at(totals, worker, counts)
        if method == "auto":
            pooled = np.ones((votes.n_labels, votes.n_labels))
            np.add.at(pooled, label, counts)
            counts += 5 * (pooled / pooled.sum(axis=0))[label]
            totals += 5
        chances = links @ np.log(counts / totals[worker]) + np.log(chances.mean(axis=0) + 1e-10)
        chances = np.exp(chances - chances.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        chances[known] = truth
    return Posterior(csr_array(chances))
