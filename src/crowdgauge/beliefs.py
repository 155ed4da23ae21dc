"""What we believe about tasks and workers, as plain parameters. A `Crowd` holds one such belief."""

from dataclasses import dataclass
from typing import Literal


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
