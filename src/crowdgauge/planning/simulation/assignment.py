"""Who answers what. The simulator and the assignment sheet both draw from here."""

from typing import Any

import numpy as np

from ...design import Design
from ...errors import DesignError
from ...numerics.arrays import Floats, Ints
from ...options.design import Assignment


def assign_workers(
    rng: np.random.Generator,
    tasks: int,
    workers: int,
    workers_per_task: int,
    kind: Assignment = "random",
    cap: int | None = None,
    workload: Floats | None = None,
) -> Ints:
    """A row of different workers for each task, in random order.

    "random" samples each row afresh, as CrowdED does, or shares the work out in proportion to `workload`.
    "balanced" gives loads that differ by one at most. No worker gets more than `cap` tasks.
    """
    if workers < workers_needed(tasks, workers_per_task, cap):
        raise DesignError(
            f"{workers:,} workers cannot give {tasks:,} tasks {workers_per_task:,} answers each.", "workers"
        )
    most = tasks if cap is None else min(cap, tasks)
    if kind == "random" and (workload is not None or most < tasks):
        weights = np.ones(workers) if workload is None else workload
        return _deal_tasks(rng, _draw_loads(rng, tasks * workers_per_task, weights, most), tasks)
    hands = np.full(tasks, workers_per_task)
    return _deal(rng, hands, workers, reshuffle=kind == "random").reshape(tasks, workers_per_task)


def assign_design(rng: np.random.Generator, design: Design) -> Ints:
    """The worker of each answer of a one-stage design, task by task."""
    sizes = design.tasks, design.workers, design.workers_per_task
    return assign_workers(rng, *sizes, design.assignment, design.max_tasks_per_worker).ravel()


def workers_needed(tasks: int, workers_per_task: int, cap: int | None) -> int:
    """The fewest workers who can cover the tasks."""
    return max(workers_per_task, -(-tasks * workers_per_task // (cap or tasks)))


def _deal(rng: np.random.Generator, hands: Ints, cards: int, reshuffle: bool) -> Ints:
    from ...numerics.dealing import deal

    return deal(hands, int(cards), reshuffle, rng.random(hands.sum()))


def _draw_loads(rng: np.random.Generator, total: int, weights: Floats, most: int) -> Ints:
    """Share out `total` answers by weight; what a full worker cannot take goes to the others."""
    loads = np.zeros(len(weights), dtype=np.int64)
    while unplaced := total - loads.sum():
        free = np.flatnonzero(loads < most)
        appetite = weights[free] + np.finfo(float).tiny
        loads[free] = np.minimum(loads[free] + rng.multinomial(unplaced, appetite / appetite.sum()), most)
    return loads


def _deal_tasks(rng: np.random.Generator, loads: Ints, tasks: int) -> Ints:
    """Give each worker their load. Every pass through the tasks fills one column."""
    order = rng.permutation(len(loads)).astype(np.int32)
    task = _deal(rng, loads[order], tasks, reshuffle=False).reshape(-1, tasks)
    columns = np.empty_like(task)
    np.put_along_axis(columns, task, np.repeat(order, loads[order]).reshape(task.shape), axis=1)
    return np.ascontiguousarray(rng.permuted(columns.T, axis=1))


def find_islands(worker: Ints, workers: int) -> tuple[Any, int, Ints]:
    """The graph of tasks and workers, its number of islands, and each answer's island."""
    from scipy.sparse import coo_array, csgraph

    tasks, per_task = worker.shape
    task = np.repeat(np.arange(tasks), per_task)
    # An answer's weight is its number, so that a spanning forest tells which answers it is made of.
    ends = np.array([task, worker.ravel() + tasks], dtype=np.int32)
    graph = coo_array((np.arange(1.0, task.size + 1), tuple(ends)), shape=(tasks + workers,) * 2)
    islands, island_of = csgraph.connected_components(graph, directed=False)
    return graph, islands, island_of[task]


def link_islands(worker: Ints, workers: int) -> tuple[Ints, int]:
    """Swap workers between tasks until all are linked through shared tasks, keeping every count.

    Returns the new rows and the number of islands left, which is above 1 only if there are too few answers.
    """
    from scipy.sparse import csgraph

    graph, islands, island = find_islands(worker, workers)
    if islands == 1:
        return worker, 1
    flat = worker.flatten()
    needed = csgraph.minimum_spanning_tree(graph).data.astype(np.int64) - 1
    spare = np.setdiff1d(np.arange(flat.size), needed)
    # An island can give up a spare answer and stay whole. Swapping its worker with that of an answer on
    # another island joins the two. The richest come first, so the spare is always on the part already joined.
    place = np.argsort(np.argsort(-np.bincount(island[spare], minlength=islands), kind="stable"))
    spare = spare[np.argsort(place[island[spare]], kind="stable")]
    joining = needed[np.unique(place[island[needed]], return_index=True)[1]][1 : len(spare) + 1]
    spare = spare[: len(joining)]
    flat[spare], flat[joining] = flat[joining], flat[spare]
    return flat.reshape(worker.shape), islands - len(joining)
