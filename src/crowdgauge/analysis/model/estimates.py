"""A solution's effects, scores and contrasts, each with its interval."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ...numerics.arrays import Floats, Ints
from ...numerics.crossed.model import Term, belongs_to, constant_within, cross_products
from ...numerics.crossed.solution import Solution
from ...ratings import Ratings
from ...results import LEVEL, Z


def effects(solution: Solution, term: int | None, counts: Ints) -> dict[str, Any]:
    """The columns effect, low, high and n. A term that was left out has no interval."""
    effect: Floats = np.zeros(len(counts))
    error: Floats = np.full(len(counts), np.nan)
    if term is not None:
        effect, error = solution.effects[term], np.sqrt(solution.uncertainty.effect_variance(term))
    return {"effect": effect, "low": effect - Z * error, "high": effect + Z * error, "n": counts}


def average_design(solution: Solution) -> Floats:
    """Weights on the coefficients for a rating with average covariates.

    Thresholds share the intercept's weight by how much they move the mean rating, so that one which few ratings
    pass, and which is poorly known, counts for little.
    """
    shares = np.ones(min(solution.cuts, 1))
    if solution.cuts > 1:
        below = np.cumsum(np.bincount(solution.model.response))[:-1] / len(solution.model.response)
        shares = below * (1 - below)
    ones = np.ones(len(solution.model.response))
    means = [term.sums(ones) / len(ones) for term in solution.model.fixed]
    return np.concatenate([shares / shares.sum(), *means])


def predictor_at(solution: Solution, design: Floats) -> Floats:
    """The linear predictor for rows of weights like `average_design`'s."""
    first = 0 if solution.cuts == 1 else solution.cuts
    return design[..., first:] @ solution.coefficients[first:]


def task_scores(
    solution: Solution, ratings: Ratings, task_term: int | None, known: float = 0.0
) -> dict[str, Floats]:
    """Each task's linear predictor and the ends of its interval.

    It holds everything that belongs to the task, such as its speaker's effect and its condition's. What
    varies within tasks is set to its average. `known` is the part of the variance that a whole panel does not have.
    """
    model, tasks = solution.model, Term(ratings.task, ratings.n_tasks)
    rows = np.empty(ratings.n_tasks, dtype=np.int64)
    rows[ratings.task] = np.arange(ratings.n_ratings)

    design, first = np.tile(average_design(solution), (len(rows), 1)), solution.cuts
    for term in model.fixed:
        if belongs_to(term, tasks):
            design[:, first : first + term.size] = 0
            design[np.arange(len(rows)), first + term.codes[rows]] = term.take(rows).expand(
                np.ones(term.size)
            )
        first += term.size
    score = predictor_at(solution, design)
    own = np.array([belongs_to(term, tasks) for term in model.random])
    own &= [term.codes is not ratings.worker for term in model.random]
    for index in np.flatnonzero(own).tolist():
        score += model.random[index].take(rows).expand(solution.effects[index])
    held = np.zeros(len(own))  # A formula's slopes are not centred, so their covariates' averages count.
    for index, term in enumerate(model.random if model.blocks else ()):
        if not own[index] and term.codes is not ratings.worker and constant_within(term.codes, tasks):
            held[index] = term.entries().mean()
            score += held[index] * solution.effects[index][term.codes[rows]]
    variance = solution.uncertainty.total_variance(rows, own, design, held, score)
    variance, middle = np.maximum(variance - known, 1e-6 * variance), score
    if task_term is not None:
        weights = held * [term.codes is ratings.task for term in model.random]
        variance += solution.uncertainty.estimation_variance(weights + np.eye(len(own))[task_term])
        # Cornish and Fisher's term, by which skewness moves both ends of an interval.
        middle = score + (Z**2 - 1) / 6 * solution.uncertainty.third_moment(task_term) / variance
    margin = Z * np.sqrt(variance)
    return {"score": score, "score_low": middle - margin, "score_high": middle + margin}


def f_test(solution: Solution, weights: Floats) -> dict[str, float]:
    """Whether all rows of weights on the coefficients give zero, with Fai and Cornelius's degrees of freedom."""
    from scipy import special

    axes = np.linalg.eigh(weights @ solution.uncertainty.coefficient_covariance @ weights.T)[1]
    tests = t_tests(solution, axes.T @ weights)
    f, each = float(((tests["estimate"] / tests["se"]) ** 2).mean()), tests["df"].to_numpy()
    freedom = each[0] if np.ptp(each) < 1e-8 else 2.0
    if each.min() > 2:
        freedom = 2 + 1 / np.mean(1 / (each - 2))
    return {
        "f": f,
        "df1": len(weights),
        "df2": freedom,
        "p_value": special.fdtrc(len(weights), freedom, f),
    }


def sequential(solution: Solution) -> Floats:
    """Weights that test each coefficient after those before it.

    An F test's degrees of freedom depend a little on its rows, and lmerTest takes these for a model's only term.
    """
    model, lead = solution.model, int(solution.model.intercept)
    upper = np.linalg.cholesky(cross_products(model.with_intercept)).T[lead:, lead:]
    return np.hstack([np.zeros((len(upper), solution.cuts)), upper / upper.diagonal()[:, None]])


def correlations(solution: Solution, names: list[str]) -> pd.DataFrame:
    """Between each two terms of a block, with intervals on Fisher's scale. A singular block has no intervals."""
    rows = []
    for block in solution.model.blocks:
        assert solution.factor is not None
        factor = solution.factor[np.ix_(block, block)]
        with np.errstate(invalid="ignore"):
            factor = factor / np.linalg.norm(factor, axis=1, keepdims=True)
        for one, other in combinations(range(len(block)), 2):
            estimate, ends = float(np.clip(factor[one] @ factor[other], -1, 1)), np.full(2, np.nan)
            if factor.any(axis=0).all() and abs(estimate) < 1:
                error = solution.uncertainty.correlation_error(block[one], block[other], estimate)
                ends = np.tanh(np.arctanh(estimate) + np.array([-Z, Z]) * error / (1 - estimate**2))
            rows.append((names[block[one]], names[block[other]], estimate, *ends))
    return pd.DataFrame(rows, columns=["first", "second", "estimate", "low", "high"])


def t_tests(solution: Solution, weights: Floats, covariance: Floats | None = None) -> pd.DataFrame:
    """For each row of weights on the coefficients, a t test with Satterthwaite's degrees of freedom."""
    from scipy import special

    estimate = weights @ solution.coefficients
    covariance = solution.uncertainty.coefficient_covariance if covariance is None else covariance
    error = np.sqrt(((weights @ covariance) * weights).sum(1))
    freedom = solution.uncertainty.freedom(weights)
    margin = special.stdtrit(freedom, (1 + LEVEL) / 2) * error
    return pd.DataFrame(
        {
            "estimate": estimate,
            "se": error,
            "df": freedom,
            "low": estimate - margin,
            "high": estimate + margin,
            "p_value": 2 * special.stdtr(freedom, -np.abs(estimate) / error),
        }
    )
