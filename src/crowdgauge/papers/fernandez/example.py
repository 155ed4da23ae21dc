"""The bundled example: simulated ratings like those in section 4 of Fernández et al. (2019)."""

from typing import Literal

import numpy as np

from ...beliefs.ratings import scenario
from ...errors import InputError
from ...numerics.arrays import Floats
from ...numerics.ranks import centred_ranks
from ...planning.simulation.simulate import numbered
from ...ratings import Account, Ratings

ExampleScale = Literal["continuous", "binary"]
REFERENCE = "f3_f2"
"""The column with each token's simulated F3 − F2 distance in Hz. A better /r/ has a smaller one."""

_TOKENS, _WORKERS = 40, 291
_SCENARIOS = {"continuous": "wvwm", "binary": "wbwm"}
_REFERENCE_CORRELATION = -0.81
_REFERENCE_MEAN, _REFERENCE_SD = 1100.0, 330.0

_NOTE = (
    "These ratings are simulated from the estimates of Fernández et al. (2019) for 291 listeners judging 40 "
    f"children's /r/ sounds. So is the acoustic reference {REFERENCE}, which is lower for a better /r/."
)


def example(scale: ExampleScale = "continuous") -> Ratings:
    """Simulated slider or correct/incorrect ratings of 40 speech tokens by 291 workers.

    Both scales rate the same tokens. The column `f3_f2` is a simulated acoustic reference. Slider ratings
    follow the paper's normal model, so some fall outside 0 to 1.

    Parameters
    ----------
    scale
        "continuous" for the slider, or "binary".

    Returns
    -------
    Ratings
        Every worker rates every token.

    Examples
    --------
    >>> cg.example().n_ratings
    11640
    """
    if scale not in _SCENARIOS:
        raise InputError(f"The example has the scales continuous and binary, not {scale!r}.", "scale")
    belief, rng = scenario(_SCENARIOS[scale]), np.random.default_rng(2019)
    quality, leniency, unrelated = (_standard(rng.normal(size=n)) for n in (_TOKENS, _WORKERS, _TOKENS))
    acoustic = _correlated(_standard(centred_ranks(quality)), unrelated, _REFERENCE_CORRELATION)
    task, worker = np.indices((_TOKENS, _WORKERS), dtype=np.int32).reshape(2, -1)
    response = belief.draw_responses(
        belief.task_sd * quality[task] + belief.worker_sd * leniency[worker], rng
    )
    return Ratings(
        task=task,
        worker=worker,
        response=response.round(3),
        task_ids=numbered("token", _TOKENS),
        worker_ids=numbered("listener", _WORKERS),
        scale=belief.scale,
        labels=("incorrect", "correct") if belief.scale.has_votes else (),
        covariates={REFERENCE: (_REFERENCE_MEAN + _REFERENCE_SD * acoustic).round()[task]},
        account=Account(format="simulated example", notes=(_NOTE,)),
    )


def _standard(values: Floats) -> Floats:
    """So that this one sample has the paper's spread, not merely that on average."""
    return (values - values.mean()) / values.std(ddof=1)


def _correlated(values: Floats, noise: Floats, correlation: float) -> Floats:
    apart = _standard(noise - values * (values @ noise) / (values @ values))
    return correlation * values + np.sqrt(1 - correlation**2) * apart
