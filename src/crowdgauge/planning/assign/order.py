"""The order of each worker's trials. A trial's moment is when it comes up, as a share of its worker's time."""

import numpy as np

from ...numerics.arrays import Floats, Ints


def places(sorted_worker: Ints) -> Ints:
    """Each trial's place, from 0, among those of its worker."""
    loads = np.bincount(sorted_worker)
    return np.arange(len(sorted_worker)) - np.repeat(np.cumsum(loads) - loads, loads)


def _moments(worker: Ints, order: Ints) -> Floats:
    moment = np.empty(len(worker))
    moment[order] = (places(worker[order]) + 0.5) / np.bincount(worker)[worker[order]]
    return moment


def _shuffled(rng: np.random.Generator, group: Ints) -> Floats:
    return _moments(group, np.argsort(group + rng.random(len(group))))


def ordered(
    rng: np.random.Generator, worker: Ints, task: Ints, repeats: int, spaced: Ints | None
) -> tuple[Ints, Ints, Floats]:
    """The trials, with `repeats` more for each worker, and their moments: shuffled, and evenly spaced.

    `spaced` is each task's level of a column, such as the speaker, whose trials are to be kept apart.
    """
    if spaced is None:
        moment = _shuffled(rng, worker)
    else:
        # One of a level's trials falls at random in each equal stretch of the work.
        cell = np.unique(worker * np.int64(len(spaced)) + spaced[task], return_inverse=True)[1]
        moment = _shuffled(rng, cell) + (rng.random(len(cell)) - 0.5) / np.bincount(cell)[cell]
    if not repeats and spaced is None:
        return worker, task, moment
    if repeats:
        # Early trials come again late, so that the answer is not simply remembered.
        early = np.lexsort((rng.random(len(worker)) + (moment > 0.5), worker))
        again = early[places(worker[early]) < repeats]
        later = moment[again] + (1 - moment[again]) * rng.uniform(0.5, 1, len(again))
        worker, task = np.append(worker, worker[again]), np.append(task, task[again])
        moment = np.append(moment, later)
    order = np.lexsort((moment, worker))
    if spaced is not None:
        from ...numerics.counterbalance import keep_apart

        order = order[keep_apart(spaced[task[order]], np.bincount(worker))]
    return worker, task, _moments(worker, order)
