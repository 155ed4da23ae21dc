"""Condition means, contrasts, ranks and effects per group, from a fit whose first covariate is the condition."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from ...numerics.arrays import Floats, Ints, Texts
from ...numerics.crossed.model import total
from ...results import LEVEL, Z
from ..model import estimates
from ..model.estimability import same_groups
from ..model.fitted import Fit
from ..model.terms import grouping
from .multiplicity import Family, last_true

_RANK_DRAWS = 20_000
_MOST_GROUP_EFFECTS = 2000
_PILE_SHARE = 0.02
_NORMAL_NODES = np.linspace(-6, 6, 241)


@dataclass(frozen=True)
class Conditions:
    fit: Fit
    by: str
    levels: Texts
    order: list[int]
    against_first: bool

    @cached_property
    def _design(self) -> Floats:
        """Weights on the coefficients for each level, with the other covariates at their averages."""
        solution, n = self.fit.solution, len(self.levels)
        design = np.tile(estimates.average_design(solution), (n, 1))
        design[:, solution.cuts : solution.cuts + n - 1] = np.eye(n, n - 1, -1)
        return design

    @cached_property
    def _predictors(self) -> Floats:
        return estimates.predictor_at(self.fit.solution, self._design)

    @cached_property
    def _covariance(self) -> Floats:
        """Of the coefficients.

        Larger variances stretch the logits and leave the mean ratings where they are, so that part of the
        coefficients' error is no error in a mean. "laplace" keeps it, to give lme4's tests.
        """
        uncertainty = self.fit.solution.uncertainty
        if self.fit.method == "quadrature":
            return uncertainty.conditional_covariance
        return uncertainty.coefficient_covariance

    @cached_property
    def _spread(self) -> float:
        """The variance of the linear predictor within a condition."""
        solution = self.fit.solution
        others = total(
            solution.model.fixed[1:], solution.coefficients[solution.cuts + len(self.levels) - 1 :]
        )
        return float(solution.variances.sum() + np.var(others))

    def _mean(self, predictor: Floats, known: float = 0.0) -> Floats:
        """The mean rating over new tasks and workers, when effects with the variance `known` are given."""
        if self.fit.linear:
            return predictor
        weights = special.softmax(-(_NORMAL_NODES**2) / 2)
        return (
            self.fit.expected_in_solution(
                predictor[..., None] + np.sqrt(self._spread - known) * _NORMAL_NODES
            )
            @ weights
        )

    def _difference(self, middle: Floats, gap: Floats, known: float = 0.0) -> Floats:
        """A `gap` between two linear predictors as a difference in mean rating, which keeps its sign."""
        return (
            gap
            if self.fit.linear
            else self._mean(middle + gap / 2, known) - self._mean(middle - gap / 2, known)
        )

    def means(self) -> pd.DataFrame:
        tests = estimates.t_tests(self.fit.solution, self._design, self._covariance)
        margin = (tests["high"] - tests["estimate"]).to_numpy()
        ratings = self.fit.ratings
        codes = ratings.factor(self.by)[0]
        counts = np.bincount(codes)
        mean, (floor, ceiling) = self._mean(self._predictors), _scale_ends(self.fit)
        observed = np.bincount(codes, self.fit.observed) / counts
        low = np.maximum(self._mean(self._predictors - margin), np.minimum(mean, floor))
        high = np.minimum(self._mean(self._predictors + margin), np.maximum(mean, ceiling))
        columns = {
            "mean": mean,
            # Ratings that are all at one end of the scale set no bound on that side.
            "low": np.where(observed <= floor, np.minimum(low, floor), low),
            "high": np.where(observed >= ceiling, np.maximum(high, ceiling), high),
            "observed": observed,
            "n": counts,
        }
        return pd.DataFrame(columns, index=pd.Index(self.levels, name=self.by)).iloc[self.order]

    def contrasts(self, correction: str, margin: float | None) -> pd.DataFrame:
        pairs = [
            pair for pair in combinations(self.order, 2) if pair[0] == self.order[0] or not self.against_first
        ]
        second, first = np.array(pairs).T
        tests = estimates.t_tests(
            self.fit.solution, self._design[first] - self._design[second], self._covariance
        )
        gap, error, freedom, p_value = (
            tests[name].to_numpy() for name in ("estimate", "se", "df", "p_value")
        )
        middle = (self._predictors[first] + self._predictors[second]) / 2
        family = Family(correction, len(self.levels), freedom)
        reach = family.critical() * error
        # A condition with no yes has a vague logit but a sharp share, so the means' own ends bound a difference.
        errors = np.sqrt(((self._design @ self._covariance) * self._design).sum(1))
        ends = np.array([[-1], [1]]) * family.critical()
        least, most = self._mean(self._predictors[first] + ends * errors[first]) - self._mean(
            self._predictors[second] - ends * errors[second]
        )
        table = pd.DataFrame(
            {
                "first": self.levels[first],
                "second": self.levels[second],
                "estimate": self._difference(middle, gap),
                "low": np.maximum(self._difference(middle, gap - reach), least),
                "high": np.minimum(self._difference(middle, gap + reach), most),
                "p_value": family.p_values(gap / error),
                "p_unadjusted": p_value,
                "df": freedom,
                **({"se": error} if self.fit.linear else {"logit": gap, "logit_se": error}),
            }
        )
        if margin is not None:  # Two one-sided tests, of which the nearer margin decides.
            nearer = special.stdtr(freedom, (np.abs(gap) - self._gap_of(middle, margin)) / error)
            table["p_equivalence"] = family.adjusted(nearer)
        return table

    def _gap_of(self, middle: Floats, difference: float) -> Floats | float:
        """The gap between linear predictors that makes this difference in mean rating."""
        if self.fit.linear:
            return difference
        return last_true(lambda gap: self._difference(middle, gap) < difference, np.full(len(middle), 400.0))

    def ranking(self, seed: int) -> pd.DataFrame:
        """Ranks from the highest mean down, over draws from the estimates' joint t distribution."""
        solution, n = self.fit.solution, len(self.levels)
        best_first = np.argsort(-self._predictors, kind="stable")
        design = self._design[best_first[1:]] - self._design[best_first[0]]
        root = np.linalg.cholesky(design @ self._covariance @ design.T)
        freedom = np.median(solution.uncertainty.freedom(design))
        rng = np.random.default_rng(seed)
        draws = np.tile(self._predictors[best_first], (_RANK_DRAWS, 1))
        noise = rng.standard_normal((_RANK_DRAWS, n - 1)) @ root.T
        draws[:, 1:] += noise / np.sqrt(rng.chisquare(freedom, (_RANK_DRAWS, 1)) / freedom)
        ranks = np.argsort(np.argsort(-draws)) + 1
        low, high = np.quantile(ranks, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0, method="nearest")
        columns = {
            "rank": np.arange(1, n + 1),
            "rank_low": low,
            "rank_high": high,
            "chance_highest": (ranks == 1).mean(0),
            "mean": self._mean(self._predictors[best_first]),
        }
        return pd.DataFrame(columns, index=pd.Index(self.levels[best_first], name=self.by))

    def group_effects(self) -> pd.DataFrame:
        """Each condition's difference from the first within each speaker, or other group, that has both."""
        columns = ["group", "level", "first", "second", "estimate", "low", "high"]
        tables = []
        for group, named in enumerate(self.fit.random):
            if named.is_group:
                cells = grouping(self.fit.ratings, [named.name, self.by]).term
                twins = [
                    index for index, other in enumerate(self.fit.random) if same_groups(other.term, cells)
                ]
                if twins and named.term.size < cells.size <= _MOST_GROUP_EFFECTS:
                    tables.append(self._effects_within(group, twins[0]))
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)

    def _effects_within(self, group: int, cells: int) -> pd.DataFrame:
        solution, named, base = self.fit.solution, self.fit.random[group], self.order[0]
        cell: Ints = np.full((named.term.size, len(self.levels)), -1)
        cell[named.term.codes, self.fit.ratings.factor(self.by)[0]] = self.fit.random[cells].term.codes
        level, first = np.nonzero((cell >= 0) & (cell[:, [base]] >= 0) & (cell != cell[:, [base]]))
        one = np.eye(len(solution.effects[cells]))
        weights = one[cell[level, first]] - one[cell[level, base]]
        design = self._design[first] - self._design[base]
        gap = design @ solution.coefficients + weights @ solution.effects[cells]
        # Half of this term is the error in the group's own shrinkage, and half a bias that all groups share.
        shrinkage = (weights @ solution.uncertainty.shrinkage_error(cells)) ** 2
        shrinkage = (shrinkage + shrinkage.mean()) / 2 if len(level) else shrinkage
        reach = Z * np.sqrt(solution.uncertainty.combination_variance(cells, weights, design) + shrinkage)
        middle = (
            self._predictors[base]
            + solution.effects[group][level]
            + solution.effects[cells][cell[level, base]]
            + gap / 2
        )
        known = solution.variances[group] + solution.variances[cells]
        return pd.DataFrame(
            {
                "group": named.name,
                "level": named.labels[level],
                "first": self.levels[first],
                "second": self.levels[base],
                "estimate": self._difference(middle, gap, known),
                "low": self._difference(middle, gap - reach, known),
                "high": self._difference(middle, gap + reach, known),
            }
        )


def _scale_ends(fit: Fit) -> tuple[float, float]:
    """The lowest and highest rating. On a slider, each is a bound only if ratings pile up there."""
    ratings = fit.observed
    pile = 0 if fit.scale.has_votes else max(_PILE_SHARE * len(ratings), 5)
    low, high = ratings.min(), ratings.max()
    return low if (ratings == low).sum() >= pile else -np.inf, high if (
        ratings == high
    ).sum() >= pile else np.inf
