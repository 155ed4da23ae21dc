"""What we believe about rated tasks and the workers who rate them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..checks import bounds_of, one_of, real, settle
from ..errors import DesignError, InputError
from ..numerics.arrays import Floats
from ..numerics.clipping import Bounds, before_clipping
from ..scales import binary, continuous, scale_named, scales
from ..scales.scale import RatingScale


@dataclass(frozen=True)
class RatingBelief:
    """Equations 1 and 4 of Fernández et al.: a rating reflects `mean` + task effect + worker effect.

    Binary and ordinal parameters are on the logit scale, where the noise is standard logistic and an ordinal
    rating is at most category k with probability logistic(thresholds[k] - mean - effects).
    """

    scale: RatingScale
    mean: float
    task_sd: float
    worker_sd: float
    residual_sd: float = 0.0
    thresholds: tuple[float, ...] = ()
    task_design_effect: float = 1.0
    """How many tasks tell as much of the overall mean as one independent task; above 1 if they come in clusters."""
    worker_design_effect: float = 1.0
    bounds: Bounds | None = None
    """The ends of a slider. The mean and SDs are still those of the ratings as given."""

    def __post_init__(self) -> None:
        settle(self, scale=scale_named(one_of(self.scale, "scale", scales(lambda scale: scale.has_scores))))
        most, parameters = self.scale.largest_effect, self.scale.usual_crowd
        settle(
            self,
            mean=real(self.mean, "mean", least=-most, most=most),
            task_sd=real(self.task_sd, "task_sd", least=0, most=most),
            worker_sd=real(self.worker_sd, "worker_sd", least=0, most=most),
            residual_sd=real(self.residual_sd, "residual_sd", least=0, most=most),
            thresholds=tuple(real(cut, "thresholds", least=-most, most=most) for cut in self.thresholds),
        )
        for name in ("task_design_effect", "worker_design_effect"):
            settle(self, **{name: real(getattr(self, name), name, least=1)})
        for name in ("residual_sd", "thresholds"):
            if getattr(self, name) and name not in parameters:
                raise DesignError(f"{self.scale.noun.capitalize()} have no {name}. Leave it out.", name)
        if "residual_sd" in parameters and not (self.task_sd or self.worker_sd or self.residual_sd):
            raise DesignError("With every SD at 0 all ratings are the same. Give task_sd.", "task_sd")
        if self.bounds is not None:
            if "residual_sd" not in parameters:
                raise DesignError(f"{self.scale.noun.capitalize()} have no bounds. Leave them out.", "bounds")
            settle(self, bounds=bounds_of(self.bounds))
        rising = all(lower < upper for lower, upper in pairwise(self.thresholds))
        if "thresholds" in parameters and not (self.thresholds and rising):
            raise DesignError("thresholds must rise, one between each pair of categories.", "thresholds")

    @property
    def variances(self) -> tuple[float, float, float]:
        """Of tasks, workers and noise, with the ratings as numbers one point apart."""
        return self.scale.moments(self)[1:]

    @property
    def design_effects(self) -> tuple[float, float]:
        return self.task_design_effect, self.worker_design_effect

    def as_scores(self) -> "RatingBelief":
        """The continuous belief with the same mean and variances, and no bounds."""
        if not self.scale.has_votes:
            return replace(self, bounds=None)
        mean, *variances = self.scale.moments(self)
        task_sd, worker_sd, residual_sd = map(math.sqrt, variances)
        return RatingBelief(continuous.SCALE, mean, task_sd, worker_sd, residual_sd, (), *self.design_effects)

    @cached_property
    def _latent(self) -> "RatingBelief":
        """The parameters to draw from, so that ratings which are cut off at the bounds have this belief's."""
        if self.bounds is None:
            return self
        sds = np.array([self.task_sd, self.worker_sd, self.residual_sd])
        mean, (task_sd, worker_sd, residual_sd) = before_clipping(self.mean, sds, self.bounds)
        return replace(self, mean=mean, task_sd=task_sd, worker_sd=worker_sd, residual_sd=residual_sd)

    def draw_effects(self, tasks: int, workers: int, generator: np.random.Generator) -> tuple[Floats, Floats]:
        """The true effects of `tasks` tasks and of `workers` workers."""
        normal = generator.standard_normal(tasks + workers)
        return self._latent.task_sd * normal[:tasks], self._latent.worker_sd * normal[tasks:]

    def draw_responses(self, effects: Floats, generator: np.random.Generator) -> NDArray[Any]:
        """A response for each sum of effects, in any shape."""
        return self.scale.draw(self._latent.mean + effects, self._latent, generator)

    def truth(self, task_effects: Floats) -> NDArray[Any]:
        """The gold of tasks with these effects."""
        return self.scale.truth(self._latent.mean + task_effects, self._latent)


_BY_LAST_LETTERS = {
    "vtl": RatingBelief(continuous.SCALE, 0.593, 0.267, 0.098, 0.224),
    "vtm": RatingBelief(continuous.SCALE, 0.250, 0.025, 0.100, 0.075),
    "vth": RatingBelief(continuous.SCALE, 0.250, 0.010, 0.100, 0.010),
    "vwl": RatingBelief(continuous.SCALE, 0.650, 0.150, 0.350, 0.050),
    "vwm": RatingBelief(continuous.SCALE, 0.593, 0.267, 0.098, 0.224),
    "vwh": RatingBelief(continuous.SCALE, 0.250, 0.150, 0.010, 0.050),
    "btl": RatingBelief(binary.SCALE, -1.043, 2.827, 1.055),
    "btm": RatingBelief(binary.SCALE, -1.043, 0.925, 2.025),
    "bth": RatingBelief(binary.SCALE, -1.043, 0.425, 3.675),
    "bwl": RatingBelief(binary.SCALE, -1.043, 1.025, 0.825),
    "bwm": RatingBelief(binary.SCALE, -1.043, 2.827, 1.055),
    "bwh": RatingBelief(binary.SCALE, -1.043, 4.325, 0.150),
}

SCENARIOS = {focus + letters: belief for focus in "wt" for letters, belief in _BY_LAST_LETTERS.items()}
"""Table 1 of Fernández et al. `Crowd.scenario` explains the names."""


def scenario(name: str) -> RatingBelief:
    """The belief behind one of the paper's four-letter names."""
    # Table 1 misprints wbtm and tbtm.
    key = str(name).strip().lower().replace("btlm", "btm")
    if key not in SCENARIOS:
        raise InputError(f"No scenario {name!r}. Choose from: {', '.join(SCENARIOS)}.", field="scenario")
    return SCENARIOS[key]
