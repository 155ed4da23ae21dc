"""Simulates buying further answers, in rounds, for the tasks whose vote is closest."""

import math
from dataclasses import replace

import numpy as np

from ...choice_beliefs import TaskDraw, WorkerDraw
from ...design import Design
from ...errors import LimitError
from ...numerics.arrays import Ints
from ...numerics.dealing import add_cards
from .assignment import assign_workers
from .stage import Stage, run_stage

MOST_TOP_UP = 50


def round_size(tasks: int) -> int:
    """The tasks that get one more answer in a round: a quarter of them."""
    return math.ceil(tasks / 4)


def top_up(
    rng: np.random.Generator,
    design: Design,
    options: int,
    tasks: TaskDraw,
    workers: WorkerDraw,
    stage: Stage,
    cap: int | None,
) -> Stage:
    """`stage` with the design's further answers: in each round, one more for a quarter of the tasks."""
    if design.top_up > MOST_TOP_UP:
        raise LimitError(f"A top-up of at most {MOST_TOP_UP} answers per task can be simulated.", "top_up")
    n_tasks, start = stage.worker.shape
    left, per_round = round(n_tasks * design.top_up), round_size(n_tasks)
    depth = min(design.workers, start + math.ceil(left / per_round))
    room = (cap or n_tasks) - np.bincount(stage.worker.ravel(), minlength=design.workers)
    stage = replace(stage, worker=_widened(stage.worker, depth), votes=_widened(stage.votes, depth))
    votes = stage.votes.reshape(n_tasks, -1, depth)
    given, is_open = np.full(n_tasks, start), np.full(n_tasks, start < depth)
    while left and is_open.any():
        # Among equal leads, the task with fewer answers is the likelier to be settled by one more.
        order = np.argsort(stage.lead * depth + given, kind="stable")
        chosen = order[is_open[order]][: min(left, per_round)]
        wanted = assign_workers(
            rng, len(chosen), design.workers, 1, design.assignment, None, workers.workload
        )
        added = add_cards(stage.worker[chosen], wanted.ravel(), room)
        is_open[chosen] = (added >= 0) & (given[chosen] + 1 < depth)
        chosen, added = chosen[added >= 0], added[added >= 0]
        bought = run_stage(rng, options, tasks, workers, added[:, None].copy(), chosen)
        stage.worker[chosen, given[chosen]] = added
        votes[chosen, :, given[chosen]] = bought.votes.reshape(len(chosen), votes.shape[1])
        given[chosen] += 1
        left -= len(chosen)
    return stage


def _widened(matrix: Ints, width: int) -> Ints:
    wide = np.full((len(matrix), width), -1, dtype=np.int32)
    wide[:, : matrix.shape[1]] = matrix
    return wide
