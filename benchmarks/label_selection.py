"""Chooses the default aggregator's constants leave-one-set-out.

Sets that share their tasks are left out together. Two rules of choice are shown, since the result
depends on the rule. Each averages over the other groups of sets.
"""

from dataclasses import astuple
from itertools import product

from timing import print_table  # isort: skip

import numpy as np
from label_sets import ELEVEN, OTHERS, load, scores

from crowdgauge.numerics.labels.methods import infer
from crowdgauge.numerics.labels.settings import DEFAULTS, Settings
from crowdgauge.numerics.labels.votes import Votes

GRID = [
    Settings(*values) for values in product((0.1, 0.2, 0.3), (3.0, 5.0, 8.0), (0.4, 0.5, 0.6), (0.5, 1.0))
]


def group(name):
    return name.split("_")[0]


def grid_scores(name):
    """Accuracy and calibration error, by depth (recorded, thinned) and setting."""
    ratings, truth = load(name)
    order = np.lexsort((np.random.default_rng(0).random(ratings.n_ratings), ratings.task))
    task = ratings.task[order]
    found = []
    for rows in (order, order[np.arange(len(task)) - np.searchsorted(task, task) < 3]):
        votes = Votes.collect(
            ratings.task[rows], ratings.worker[rows], ratings.response[rows], len(ratings.labels)
        )
        found.append([scores(infer(votes, "auto", settings), truth) for settings in GRID])
    return np.array(found)


def most_accurate(means):
    """The best accuracy as recorded, among settings with a calibration error of at most 0.06."""
    return np.where(means[0, :, 1] <= 0.06, means[0, :, 0], -means[0, :, 1]).argmax()


def least_total_error(means):
    """The least error rate plus calibration error, as recorded and thinned to three answers per task."""
    return (means[..., 1] - means[..., 0]).mean(axis=0).argmin()


def group_means(found, without=None):
    groups = {group(name) for name in found} - {without}
    return np.mean(
        [np.mean([found[n] for n in found if group(n) == g], axis=0) for g in sorted(groups)], axis=0
    )


if __name__ == "__main__":
    found = {name: grid_scores(name) for name in ELEVEN + OTHERS}
    means = np.mean([found[name][0] for name in ELEVEN], axis=0)
    for rule in (most_accurate, least_total_error):
        print(rule.__doc__, end="\n\n")
        chosen = {name: rule(group_means(found, group(name))) for name in found}
        held_out = {name: found[name][0, chosen[name]] for name in found}
        rows = ([n, astuple(GRID[chosen[n]]), *(f"{x:.4f}" for x in held_out[n])] for n in found)
        print_table(["left out", "anchor, row prior, blend, spare votes", "accuracy", "calibration"], rows)
        print("\nMean of eleven, each left out:", np.mean([held_out[n] for n in ELEVEN], axis=0).round(4))
        print("Chosen on all sets:", GRID[rule(group_means(found))], end="\n\n")
    print("Lowest and highest over the grid:", means.min(axis=0).round(4), means.max(axis=0).round(4))
    print("In use:", DEFAULTS, means[GRID.index(DEFAULTS)].round(4))
