"""The real choice sets with gold, simulated answers, and the scores that the label benchmarks share."""

from itertools import product

import numpy as np
import pandas as pd
from timing import SHARED

import crowdgauge as cg
from crowdgauge.numerics.labels.votes import Votes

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


def real_cases():
    """(kind, set, votes, truth) for each real set: as recorded, thinned, and cut to 100 tasks with gold."""
    for name in ELEVEN + OTHERS:
        ratings, truth = load(name)
        random = np.random.default_rng(0)
        order = np.lexsort((random.random(ratings.n_ratings), ratings.task))
        place = np.empty_like(order)
        place[order] = np.arange(len(order)) - np.searchsorted(ratings.task[order], ratings.task[order])
        parts = {"real, the eleven" if name in ELEVEN else "real, the other three": place >= 0}
        parts |= {f"real, thinned to {n}": place < n for n in (2, 3, 5) if np.median(ratings.task_counts) > n}
        parts["real, 100 tasks"] = np.isin(ratings.task, random.permutation(np.flatnonzero(truth >= 0))[:100])
        for kind, rows in parts.items():
            tasks, task = np.unique(ratings.task[rows], return_inverse=True)
            votes = Votes.collect(task, ratings.worker[rows], ratings.response[rows], len(ratings.labels))
            yield kind, name, votes, truth[tasks]


def simulated_cases(seed=0):
    """The same for simulated crowds of 300 to 3,000 tasks and 20 to 200 workers."""
    random = np.random.default_rng(seed)
    families = {
        "independent": (_independent, (2, 3, 5, 9)),
        "50 or 500 labels": (_independent, (50, 500)),
        "steady confusions": (_confused, (2, 3, 5, 9, 30)),
        "CrowdED": (_from_crowd(cg.Crowd.choice), (2, 3, 5, 9)),
        "hard tasks": (_from_crowd(lambda labels: cg.Crowd.choice(labels, 0.3, 3, 2)), (2, 3, 5, 9)),
        "shared errors": (_from_crowd(lambda labels: cg.Crowd.typical(0.75, labels)), (2, 3, 5, 9, 30)),
    }
    for family, (draw, label_counts) in families.items():
        for labels, depth in product(label_counts, (2, 3, 4, 5, 7, 10)):
            tasks, workers = int(random.choice([300, 1000, 3000])), int(random.choice([20, 50, 200]))
            *answers, truth = draw(random, cg.Design(tasks, workers, depth), labels)
            kind = f"simulated, {family}, {'2 or 3' if depth < 4 else '4 to 10'} answers"
            yield kind, family, Votes.collect(*answers, labels), truth


def _dealt(random, design):
    worker = random.random((design.tasks, design.workers)).argsort(axis=1)[:, : design.workers_per_task]
    return np.repeat(np.arange(design.tasks), design.workers_per_task), worker.ravel()


def _independent(random, design, labels):
    (task, worker), truth = _dealt(random, design), random.integers(labels, size=design.tasks)
    knows = random.random(len(task)) < random.beta(4, 2, design.workers)[worker]
    return task, worker, np.where(knows, truth[task], random.integers(labels, size=len(task))), truth


def _confused(random, design, labels):
    """Uneven classes, and a confusion matrix per worker that is drawn around the crowd's."""
    task, worker = _dealt(random, design)
    truth = random.choice(labels, design.tasks, p=random.dirichlet([4] * labels))
    crowd = 0.55 * np.eye(labels) + 0.45 * random.dirichlet([3 / labels] * labels, labels)
    rows = random.gamma(10 * crowd + 0.01, size=(design.workers, labels, labels)).cumsum(axis=2)
    rows = rows[worker, truth[task]]
    return task, worker, (random.random((len(task), 1)) * rows[:, -1:] > rows).sum(axis=1), truth


def _from_crowd(make):
    def draw(random, design, labels):
        ratings = cg.simulate(design, make(labels), int(random.integers(10**6)))
        return ratings.task, ratings.worker, ratings.response, ratings.gold_codes

    return draw
