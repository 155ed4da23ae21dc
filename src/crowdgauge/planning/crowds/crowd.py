"""What we believe about a crowd: stated, taken from a paper, or learnt from a pilot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from ...beliefs import RatingBelief
from ...checks import kind_of, one_of, real, whole
from ...choice_beliefs import PRESETS, ChoiceBelief, CrowdEDBelief
from ...errors import InputError, NotEstimableError
from ...ratings import Ratings, Scale, require_ratings
from ...results import Result, count, number, plain
from . import scenarios
from .table_belief import TableBelief, pooled

Belief = RatingBelief | ChoiceBelief
Learnt = tuple[Belief, tuple[Belief, ...], tuple[str, ...]]


@dataclass(frozen=True, repr=False)
class Crowd(Result):
    """A belief about tasks and workers, with its uncertainty. Make one with a constructor below."""

    belief: Belief
    draws: tuple[Belief, ...] = ()
    """Beliefs that the pilot finds plausible. Empty for a stated crowd, which is taken as exact."""
    notes: tuple[str, ...] = ()
    source: str = "stated"
    other_view: "Crowd | None" = None
    """Binary and ordinal answers are both labels and ratings. A pilot of them gives both readings."""

    @classmethod
    def from_pilot(cls, ratings: Ratings, seed: int = 0) -> "Crowd":
        """The crowd that gave `ratings`, with the uncertainty that a pilot of that size leaves.

        Raises:
            NotEstimableError: The pilot says nothing about quality; the message says what to collect.
        """
        require_ratings(ratings, "pilot")
        seed = whole(seed, "seed", least=0)
        views, refusals = [], []
        for learn in _learners(ratings):
            try:
                views.append(cls(*learn(ratings, seed), source=_pilot_source(ratings)))
            except NotEstimableError as refusal:
                refusals.append(refusal)
        if not views:
            raise refusals[0]
        return replace(views[0], other_view=views[1] if len(views) > 1 else None)

    @classmethod
    def typical(cls, answer_accuracy: float, options: int | None = None, labels: Sequence[str] = ()) -> Self:
        """Choice tasks whose single answers are right this often, in a crowd as uneven as real ones.

        There are 2 options unless `options` or `labels` say.
        """
        from .typical import typical_beliefs

        accuracy = real(answer_accuracy, "answer_accuracy", above=0, most=0.999)
        named = CrowdEDBelief((len(labels) or 2) if options is None else options, labels=tuple(labels))
        draws = typical_beliefs(accuracy, named.options, named.labels)
        note = "How much tasks and workers differ is assumed from real crowds. A pilot would measure it."
        return cls(pooled(draws), draws, (note,))

    @classmethod
    def choice(
        cls,
        options: int | None = None,
        hard_share: float = 0.0,
        alpha: float = 7.6,
        beta: float = 2.3,
        *,
        labels: Sequence[str] = (),
        training: float = 0.0,
        tick_share: float | None = None,
    ) -> Self:
        """CrowdED's model of multiple-choice tasks. There are 9 options unless `options` or `labels` say."""
        options = (len(labels) or 9) if options is None else options
        return cls(CrowdEDBelief(options, hard_share, alpha, beta, tuple(labels), training, tick_share))

    @classmethod
    def continuous(
        cls, mean: float = 0.593, task_sd: float = 0.267, worker_sd: float = 0.098, residual_sd: float = 0.224
    ) -> Self:
        """Slider ratings. The defaults are the estimates of Fernández et al., on a scale from 0 to 1."""
        return cls(RatingBelief("continuous", mean, task_sd, worker_sd, residual_sd))

    @classmethod
    def binary(cls, mean: float = -1.043, task_sd: float = 2.827, worker_sd: float = 1.055) -> Self:
        """Yes or no ratings, on the logit scale. The defaults are the estimates of Fernández et al."""
        return cls(RatingBelief("binary", mean, task_sd, worker_sd))

    @classmethod
    def ordinal(
        cls,
        mean: float = 0.0,
        task_sd: float = 2.0,
        worker_sd: float = 1.0,
        thresholds: Sequence[float] = (-3.6, -1.2, 1.2, 3.6),
    ) -> Self:
        """Ordered categories, on the logit scale. The default is a five-point scale."""
        return cls(RatingBelief("ordinal", mean, task_sd, worker_sd, thresholds=tuple(thresholds)))

    @classmethod
    def scenario(cls, name: str) -> Self:
        """One of the 24 scenarios of Fernández et al., such as "wvtm"."""
        return cls(scenarios.scenario(name), source=f"scenario {name.strip().lower()} of Fernández et al.")

    @classmethod
    def preset(cls, name: str) -> Self:
        """One of the ten experiments in Table 3 of Zaveri et al., such as "weather-sentiment"."""
        name = one_of(name, "preset", PRESETS)
        return cls(PRESETS[name].belief, source=f"preset {name} of Zaveri et al.")

    @property
    def scale(self) -> Scale:
        return self.belief.scale

    def view(self, kind: type[Belief]) -> "Crowd | None":
        """This crowd, led by a belief of that class; None if it cannot be read that way."""
        if isinstance(self.belief, kind):
            return self
        return self.other_view and replace(self.other_view, other_view=replace(self, other_view=None))

    def describe(self) -> str:
        """The crowd in one line."""
        return f"{_described(self.belief)} ({self.source})"

    def summary(self) -> str:
        return "\n".join([f"{self.describe()}.", *self.notes])

    def to_dict(self) -> dict[str, Any]:
        belief = self.belief
        tabled = isinstance(belief, TableBelief)
        facts = ("options", "labels", "answer_accuracy", "workload_sd")
        return {
            "scale": self.scale,
            "source": self.source,
            "description": self.describe(),
            "belief": plain({name: getattr(belief, name) for name in facts} if tabled else belief),
            "notes": [*self.notes],
        }


def require_crowd(crowd: object) -> None:
    """Refuse ratings, a path or a table where a crowd belongs."""
    if not isinstance(crowd, Crowd):
        raise InputError(
            f"crowd must be a Crowd, such as Crowd.from_pilot(ratings). It is {kind_of(crowd)}.", "crowd"
        )


def _learners(ratings: Ratings) -> list[Callable[[Ratings, int], Learnt]]:
    """The ways to read a pilot, the likeliest to be meant first."""
    from .pilot_labels import learn_labels, matches_gold
    from .pilot_ratings import learn_ratings

    if ratings.scale in ("choice", "multi"):
        return [learn_labels]
    if ratings.scale == "continuous":
        return [learn_ratings]
    return [learn_labels, learn_ratings] if matches_gold(ratings) else [learn_ratings, learn_labels]


def _pilot_source(ratings: Ratings) -> str:
    sizes = (
        count(ratings.n_ratings, "answer"),
        count(ratings.n_tasks, "task"),
        count(ratings.n_workers, "worker"),
    )
    return "learnt from a pilot of {} to {} by {}".format(*sizes)


def _described(belief: Belief) -> str:
    if isinstance(belief, RatingBelief):
        spread = f"task SD {number(belief.task_sd)}, worker SD {number(belief.worker_sd)}"
        rest = f", residual SD {number(belief.residual_sd)}" if belief.scale == "continuous" else " in logits"
        return f"{belief.scale.capitalize()} ratings with {spread}{rest}"
    accuracy = f"{TableBelief.of(belief).answer_accuracy:.1%}"
    if belief.scale == "multi":
        return f"Tasks with {belief.options:,} options to tick, each judged rightly {accuracy} of the time"
    return f"Tasks with {belief.options:,} options, where {accuracy} of single answers are right"
