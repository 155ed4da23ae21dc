"""How many workers, or tasks, a complete design needs: by a utility or for a plain target."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...beliefs.ratings import RatingBelief
from ...checks import real, whole
from ...errors import DesignError, LimitError
from ...numerics.arrays import Floats
from ...options.common import CommonOptions
from ...options.option import takes
from ...options.papers import CostShape, UtilityOptions
from ...results import Result, count, number, plain
from ...runner.run import Execution, Progress
from ..crowd.crowd import Crowd
from ..forecast.metrics import METRICS
from ..forecast.reliability import mean_rating_figures
from ..search.goal import Goal, fewest
from .recovery import MAX_RATINGS, fitted_belief, rating_belief
from .utility import LARGEST, SIZES, SMALLEST, Growth, Side, Utility, mse_curves

MAX_REPLICATES = 100_000

_BEYOND_REACH = 10**9
_RATINGS_TO_SIMULATE = 100_000_000
"""Sets the default number of replicates: a large design needs fewer."""


@dataclass(frozen=True, eq=False, repr=False)
class SampleSize(Result):
    """The number of workers for a given number of tasks, or the reverse, when everyone rates everything."""

    varied: Side
    fixed: int
    """The number of tasks if workers are varied, and the reverse."""
    size: int | None
    """None where no number reaches the target."""
    headline: str
    criterion: dict[str, Any]
    curve: pd.DataFrame
    """Indexed by size: the reliability or precision; or the MSE, the penalty and the utility."""
    error: float = 0.0
    """The Monte Carlo error of `size`."""
    notes: tuple[str, ...] = ()

    _json = "varied fixed size error headline criterion notes curve"
    _tables = "curve"

    @property
    def seed(self) -> int | None:
        """None for a target, which needs no simulation."""
        return self.criterion.get("seed")

    def summary(self) -> str:
        return "\n".join([self.headline, *self.notes])


@takes(UtilityOptions, CommonOptions)
def sample_size(
    crowd: Crowd | RatingBelief,
    *,
    tasks: int | None = None,
    workers: int | None = None,
    reliability: float | None = None,
    precision: float | None = None,
    cost: CostShape = UtilityOptions.utility,
    weight: float | None = None,
    exponent: float = UtilityOptions.utility_exponent,
    worth: float | None = None,
    of: str = UtilityOptions.utility_of,
    replicates: int | None = None,
    seed: int = CommonOptions.seed,
    execution: Execution | None = None,
    progress: Progress | None = None,
) -> SampleSize:
    """The workers needed for `tasks` tasks, or the tasks needed for `workers` workers.

    Without a reliability or a precision, the size is the one that minimises the utility of Fernández et al.,
    from a simulation.

    Parameters
    ----------
    tasks
        The tasks, to find the workers for.
    workers
        The workers, to find the tasks for.
    reliability
        Find the fewest that make a task's mean rating (or a worker's) this reliable.
    precision
        Find the fewest that narrow the overall mean's 95% interval to this half-width.
    replicates
        Simulated data sets at each size, for the utility.

    Returns
    -------
    SampleSize
        The `size` needed.

    Examples
    --------
    >>> cg.sample_size(cg.Crowd.continuous(), tasks=40, reliability=0.9).size
    8
    """
    if (tasks is None) == (workers is None):
        raise DesignError("Give tasks to find the number of workers, or workers to find the tasks.", "tasks")
    varied: Side = "workers" if workers is None else "tasks"
    fixed = whole(tasks if workers is None else workers, _other(varied), least=2)
    utility = Utility(cost, Utility.weight if weight is None else weight, exponent, worth, of)
    if sum([reliability is not None, precision is not None, utility != Utility()]) > 1:
        raise DesignError(
            "Give only one of a reliability, a precision and a utility's options.", "reliability"
        )
    if reliability is not None:
        goal = Goal(METRICS["reliability"], None, real(reliability, "reliability", above=0, below=1))
    elif precision is not None:
        goal = Goal(METRICS["precision"], None, real(precision, "precision", least=1e-40, most=1e40))
    else:
        return _by_utility(crowd, varied, fixed, utility, replicates, seed, execution, progress)
    return _by_target(crowd, goal, varied, fixed)


def _other(side: Side) -> Side:
    return "tasks" if side == "workers" else "workers"


def _counted(n: float, side: Side) -> str:
    return count(int(n), side.removesuffix("s"))


def _by_target(crowd: Crowd | RatingBelief, goal: Goal, varied: Side, fixed: int) -> SampleSize:
    """Judged by a forecast's formulas. Where tasks are varied, they and the workers change places."""
    belief, metric, other, notes = rating_belief(crowd), goal.metric.key, _other(varied), []
    beliefs = crowd.beliefs(RatingBelief) if isinstance(crowd, Crowd) else (belief,)
    order = [0, 1, 2, 3, 4] if varied == "workers" else [1, 0, 2, 4, 3]
    variances = np.array([(*one.variances, *one.design_effects) for one in beliefs]).T[order]

    def figure(variances: Floats, sizes: Any, fixed: Any = fixed) -> Floats:
        return mean_rating_figures(variances, fixed, sizes, 1.0 * sizes)[metric]

    sizes = fewest(
        lambda sizes: goal.excess(figure(variances, sizes)) >= 0, np.zeros(len(beliefs), int), _BEYOND_REACH
    )
    size = int(sizes[0]) if sizes[0] < _BEYOND_REACH else None
    if metric == "precision":
        aim = f"the overall mean to within ±{goal.target:g} (95% interval)"
        obstacle = _too_few(goal, partial(figure, variances[:, 0]), fixed, varied)
    else:
        aim = f"a reliability of {goal.target:g} for a {other.removesuffix('s')}'s mean rating"
        obstacle = f"The {other} differ too little for any number of {varied} to tell them apart."
    headline = f"No number of {varied} gives {aim}. {obstacle}"
    if size:
        headline = f"It takes {_counted(size, varied)} with {_counted(fixed, other)} to get {aim}."
    if len(beliefs) > 1:
        low, high = np.quantile(sizes[1:], [0.05, 0.95], method="inverted_cdf")
        if low < _BEYOND_REACH:
            upper = _counted(high, varied) if high < _BEYOND_REACH else f"no number of {varied} being enough"
            notes.append(f"Given the pilot's uncertainty, the 90% range is from {low:,.0f} to {upper}.")
    if belief.scale.has_votes:
        notes.append("This is for the mean of the ratings as given, one point to a category, not for logits.")
    shown = np.arange(1, _largest_shown(size) + 1)
    curve = pd.DataFrame({metric: figure(variances[:, 0], shown)}, pd.Index(shown, name=varied))
    return SampleSize(varied, fixed, size, headline, {metric: goal.target}, curve, 0, (*notes,))


def _too_few(goal: Goal, margin: Callable[[Any, Any], Floats], fixed: int, varied: Side) -> str:
    """Why a precision is out of reach, and the least that would do. `margin` takes the varied count first."""
    other, floor = _other(varied), float(margin(np.float64(1e300), fixed))
    enough = int(fewest(lambda n: goal.excess(margin(_BEYOND_REACH - 1, n)) >= 0, fixed, _BEYOND_REACH))
    if goal.excess(floor) > 0 or enough == _BEYOND_REACH:
        return "It would take over a billion ratings."
    size = int(fewest(lambda n: goal.excess(margin(n, enough)) >= 0, 0, _BEYOND_REACH))
    return (
        f"The choice of {_counted(fixed, other)} alone leaves ±{number(floor)}. "
        f"It takes at least {_counted(enough, other)}, and with so few it takes {_counted(size, varied)}."
    )


def _largest_shown(size: int | None) -> int:
    return min(max(100, 2 * (size or 0)), LARGEST)


def _by_utility(
    crowd: Crowd | RatingBelief,
    varied: Side,
    fixed: int,
    utility: Utility,
    replicates: int | None,
    seed: int,
    execution: Execution | None,
    progress: Progress | None,
) -> SampleSize:
    other, most = _other(varied), MAX_RATINGS // SIZES[-1]
    if fixed > most:
        raise LimitError(f"The utility can be simulated for at most {most:,} {other}. Give a target.", other)
    if replicates is None:
        replicates = int(np.clip(_RATINGS_TO_SIMULATE // (fixed * sum(SIZES)), 100, 1000))
    replicates = whole(replicates, "replicates", 10, MAX_REPLICATES)
    belief, remarks = fitted_belief(crowd)
    (errors,) = mse_curves([Growth(belief, varied, fixed, utility.of)], replicates, seed, execution, progress)
    worth = utility.worth_for(belief)
    size, error = utility.best(errors, worth)
    whose = "average MSE" if utility.of == "average" else f"MSE of the {utility.of.replace('_', ' ')}"
    headline = (
        f"For {_counted(fixed, other)}, the {utility.cost} utility is best at {_counted(size, varied)} "
        f"(Monte Carlo error {'under 1' if error < 1 else f'{error:.0f}'})."
    )
    default = "" if utility.worth else " (the default: an error of 1% of a rating's SD is worth 1)"
    notes = [
        f"It weighs the fall in the {whose} against a cost with weight {utility.weight:g}. "
        f"A unit of MSE is worth {number(worth)}{default}. The answer follows from these two choices.",
        *_cautions(size, varied, errors.failures),
        *remarks,
    ]
    criterion = {**plain(replace(utility, worth=worth)), "replicates": replicates, "seed": seed}
    curve = utility.curve(errors, worth, _largest_shown(size)).rename_axis(varied)
    return SampleSize(varied, fixed, size, headline, criterion, curve, error, (*notes,))


def _cautions(size: int, varied: Side, failures: dict[str, int]) -> list[str]:
    notes = []
    if size == SMALLEST:
        notes.append(
            f"That is the smallest size tried: more {varied} gain too little to be worth their cost."
        )
    if size == LARGEST:
        notes.append("That is the largest size tried: the utility was still improving.")
    if size > SIZES[-1]:
        notes.append(f"Past {SIZES[-1]} {varied} the MSE is extrapolated.")
    return notes + [
        f"{count(n, 'simulated data set')} not fitted. {reason}" for reason, n in failures.items()
    ]
