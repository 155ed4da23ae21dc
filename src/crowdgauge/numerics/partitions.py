"""Ways of splitting rows into levels, as codes from 0 with every level in use, and F tests between them."""

import numpy as np
from scipy.special import fdtrc

from .arrays import Floats, Ints


def n_levels(codes: Ints) -> int:
    return int(codes.max()) + 1


def joined(first: Ints, *others: Ints) -> Ints:
    """A level for each combination that occurs."""
    for other in others:
        first = renumbered(first.astype(np.int64) * n_levels(other) + other)
    return first


def renumbered(codes: Ints) -> Ints:
    """The same split with no level unused, in the same order."""
    if codes.max() > 8 * len(codes):
        return np.unique(codes, return_inverse=True)[1]
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def per_level(codes: Ints, levels: Ints) -> Ints:
    """One of the `codes` from each of the `levels`."""
    seen = np.zeros(n_levels(levels) + 1, dtype=codes.dtype)
    seen[levels] = codes
    return seen[:-1]


def nested(inner: Ints, outer: Ints) -> bool:
    """Whether each level of `inner` lies within one level of `outer`."""
    return bool((per_level(outer, inner)[inner] == outer).all())


def means(values: Floats, codes: Ints) -> Floats:
    return np.bincount(codes, values) / np.bincount(codes)


def residuals(values: Floats, *factors: Ints) -> Floats:
    """What the factors' additive effects leave. Ten sweeps are exact when balanced, and near enough otherwise."""
    for codes in factors * (10 if len(factors) > 1 else 1):
        values = values - means(values, codes)[codes]
    return values


def f_test(before: Floats, after: Floats, added: int, left: int) -> float:
    """The p-value of `added` parameters that turn the residuals `before` into `after`, which keep `left` df."""
    total, error = float(before @ before), float(after @ after)
    if added < 1 or left < 1 or total - error <= 1e-9 * total or total < 1e-18:
        return 1.0
    return float(fdtrc(added, left, (total - error) / added / max(error / left, 1e-300)))


def effect_test(values: Floats, codes: Ints, other: Ints) -> float:
    """The p-value of differences between the levels of `codes`, allowing for those of `other`."""
    shared = n_levels(other) if nested(codes, other) else 1
    added = n_levels(codes) - shared
    left = len(values) - n_levels(other) - added
    return f_test(residuals(values, other), residuals(values, other, codes), added, left)


def interaction_test(values: Floats, one: Ints, other: Ints) -> float:
    """The p-value of an interaction, against the rows within a cell."""
    cells = joined(one, other)
    added = n_levels(cells) - n_levels(one) - n_levels(other) + 1
    return f_test(
        residuals(values, one, other), residuals(values, cells), added, len(values) - n_levels(cells)
    )


def shared_effect_test(values: Floats, codes: Ints, parent: Ints) -> float:
    """The p-value of a code meaning the same in every parent: its effect, against their interaction."""
    cells = joined(parent, codes)
    return effect_test(means(values, cells), per_level(codes, cells), per_level(parent, cells))


def scatter_test(values: Floats, codes: Ints, numbers: Floats) -> float:
    """The p-value of levels that differ beyond a smooth trend in their `numbers`; 1 if the trend has most of it."""
    size, weights = len(numbers), np.sqrt(np.bincount(codes))
    degree = 1 if size < 8 else 3
    ranks = np.argsort(np.argsort(numbers)) / size
    level = means(values, codes)
    trend = np.polyval(np.polyfit(ranks, level, degree, w=weights), ranks)
    if np.var(trend[codes]) > 0.8 * np.var(level[codes]):
        return 1.0
    return f_test(values - trend[codes], values - level[codes], size - degree - 1, len(values) - size)
