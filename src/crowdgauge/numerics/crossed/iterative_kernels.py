"""Compiled passes that apply the Schur complement, or an estimate of its inverse, without forming either."""

import numpy as np

from ..arrays import Floats, Ints
from ..jit import kernel


@kernel
def find_islands(link_start: Ints, link_column: Ints, n_random: int, size: int) -> Ints:
    """For each random column, the first of those that a chain of levels links it to, by union-find."""
    root = np.arange(size)
    for level in range(len(link_start) - 1):
        joined = size
        for at in range(link_start[level], link_start[level + 1]):
            if link_column[at] < n_random:
                column = root[link_column[at]]
                while root[column] != column:
                    root[column] = root[root[column]]
                    column = root[column]
                if joined < size:
                    root[max(joined, column)] = min(joined, column)
                joined = min(joined, column)
    for column in range(size):
        root[column] = root[root[column]]
    return root


@kernel
def subtract_applied(
    link_start: Ints, link_column: Ints, link: Floats, pivot: Floats, block: Floats, out: Floats
) -> None:
    """Subtract C' D⁻¹ C times `block` from `out`."""
    lanes = block.shape[1]
    share = np.empty(lanes)
    for level in range(len(pivot)):
        first, last = link_start[level], link_start[level + 1]
        if lanes == 1:  # Vector loops of length one cost several times the work.
            total = 0.0
            for at in range(first, last):
                total += link[at] * block[link_column[at], 0]
            total /= pivot[level]
            for at in range(first, last):
                out[link_column[at], 0] -= link[at] * total
            continue
        for lane in range(lanes):
            share[lane] = 0.0
        for at in range(first, last):
            source, entry = block[link_column[at]], link[at] / pivot[level]
            for lane in range(lanes):
                share[lane] += entry * source[lane]
        for at in range(first, last):
            target, entry = out[link_column[at]], link[at]
            for lane in range(lanes):
                target[lane] -= entry * share[lane]


@kernel
def pull_links_by_probes(
    link_start: Ints, link_column: Ints, link: Floats, left: Floats, right: Floats
) -> Floats:
    """C times left·right', at the links only."""
    lanes = left.shape[1]
    out = np.empty(len(link))
    share = np.empty(lanes)
    for level in range(len(link_start) - 1):
        for lane in range(lanes):
            share[lane] = 0.0
        for at in range(link_start[level], link_start[level + 1]):
            source, entry = left[link_column[at]], link[at]
            for lane in range(lanes):
                share[lane] += entry * source[lane]
        for at in range(link_start[level], link_start[level + 1]):
            source, total = right[link_column[at]], 0.0
            for lane in range(lanes):
                total += share[lane] * source[lane]
            out[at] = total
    return out


@kernel
def row_forms_by_probes(
    columns: Ints, values: Floats, diagonal: Floats, left: Floats, right: Floats
) -> Floats:
    """b'Mb for each row b, where M is left·right' off its `diagonal`."""
    out = np.zeros(columns.shape[1])
    for slot in range(columns.shape[0]):
        for row in range(len(out)):
            out[row] += values[slot, row] ** 2 * diagonal[columns[slot, row]]
        for other in range(slot):
            for row in range(len(out)):
                total = 0.0
                for lane in range(left.shape[1]):
                    total += left[columns[slot, row], lane] * right[columns[other, row], lane]
                out[row] += 2 * values[slot, row] * values[other, row] * total
    return out
