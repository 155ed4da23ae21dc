"""Does a plan that is told nothing about its crowd hold real ones? `python benchmarks/forecast_unstated.py`

Each set is forecast from the answer accuracies of the other sets alone. Sets that share their tasks are left
out together, and count once.
"""

from timing import print_table  # isort: skip

import numpy as np
from forecast_accuracy import accuracy
from forecast_data import FAMILIES, generator, load, places, prior

import crowdgauge as cg
from crowdgauge.beliefs.table import pooled
from crowdgauge.planning.crowd.typical import real_accuracies, typical_beliefs


def backtest(name, method):
    """In points, over 3 and 5 answers and five studies of each: forecast, outcome, bias, width, coverage."""
    ratings, rng, rows = load(name, "choice", 3), generator(name, 0), []
    draws = typical_beliefs(real_accuracies(len(ratings.labels), prior(name)), len(ratings.labels), ())
    for answers in (3, 5)[: 1 + (np.median(ratings.task_counts) >= 5)]:
        deep = ratings.select(ratings.task_counts[ratings.task] >= answers)
        expected = cg.plan(
            cg.Crowd(pooled(draws), draws), deep.n_tasks, aggregate=method, workers_per_task=answers, rounds=1
        ).quality
        for got in (accuracy(deep, places(deep, rng) < answers, method) for _ in range(5)):
            covered = expected.low <= got <= expected.high
            rows.append((expected.mean, got, expected.mean - got, expected.high - expected.low, covered))
    return 100 * np.mean(rows, axis=0)


def rows(method):
    figures = []
    for family in FAMILIES:
        for name in family:
            figures.append(backtest(name, method))
            yield name, *(f"{figure:.1f}" for figure in figures[-1])
    yield "**all**", *(f"{figure:.1f}" for figure in np.mean(figures, axis=0))


if __name__ == "__main__":
    print("Log odds of a right answer, all sets: mean {:.2f}, SD {:.2f}".format(*prior()))
    for method in ("auto", "majority"):
        print(f"\n{method}\n")
        print_table(["set", "forecast", "outcome", "bias", "width of range", "coverage"], rows(method))
