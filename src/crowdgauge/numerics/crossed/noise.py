"""A noise level per worker, by empirical Bayes."""

from dataclasses import replace

import numpy as np
from scipy import optimize, special

from ..arrays import Floats, Ints
from .model import Model, Term
from .solution import Method, Solution, estimate

_TOLERANCE = 0.01
_MOST_ROUNDS = 30

# The pool counts for at least this many ratings, so that no worker's weight can feed on itself without bound.
_LEAST_POOL_FREEDOM = 4.0


def estimate_with_noise(model: Model, method: Method, worker: Ints) -> tuple[Solution, Floats]:
    """The weighted fit, and each worker's noise variance relative to the mean over ratings."""
    rows, workers = np.arange(len(worker)), Term(worker, int(worker.max()) + 1)
    solution, noise = estimate(model, method), np.ones(workers.size)
    every_term, intercept = np.ones(len(model.random), dtype=bool), np.eye(1, len(solution.coefficients))
    for _ in range(_MOST_ROUNDS):
        if solution.variances[-1] == 0:
            break
        residuals = model.response - solution.predictor()
        errors = solution.uncertainty.total_variance(rows, every_term, intercept)
        leverage = np.minimum(errors / (solution.variances[-1] * noise[worker]), 0.999)
        shrunk = _shrink(workers.sums(residuals**2) / solution.variances[-1], workers.sums(1 - leverage))
        noise, before = shrunk / shrunk[worker].mean(), noise
        solution = estimate(replace(model, weights=1 / noise[worker]), method, start=solution.variances)
        if np.abs(np.log(noise / before)).max() < _TOLERANCE:
            break
    return solution, noise


def _shrink(squares: Floats, freedom: Floats) -> Floats:
    """Posterior variances under the scaled inverse chi-square prior that fits these sums of squares best."""

    def misfit(logs: Floats) -> float:
        pool_freedom, pool_squares = np.exp(logs[0]), np.exp(logs.sum())
        both = (pool_freedom + freedom) / 2
        constant = special.gammaln(pool_freedom / 2) - pool_freedom / 2 * np.log(pool_squares)
        return float(np.mean(constant - special.gammaln(both) + both * np.log(pool_squares + squares)))

    bounds = [(np.log(_LEAST_POOL_FREEDOM), np.log(1e4)), (-10, 10)]
    logs = optimize.minimize(misfit, [2.5, 0.0], jac="3-point", bounds=bounds, tol=1e-12).x
    return (np.exp(logs.sum()) + squares) / (np.exp(logs[0]) + freedom)
