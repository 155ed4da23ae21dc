"""Chooses the default aggregator's constants leave-one-set-out.

Sets that share their tasks are left out together, with all their thinned versions. Each family of simulated
crowds is left out as one.
"""

from dataclasses import replace
from itertools import product

from timing import print_table  # isort: skip

import numpy as np
import pandas as pd
from label_sets import real_cases, scores, simulated_cases

from crowdgauge.numerics.labels.constants import DEFAULTS
from crowdgauge.numerics.labels.methods import default_belief, infer

MODEL_GRID = {"anchor": (0.1, 0.2, 0.3), "row_prior": (3.0, 5.0, 8.0)}
PROBABILITY_GRID = {
    "power": (0.5, 0.6, 0.75),
    "spare_votes": (0.25, 0.5),
    "tolerated": (0.02, 0.03, 0.04),
    "margin": (1.5, 2.0, 3.0),
    "confusion_share": (0.25, 0.5),
}


def grid_scores(cases, grid):
    """A row per case and setting. The constants outside `grid` stay as they are in use."""
    choices = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    rows = []
    for kind, name, votes, truth in cases:
        posterior = infer(votes)
        for choice in choices:
            settings = replace(DEFAULTS, **choice)
            if grid is MODEL_GRID:
                found = infer(votes, "auto", settings)
            else:
                belief = default_belief(posterior.candidates, posterior.model, settings)
                found = replace(posterior, belief=belief)
            squared = ((found.probability - found.credit(truth))[truth >= 0] ** 2).mean()
            rows.append((kind, name.split("_")[0], str(choice), *scores(found, truth), squared))
    return pd.DataFrame(rows, columns=["kind", "group", "setting", "accuracy", "error", "brier"])


def most_accurate(found):
    """The model's constants, for the best accuracy on the real sets as recorded."""
    recorded = found[found["kind"].str.startswith("real, the ")]
    return recorded.groupby(["setting", "group"])["accuracy"].mean().groupby("setting").mean().idxmax()


def best_calibrated(found):
    """The others, for the least Brier score. Recorded, reduced and simulated sets count a third each."""
    third = np.select([found["kind"].str.startswith(start) for start in ("real, the ", "real")], [0, 1], 2)
    by_group = found.assign(third=third).groupby(["setting", "third", "group"])["brier"].mean()
    return by_group.groupby(["setting", "third"]).mean().groupby("setting").mean().idxmin()


if __name__ == "__main__":
    cases = [*real_cases(), *simulated_cases()]
    for rule, grid in ((most_accurate, MODEL_GRID), (best_calibrated, PROBABILITY_GRID)):
        found = grid_scores(cases, grid)
        chosen = {group: rule(found[found["group"] != group]) for group in found["group"].unique()}
        held_out = found[found["setting"] == found["group"].map(chosen)]
        means = held_out.groupby("kind")[["accuracy", "error"]].mean()
        print(rule.__doc__, end="\n\n")
        rows = ([kind, f"{accuracy:.4f}", f"{error:.3f}"] for kind, accuracy, error in means.itertuples())
        print_table(["left out", "accuracy", "calibration error"], rows)
        eleven = found[found["kind"] == "real, the eleven"].groupby("setting")[["accuracy", "error"]].mean()
        print(
            "\nOver the grid, on the eleven:", eleven.min().round(4).tolist(), eleven.max().round(4).tolist()
        )
        print("Chosen on all sets:", rule(found), end="\n\n")
    print("In use:", DEFAULTS)
