"""Do forecasts of accuracy come true? `python benchmarks/forecast_accuracy.py [CASE ...] [--pilots N]`

From a random pilot of 150 tasks × 3 answers, forecast the remaining tasks, then draw that study from
their recorded answers. The priors were set on the development sets, and never on the held-out ones.
"""

import argparse
from dataclasses import replace

from timing import print_table  # isort: skip

import numpy as np
from forecast_data import generator, load, places, prior, split, split_workers
from scipy.special import betaincinv

import crowdgauge as cg
from crowdgauge.numerics.labels.methods import infer
from crowdgauge.numerics.labels.votes import Votes
from crowdgauge.numerics.plurality import plurality_accuracy
from crowdgauge.numerics.selection import select
from crowdgauge.planning.crowd import pilot_labels
from crowdgauge.results import Range

SETS = {
    "development": ("cf_amt", "zc_all", "dog", "web", "senti_1k", "adult"),
    "held out": ("cf", "zc_in", "zc_us", "bird", "fact", "mill"),
}
DEEP = ("cf_amt", "zc_all", "dog", "senti_1k", "adult", "bird", "mill")
"""The sets in which many tasks have nine answers or more."""
SCREEN_SHARE = 0.3


def accuracy(ratings, bought, method):
    votes = Votes.collect(
        ratings.task[bought], ratings.worker[bought], ratings.response[bought], len(ratings.labels)
    )
    return infer(votes, method).credit(ratings.gold_codes).mean()


def one_stage(crowd, rest, method="majority", depths=(3, 5), assignment="random"):
    """For each depth: the forecast, and a function that runs the study on the recorded answers."""
    for answers in depths:
        deep = rest.select(rest.task_counts[rest.task] >= answers)

        def study(rng, deep=deep, answers=answers):
            return accuracy(deep, places(deep, rng) < answers, method)

        design = cg.Design(deep.n_tasks, deep.n_workers, answers, assignment=assignment)
        yield cg.forecast(design, crowd, method).accuracy, study


def two_stages(crowd, rest):
    """Workers are marked on gold. A second-stage task takes others' answers only where it must."""

    def study(rng):
        first = rng.permutation(rest.n_tasks)[rest.task] < SCREEN_SHARE * rest.n_tasks
        marked = first & (places(rest, rng) < 3)
        right = rest.response == rest.gold_codes[rest.task]
        done = np.bincount(rest.worker[marked], minlength=rest.n_workers)
        passed = select("median", np.bincount(rest.worker[marked], right[marked], rest.n_workers), done, 0)
        return accuracy(rest, marked | (~first & (places(rest, rng, ~passed[rest.worker]) < 3)), "majority")

    yield cg.forecast(cg.Design(rest.n_tasks, rest.n_workers, 3, SCREEN_SHARE), crowd).accuracy, study


def topped_up(crowd, rest):
    """Two answers for each task, then one more on average in two rounds of `next_batch`; the default labels."""

    def study(rng):
        place, bought = places(rest, rng), np.full(rest.n_tasks, 2)
        for _ in range(2):
            so_far = replace(rest.select(place < bought[rest.task]), gold=None)
            batch = cg.next_batch(so_far, rest.n_tasks // 2, skip=rest.task_ids[bought == rest.task_counts])
            bought[rest.task_index.get_indexer(batch.tasks.index)] += 1
        return accuracy(rest, place < bought[rest.task], "auto")

    yield (
        cg.forecast(cg.Design(rest.n_tasks, rest.n_workers, 2, top_up=1, rounds=3), crowd, "auto").accuracy,
        study,
    )


def beta_binomial(pilot, rest):
    """The baseline: tasks' chances follow a beta distribution, and wrong answers are spread evenly."""
    right = np.bincount(pilot.task, pilot.response == pilot.gold_codes[pilot.task])
    mean, options = right.mean() / 3, len(pilot.labels)
    size = 1 / np.clip(((right * (right - 1)).mean() / 6 - mean**2) / (mean * (1 - mean)), 1e-3, 0.99) - 1
    chances = betaincinv(mean * size, (1 - mean) * size, (np.arange(100) + 0.5) / 100)
    for answers in (3, 5):
        value = plurality_accuracy(chances, (1 - chances) / (options - 1), options, answers).mean()
        yield (
            Range(value, value, value),
            lambda rng, k=answers: accuracy(rest, places(rest, rng) < k, "majority"),
        )


def with_chosen_gold(pilot, size=30):
    """The pilot with gold for only the tasks that `next_batch` asks an expert about."""
    chosen = cg.next_batch(replace(pilot, gold=None), size, goal="gold").tasks.index
    return replace(pilot, gold=np.where(pilot.task_index.isin(chosen), pilot.gold, None))


def spot_check(pilot, rest):
    """Not a forecast: how many labels from 3 answers are right, as 30 chosen gold tasks show it (95% interval)."""
    ratings = rest.select(places(rest, generator("spot-check", pilot.task.sum() + pilot.worker.sum())) < 3)
    found = cg.aggregate(with_chosen_gold(ratings))
    right = np.mean(found.without_gold.tasks["label"] == ratings.gold)
    yield Range(*vars(found.checked_accuracy).values()), lambda rng: right


def learnt(forecasts, **options):
    return lambda pilot, rest: forecasts(cg.Crowd.from_pilot(pilot), rest, **options)


CASES = {
    "majority": learnt(one_stage),
    "beta-binomial": beta_binomial,
    "nine": learnt(one_stage, depths=(9,)),
    "auto": learnt(one_stage, method="auto"),
    "no-gold": lambda pilot, rest: one_stage(cg.Crowd.from_pilot(replace(pilot, gold=None)), rest),
    "30-gold": lambda pilot, rest: one_stage(cg.Crowd.from_pilot(with_chosen_gold(pilot)), rest),
    "spot-check": spot_check,
    "two-stage": learnt(two_stages),
    "top-up": learnt(topped_up),
    "new-workers": learnt(one_stage, depths=(3,), assignment="balanced"),
}


def backtest(name, case, pilots):
    """In points: bias, absolute error against one study and against the mean of ten, width, coverage."""
    rows, ratings = [], load(name, "choice", 5)
    pilot_labels.REAL_ACCURACY = prior(name)
    for repeat in range(pilots):
        rng = generator(name, repeat)
        pilot, rest = split_workers(ratings, rng) if case == "new-workers" else split(ratings, rng)
        for expected, study in CASES[case](pilot, rest):
            outcomes = np.array([study(rng) for _ in range(1 if case in ("auto", "top-up") else 10)])
            errors = expected.mean - outcomes
            covered = (expected.low <= outcomes) & (outcomes <= expected.high)
            averaged = abs(errors.mean()) if len(errors) > 1 else np.nan
            rows.append(
                (errors.mean(), abs(errors).mean(), averaged, expected.high - expected.low, covered.mean())
            )
    return 100 * np.mean(rows, axis=0)


def rows(case, groups, pilots):
    for group in groups:
        figures = []
        for name in SETS[group]:
            if case not in ("nine", "new-workers") or name in DEEP:
                figures.append(backtest(name, case, pilots))
                yield name, *(f"{figure:.1f}".replace("nan", "–") for figure in figures[-1])
        yield f"**{group}**", *(f"{figure:.2f}".replace("nan", "–") for figure in np.mean(figures, axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--pilots", type=int, default=100)
    parser.add_argument("--sets", choices=list(SETS))
    options = parser.parse_args()
    for case in options.cases:
        print(f"\n{case}, {options.pilots} pilots a set\n")
        header = ["set", "bias", "error, one study", "error, mean of ten", "width of range", "coverage"]
        print_table(header, rows(case, [options.sets] if options.sets else SETS, options.pilots))
