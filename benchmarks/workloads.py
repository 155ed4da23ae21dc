"""Simulated ratings of any size, for timing."""

import numpy as np
import pandas as pd


def ratings_frame(scale, tasks, workers, per_task=None, skew=1.0, task_sd=1.5, seed=0):
    """A complete design, or `per_task` ratings of each task by workers with Zipf workloads. Ids are text."""
    rng = np.random.default_rng(seed)
    task = np.repeat(np.arange(tasks), per_task or workers)
    if per_task is None:
        worker = np.tile(np.arange(workers), tasks)
    else:
        load = np.arange(1, workers + 1) ** -skew
        worker = rng.choice(workers, len(task), p=load / load.sum())
    if scale == "choice":
        right = rng.random(len(task)) < rng.beta(5, 2, workers)[worker]
        response = np.array(list("abcd"))[np.where(right, task, rng.integers(4, size=len(task))) % 4]
    else:
        latent = rng.normal(0, task_sd, tasks)[task] + rng.normal(0, 0.7, workers)[worker] - 0.4
        if scale == "continuous":
            response = (50 + 10 * (latent + rng.normal(size=len(task)))).round(1)
        else:
            cuts = [0] if scale == "binary" else [-3, -1, 0.5, 2.5]
            response = np.searchsorted(cuts, latent + rng.logistic(size=len(task))) + (scale == "ordinal")
    names = {"task": ("t", tasks, task), "worker": ("w", workers, worker)}
    ids = {role: (prefix + pd.RangeIndex(n).astype(str))[codes] for role, (prefix, n, codes) in names.items()}
    return pd.DataFrame({**ids, "response": response})
