"""What we believe about a crowd: stated, taken from a paper, or learnt from a pilot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from ..beliefs import RatingBelief
from ..checks import one_of
from ..choice_beliefs import PRESETS, ChoiceBelief, CrowdEDBelief
from ..ratings import Scale
from ..results import Result, number, plain
from . import scenarios

Belief = RatingBelief | ChoiceBelief


@dataclass(frozen=True, repr=False)
class Crowd(Result):
    """A belief about tasks and workers, with its uncertainty. Make one with a constructor below."""

    belief: Belief
    draws: tuple[Belief, ...] = ()
    """Beliefs that the pilot finds plausible. Empty for a stated crowd, which is taken as exact."""
    notes: tuple[str, ...] = ()
    source: str = "stated"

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
        """Ordered categories, on the logit scale. The default is a five-point scale with all points in use."""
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

    def summary(self) -> str:
        return "\n".join([f"{_described(self.belief)} ({self.source}).", *self.notes])

    def to_dict(self) -> dict[str, Any]:
        return {
            "scale": self.scale,
            "source": self.source,
            "belief": plain(self.belief),
            "notes": [*self.notes],
        }


def _described(belief: Belief) -> str:
    if isinstance(belief, RatingBelief):
        spread = f"task SD {number(belief.task_sd)}, worker SD {number(belief.worker_sd)}"
        rest = f", residual SD {number(belief.residual_sd)}" if belief.scale == "continuous" else " in logits"
        return f"{belief.scale.capitalize()} ratings with {spread}{rest}"
    return f"Tasks with {belief.options:,} options"
