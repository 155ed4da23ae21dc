"""The real choice sets with gold, simulated answers, and the scores that the label benchmarks share."""

import numpy as np
import pandas as pd
from timing import SHARED

import crowdgauge as cg

ELEVEN = ("cf", "cf_amt", "zc_all", "zc_in", "zc_us", "product", "senti_1k", "adult", "bird", "dog", "web")
OTHERS = ("fact", "mill", "labelme")


def load(name):
    """A set's ratings, without their gold, and each task's true label as a code (-1 where unknown)."""
    folder = SHARED / "data" / "choice" / name
    ratings = cg.read_ratings(folder / "ratings.csv", scale="choice")
    truth = pd.read_csv(folder / "truth.csv", dtype=str).set_index("task")["truth"]
    return ratings, pd.Index(ratings.labels).get_indexer(truth.reindex(ratings.task_ids))


def calibration_error(probability, right):
    """The mean gap between the top label's probability and its accuracy, over ten bins of equal width."""
    bins = np.minimum((probability * 10).astype(int), 9)
    return np.abs(np.bincount(bins, right - probability)).sum() / len(right)


def scores(posterior, truth):
    """Accuracy, with ties sharing the credit, and calibration error, on the tasks with gold."""
    known = truth >= 0
    right = posterior.credit(truth)[known]
    return right.mean(), calibration_error(posterior.probability[known], right)


def simulated(answers, workers, labels, per_task=5, seed=0):
    """A frame of simulated answers with Zipf workloads and workers of differing accuracy."""
    random = np.random.default_rng(seed)
    task = np.repeat(np.arange(answers // per_task), per_task)
    load = 1 / np.arange(10, workers + 10)
    worker = random.choice(workers, len(task), p=load / load.sum())
    truth = random.integers(labels, size=task[-1] + 1)
    knows = random.random(len(task)) < random.beta(4, 2, workers)[worker]
    response = np.where(knows, truth[task], random.integers(labels, size=len(task)))
    frame = pd.DataFrame({"task": task, "worker": worker, "response": response})
    return frame.drop_duplicates(["task", "worker"], ignore_index=True)
