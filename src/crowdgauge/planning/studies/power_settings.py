"""The settings of a power question. Like the study's other settings, this imports no numerical library."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class PowerSettings:
    """A comparison of two conditions to size the study for."""

    effect: float | None = None
    """Size the study to detect this difference between two conditions: in rating units with a pilot or a
    stated crowd, or else as Cohen's d."""
    power: float | None = None
    """The chance of detecting the effect. Default: 0.8."""
    significance: float | None = None
    """The level of the two-sided test. Default: 0.05."""
    comparison: (
        Literal["crossed", "counterbalanced", "tasks_within", "workers_within", "speakers_within"] | None
    ) = None
    """How the conditions are laid out. Default: tasks_within, in which each task belongs to one condition."""
    speakers: int | None = None
    """The speakers that the tasks come from, if their number is fixed."""
    speaker_cost: float | None = None
    """The cost of one speaker. With this the number of speakers is chosen."""
    tasks_per_speaker: int | None = None
    """Over both conditions, if fixed."""
    max_tasks_per_speaker: int | None = None
    """The most to take from one speaker, where their number is chosen. Default: 60."""
    task_cost: float | None = None
    """The cost of making one task. Default: 0."""
    speaker_effect_sd: float | None = None
    """How much the effect differs between speakers, in the effect's units."""
    variances: str | None = None
    """Variance shares, as in residual=0.4,worker=0.2,task=0.3,worker_slope=0.1. The other parts are
    worker_task, task_slope, speaker and speaker_slope."""
    by: str | None = None
    """The pilot's column of conditions, if it had several."""
    speaker: str | None = None
    """The pilot's column of speakers."""
