"""Coverage of the reliability intervals, and whether "workers needed" comes true on real ratings.

python benchmarks/reliability.py [replicates]
"""

import sys

import timing

# isort: split
import numpy as np
import pandas as pd

import crowdgauge as cg

CROWDS = {
    "slider": ("continuous", 0.0, 1.19, 0.44),
    "slider, uneven workers": ("continuous", 0.0, 1.0, 1.0),
    "yes/no": ("binary", -1.043, 2.827, 1.055),
    "yes/no, low agreement": ("binary", -1.043, 1.025, 0.825),
    "yes/no, 9% yes": ("binary", -3.5, 2.0, 0.5),
    "five points": ("ordinal", 0.5, 2.0, 1.0),
}
DESIGNS = {
    "40 × 20": (40, 20, 20, 0),
    "200 × 5 of 40": (200, 40, 5, 0),
    "500 × 3 of 60, Zipf": (500, 60, 3, 1),
}
CUTS = {"binary": np.array([0.0]), "ordinal": np.array([-3.0, -1, 1, 3])}
SHOWN = ["icc_worker_single", "icc_task_single", "icc_3_1", "krippendorff_alpha", "kappa_worker",
         "kappa_task", "gwet_ac1", "weighted_kappa_linear"]  # fmt: skip
REAL = ["continuous/mushra_codec", "continuous/snow_emotion", "continuous/voice_attractiveness",
        "binary/verbagg", "ordinal/netflix_public", "ordinal/vqeg_hd3", "ordinal/insteval"]  # fmt: skip


def population(scale, mean, task_sd, worker_sd):
    """Each coefficient's value for endless tasks and workers, by quadrature."""
    if scale == "continuous":
        task, worker = np.array([task_sd, worker_sd]) ** 2 / (task_sd**2 + worker_sd**2 + 1)
        values = {"icc_worker_single": task, "icc_task_single": worker, "krippendorff_alpha": task}
        return values | {"icc_3_1": task / (1 - worker)}
    nodes = np.linspace(-6, 6, 201)
    weight = np.exp(-(nodes**2) / 2) / np.exp(-(nodes**2) / 2).sum()
    latent = mean + task_sd * nodes[:, None] + worker_sd * nodes
    chances = np.diff(1 / (1 + np.exp(latent[..., None] - CUTS[scale])), prepend=0, append=1)
    by_task, by_worker = np.einsum("ijk,j->ik", chances, weight), np.einsum("ijk,i->jk", chances, weight)
    shares = weight @ by_task
    steps, ranks = np.arange(len(shares)), np.cumsum(shares) - shares / 2
    apart = np.abs(steps[:, None] - steps)

    def kappa(units, distance, chance=None):
        return 1 - np.einsum("i,ik,kl,il", weight, units, distance, units) / (
            chance or shares @ distance @ shares
        )

    values = {
        "icc_worker_single": kappa(by_task, apart**2),
        "icc_task_single": kappa(by_worker, apart**2),
        "krippendorff_alpha": kappa(by_task, (ranks[:, None] - ranks) ** 2),
        "kappa_worker": kappa(by_task, apart > 0),
        "kappa_task": kappa(by_worker, apart > 0),
        "gwet_ac1": kappa(by_task, apart > 0, 1 - shares @ (1 - shares) / (len(shares) - 1)),
    }
    if scale == "ordinal":
        values["icc_3_1"] = values["icc_worker_single"] / (1 - values["icc_task_single"])
        values["weighted_kappa_linear"] = kappa(by_task, apart)
    return values


def simulated(rng, crowd, design):
    (scale, mean, task_sd, worker_sd), (tasks, workers, per_task, skew) = crowd, design
    keys = rng.exponential(size=(tasks, workers)) * np.arange(1, workers + 1) ** skew
    task, worker = np.repeat(np.arange(tasks), per_task), np.argsort(keys)[:, :per_task].ravel()
    latent = mean + rng.normal(0, task_sd, tasks)[task] + rng.normal(0, worker_sd, workers)[worker]
    if scale == "continuous":
        response, labels = latent + rng.normal(size=len(task)), None
    else:
        response = np.searchsorted(CUTS[scale], latent + rng.logistic(size=len(task)))
        labels = [str(point) for point in range(len(CUTS[scale]) + 1)]
    frame = pd.DataFrame({"task": task, "worker": worker, "response": response})
    return cg.read_ratings(frame, scale=scale, labels=labels)


def coverage_rows(replicates):
    rng = np.random.default_rng(2)
    for name, crowd in CROWDS.items():
        truth = pd.Series(population(*crowd))
        for shape, design in DESIGNS.items():
            tables = (
                cg.reliability(simulated(rng, crowd, design)).table.loc[truth.index]
                for _ in range(replicates)
            )
            covered = sum((table["low"] <= truth) & (truth <= table["high"]) for table in tables) / replicates
            yield name, shape, *(f"{covered[row]:.0%}" if row in covered else "" for row in SHOWN)


def split_panel_rows(size=5, splits=200):
    """The correlation between the mean ratings of two separate panels is the reliability of either."""
    rng = np.random.default_rng(0)
    for folder in REAL:
        ratings = cg.read_ratings(timing.SHARED / "data" / folder / "ratings.csv")
        frame = pd.DataFrame({"task": ratings.task, "value": ratings.values})
        correlations = []
        for _ in range(splits):
            shuffled = frame.iloc[rng.permutation(len(frame))]
            panel = shuffled.groupby("task").cumcount() // size
            means = shuffled[panel < 2].groupby(["task", panel[panel < 2]])["value"].mean().unstack()
            correlations.append(means[0].corr(means[1]))
        stated = cg.reliability(ratings).curve([size]).iloc[0]
        shown = f"{stated['estimate']:.3f} ({stated['low']:.2f} to {stated['high']:.2f})"
        yield folder, shown, f"{np.mean(correlations):.3f}"


if __name__ == "__main__":
    timing.print_table(["Data", "Stated for 5 workers", "Two real panels of 5"], split_panel_rows())
    print()
    timing.print_table(["Crowd", "Design", *SHOWN], coverage_rows(int(sys.argv[1]) if sys.argv[1:] else 400))
