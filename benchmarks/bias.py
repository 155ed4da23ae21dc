"""The task SD found at three ratings per task, as a share of the true one. python benchmarks/bias.py"""

from timing import print_table  # isort: skip

import time

import numpy as np
from workloads import ratings_frame

import crowdgauge as cg

RUNS = 200


def row(scale, task_sd):
    found, spent = {"laplace": [], "quadrature": []}, {"laplace": [], "quadrature": []}
    for seed in range(RUNS):
        frame = ratings_frame(scale, 600, 60, 3, skew=0.0, task_sd=task_sd, seed=seed)
        ratings = cg.read_ratings(frame, scale=scale)
        for method, shares in found.items():
            start = time.process_time()
            shares.append(cg.fit(ratings, method).task_sd / task_sd)
            spent[method].append(time.process_time() - start)
    means = [f"{np.mean(shares):.3f} ± {np.std(shares) / RUNS**0.5:.3f}" for shares in found.values()]
    return [scale, task_sd, *means, f"{np.median(spent['quadrature']) / np.median(spent['laplace']):.1f}×"]


if __name__ == "__main__":
    print_table(
        ["Scale", "Task SD", "Laplace", "Default", "Default's cost"],
        (row(scale, task_sd) for scale in ("binary", "ordinal") for task_sd in (1, 2, 3, 4)),
    )
