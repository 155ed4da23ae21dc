"""Shares each level of several factors out evenly among the workers, and keeps a level's trials apart."""

import numpy as np

from .arrays import Floats, Ints
from .jit import kernel

_PATIENCE = 1_000_000
"""The trials looked at without a gain before the search gives up. It looks at ten times as many in all."""


def even_out(rng: np.random.Generator, worker: Ints, levels: Ints, workers: int) -> tuple[Ints, list[int]]:
    """Swap workers between trials until each has an equal share, to within one, of every level.

    `levels` has a row of codes for each factor, and no swap harms a factor for the sake of later ones. Returns
    the new workers and each factor's unevenness, which is 0 where none could do better.
    """
    worker, trials = worker.astype(np.int64), len(worker)
    members = np.argsort(levels, axis=1, kind="stable")
    sizes = np.array([np.bincount(row, minlength=levels.max() + 1) for row in levels])
    starts = np.cumsum(sizes, axis=1) - sizes
    # Counts by level and worker are hashed, since 25,000 sentences by 5,000 workers would be mostly zeros.
    room = np.array([1 << int(min((row.max() + 1) * workers, 3 * trials)).bit_length() for row in levels])
    bounds = np.append(0, np.cumsum(room))
    keys, counts = np.empty(bounds[-1], np.int64), np.empty(bounds[-1], np.int32)

    def one_round(factors: int, tries: int) -> int:
        table = keys[: bounds[factors]], counts[: bounds[factors]], bounds
        return _swap(
            worker, workers, levels[:factors], members, starts, sizes, *table, rng.random((tries, 3))
        )

    patience = int(np.clip(_PATIENCE // trials, 4, 2_000))
    uneven = []
    for factors in range(1, len(levels) + 1):
        best, waited = np.inf, 0
        for _ in range(10 * patience):
            found = one_round(factors, trials // 2 + 1)
            best, waited = (found, 0) if found < best else (best, waited + 1)
            if not found or waited >= patience:
                break
        uneven.append(found and one_round(factors, 0))
    return worker, uneven


@kernel
def _slot(keys: Ints, bounds: Ints, factor: int, key: int) -> int:
    """Where `key` is in the factor's part of the hash table, or where it would go."""
    first, mask = bounds[factor], bounds[factor + 1] - bounds[factor] - 1
    place = (key * 2654435761) & mask
    while keys[first + place] != key and keys[first + place] >= 0:
        place = (place + 1) & mask
    return first + place


@kernel
def _add(keys: Ints, counts: Ints, bounds: Ints, factor: int, key: int, step: int) -> None:
    slot = _slot(keys, bounds, factor, key)
    keys[slot] = key
    counts[slot] += step


@kernel
def _swap(
    worker: Ints,
    workers: int,
    levels: Ints,
    members: Ints,
    starts: Ints,
    sizes: Ints,
    keys: Ints,
    counts: Ints,
    bounds: Ints,
    draws: Floats,
) -> int:
    """Try a swap in favour of the last factor for each row of `draws`. Returns its unevenness before them.

    Unevenness is the sum of squared counts, less the least possible.
    """
    factors, trials = levels.shape
    last = factors - 1
    keys[:], counts[:] = -1, 0
    for factor in range(factors):
        for trial in range(trials):
            _add(keys, counts, bounds, factor, levels[factor, trial] * workers + worker[trial], 1)
    held = np.empty(trials, np.int64)
    squares, most = np.zeros(sizes.shape[1], np.int64), np.zeros(sizes.shape[1], np.int64)
    for trial, level in enumerate(levels[last]):
        held[trial] = counts[_slot(keys, bounds, last, level * workers + worker[trial])]
        squares[level] += held[trial]
        most[level] = max(most[level], held[trial])
    for level, size in enumerate(sizes[last]):
        share, over = divmod(size, workers)
        squares[level] -= workers * share * share + over * (2 * share + 1)
    surplus, found = np.empty(trials, np.int64), 0
    for trial, level in enumerate(levels[last]):
        if squares[level] and (
            held[trial] == most[level] or (held[trial] - 1) * workers >= sizes[last, level]
        ):
            surplus[found] = trial
            found += 1
    for draw in range(len(draws) if found else 0):
        one = surplus[int(draws[draw, 0] * found)]
        own = levels[last, one]
        if counts[_slot(keys, bounds, last, own * workers + worker[one])] * workers <= sizes[last, own]:
            continue
        # A partner that shares a level leaves that factor as it is, which a full Latin square needs.
        shared = int(draws[draw, 1] * factors)
        other = int(draws[draw, 2] * trials)
        if shared != last:
            level = levels[shared, one]
            other = members[shared, starts[shared, level] + int(draws[draw, 2] * sizes[shared, level])]
        giver, taker, change = worker[one], worker[other], 0
        if giver == taker or levels[last, other] == own:
            continue
        for g in range(factors):
            given, taken = levels[g, one] * workers, levels[g, other] * workers
            if given != taken and change == 0:
                change = 2 + counts[_slot(keys, bounds, g, given + taker)]
                change += counts[_slot(keys, bounds, g, taken + giver)]
                change -= counts[_slot(keys, bounds, g, given + giver)]
                change -= counts[_slot(keys, bounds, g, taken + taker)]
        # Late in a round, swaps that gain nothing carry a surplus on, until it meets a shortfall.
        if change < 0 or (change == 0 and 4 * draw >= 3 * len(draws) - 4):
            for g in range(factors):
                for trial, old, new in ((one, giver, taker), (other, taker, giver)):
                    _add(keys, counts, bounds, g, levels[g, trial] * workers + old, -1)
                    _add(keys, counts, bounds, g, levels[g, trial] * workers + new, 1)
            worker[one], worker[other] = taker, giver
    return int(squares.sum())


@kernel
def keep_apart(level: Ints, loads: Ints) -> Ints:
    """An order close to the given one in which no level follows itself. The trials come worker by worker.

    A worker for whom there is none, since one level is most of the work, keeps the given order.
    """
    order, left, end = np.arange(len(level)), np.zeros(level.max() + 1, np.int64), 0
    for load in loads:
        start, end = end, end + load
        for trial in range(start, end):
            left[level[trial]] += 1
        own = np.unique(level[start:end])
        most, previous = left[own].max(), -1
        for place in range(start, end if 2 * most <= load + 1 else start):
            # A level that holds over half of what is left must come now.
            due = -1
            if 2 * most > end - place:
                top = own[left[own].argmax()]
                most = left[top]
                due = top if 2 * most > end - place else -1
            pick = place
            while level[order[pick]] == previous or (due >= 0 and level[order[pick]] != due):
                pick += 1
            order[place], order[pick] = order[pick], order[place]
            previous = level[order[place]]
            left[previous] -= 1
        left[own] = 0
    return order
