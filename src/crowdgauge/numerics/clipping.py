"""What becomes of a mean and its variances when ratings are cut off at the ends of a scale."""

import numpy as np

from .arrays import Floats

Bounds = tuple[float, float]
"""The lowest and the highest possible rating. One may be infinite."""

# Standard normal quantiles would miss the tails, where most of the variance can lie when nearly all is cut off.
_NODES = np.linspace(-6, 6, 241)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()


def logistic_mean(centre: Floats, sd: float, bounds: Bounds) -> Floats:
    """The mean of `centre` plus logistic noise, cut off at `bounds`."""
    scale = sd * np.sqrt(3) / np.pi
    below, above = (np.log1p(np.exp(-np.abs(centre - end) / scale)) for end in bounds)
    return np.clip(np.clip(centre, *bounds) + scale * (below - above), *bounds)


def normal_mean(centre: Floats, sd: float, bounds: Bounds) -> Floats:
    """The mean of `centre` plus normal noise, cut off at `bounds`."""
    from scipy.special import ndtr

    def overshoot(end: float) -> Floats:
        z = np.minimum(np.abs(centre - end) / max(sd, 1e-150), 30)
        return sd * (np.exp(-z * z / 2) / np.sqrt(2 * np.pi) - z * ndtr(-z))

    return np.clip(np.clip(centre, *bounds) + overshoot(bounds[0]) - overshoot(bounds[1]), *bounds)


def before_clipping(mean: float, sds: Floats, bounds: Bounds) -> tuple[float, Floats]:
    """The normal mean and task, worker and noise SDs that leave this `mean` and these `sds` once cut off.

    If no ratings within the bounds vary that much, it keeps the mean and comes as near as it can.
    """
    from scipy.optimize import brentq

    unit = float(np.linalg.norm(sds))
    ends = min((bounds[0] - mean) / unit, -1e-3), max((bounds[1] - mean) / unit, 1e-3)

    def centre(sd: float) -> float:
        return float(brentq(lambda at: normal_mean(np.array(at), sd, ends), -20 * sd, 20 * sd))

    def variance(at: float, sd: float, share: float) -> float:
        """Of the expected rating, given an effect that has this share of the variance."""
        means = normal_mean(at + sd * np.sqrt(share) * _NODES, sd * np.sqrt(1 - share), ends)
        return float(_WEIGHTS @ (means - _WEIGHTS @ means) ** 2)

    def lacking(sd: float) -> float:
        return 1 - variance(centre(sd), sd, 1)

    sd = 30.0 if lacking(30.0) > 0 else brentq(lacking, 0.5, 30.0)
    at = centre(sd)
    whole = variance(at, sd, 1)
    shares = [
        brentq(lambda share, part=part: variance(at, sd, share) - part * whole, 0, 1)
        if 1e-9 < part < 1
        else part
        for part in (sds[:2] / unit) ** 2
    ]
    shares = np.array(shares) / max(sum(shares), 1)
    return mean + at * unit, sd * unit * np.sqrt(np.append(shares, max(1 - shares.sum(), 0)))
