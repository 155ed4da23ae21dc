"""Moment estimates, from which the search starts."""

import numpy as np

from ..arrays import Floats, Ints
from .model import LOGISTIC_VARIANCE, Model, cross_products, total


def moments(model: Model, scores: Floats) -> tuple[Floats, Floats]:
    """Least-squares coefficients (the intercept first), and a variance per random term and the residual.

    Each term in turn, from the coarsest, takes what a one-way analysis of variance gives it.
    """
    rows = len(scores)
    coefficients = np.array([scores.mean()])
    left = scores - coefficients[0]
    if model.fixed:
        terms = model.with_intercept
        coefficients = np.linalg.solve(
            cross_products(terms), np.concatenate([term.sums(scores) for term in terms])
        )
        left = scores - total(terms, coefficients)

    variances = np.empty(len(model.random) + 1)
    ones = np.ones(rows)
    for index in sorted(range(len(model.random)), key=lambda index: model.random[index].size):
        term = model.random[index]
        sums, sizes = term.sums(left), np.maximum(term.sums(ones, power=2), 1e-300)
        between = sums @ (sums / sizes)
        within = max((left @ left - between) / max(rows - term.size, 1), 1e-12)
        variance = max(between - within * term.size, 0.01 * between) / sizes.sum()
        for _ in range(2):  # Weighting by precision keeps the busiest workers from deciding alone.
            weights = 1 / (variance + within / sizes) ** 2
            excess = weights @ ((sums / sizes) ** 2 - within / sizes) / weights.sum()
            variance = max(excess, 0.3 * variance)
        left = left - term.expand(sums * variance / (variance * sizes + within))
        variances[index], variances[-1] = variance, within
    return coefficients, variances


def logistic_start(model: Model, counts: Ints) -> Floats:
    """Moment estimates on the categories' ranks, carried to the logit scale."""
    if model.trials is not None:
        logits = np.log((model.response + 0.5) / (model.trials - model.response + 0.5))
        coefficients, variances = moments(model, logits)
        return np.append(variances[:-1], coefficients)
    shares = counts / counts.sum()
    above = 1 - np.cumsum(shares)
    ranks = 0.5 - above - shares / 2
    ranks /= np.sqrt(shares @ ranks**2)
    coefficients, variances = moments(model, ranks[model.response])
    # Coarse categories weaken correlations; for two equal ones Sheppard's formula undoes that.
    explained = min(max(1 - variances[-1], 1e-3), 0.97)
    latent = explained + (np.sin(np.pi / 2 * explained) - explained) / (len(counts) - 1)
    spread = min(LOGISTIC_VARIANCE / (1 - latent), 40)
    stretch = spread * latent / explained
    cuts = np.log(above[:-1] / (1 - above[:-1])) * np.sqrt(spread / LOGISTIC_VARIANCE)
    coefficients *= np.sqrt(stretch)
    if model.intercept:
        coefficients = np.append(cuts + coefficients[0], coefficients[1:])
    return np.append(variances[:-1] * stretch, coefficients)
