"""The sparsity structure of a model, built once and reused by every iteration."""

from functools import cached_property
from itertools import accumulate, combinations

import numpy as np

from ..arrays import Floats, Ints
from . import kernels
from .model import Term


class Layout:
    """Rows sorted by the eliminated term, and the other terms as columns: random ones first, then fixed.

    Each of those terms fills one *slot* of every row.
    """

    def __init__(
        self, random: tuple[Term, ...], fixed: tuple[Term, ...], eliminated: int, response: Floats | Ints
    ) -> None:
        levels = random[eliminated]
        self.eliminated, self._response = eliminated, response
        self.kept = [index for index in range(len(random)) if index != eliminated]
        self.sizes = np.array([term.size for term in random])
        self.counts = np.bincount(levels.codes, minlength=levels.size)
        self.start = np.concatenate([[0], np.cumsum(self.counts)])
        self.order = kernels.order_by_level(levels.codes.astype(np.uint32), self.start)

        terms = [*(random[index] for index in self.kept), *fixed]
        edges = [0, *accumulate(term.size for term in terms)]
        self.blocks = {index: slice(edges[slot], edges[slot + 1]) for slot, index in enumerate(self.kept)}
        self.n_random, self.n_columns = edges[len(self.kept)], edges[-1]
        self.cuts = fixed[0].size  # The intercept, or the thresholds.
        # Unsigned positions spare the compiled loops a test for negative indices.
        self.columns = np.empty((len(terms), len(self.order)), np.uint32)
        self.values = np.ones(self.columns.shape)
        for slot, term in enumerate(terms):
            self.columns[slot] = term.codes[self.order] + edges[slot]
            if term.values is not None:
                self.values[slot] = term.values[self.order]
        self.link_start, self.link_column, self.link_of = kernels.find_links(
            self.start, self.columns, self.n_columns
        )

    @cached_property
    def canonical_rank(self) -> Ints:
        """A rank for each column that follows from the ratings, whatever the ids and the order of the rows."""
        keys = _scramble(np.rint(self._response[self.order] * 1000.0).astype(np.int64).view(np.uint64))
        by_level = _scramble(np.add.reduceat(keys, self.start[:-1]))
        keys = _scramble(np.add(keys, np.repeat(by_level, self.counts)))
        # Sums of small whole numbers are exact in any order.
        by_row = (keys >> np.uint64(40)).astype(float)
        sums = sum(np.bincount(columns, by_row, self.n_columns) for columns in self.columns)
        return np.argsort(np.argsort(sums, kind="stable"))

    @cached_property
    def shared_cells(self) -> dict[tuple[int, int], tuple[Ints, Ints]]:
        """For each two slots, the cells of B'WB that they fill, as flat positions, and each row's cell."""
        found = {}
        for slot, other in combinations(range(len(self.columns)), 2):
            keys = self.columns[slot] * np.int64(self.n_columns) + self.columns[other]
            cells = np.unique(keys)
            found[slot, other] = cells, np.searchsorted(cells, keys).astype(np.uint32)
        return found

    def expand(self, effects: Floats) -> Floats:
        """Each row's total of the column `effects`."""
        return kernels.expand(self.columns, self.values, effects)

    def collect(self, by_row: Floats) -> Floats:
        """Each column's total of `by_row`."""
        return kernels.collect(self.columns, self.values, by_row, self.n_columns)

    def totals(self, by_row: Floats) -> Floats:
        """Each level's total of `by_row`."""
        return np.add.reduceat(by_row, self.start[:-1])

    def split(self, by_level: Floats, by_column: Floats) -> list[Floats]:
        """The same quantities, a block per random term."""
        return [
            by_column[self.blocks[index]] if index in self.blocks else by_level
            for index in range(len(self.sizes))
        ]

    def precision(self, variances: Floats) -> Floats:
        """The prior precision of each column; zero for a fixed one."""
        out = np.zeros(self.n_columns)
        for index, block in self.blocks.items():
            out[block] = 1 / variances[index]
        return out


def _scramble(keys: Ints) -> Ints:
    keys = (keys + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return (keys ^ (keys >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)


def largest(random: tuple[Term, ...], favour_tasks: float = 1.0) -> int:
    """The term to eliminate: the largest without a slope, counting the tasks `favour_tasks` times."""
    sizes = [term.size if term.values is None else 0.0 for term in random]
    sizes[0] *= favour_tasks
    return sizes.index(max(sizes))
