"""Fits of many complete tables at once, in one form for continuous and binary ratings."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from ...numerics.arrays import Floats
from ...numerics.complete.gaussian import fit_complete
from ...runner.run import Replicates
from ...scales.scale import RatingScale, Scale

TOO_SMALL = "One task or one worker cannot tell the variances apart."
SEPARATION = (
    "Task and worker effects predict all or nearly all ratings, so their SDs have no usable estimate."
)
NO_CONVERGENCE = "The fit did not converge."

MAX_RATINGS = 10_000_000
"""In one simulated data set."""

_CELLS_AT_ONCE = 100_000
"""Tables that hold about this many ratings together stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class TableFits:
    """A row per table, all NaN where it was not estimable."""

    parameters: Floats
    """The mean and the task, worker and residual SDs. Binary ratings have no residual SD."""
    task_effects: Floats
    worker_effects: Floats


def scored_note(scale: Scale) -> tuple[str, ...]:
    """Says so where refits take categories as plain numbers."""
    note = f"The {scale.noun} are treated as scores, one point to a category, as in a mean opinion score."
    return (note,) if scale.has_votes and not cast(RatingScale, scale).refits_logits else ()


def fit_tables(logits: bool, tables: Floats, reasons: Counter[str]) -> TableFits:
    """Fit tables × tasks × workers by REML or Laplace's method, and count failures in `reasons`."""
    count, tasks, workers = tables.shape
    if min(tasks, workers) < 2:
        reasons[TOO_SMALL] += count
        return TableFits(*(np.full((count, width), np.nan) for width in (4, tasks, workers)))
    if logits:
        return _fit_binary(tables, reasons)
    fits = fit_complete(tables)
    sds = np.sqrt([fits.task_variance, fits.worker_variance, fits.residual_variance])
    return TableFits(np.column_stack([fits.mean, *sds]), fits.task_effects, fits.worker_effects)


def _fit_binary(tables: Floats, reasons: Counter[str]) -> TableFits:
    from ...numerics.complete.binary import SEPARATED, UNCONVERGED, fit_complete_binary

    totals = (np.einsum(margin, tables).astype(np.int64) for margin in ("rij->ri", "rij->rj"))
    fits = fit_complete_binary(*totals)
    for status, reason in ((SEPARATED, SEPARATION), (UNCONVERGED, NO_CONVERGENCE)):
        if failed := int(np.count_nonzero(fits.status == status)):
            reasons[reason] += failed
    parameters = np.column_stack([fits.intercept, fits.task_sd, fits.worker_sd, np.full(len(tables), np.nan)])
    return TableFits(parameters, fits.task_effects, fits.worker_effects)


def portions(batch: Replicates, cells: int) -> Iterator[Replicates]:
    """`batch` in parts that are small enough to hold a table of `cells` ratings for each replicate."""
    size = max(1, _CELLS_AT_ONCE // cells)
    for start in range(0, len(batch), size):
        yield Replicates(batch.key, batch.replicates[start : start + size], batch.reasons)
