"""Rank correlations, for one set of values or many at once."""

import numpy as np

from .arrays import Floats


def centred_ranks(values: Floats) -> Floats:
    """Ranks along the last axis, less their mean, with ties at their middle.

    Values that differ only by rounding error are tied, so that the order of a sum cannot break a tie.
    """
    size = values.shape[-1]
    order = np.argsort(values, axis=-1)
    ordered = np.take_along_axis(values, order, axis=-1)
    typical = np.maximum(np.abs(ordered[..., [size // 4]]), np.abs(ordered[..., [3 * size // 4]]))
    steps = np.diff(ordered) > 1e-10 * np.maximum(np.abs(ordered[..., 1:]), typical)
    first, last = np.zeros(values.shape), np.full(values.shape, size - 1.0)
    first[..., 1:] = np.maximum.accumulate(steps * np.arange(1, size), axis=-1)
    last[..., -2::-1] = np.minimum.accumulate(
        np.where(steps, np.arange(size - 1), size - 1)[..., ::-1], axis=-1
    )
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (first + last - size + 1) / 2, axis=-1)
    return ranks


def rank_correlation(values: Floats, ranks: Floats) -> Floats:
    """Spearman's correlation of each row of `values` with `centred_ranks`; NaN for a constant or NaN row."""
    own = centred_ranks(values)
    scale = np.sqrt(np.vecdot(own, own) * np.vecdot(ranks, ranks))
    return np.vecdot(own, ranks) / np.where(scale > 0, scale, np.nan)
