"""The change within each speaker, or each level of another group: its own, and shrunk towards the overall one."""

import numpy as np
import pandas as pd

from ...numerics.arrays import Floats, Ints
from ...numerics.clustered import Influence, crossing, residuals_within
from ...numerics.crossed.model import Term, belongs_to
from ...results import Z
from ..model.estimability import same_groups
from .means import Means

_MOST_CELLS = 2000
_COLUMNS = ["group", "level", "first", "second", "estimate", "low", "high", "own", "own_low", "own_high"]


def group_effects(means: Means) -> pd.DataFrame:
    """Each condition's difference from the first, within each level of a group that has both."""
    tables, random = [], means.fit.random
    for group, named in enumerate(random):
        if named.is_group:
            cells = crossing(named.term, means.conditions.term)
            if named.term.size < cells.size <= _MOST_CELLS:
                twins = (index for index, other in enumerate(random) if same_groups(other.term, cells))
                if (twin := next(twins, None)) is not None:
                    tables.append(_within(means, group, twin))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_COLUMNS)


def _within(means: Means, group: int, twin: int) -> pd.DataFrame:
    solution, conditions = means.fit.solution, means.conditions
    named, cells = means.fit.random[group], means.fit.random[twin].term
    cell: Ints = np.full((named.term.size, conditions.term.size), -1)
    cell[named.term.codes, conditions.term.codes] = cells.codes
    # With several columns, a speaker has only some of the combinations.
    base = (cell >= 0).argmax(1) * (len(conditions.levels) > 1)
    reference = cell[np.arange(len(cell)), base][:, None]
    level, first = np.nonzero((cell >= 0) & (reference >= 0) & (cell != reference))
    later, earlier = cell[level, first], reference[level, 0]

    weights = np.eye(conditions.term.size)[first] - np.eye(conditions.term.size)[base[level]]
    overall = weights @ means.design @ solution.coefficients
    departures, noise = _own(means, named.term, cells)
    own, noise = overall + departures[later] - departures[earlier], noise[later] + noise[earlier]

    shrunk = overall + solution.effects[twin][later] - solution.effects[twin][earlier]
    trust = 2 * solution.variances[twin] / np.maximum(2 * solution.variances[twin] + noise, 1e-300)
    # Half of this term is the error in the group's own shrinkage, and half a bias that all groups share.
    errors = solution.uncertainty.shrinkage_error(twin)
    shrinkage = (errors[later] - errors[earlier]) ** 2
    shrinkage = (shrinkage + shrinkage.mean()) / 2 if len(level) else shrinkage
    shared = ((weights @ _shared(means, named.term, cells)) * weights).sum(1)
    overall_variance = np.maximum(means.covariance.variances(weights)[0] - shared, 0)
    variance = trust * noise + (1 - trust) ** 2 * overall_variance + shrinkage

    span = means.ends[1] - means.ends[0]
    columns = [named.name, named.labels[level], conditions.names[first], conditions.names[base[level]]]
    for estimate, spread in ((shrunk, variance + shared), (own, noise + shared)):
        columns += [np.clip(estimate + side * Z * np.sqrt(spread), -span, span) for side in (0, -1, 1)]
    return pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))


def _shared(means: Means, group: Term, cells: Term) -> Floats:
    """The means' covariance from the samples that cut across `group`.

    Every word is said by the same few patients and controls, so each word's difference carries their error in full.
    """
    solution, conditions = means.fit.solution, means.conditions.term
    whole = [*means.whole, *(crossing(term, conditions) for term in means.whole)]
    influence, covariance = Influence(solution), np.zeros((conditions.size,) * 2)
    for term, variance in zip(solution.model.random, solution.variances, strict=False):
        own = belongs_to(group, term) or belongs_to(term, cells)
        if not (own or any(same_groups(term, other) for other in whole)):
            covariance += variance * sum(block.T @ block for block in influence.sums(term, means.design))
    return covariance


def _own(means: Means, group: Term, cells: Term) -> tuple[Floats, Floats]:
    """Each cell's mean residual, corrected for who rated it, and the variance from its tasks and ratings."""
    solution, counts = means.fit.solution, np.bincount(cells.codes)
    noise = solution.variances[-1] / counts
    for term, variance in zip(solution.model.random, solution.variances, strict=False):
        if term.size > cells.size and belongs_to(cells, term):
            noise += variance * cells.sums(term.expand(np.bincount(term.codes).astype(float))) / counts**2
    return cells.sums(residuals_within(solution, group)) / counts, noise
