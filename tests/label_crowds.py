"""Small tables of answers, and simulated crowds whose truth is known, for the tests on labels."""

import numpy as np
import pandas as pd

import crowdgauge as cg


def answers(text, scale="choice", gold=None):
    """Ratings from `task worker response` triples between commas."""
    frame = pd.DataFrame([row.split() for row in text.split(",")], columns=["task", "worker", "response"])
    truth = gold and pd.DataFrame({"task": list(gold), "truth": list(gold.values())})
    return cg.read_ratings(frame, scale=scale, gold=truth)


def crowd(accuracies, tasks=400, labels=3, per_task=5, seed=0, shares=None):
    """A frame of independent answers by workers w00, w01, ... and each task's truth."""
    random = np.random.default_rng(seed)
    accuracies = np.asarray(accuracies)
    truth = random.choice(labels, tasks, p=shares)
    task = np.repeat(np.arange(tasks), per_task)
    worker = random.random((tasks, len(accuracies))).argsort(axis=1)[:, :per_task].ravel()
    wrong = (truth[task] + random.integers(1, labels, len(task))) % labels
    response = np.where(random.random(len(task)) < accuracies[worker], truth[task], wrong)
    frame = pd.DataFrame(
        {
            "task": [f"t{i:04}" for i in task],
            "worker": [f"w{j:02}" for j in worker],
            "response": [f"c{k}" for k in response],
        }
    )
    return frame, pd.Series([f"c{k}" for k in truth], [f"t{i:04}" for i in range(tasks)])


def read(frame, **options):
    return cg.read_ratings(frame, scale="choice", **options)
