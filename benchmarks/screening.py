"""How many planted guessers each screening rule catches, and how many good workers it loses.

python benchmarks/screening.py [replicates]
"""

import sys
from dataclasses import replace

import timing

# isort: split
import numpy as np
import pandas as pd
from label_sets import ELEVEN, load

import crowdgauge as cg

WORKERS, GUESSERS, PER_TASK, GOLD_SHARE = 100, 10, 5, 0.25


def simulated(rng, scale, tasks_each):
    """Good workers who differ in skill, and guessers who answer as they might have on some other task."""
    tasks = WORKERS * tasks_each // PER_TASK
    task = np.repeat(np.arange(tasks), PER_TASK)
    worker = np.argsort(rng.random((tasks, WORKERS)))[:, :PER_TASK].ravel()
    if scale == "choice":
        truth = rng.integers(4, size=tasks)
        knows = rng.random(len(task)) < rng.uniform(0.55, 0.9, WORKERS)[worker]
        response = np.where(knows, truth[task], rng.integers(4, size=len(task)))
    else:
        truth = rng.normal(0, 1.2, tasks)
        noise = rng.uniform(0.6, 1.4, WORKERS)[worker] * rng.normal(size=len(task))
        response = truth[task] + rng.normal(0, 0.45, WORKERS)[worker] + noise
    response = np.where(worker < GUESSERS, rng.permutation(response), response)
    gold = pd.DataFrame({"task": range(tasks), "truth": truth}).head(int(tasks * GOLD_SHARE))
    return cg.read_ratings(
        pd.DataFrame({"task": task, "worker": worker, "response": response}), scale=scale, gold=gold
    )


def rows(replicates):
    rng = np.random.default_rng(0)
    for scale in ("continuous", "choice"):
        for tasks_each in (10, 30, 100):
            studies = [simulated(rng, scale, tasks_each) for _ in range(replicates)]
            for rule in ("auto", "gold", "few_errors", "agreement", "median"):
                shares = []
                for ratings in studies:
                    screened = cg.screen(ratings, rule)
                    excluded, blocked = screened.workers["excluded"], screened.workers["blocked"]
                    guesser = excluded.index.astype(int) < GUESSERS
                    lost = [excluded[guesser].mean(), excluded[~guesser].mean(), screened.wrongly_excluded]
                    shares.append([*lost, blocked[guesser].mean(), blocked[~guesser].mean()])
                yield scale, tasks_each, rule, *(f"{share:.1%}" for share in np.mean(shares, axis=0))


def real_rows():
    """The verdicts with the gold hidden. A worker is good if, on gold, they have half the crowd's kappa."""
    for name in ELEVEN:
        ratings, truth = load(name)
        gold = np.where(truth >= 0, np.array(ratings.labels, dtype=object)[truth], None)
        marked = cg.aggregate(replace(ratings, gold=gold).select(truth[ratings.task] >= 0)).workers
        gain, room = marked["accuracy"] - marked["chance"], 1 - marked["chance"]
        good = gain >= room * (gain @ marked["n"]) / (room @ marked["n"]) / 2 - 1e-9
        verdicts = cg.screen(ratings).workers.loc[marked.index, ["excluded", "blocked"]]
        yield name, *(n for kind in (~good, good) for n in (kind.sum(), *verdicts[kind].sum()))


if __name__ == "__main__":
    header = ["Scale", "Tasks per worker", "Rule", "Guessers caught", "Good workers lost", "Loss as reported"]
    header += ["Guessers blocked", "Good workers blocked"]
    timing.print_table(header, rows(int(sys.argv[1]) if sys.argv[1:] else 20))
    if timing.SHARED.exists():
        timing.print_table(["Set", "Poor", "left out", "blocked", "Good", "left out", "blocked"], real_rows())
