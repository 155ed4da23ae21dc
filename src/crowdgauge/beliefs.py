"""What we believe about tasks and workers, as plain parameters. A `Crowd` holds one such belief."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from .checks import one_of, real, settle
from .errors import DesignError

LARGEST_LOGIT = 100.0
LARGEST_RATING = 1e100


@dataclass(frozen=True)
class RatingBelief:
    """Equations 1 and 4 of Fernández et al.: a rating reflects `mean` + task effect + worker effect.

    Binary and ordinal parameters are on the logit scale, where the noise is standard logistic and an ordinal
    rating is at most category k with probability logistic(thresholds[k] - mean - effects).
    """

    scale: Literal["continuous", "binary", "ordinal"]
    mean: float
    task_sd: float
    worker_sd: float
    residual_sd: float = 0.0
    thresholds: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        settle(self, scale=one_of(self.scale, "scale", ("continuous", "binary", "ordinal")))
        most = LARGEST_RATING if self.scale == "continuous" else LARGEST_LOGIT
        settle(
            self,
            mean=real(self.mean, "mean", least=-most, most=most),
            task_sd=real(self.task_sd, "task_sd", least=0, most=most),
            worker_sd=real(self.worker_sd, "worker_sd", least=0, most=most),
            residual_sd=real(self.residual_sd, "residual_sd", least=0, most=most),
            thresholds=tuple(real(cut, "thresholds", least=-most, most=most) for cut in self.thresholds),
        )
        if self.scale == "continuous" and not (self.task_sd or self.worker_sd or self.residual_sd):
            raise DesignError("With every SD at 0 all ratings are the same. Give task_sd.", "task_sd")
        if self.scale != "continuous" and self.residual_sd:
            raise DesignError(f"The noise of {self.scale} ratings is fixed. Drop residual_sd.", "residual_sd")
        if self.scale != "ordinal" and self.thresholds:
            raise DesignError("Only ordinal ratings have thresholds.", "thresholds")
        rising = all(lower < upper for lower, upper in pairwise(self.thresholds))
        if self.scale == "ordinal" and not (self.thresholds and rising):
            raise DesignError("thresholds must rise, one between each pair of categories.", "thresholds")
