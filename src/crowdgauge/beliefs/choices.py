"""What we believe about choice tasks and the workers who answer them.

Every belief draws the same arrays, so one simulator serves stated and learnt crowds. A worker who attends to
a task answers it correctly with probability logistic(task ease + worker skill).
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..checks import real, settle, whole
from ..errors import DesignError
from ..numerics.arrays import Flags, Floats, Ints
from ..options.crowd import CrowdOptions
from ..scales import choice, multi
from ..scales.scale import Scale

MOST_OPTIONS = 1_000
MOST_TICKED_OPTIONS = 100

# Keeps log odds finite where a draw is exactly 0 or 1.
_EDGE = 1e-12
_USUAL = choice.SCALE.usual_crowd


@dataclass(frozen=True)
class TaskDraw:
    """A value per task."""

    truth: NDArray[Any]
    """The right option; where several can be right, a row of flags per task."""
    ease: Floats
    """Log odds of a right answer from a worker of skill 0."""
    lure: Ints | None = None
    """A wrong option that attracts workers. It is never the truth."""
    pull: Floats | None = None
    """The chance that a wrong answer goes to the lure; otherwise it is any wrong option."""
    hard: Flags | None = None


@dataclass(frozen=True)
class WorkerDraw:
    """A value per worker."""

    skill: Floats
    """Log odds added to a task's ease."""
    spam: Floats | None = None
    """The chance of answering without regard to the task."""
    habit: Ints | None = None
    """The option given when spamming; -1, or no array, for any option at random."""
    workload: Floats | None = None
    """Relative appetite for tasks, which a random assignment follows."""

    @property
    def ability(self) -> Floats:
        """Skill as a probability: the paper's w."""
        return 0.5 + 0.5 * np.tanh(self.skill / 2)


class ChoiceBelief(ABC):
    """A population of choice tasks and of workers. Subclasses are frozen dataclasses."""

    options: int
    labels: tuple[str, ...] = ()
    """The options' names; empty for the default ones."""

    @property
    def scale(self) -> Scale:
        return choice.SCALE

    @property
    def names(self) -> tuple[str, ...]:
        """The labels, or else letters: digits would read back from a file as ordered ratings."""
        if self.labels or self.options <= len(ascii_uppercase):
            return self.labels or tuple(ascii_uppercase[: self.options])
        return tuple(f"option{number:04}" for number in range(1, self.options + 1))

    @property
    def by_option(self) -> bool:
        """Whether a task stands for one option of a tick-box task, as when learnt from a pilot of those."""
        return self.labels == multi.TICKS

    @property
    def votes_per_answer(self) -> int:
        return self.options if self.scale.has_ticks else 1

    @abstractmethod
    def draw_tasks(self, rng: np.random.Generator, n: int) -> TaskDraw:
        """`n` independent tasks."""

    @abstractmethod
    def draw_workers(self, rng: np.random.Generator, n: int) -> WorkerDraw:
        """`n` independent workers."""

    def skill_after_screening(self, rng: np.random.Generator, skill: Floats, correct: Floats) -> Floats:
        """Each worker's skill in stage two, given their right answers in stage one. By default it stays."""
        return skill


@dataclass(frozen=True)
class CrowdEDBelief(ChoiceBelief):
    """The model of Zaveri et al.: P(right) = t w / (t w + (1 - w) / n), or log odds of log(t n) + logit(w).

    Easy tasks have t ~ U(0.5, 1), hard ones t ~ U(0, 0.5); ability w ~ Beta(alpha, beta); n is `options`.
    """

    options: int = _USUAL["options"]
    hard_share: float = _USUAL["hard_share"]
    alpha: float = _USUAL["alpha"]
    beta: float = _USUAL["beta"]
    labels: tuple[str, ...] = ()
    training: float = 0.0
    """Log odds that a worker gains by going through stage one. The paper gives no evidence for any."""
    tick_share: float | None = None
    """Makes questions with several right answers: the chance that each option beyond the first is right too.
    A worker then judges every option on its own, as a question with n = 2."""

    def __post_init__(self) -> None:
        most = MOST_OPTIONS if self.tick_share is None else MOST_TICKED_OPTIONS
        labels = tuple(str(label).strip() for label in self.labels)
        settle(self, options=whole(self.options, "options", least=2, most=most), labels=labels)
        CrowdOptions.check_fields(self)
        if self.labels and not len(set(self.labels) - {""}) == len(self.labels) == self.options:
            raise DesignError(f"labels must be {self.options} different names, one per option.", "labels")

    @property
    def scale(self) -> Scale:
        return choice.SCALE if self.tick_share is None else multi.SCALE

    @property
    def guess_options(self) -> int:
        """The n of the formula: how many options a worker guesses among."""
        return self.options if self.tick_share is None else 2

    def draw_tasks(self, rng: np.random.Generator, n: int) -> TaskDraw:
        hard = rng.random(n) < self.hard_share
        ease = ease_of((rng.random(n) + ~hard) / 2, self.guess_options)
        truth: NDArray[Any] = rng.integers(self.options, size=n, dtype=np.int32)
        if self.tick_share is not None:
            further = rng.random((n, self.options)) < self.tick_share
            truth = further | (truth[:, None] == range(self.options))
        return TaskDraw(truth, ease, hard=hard)

    def draw_workers(self, rng: np.random.Generator, n: int) -> WorkerDraw:
        return WorkerDraw(skill_of(rng.beta(self.alpha, self.beta, n)))

    def skill_after_screening(self, rng: np.random.Generator, skill: Floats, correct: Floats) -> Floats:
        return skill + self.training


def ease_of(t: Floats, options: int) -> Floats:
    """The log odds that the paper's t stands for."""
    return np.log((t + _EDGE) * options)


def skill_of(ability: Floats) -> Floats:
    """The log odds of the paper's abilities."""
    return np.log((ability + _EDGE) / (1 - ability + _EDGE))


def beta_from_mean(mean: float, spread: float) -> tuple[float, float]:
    """Alpha and beta from the paper's other form: mean ability a and spread v, both between 0 and 1."""
    mean, spread = real(mean, "mean", above=0, below=1), real(spread, "spread", above=0, below=1)
    unit = min(mean, 1 - mean) * spread
    return mean / unit, (1 - mean) / unit


@dataclass(frozen=True)
class PastExperiment:
    """A row of the paper's Table 3. None stands where the paper prints no value."""

    tasks: int
    workers: int | None
    gold_tasks: int | None
    workers_per_task: int
    options: int
    accuracy: float

    @property
    def belief(self) -> CrowdEDBelief:
        """The paper's recipe: alpha is ten times the accuracy, and beta is the rest of ten."""
        return CrowdEDBelief(self.options, alpha=10 * self.accuracy, beta=10 * (1 - self.accuracy))


PRESETS = {
    "fashion": PastExperiment(24457, 1470, None, 3, 3, 0.942),
    "sentiment-popularity": PastExperiment(10000, 5000, 10000, 20, 2, 0.893),
    "weather-sentiment": PastExperiment(6000, 300, 6000, 5, 5, 0.704),
    "query-relevance": PastExperiment(98453, 766, 98453, 5, 2, 0.408),
    "wikipedia-images": PastExperiment(984, None, 34, 3, 5, 0.896),
    "company-categories": PastExperiment(7335, None, 183, 3, 6, 0.818),
    "hate-speech": PastExperiment(24783, None, 54, 3, 2, 0.563),
    "dbpedia-datatypes": PastExperiment(850, 31, 341, 5, 2, 0.470),
    "dbpedia-objects": PastExperiment(509, 35, 509, 5, 2, 0.890),
    "dbpedia-interlinks": PastExperiment(223, 31, 223, 5, 2, 0.940),
}
