"""A crowd that is as uneven as real ones, for planning before there is a pilot."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri

from ...beliefs.table import TableBelief
from ...errors import DesignError
from ...numerics.arrays import Floats
from ...numerics.pilot.priors import (
    PULL,
    REAL_ACCURACY,
    SPAM,
    TRAP_EASE,
    TRAP_SD,
    TYPICAL_ERROR_RATE,
    WITH_GOLD,
)

_DRAWS, _TASKS, _WORKERS = 60, 600, 100


def real_accuracies(options: int, log_odds: tuple[float, float] = REAL_ACCURACY) -> Floats:
    """Equally likely shares of right answers in real crowds, all of which beat guessing."""
    mean, sd = log_odds
    return np.maximum(expit(mean + sd * ndtri((np.arange(_DRAWS) + 0.5) / _DRAWS)), 1.05 / options)


def typical_beliefs(
    accuracy: float | Floats, options: int, labels: tuple[str, ...]
) -> tuple[TableBelief, ...]:
    """Crowds from the prior that pilots start from, each made easier or harder until it has its `accuracy`."""
    if np.min(accuracy) <= 1 / options:
        raise DesignError(
            f"Guessing among {options} options is right {1 / options:.0%} of the time. "
            "answer_accuracy must be higher than that.",
            "answer_accuracy",
        )
    rng = np.random.default_rng(0)
    beliefs = []
    for share in np.broadcast_to(accuracy, _DRAWS):
        crowd = _from_prior(options, min(1.0, (1 - share) / TYPICAL_ERROR_RATE), rng)
        beliefs.append(replace(_with_accuracy(crowd, share), labels=labels))
    return tuple(beliefs)


def _from_prior(options: int, rarity: float, rng: np.random.Generator) -> TableBelief:
    def spread(typical: float, worth: float) -> float:
        return float(typical * np.sqrt(worth / rng.chisquare(worth)))

    task_kind = rng.choice(len(PULL), _TASKS, p=rng.dirichlet(WITH_GOLD.task_kinds))
    trap = (task_kind == len(PULL) - 1) & (rng.random(_TASKS) < rarity)
    ease_sd = np.hypot(spread(*WITH_GOLD.ease_sd), WITH_GOLD.class_sd / 2)
    truth = np.arange(_TASKS, dtype=np.int32) % options
    return TableBelief(
        options=options,
        task_share=np.full(_TASKS, 1 / _TASKS),
        truth=truth,
        ease=rng.normal(np.where(trap, TRAP_EASE, WITH_GOLD.ease[0]), np.where(trap, TRAP_SD, ease_sd)),
        lure=(truth + rng.integers(1, options, _TASKS, dtype=np.int32)) % options,
        pull=PULL[task_kind],
        worker_share=np.full(_WORKERS, 1 / _WORKERS),
        skill=rng.normal(0, spread(*WITH_GOLD.skill_sd), _WORKERS),
        spam=rarity * rng.choice(SPAM, _WORKERS, p=rng.dirichlet(WITH_GOLD.worker_kinds)),
        habit=np.full(_WORKERS, -1, dtype=np.int32),
    )


def _with_accuracy(belief: TableBelief, accuracy: float) -> TableBelief:
    shift, step = 0.0, 0.01
    for _ in range(30):
        current = belief.eased(shift).answer_accuracy
        if abs(current - accuracy) < 1e-5:
            break
        slope = (belief.eased(shift + step).answer_accuracy - current) / step
        shift += float(np.clip((accuracy - current) / max(slope, 1e-9), -1.5, 1.5))
    return belief.eased(shift)
