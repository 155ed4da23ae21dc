"""Compiled passes over the ratings that eliminate the levels.

Rows are sorted by level, and `start` holds where each level begins. Row n has the entry `values[slot, n]` in
column `columns[slot, n]`. A level's *links* are its weighted row sums, a sparse row of the matrix C.
"""

import numpy as np

from ..arrays import Floats, Ints
from ..jit import kernel


@kernel
def order_by_level(codes: Ints, start: Ints) -> Ints:
    """A stable counting sort."""
    order = np.empty(len(codes), np.int32)
    cursor = start.copy()
    for row in range(len(codes)):
        order[cursor[codes[row]]] = row
        cursor[codes[row]] += 1
    return order


@kernel
def expand(columns: Ints, values: Floats, effects: Floats) -> Floats:
    """B times `effects`."""
    out = np.zeros(columns.shape[1])
    for slot in range(columns.shape[0]):
        for row in range(len(out)):
            out[row] += values[slot, row] * effects[columns[slot, row]]
    return out


@kernel
def collect(columns: Ints, values: Floats, by_row: Floats, size: int) -> Floats:
    """B' times `by_row`."""
    out = np.zeros(size)
    for row in range(len(by_row)):
        for slot in range(columns.shape[0]):
            out[columns[slot, row]] += values[slot, row] * by_row[row]
    return out


@kernel
def absorb(start: Ints, weight: Floats, pivot: Floats, by_row: Floats, explained: Floats) -> Floats:
    """The weighted remainder of `by_row` once each level has taken its share, which goes in `explained`."""
    out = np.empty(len(by_row))
    for level in range(len(pivot)):
        total = 0.0
        for row in range(start[level], start[level + 1]):
            total += weight[row] * by_row[row]
        explained[level] = total / pivot[level]
        for row in range(start[level], start[level + 1]):
            out[row] = weight[row] * (by_row[row] - explained[level])
    return out


@kernel
def find_links(start: Ints, columns: Ints, size: int) -> tuple[Ints, Ints, Ints]:
    """Where each level's links begin, their columns, and the link to which each entry adds."""
    link_start = np.zeros(len(start), np.int64)
    link_column = np.empty(columns.size, np.uint32)
    link_of = np.empty(columns.shape, np.uint32)
    latest = np.zeros(size, np.int64)
    found = 0
    for level in range(len(start) - 1):
        for slot in range(columns.shape[0]):
            for row in range(start[level], start[level + 1]):
                column = columns[slot, row]
                if latest[column] <= link_start[level]:
                    link_column[found] = column
                    found += 1
                    latest[column] = found
                link_of[slot, row] = latest[column] - 1
        link_start[level + 1] = found
    return link_start, link_column[:found], link_of


@kernel
def project(link_start: Ints, link_column: Ints, link: Floats, block: Floats) -> Floats:
    """C times `block`."""
    out = np.zeros((len(link_start) - 1, block.shape[1]))
    for level in range(len(out)):
        for at in range(link_start[level], link_start[level + 1]):
            for lane in range(block.shape[1]):
                out[level, lane] += link[at] * block[link_column[at], lane]
    return out


@kernel
def add_cross_products(columns: Ints, values: Floats, weight: Floats, lower: Floats) -> None:
    """Add B'WB to a lower triangle. A later slot always has later columns."""
    for row in range(len(weight)):
        for slot in range(columns.shape[0]):
            scaled = weight[row] * values[slot, row]
            for other in range(slot + 1):
                lower[columns[slot, row], columns[other, row]] += scaled * values[other, row]


@kernel
def subtract_links(link_start: Ints, link_column: Ints, link: Floats, pivot: Floats, lower: Floats) -> None:
    """Subtract C' D⁻¹ C from a lower triangle."""
    for level in range(len(pivot)):
        column = link_column[link_start[level] : link_start[level + 1]]
        entry = link[link_start[level] : link_start[level + 1]]
        for at in range(len(column)):
            scaled = entry[at] / pivot[level]
            for other in range(at + 1):
                lower[max(column[at], column[other]), min(column[at], column[other])] -= scaled * entry[other]


@kernel
def pull_links(link_start: Ints, link_column: Ints, link: Floats, lower: Floats) -> Floats:
    """C times a symmetric matrix, given by its lower triangle, at the links only."""
    out = np.zeros(len(link))
    for level in range(len(link_start) - 1):
        column = link_column[link_start[level] : link_start[level + 1]]
        entry = link[link_start[level] : link_start[level + 1]]
        pulled = out[link_start[level] : link_start[level + 1]]
        for at in range(len(column)):
            total = lower[column[at], column[at]] * entry[at]
            for other in range(at):
                shared = lower[max(column[at], column[other]), min(column[at], column[other])]
                total += shared * entry[other]
                pulled[other] += shared * entry[at]
            pulled[at] += total
    return out


@kernel
def row_forms(columns: Ints, values: Floats, lower: Floats) -> Floats:
    """b'Mb for each row b, where M is symmetric and given by its lower triangle."""
    out = np.zeros(columns.shape[1])
    for slot in range(columns.shape[0]):
        for other in range(slot + 1):
            times = 1.0 if other == slot else 2.0
            for row in range(len(out)):
                shared = lower[columns[slot, row], columns[other, row]]
                out[row] += times * values[slot, row] * values[other, row] * shared
    return out
