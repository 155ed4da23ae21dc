"""Binary and ordinal ratings: the approximate deviance and its analytic gradient.

With logistic noise, P(y = k) = P(y ≥ k)·P(y ≤ k)·(1 − exp(−gap)), where gap is the distance between the two
thresholds. So an ordinal rating is a success at its lower threshold and a failure at its upper one, and one
binary engine fits both scales. Its leading coefficients are minus the thresholds.
"""

import numpy as np

from ..arrays import Floats, Ints
from . import integrals, skewness
from .layout import Layout, largest
from .model import Model, Term
from .search import Objective
from .solvers import Solver
from .starting import logistic_start
from .state import State
from .system import System

# With more rows than this, a level's integrand is close enough to normal for Laplace's approximation.
_MOST_QUADRATURE_ROWS = 400

# With at most this many ratings per task, Laplace's approximation is too poor for the tasks.
_FEW_RATINGS = 5

# The likelihood levels off as all effects grow together, but the allowance for estimating the coefficients keeps
# rewarding growth, and would carry a small study to infinity. So it fades out around this total variance.
_FADING_VARIANCE = 30.0

# Each SD has a half-t prior with these degrees of freedom and this scale in logits, as in brms. It matters only
# where the likelihood is nearly flat, as it is with a few tasks or a few answers of the rarer kind.
_PRIOR_FREEDOM, _PRIOR_SCALE = 3, 2.5

# An SD that runs away stops here, in logits.
_HIGHEST_SD = 40.0


class Logistic(Objective):
    """The parameters are the terms' variances and the coefficients.

    Without `quadrature` this is the Laplace approximation of lme4 and ordinal. With it, the levels are
    integrated exactly given the other effects, and the variances allow for estimating the coefficients.
    """

    tolerance, trusted_steps = 1e-4, 0

    def __init__(self, model: Model, quadrature: bool, exact: bool | None) -> None:
        category = np.asarray(model.response, dtype=np.int32)
        self.counts = np.bincount(category)
        self.cuts = len(self.counts) - 1
        source, cut, success = _binary_rows(category, self.cuts)
        random, fixed = (tuple(term.take(source) for term in terms) for terms in (model.random, model.fixed))
        # Quadrature does most good on the tasks. Only if they have many ratings may a larger term go instead.
        sparse = len(category) <= _FEW_RATINGS * random[0].size
        eliminated = largest(random, (np.inf if sparse else 2) if quadrature else 1)
        layout = self.layout = Layout(random, (Term(cut, self.cuts), *fixed), eliminated, category[source])
        self.solver = Solver(layout, exact)
        self.restricted, self.most = quadrature, _MOST_QUADRATURE_ROWS * quadrature
        self.success, self.source = success[layout.order], source[layout.order].astype(np.int32)
        self.successes = layout.totals(self.success)
        self.skewed = np.argsort(layout.sizes[layout.kept], kind="stable")[: None if quadrature else 0]

        self.prior = np.zeros((layout.n_columns - layout.n_random,) * 2)
        if model.fixed_precision is not None:
            self.prior[self.cuts :, self.cuts :] = model.fixed_precision
        reaches = [1.0 if term.values is None else np.abs(term.values).max() for term in model.fixed]
        self.reach = np.repeat([1.0, *reaches], [self.cuts, *(term.size for term in model.fixed)])
        self.start = logistic_start(model, self.counts)
        self.squares = np.array([term.mean_square() for term in model.random])
        self.noise = 5 * layout.sizes / (len(category) * self.squares)
        self.lowest, self.highest = 1e-8 * self.noise, _HIGHEST_SD**2 / self.squares

        self.effects = np.zeros(layout.n_columns)
        self.by_row, self.by_level = np.empty((3, len(self.success))), np.zeros((7, len(self.successes)))
        self.level_drift: Floats | None = None

    def stride(self, coefficients: Floats, step: Floats) -> float:
        """The largest change in a linear predictor or, so that thresholds stay in order, in a relative gap."""
        gaps = 3 * np.diff(step[: self.cuts]) / np.diff(coefficients[: self.cuts])
        return float(max(np.abs(step * self.reach).max() / 2, np.abs(gaps).max(initial=0)))

    def evaluate(self, parameters: Floats, stride: float) -> State:
        layout, n = self.layout, len(self.noise)
        variances, coefficients = parameters[:n], parameters[n:]
        level_variance, fixed = variances[layout.eliminated], slice(layout.n_random, None)
        accurate = self.solver.approach(stride) and stride < 0.1
        self._predict(variances, coefficients)
        system, score, correction = self._find_mode(variances, max(0.02 * stride, 1e-7))
        precision, joint_effects = system.precision, self.effects
        effects = self.effects = joint_effects + correction

        sensitivities = np.empty((2, len(self.success)))
        leverage = system.row_variance(layout.values)
        missed, by_skewness, gain = skewness.correct(
            layout.columns, layout.values, self.skewed, precision, self.by_row, leverage
        )
        by_levels = integrals.differentiate(
            layout.start,
            self.successes,
            level_variance,
            self.most,
            self.by_row,
            self.by_level,
            leverage,
            sensitivities,
        )
        pull, self.level_drift = layout.collect(sensitivities[0]), layout.collect(sensitivities[1])
        # One adjoint solve carries the mode's dependence on every parameter, and what is left of its error.
        carried = system.solve(pull, 1e-6)
        adjoint = carried - 2 * correction

        level_weight = layout.totals(system.weight)
        inherited = system.inherited_variance @ (system.pivot - level_weight) / level_variance
        column_traces = precision * (1 - precision * system.column_variance)
        by_column = column_traces + precision**2 * effects * (carried - effects) + by_skewness
        by_level = np.array([by_levels - inherited + adjoint @ self.level_drift])
        penalty, penalty_gradient, penalty_information = self._penalty(coefficients)
        information = system.information + penalty_information
        if missed:
            information += system.column_response.T * gain @ system.column_response
        gradient = np.concatenate(
            [
                [block.sum() for block in layout.split(by_level, by_column)],
                pull[fixed] - 2 * score[fixed] - adjoint @ system.border + penalty_gradient,
            ]
        )
        if self.restricted:
            allowance = (system.information_loss * np.linalg.inv(information)).sum((1, 2))
            gradient[:n] -= allowance / (1 + (variances @ self.squares / _FADING_VARIANCE) ** 2)
            gradient[:n] += (_PRIOR_FREEDOM + 1) / (
                variances + _PRIOR_FREEDOM * _PRIOR_SCALE**2 / self.squares
            )

        traces = layout.split(level_weight / (1 + level_variance * level_weight), column_traces)
        curvature = self._curvature(system, variances, traces, information)
        # A closure over `self` would make a cycle, and hold these arrays long.
        by_level_now, success = self.by_level.copy(), self.success

        def deviance() -> float:
            modes, integral = by_level_now[0], by_level_now[5]
            predictor = layout.expand(joint_effects) + np.repeat(modes, layout.counts)
            misfit = 2 * np.logaddexp(0, (1 - 2 * success) * predictor).sum()
            sizes = modes @ modes / level_variance + joint_effects**2 @ precision
            logs = layout.sizes @ np.log(variances) - np.log(integral**2 / (2 * np.pi)).sum()
            logs += system.log_determinant + missed
            return float(misfit + sizes + logs + penalty + (pull - score) @ correction)

        self.state = State(
            system=system,
            variances=variances,
            level_effects=by_level_now[3],
            level_variance=by_level_now[4],
            column_effects=self.effects,
            information=information,
            traces=np.array([block.sum() for block in traces]),
            gradient=gradient,
            curvature=curvature,
            deviance=deviance,
            accurate=accurate,
            level_third_moment=by_level_now[6],
        )
        return self.state

    def _predict(self, variances: Floats, coefficients: Floats) -> None:
        """Move the effects to where the last system says that the new mode will be."""
        layout = self.layout
        self.effects = self.effects.copy()
        if self.level_drift is not None:
            system, before = self.state.system, self.state.variances
            push = self.level_drift * (variances - before)[layout.eliminated]
            push += self.effects * np.maximum(
                system.precision - layout.precision(variances), -system.precision
            )
            move = system.column_response @ (coefficients - self.effects[layout.n_random :])
            self.effects += move + system.solve(push, 1e-3)
            del self.state  # Its system is as large as the next one.
        self.effects[layout.n_random :] = coefficients

    def _find_mode(self, variances: Floats, tolerance: float) -> tuple[System, Floats, Floats]:
        """Newton's method for the random columns. Returns the last system, the score and the step not taken."""
        layout, precision = self.layout, self.layout.precision(variances)

        def score_at(effects: Floats) -> Floats:
            odds = np.exp(np.clip(layout.expand(effects), -100, 100))
            variance = variances[layout.eliminated]
            integrals.integrate(
                layout.start, odds, self.successes, variance, self.most, self.by_row, self.by_level
            )
            return layout.collect(self.success - self.by_row[1]) - precision * effects

        score = score_at(self.effects)
        for _ in range(100):
            system = self.solver.system(self.by_row[2].copy(), self.by_level[2].copy(), precision)
            step = system.solve(score, 1e-4)
            length = np.abs(layout.expand(step)).max()
            if length < tolerance:
                return system, score, step
            step *= min(1, 3 / length)
            rise = score @ step
            score = score_at(self.effects + step)
            while score @ step < -0.5 * rise and length > tolerance:
                step, rise, length = step / 2, rise / 2, length / 2
                score = score_at(self.effects + step)
            self.effects = self.effects + step
            del system
        raise np.linalg.LinAlgError("The effects have no finite mode.")

    def _penalty(self, coefficients: Floats) -> tuple[float, Floats, Floats]:
        """The deviance from the gaps between thresholds and from any prior; its gradient; half its Hessian."""
        differences = np.eye(self.cuts - 1, len(coefficients)) - np.eye(self.cuts - 1, len(coefficients), 1)
        gaps, inner = differences @ coefficients, self.counts[1:-1]
        odds = 1 / np.expm1(gaps)
        return (
            -2 * float(inner @ np.log(-np.expm1(-gaps))),
            2 * (self.prior @ coefficients - (inner * odds) @ differences),
            self.prior + differences.T * (inner * odds * (1 + odds)) @ differences,
        )

    def _curvature(
        self, system: System, variances: Floats, traces: list[Floats], information: Floats
    ) -> Floats:
        """A Hessian as if the ratings were normal, with the coefficients following the variances."""
        layout, n = self.layout, len(variances)
        assert self.level_drift is not None
        drifts = np.zeros((n, layout.n_columns))
        drifts[layout.eliminated] = self.level_drift
        for index, block in layout.blocks.items():
            drifts[index, block] = self.effects[block] / variances[index] ** 2
        across = -2 * drifts @ system.column_response
        own = np.diag([block @ block for block in traces]) + across @ np.linalg.solve(
            2 * information, across.T
        )
        curvature = np.empty((n + len(information),) * 2)
        curvature[:n, :n], curvature[:n, n:], curvature[n:, :n], curvature[n:, n:] = (
            own,
            across,
            across.T,
            2 * information,
        )
        return curvature


def _binary_rows(category: Ints, cuts: int) -> tuple[Ints, Ints, Floats]:
    """For each binary row: its rating, its threshold, and whether the rating is above that threshold."""
    if cuts == 1:
        return np.arange(len(category)), np.zeros(len(category), dtype=np.int32), category.astype(float)
    above, below = np.flatnonzero(category > 0), np.flatnonzero(category < cuts)
    success = np.repeat([1.0, 0.0], [len(above), len(below)])
    return np.concatenate([above, below]), np.concatenate([category[above] - 1, category[below]]), success
