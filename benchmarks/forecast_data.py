"""Real data sets for the forecast backtests, and the pilots and panels that are drawn from them."""

import zlib
from functools import cache

import numpy as np
from scipy.special import logit
from timing import SHARED

import crowdgauge as cg

ALONE = ("adult", "bird", "dog", "fact", "labelme", "mill", "product", "senti_1k", "web")
FAMILIES = (("cf", "cf_amt"), ("zc_all", "zc_in", "zc_us"), *((name,) for name in ALONE))
"""Sets that share their tasks count once."""


@cache
def load(name, scale, least):
    """A real set's tasks that have `least` or more workers, and gold if they are choice tasks.

    Of a worker's repeated answers to a task, the first is kept.
    """
    folder = SHARED / "data" / scale / name
    gold = folder / "truth.csv" if scale == "choice" else None
    ratings = cg.read_ratings(folder / "ratings.csv", scale=scale, gold=gold)
    keep = np.zeros(ratings.n_ratings, dtype=bool)
    keep[np.unique(ratings.pairs[2], return_index=True)[1]] = True
    usable = (ratings.workers_per_task >= least) & ((ratings.gold_codes >= 0) | (gold is None))
    return ratings.select(keep & usable[ratings.task])


@cache
def log_odds(family):
    shares = []
    for ratings in (load(name, "choice", 3) for name in family):
        right = np.bincount(ratings.task, ratings.response == ratings.gold_codes[ratings.task])
        shares.append(np.mean(right / ratings.task_counts))
    return logit(shares).mean()


def prior(left_out=None):
    """The mean and SD of a further crowd's log odds of a right answer, without that set and its like."""
    values = [log_odds(family) for family in FAMILIES if left_out not in family]
    return np.mean(values), np.std(values, ddof=1) * np.sqrt(1 + 1 / len(values))


def generator(name, repeat):
    return np.random.default_rng([zlib.crc32(name.encode()), repeat])


def places(ratings, rng, last=None):
    """Each rating's place in a random order of its task's ratings. Those flagged `last` come last."""
    order = np.argsort(ratings.task + (rng.random(ratings.n_ratings) + (0 if last is None else last)) / 2)
    place = np.empty(ratings.n_ratings, dtype=int)
    place[order] = (
        np.arange(ratings.n_ratings)
        - (np.cumsum(ratings.task_counts) - ratings.task_counts)[ratings.task[order]]
    )
    return place


def split(ratings, rng, tasks=150, answers=3):
    """A random pilot of at most half of the tasks, and all the ratings of the other tasks."""
    chosen = rng.permutation(ratings.n_tasks)[ratings.task] < min(tasks, ratings.n_tasks // 2)
    return ratings.select(chosen & (places(ratings, rng) < answers)), ratings.select(~chosen)


def split_workers(ratings, rng):
    """Like `split`, but the pilot's half of the workers do none of the other tasks."""
    piloting = rng.permutation(ratings.n_workers)[ratings.worker] < ratings.n_workers // 2
    chosen = rng.permutation(ratings.n_tasks)[ratings.task] < min(150, ratings.n_tasks // 2)
    pilot = ratings.select(chosen & piloting & (places(ratings, rng, ~piloting) < 3))
    return pilot, ratings.select(~chosen & ~piloting)
