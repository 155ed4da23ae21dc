"""Power of a comparison of two conditions, from the expected mean squares of a balanced design.

It follows Westfall, Kenny and Judd (2014), with two extensions: tasks may come from speakers, and a task may
be rated by only some of the workers. Counts can be arrays, to weigh many designs at once.
"""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.special import nctdtr, stdtrit

from ...checks import real, settle
from ...errors import DesignError
from ...numerics.arrays import Floats
from ...options.power import LayoutName

# The authors' calculator counts task and worker slopes by half in the degrees of freedom. We follow it, so
# that its users get the figures they know; the full weight would give a power about 0.004 higher.
_SLOPE_WEIGHT_IN_FREEDOM = 0.5


@dataclass(frozen=True)
class Variances:
    """The parts of a rating's variance. If they are shares that sum to 1, an effect is Cohen's d.

    A slope is the variance of half the effect: over workers, say, the effect has SD 2 × √`worker_slope`.

    Parameters
    ----------
    residual
        The noise in one rating.
    worker
        Between workers.
    task
        Between tasks.
    worker_task
        Of one worker's own view of one task, in both conditions.
    worker_slope
        Of the effect between workers.
    task_slope
        Of the effect between tasks.
    speaker
        Between speakers.
    speaker_slope
        Of the effect between speakers.

    Examples
    --------
    >>> cg.Variances(residual=0.5, worker=0.25, task=0.25).total
    1.0
    """

    residual: float
    worker: float = 0.0
    task: float = 0.0
    worker_task: float = 0.0
    worker_slope: float = 0.0
    task_slope: float = 0.0
    speaker: float = 0.0
    speaker_slope: float = 0.0

    def __post_init__(self) -> None:
        for part in fields(self):
            settle(self, **{part.name: real(getattr(self, part.name), part.name, least=0, most=1e100)})
        if self.residual < 1e-100:
            raise DesignError("The residual variance must be above 0.", "variances")

    @property
    def total(self) -> float:
        return sum(getattr(self, part.name) for part in fields(self))


USUAL_SHARES = Variances(
    residual=0.3, worker=0.2, task=0.2, worker_task=0.1, worker_slope=0.1, task_slope=0.1
)
"""What Westfall, Kenny and Judd suggest when nothing is known."""


@dataclass(frozen=True)
class ConditionLayout:
    """How the two conditions are laid over speakers, tasks and workers."""

    words: str
    nested: tuple[str, ...] = ()
    """Those that belong to one condition only."""
    halved: tuple[str, ...] = ()
    """Those that are split into two equal groups."""
    passes: int = 1
    """How often a worker rates each of their tasks."""

    def step(self, name: str) -> int:
        return 2 if name in self.halved else 1


LAYOUTS: dict[LayoutName, ConditionLayout] = {
    "crossed": ConditionLayout("a worker rates each of their tasks in both conditions", passes=2),
    "counterbalanced": ConditionLayout(
        "workers and tasks meet both conditions, but each pair only one", halved=("task", "worker")
    ),
    "tasks_within": ConditionLayout("each task belongs to one condition", ("task",), ("task",)),
    "workers_within": ConditionLayout("each worker rates one condition", ("worker",), ("worker",)),
    "speakers_within": ConditionLayout(
        "each speaker belongs to one condition", ("speaker", "task"), ("speaker",)
    ),
}


def contrast_error(
    variances: Variances,
    layout: ConditionLayout,
    speakers: Any,
    tasks: Any,
    workers: Any,
    workers_per_task: Any,
) -> tuple[Floats, Floats]:
    """The standard error of the difference between the conditions, and its Satterthwaite degrees of freedom.

    `speakers` is None if the tasks are not grouped; any speaker variance then counts as the tasks' own.
    """

    if speakers is None:
        task, slope = variances.task + variances.speaker, variances.task_slope + variances.speaker_slope
        variances = replace(variances, task=task, task_slope=slope, speaker=0.0, speaker_slope=0.0)
    noise = variances.residual + variances.worker_task * (layout.passes == 1)
    residual = noise / (1.0 * layout.passes * tasks * workers_per_task)

    def contribution(name: str, slope_weight: float = 1.0) -> float:
        """A level's own mean cancels out of the difference, unless it belongs to one condition."""
        mean, slope = getattr(variances, name), getattr(variances, f"{name}_slope")
        return mean + slope if name in layout.nested else slope_weight * slope

    def mean_squares(slope_weight: float) -> tuple[Floats, Floats, Floats]:
        """Per rating: of tasks or their speakers, of workers, and of the residual, which is subtracted."""
        material = contribution("task", slope_weight) / tasks
        if speakers is not None:
            material = material + contribution("speaker") / speakers
        return residual + material, residual + contribution("worker", slope_weight) / workers, -residual

    task_freedom = tasks - (2 if "task" in layout.halved + layout.nested else 1)
    worker_freedom = workers - layout.step("worker")
    freedoms = (
        task_freedom if speakers is None else speakers - layout.step("speaker"),
        worker_freedom,
        task_freedom * (worker_freedom / workers) * workers_per_task,
    )
    squares = mean_squares(_SLOPE_WEIGHT_IN_FREEDOM)
    spread = sum(
        (square / sum(squares)) ** 2 / np.maximum(df, 1) for square, df in zip(squares, freedoms, strict=True)
    )
    return 2 * np.sqrt(sum(mean_squares(1.0))), np.maximum(1 / spread, 1)


def t_power(signal: Any, freedom: Any, significance: float) -> Floats:
    """The chance that a two-sided t test rejects, when the effect is `signal` standard errors."""
    critical = -stdtrit(freedom, significance / 2)
    signal = np.minimum(signal, _certain_signal(critical))
    # Far out in a tail, where the answer is 0 to many digits, SciPy can return NaN.
    below = [np.nan_to_num(nctdtr(freedom, signal, bound)) for bound in (critical, -critical)]
    return np.clip(1 - below[0] + below[1], 0, 1)


def _certain_signal(critical: Any) -> Floats:
    """A signal that is missed less than once in a million. SciPy's time grows with the signal, without
    bound."""
    return 6 + 5 * critical


def needed_signal(freedom: Any, power: float, significance: float) -> Floats:
    """The effect, in standard errors, that is detected with the chance `power`."""
    low, high = np.zeros(np.shape(freedom)), _certain_signal(-stdtrit(freedom, significance / 2))
    for _ in range(26):
        middle = (low + high) / 2
        enough = t_power(middle, freedom, significance) >= power
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return high
