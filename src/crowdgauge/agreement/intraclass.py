"""The intraclass correlations: the four of Fernández et al. and the six of Shrout and Fleiss.

Rows named icc_* describe the ratings as given, so they hold for the means that users compute. For binary and
ordinal ratings the model's variances are on the logit scale, and give the separate rows latent_icc_*.
"""

from dataclasses import astuple
from typing import Any

import numpy as np

from ..models.result import Fit
from ..numerics import anova
from ..numerics.arrays import Floats
from ..numerics.disagreement import FEWEST_SAMPLED_RATERS, Layout
from ..numerics.distances import Squared
from ..ratings import Ratings
from ..results import LEVEL, Interval
from .coefficients import layout_of, pair_means
from .pairs import Pairs

_DRAWS = 8000


def intraclass(ratings: Ratings, fit: Fit | None) -> dict[str, Interval]:
    """The rows that can be estimated. `fit` is the model with tasks and workers alone."""
    layout = layout_of(ratings)
    if np.ptp(ratings.values) == 0:
        return {}
    continuous = ratings.scale == "continuous"
    modelled = _from_variances(fit) if fit and fit.linear == continuous else {}
    single = modelled if continuous and modelled else _from_moments(ratings, layout)
    workers, tasks = harmonic_mean(layout.raters), harmonic_mean(layout.reversed().raters)
    forms = _shrout_fleiss(ratings, layout, single)
    if ratings.n_workers < FEWEST_SAMPLED_RATERS and "worker" in single and 2 in forms:
        # With so few workers, the interval is at least as wide as the textbook's.
        estimate, low, high = single["worker"]
        single["worker"] = np.clip([estimate, np.fmin(low, forms[2][1]), np.fmax(high, forms[2][2])], 0, 1)
    rows = {}
    for prefix, source in (("icc", single), ("latent_icc", {} if continuous else modelled)):
        for name, size in (("worker", workers), ("task", tasks)):
            if name in source:
                rows[f"{prefix}_{name}_single"] = _interval(source[name])
                rows[f"{prefix}_{name}_mean"] = _interval(anova.step_up(source[name], size))
    if ratings.scale == "binary":
        return rows  # F intervals fall far short on two values.
    rows |= {f"icc_{form}_1": _interval(one) for form, one in forms.items()}
    return rows | {f"icc_{form}_k": _interval(anova.step_up(one, workers)) for form, one in forms.items()}


def harmonic_mean(counts: Any) -> float:
    """The one number of ratings that would leave the means, on average, as noisy as these numbers do."""
    return float(np.round(1 / np.mean(1 / counts), 9))


def _from_variances(fit: Fit) -> dict[str, Floats]:
    """Equations 2 and 3 of the paper, and ICC(3,1), each as estimate, low and high."""

    def shares(variances: Any) -> dict[str, Any]:
        task, worker, residual = (np.asarray(variances[term]) for term in ("task", "worker", "residual"))
        total = task + worker + residual
        with np.errstate(invalid="ignore"):
            return {"worker": task / total, "task": worker / total, "consistency": task / (task + residual)}

    estimates, draws = shares(fit.variances), shares(fit.variance_draws(_DRAWS, 0))
    if fit.position("worker") is None:
        # Workers who each rate once are part of the noise, and cannot be told from it.
        estimates = {"worker": estimates["worker"]}
    rows = {}
    for name, estimate in estimates.items():
        low, high = np.quantile(draws[name], [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        rows[name] = np.array([estimate, min(low, estimate), max(high, estimate)])
    return rows


def _from_moments(ratings: Ratings, layout: Layout) -> dict[str, Floats]:
    """The same ratios with no model. Normal-theory intervals would be far too narrow on a lopsided scale."""
    distance, rows = Squared(ratings.values, len(ratings.labels)), {}
    for name, view in (("worker", layout), ("task", layout.reversed())):
        if len(view.paired) > 1:
            rows[name] = Pairs(view, distance).intraclass()
    if len(rows) == 2 and ratings.scale != "binary":
        rows["consistency"] = Pairs(layout, distance).consistency()
    # Moments of a sparse design can stray past the ends that a ratio of variances has.
    return {name: np.clip(astuple(row), 0, 1) for name, row in rows.items() if not np.isnan(row.estimate)}


def _shrout_fleiss(ratings: Ratings, layout: Layout, single: dict[str, Floats]) -> dict[int, Floats]:
    """The forms for one rating: the textbook's in a complete design, and else the ratios in `single`."""
    if not len(layout.paired) or ratings.n_tasks < 2:
        return {}
    task, means = ratings.pairs[0], pair_means(ratings, ratings.values)
    if np.ptp(means) == 0:
        return {}
    forms = {1: anova.one_way(task, means, LEVEL)}
    if ratings.n_ratings == len(means) == ratings.n_tasks * ratings.n_workers:
        squares = anova.MeanSquares.of(means.reshape(ratings.n_tasks, ratings.n_workers))
        return forms | {2: anova.absolute(squares, LEVEL), 3: anova.consistency(squares, LEVEL)}
    return forms | {
        form: single[name] for form, name in ((2, "worker"), (3, "consistency")) if name in single
    }


def _interval(values: Floats) -> Interval:
    return Interval(*values.tolist())
