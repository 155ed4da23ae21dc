"""Replays recorded crowds, buying ratings as `next_batch` says, a quarter of the tasks at a time."""

import sys
from dataclasses import replace

from timing import SHARED, print_table  # isort: skip

import numpy as np
from label_sets import load

import crowdgauge as cg
from crowdgauge.numerics.labels.methods import infer
from crowdgauge.numerics.labels.votes import Votes

CHOICE_SETS = ("cf_amt", "zc_all", "dog", "web", "senti_1k", "adult")
FURTHER_SETS = ("cf", "bird", "fact", "mill")
RATING_SETS = {
    "continuous": ("snow_emotion", "snow_valence", "voice_attractiveness", "mushra_codec"),
    "ordinal": ("netflix_public", "vqeg_hd3", "truthfulness_s6"),
}
SEEDS, ROUNDS = 10, 8


def shuffled(ratings, seed):
    """One rating for each task and worker, in a random order within tasks, and each one's place in it."""
    rows = np.unique(ratings.pairs[2], return_index=True)[1]
    rows = rows[np.lexsort((np.random.default_rng(seed).random(len(rows)), ratings.task[rows]))]
    columns = {name: getattr(ratings, name)[rows] for name in ("task", "worker", "response")}
    place = np.arange(len(rows)) - np.searchsorted(columns["task"], columns["task"])
    return replace(ratings, **columns, covariates={}), place


def replay(ratings, bought, blocking=True):
    """Yields the ratings in hand and the next batch, before each round and after the last."""
    for _ in range(ROUNDS + 1):
        in_hand = ratings.select(bought)
        exhausted = ratings.task_ids[np.bincount(ratings.task, ~bought) == 0]
        batch = cg.next_batch(in_hand, ratings.n_tasks // 4, exhausted)
        yield in_hand, batch
        blocked = ratings.worker_index.isin(batch.blocked_workers)[ratings.worker] & blocking
        rows = np.flatnonzero(~bought & ratings.task_index.isin(batch.tasks.index)[ratings.task])
        rows = rows[np.lexsort((blocked[rows], ratings.task[rows]))]
        bought = bought.copy()
        bought[rows[np.unique(ratings.task[rows], return_index=True)[1]]] = True


def choice_row(name):
    ratings, truth = load(name)
    deep = (truth >= 0) & (ratings.workers_per_task >= 5)
    ratings, truth = ratings.select(deep[ratings.task]), truth[deep]

    def accuracy(part, method="auto"):
        votes = Votes.collect(part.task, part.worker, part.response, len(part.labels))
        return infer(votes, method).credit(truth).mean()

    runs = []
    for seed in range(SEEDS):
        recorded, place = shuffled(ratings, seed)
        steps = list(replay(recorded, place < 1))
        start, *adaptive = (accuracy(steps[step][0]) for step in (0, 4, 6, 8))
        unblocked = accuracy(list(replay(recorded, place < 1, blocking=False))[-1][0])
        fixed = [accuracy(recorded.select(place < k), "majority") for k in (3, 5)]
        promised = sum(batch.expected_gain for _, batch in steps[:-1])
        runs.append([*fixed, *adaptive, unblocked, promised, adaptive[-1] - start])
    return np.mean(runs, axis=0)


def rating_row(name, scale):
    """From 2 ratings per task to 4: the correlation of the scores with the mean of 30% held back."""
    ratings = cg.read_ratings(SHARED / "data" / scale / name / "ratings.csv", scale=scale)
    runs = []
    for seed in range(SEEDS):
        recorded, place = shuffled(ratings, seed)
        held_out = place >= recorded.task_counts[recorded.task] * 0.7
        reference = np.bincount(recorded.task, recorded.values * held_out) / np.bincount(
            recorded.task, held_out
        )
        recorded, place = recorded.select(~held_out), place[~held_out]
        parts = [recorded.select(place < 4), list(replay(recorded, place < 2))[-1][0]]
        runs.append([np.corrcoef(cg.fit(part, "reml").task_effects, reference)[0, 1] for part in parts])
    return np.mean(runs, axis=0)


def show(header, found, digits=3):
    found["mean"] = np.mean(list(found.values()), axis=0)
    print_table(["set", *header], ([name, *(f"{x:.{digits}f}" for x in row)] for name, row in found.items()))
    print()


if __name__ == "__main__":
    if "ratings" not in sys.argv:
        header = ["majority of 3", "majority of 5", "at 2", "at 2.5", "at 3", "at 3, none blocked"]
        for names in (CHOICE_SETS, FURTHER_SETS):
            show([*header, "gain promised", "gain got"], {name: choice_row(name) for name in names})
    if "choices" not in sys.argv:
        found = {name: rating_row(name, scale) for scale, names in RATING_SETS.items() for name in names}
        show(["4 each", "4 on average, by next_batch"], found)
