"""Do forecasts of accuracy come true? `python benchmarks/forecast_accuracy.py [CASE ...] [--pilots N]`

From a random pilot of 150 tasks × 3 answers, forecast the remaining tasks, then draw that study once from
their recorded answers. The priors were set on the development sets, and never on the held-out ones.
"""

import argparse
from dataclasses import replace

from timing import print_table  # isort: skip

import numpy as np
from forecast_data import generator, load, places, split

import crowdgauge as cg
from crowdgauge.numerics.labels.methods import infer
from crowdgauge.numerics.labels.votes import Votes
from crowdgauge.numerics.selection import above_median

SETS = {
    "development": ("cf_amt", "zc_all", "dog", "web", "senti_1k", "adult"),
    "held out": ("cf", "zc_in", "zc_us", "bird", "fact", "mill"),
}
SCREEN_SHARE = 0.3


def accuracy(ratings, bought, method):
    votes = Votes.collect(
        ratings.task[bought], ratings.worker[bought], ratings.response[bought], len(ratings.labels)
    )
    return infer(votes, method).credit(ratings.gold_codes).mean()


def one_stage(crowd, rest, rng, method="majority"):
    """Forecast and outcome at 3 and at 5 answers per task."""
    for answers in (3, 5):
        bought = places(rest, rng) < answers
        design = cg.Design(rest.n_tasks, len(np.unique(rest.worker[bought])), answers)
        yield cg.forecast(design, crowd, method).accuracy, accuracy(rest, bought, method)


def two_stages(crowd, rest, rng):
    """Workers are marked on gold. A second-stage task takes others' answers only where it must."""
    first = rng.permutation(rest.n_tasks)[rest.task] < SCREEN_SHARE * rest.n_tasks
    marked = first & (places(rest, rng) < 3)
    right = rest.response == rest.gold_codes[rest.task]
    done = np.bincount(rest.worker[marked], minlength=rest.n_workers)
    passed = above_median(np.bincount(rest.worker[marked], right[marked], rest.n_workers), done)
    bought = marked | (~first & (places(rest, rng, last=~passed[rest.worker]) < 3))
    design = cg.Design(rest.n_tasks, rest.n_workers, 3, SCREEN_SHARE)
    yield cg.forecast(design, crowd).accuracy, accuracy(rest, bought, "majority")


CASES = {
    "majority": (True, one_stage),
    "auto": (True, lambda *study: one_stage(*study, "auto")),
    "no-gold": (False, one_stage),
    "two-stage": (True, two_stages),
}


def backtest(name, case, pilots):
    """Mean error, mean absolute error, width and coverage of the range, in points."""
    with_gold, study = CASES[case]
    rows = []
    for repeat in range(pilots):
        rng = generator(name, repeat)
        pilot, rest = split(load(name, "choice", 5), rng)
        crowd = cg.Crowd.from_pilot(pilot if with_gold else replace(pilot, gold=None))
        for expected, actual in study(crowd, rest, rng):
            error = expected.mean - actual
            rows.append(
                (error, abs(error), expected.high - expected.low, expected.low <= actual <= expected.high)
            )
    return 100 * np.mean(rows, axis=0)


def rows(case, groups, pilots):
    for group in groups:
        figures = []
        for name in SETS[group]:
            figures.append(backtest(name, case, pilots))
            yield name, *(f"{figure:.1f}" for figure in figures[-1])
        yield f"**{group}**", *(f"{figure:.2f}" for figure in np.mean(figures, axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--pilots", type=int, default=100)
    parser.add_argument("--sets", choices=list(SETS))
    options = parser.parse_args()
    for case in options.cases:
        print(f"\n{case}, {options.pilots} pilots a set\n")
        header = ["set", "bias", "mean absolute error", "width of range", "coverage"]
        print_table(header, rows(case, [options.sets] if options.sets else SETS, options.pilots))
