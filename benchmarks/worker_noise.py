"""Does a noise level per worker predict held-out ratings, and gold, better? python benchmarks/worker_noise.py"""

from timing import SHARED, print_table  # isort: skip

import numpy as np

import crowdgauge as cg

FOLDS = 5


def held_out_error(ratings, worker_noise):
    """The RMSE over folds that keep a worker's repeats of a task together."""
    pair = ratings.pairs[2]
    fold = np.random.default_rng(0).integers(FOLDS, size=pair.max() + 1)[pair]
    errors = []
    for out in range(FOLDS):
        fit, held = cg.fit(ratings.select(fold != out), "reml", worker_noise=worker_noise), fold == out
        tasks = fit.tasks["effect"].reindex(ratings.task_ids, fill_value=0).to_numpy()
        workers = fit.workers["effect"].reindex(ratings.worker_ids, fill_value=0).to_numpy()
        errors.append(
            ratings.values[held] - fit.intercept - tasks[ratings.task[held]] - workers[ratings.worker[held]]
        )
    return np.sqrt(np.mean(np.concatenate(errors) ** 2))


def row(folder):
    gold = folder / "truth.csv"
    ratings = cg.read_ratings(
        folder / "ratings.csv", scale=folder.parent.name, gold=gold if gold.exists() else None
    )
    change = held_out_error(ratings, True) / held_out_error(ratings, False) - 1
    correlations = ["", ""]
    if gold.exists():
        known = np.isfinite(ratings.gold_values)
        scores = [cg.fit(ratings, "reml", worker_noise=noise).task_effects for noise in (False, True)]
        correlations = [
            f"{np.corrcoef(score[known], ratings.gold_values[known])[0, 1]:.3f}" for score in scores
        ]
    return [folder.name, f"{change:+.2%}", *correlations]


if __name__ == "__main__":
    folders = [*sorted((SHARED / "data/continuous").iterdir()), *sorted((SHARED / "data/ordinal").iterdir())]
    print_table(
        ["Set", "Held-out RMSE", "r with gold, equal noise", "r with gold, noise per worker"],
        map(row, folders),
    )
