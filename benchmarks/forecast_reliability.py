"""Do forecasts of reliability come true? `python benchmarks/forecast_reliability.py [--pilots N]`

From a random pilot of at most 150 tasks × 3 ratings, forecast the reliability of a mean of 3 and of 5 ratings.
Then draw two disjoint panels of that size for each remaining task, and correlate their means.
"""

import argparse

from timing import print_table  # isort: skip

import numpy as np
from forecast_data import generator, load, places, split

import crowdgauge as cg

SETS = {
    "snow_emotion": "continuous",
    "snow_valence": "continuous",
    "snow_wordsim": "continuous",
    "mushra_codec": "continuous",
    "truthfulness_s100": "continuous",
    "voice_attractiveness": "continuous",
    "truthfulness_s6": "ordinal",
    "netflix_public": "ordinal",
    "vqeg_hd3": "ordinal",
    "insteval": "ordinal",
}


def panel_correlation(ratings, size, rng):
    """The correlation, and the number of tasks that have two panels of `size`."""
    panel = places(ratings, rng) // size
    deep = ratings.task_counts >= 2 * size
    sums = [np.bincount(ratings.task, ratings.values * (panel == side))[deep] for side in (0, 1)]
    return np.corrcoef(*sums)[0, 1], int(deep.sum())


def backtest(name, pilots):
    """The mean outcome, the mean error and absolute error, and the width and coverage of the range."""
    rows = []
    for repeat in range(pilots):
        rng = generator(name, repeat)
        pilot, rest = split(load(name, SETS[name], 6), rng)
        crowd = cg.Crowd.from_pilot(pilot)
        for size in (3, 5):
            actual, tasks = panel_correlation(rest, size, rng)
            expected = cg.forecast(cg.Design(tasks, rest.n_workers, size), crowd).reliability
            error = expected.mean - actual
            rows.append(
                (
                    actual,
                    error,
                    abs(error),
                    expected.high - expected.low,
                    expected.low <= actual <= expected.high,
                )
            )
    return np.mean(rows, axis=0)


def rows(pilots):
    figures = {}
    for name in [*SETS, "**all**"]:
        figures[name] = backtest(name, pilots) if name in SETS else np.mean(list(figures.values()), axis=0)
        yield name, *(f"{figure:.3f}" for figure in figures[name][:-1]), f"{figures[name][-1]:.0%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pilots", type=int, default=100)
    header = ["set", "correlation", "bias", "mean absolute error", "width of range", "coverage"]
    print_table(header, rows(parser.parse_args().pilots))
