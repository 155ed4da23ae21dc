"""Accuracy, calibration and speed of `aggregate`. Run with a table's name for that table alone."""

import resource
import sys
import time
from dataclasses import replace

from timing import cpu_seconds, print_table  # isort: skip

import numpy as np
from label_sets import ELEVEN, OTHERS, calibration_error, load, real_cases, scores, simulated, simulated_cases

import crowdgauge as cg
from crowdgauge.numerics.labels.methods import infer
from crowdgauge.numerics.labels.votes import Votes

METHODS = ("majority", "dawid_skene", "auto")


def peer(frame):
    from crowdkit.aggregation import DawidSkene

    return DawidSkene(n_iter=100).fit(frame.rename(columns={"response": "label"}))


def peer_scores(ratings, truth):
    chances = peer(ratings.to_frame().drop_duplicates()).probas_.loc[ratings.task_ids[truth >= 0]]
    right = chances.idxmax(axis=1).to_numpy() == np.array(ratings.labels)[truth[truth >= 0]]
    return right.mean(), calibration_error(chances.max(axis=1).to_numpy(), right)


def worker_coverage(ratings, truth):
    """Whether the interval holds the gold score, for workers with 20 or more answers, nearly all on gold."""
    workers = cg.aggregate(ratings).workers
    marked = np.bincount(ratings.worker, truth[ratings.task] >= 0)
    score = np.bincount(ratings.worker, ratings.response == truth[ratings.task]) / np.maximum(marked, 1)
    inside = (workers["low"] <= score) & (score <= workers["high"])
    return inside[(marked >= 20) & (marked > 0.9 * ratings.worker_counts)]


def accuracy():
    found, covered = {}, []
    for name in ELEVEN + OTHERS:
        ratings, truth = load(name)
        votes = Votes.collect(ratings.task, ratings.worker, ratings.response, len(ratings.labels))
        found[name] = np.array(
            [*(scores(infer(votes, m), truth) for m in METHODS), peer_scores(ratings, truth)]
        )
        covered += [worker_coverage(ratings, truth)] * (name in ELEVEN)
    found = {
        **{n: found[n] for n in ELEVEN},
        "mean of eleven": np.mean([found[n] for n in ELEVEN], 0),
    } | found
    names = (*METHODS, "crowd-kit")
    rows = ([n, *(f"{x:.4f}" for x in f[:, 0]), *(f"{x:.3f}" for x in f[:, 1])] for n, f in found.items())
    print_table(["set", *names, *(f"error, {name}" for name in names)], rows)
    covered = np.concatenate(covered)
    print(f"\nWorker intervals hold the gold score for {covered.mean():.1%} of {len(covered)} workers.")


def calibration():
    """The simulated crowds have another seed than those that the constants were chosen on."""
    found = {}
    for kind, _, votes, truth in (*real_cases(), *simulated_cases(seed=1)):
        posterior = infer(votes)
        found.setdefault(kind, []).append(
            [posterior.probability[truth >= 0].mean(), *scores(posterior, truth)]
        )
    rows = ([kind, len(f), *(f"{x:.3f}" for x in np.mean(f, axis=0))] for kind, f in sorted(found.items()))
    print_table(["sets", "number", "expected accuracy", "accuracy", "calibration error"], rows)


def speed():
    def row(answers, workers, labels):
        frame = simulated(answers, workers, labels)
        ratings = cg.read_ratings(frame, scale="choice")
        cells = [f"{answers:,}", labels, theirs := cpu_seconds(lambda: peer(frame))]
        for method in METHODS[1:]:
            cg.aggregate(ratings, method)
            # A copy has cached nothing.
            ours = cpu_seconds(lambda method=method: cg.aggregate(replace(ratings), method))
            cells += [ours, f"{theirs / ours:.1f}×"]
        return cells

    peer(simulated(1000, 20, 2))
    sizes = ((100_000, 500), (1_000_000, 5000))
    header = ["answers", "labels", "crowd-kit, s", "dawid_skene, s", "ratio", "auto, s", "ratio"]
    print_table(header, (row(*size, labels) for size in sizes for labels in (2, 5)))


def scale():
    def row(answers, workers, labels):
        cg.aggregate(cg.read_ratings(simulated(5000, 50, labels), scale="choice"))
        ratings = cg.read_ratings(simulated(answers, workers, labels), scale="choice")
        start = time.process_time()
        cg.aggregate(ratings)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        return f"{answers:,}", f"{workers:,}", labels, time.process_time() - start, peak

    shapes = ((10**6, 5000, 5), (10**6, 5000, 300), (10**7, 50_000, 5), (10**7, 50_000, 300))
    print_table(["answers", "workers", "labels", "auto, s", "peak so far, GB"], (row(*s) for s in shapes))


if __name__ == "__main__":
    for table in (accuracy, calibration, speed, scale):
        if table.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            table()
            print()
