"""Simulated study designs with no effect, shared by the tests and by benchmarks/compare.py."""

import numpy as np
import pandas as pd
from scipy import stats

import crowdgauge as cg

_CUTS = {"binary": [0.3], "rare": [2.8], "ordinal": [-2, -0.7, 0.5, 1.8]}


def study(seed, units=(10,), conditions=2, items=4, workers=24, per_task=4, scale="continuous", effect=0.0,
          unit_sd=(0.7,), change_sd=(0.4,), item_sd=0.0, item_change_sd=0.0, task_sd=0.5, worker_sd=0.6,
          worker_change_sd=0.0, kept=1.0, split_workers=False, polarised=False):  # fmt: skip
    """Units, such as speakers, in one or several arms. Each says every item in every condition.

    `unit_sd` goes by arm and `change_sd` by condition. The `effect` is added to the last arm's last condition.
    """
    rng = np.random.default_rng(seed)

    def effects(sd, *codes):
        return sd * rng.normal(size=[code.max() + 1 for code in codes])[codes]

    unit, condition, item = np.indices((sum(units), conditions, items)).reshape(3, -1)
    chances = rng.uniform(kept, 1, sum(units))
    tasks = np.flatnonzero((rng.random(len(unit)) < chances[unit]) | (item == 0))
    worker = rng.random((len(tasks), workers)).argsort()[:, :per_task].ravel()
    task = np.repeat(tasks, per_task)
    unit, condition, item = unit[task], condition[task], item[task]
    arm = np.repeat(np.arange(len(units)), units)[unit]
    cell = arm * conditions + condition
    worker += workers * cell * split_workers
    latent = (
        effects(np.resize(unit_sd, len(units))[arm], unit) + effects(item_sd, item) + effects(task_sd, task)
    )
    latent += effects(np.resize(change_sd, conditions)[condition] * (conditions > 1), unit, condition)
    latent += (
        effects(item_change_sd, item, cell)
        + effects(worker_sd, worker)
        + effects(worker_change_sd, worker, cell)
    )
    latent += rng.normal(size=len(task)) + effect * (cell == cell.max())
    if polarised:  # Both have the mean 4: one from 3, 4 and 5, the other from 1 and 5.
        level = stats.norm.cdf(latent / np.sqrt(1 + task_sd**2 + worker_sd**2))
        response = np.where(cell, 1 + 4 * (level > 0.25), 3 + (level > 0.15) + (level > 0.85))
    elif scale == "continuous":
        response = (50 + 10 * latent).round(2)
    else:
        response = np.searchsorted(_CUTS[scale], latent) + (scale == "ordinal")
    columns = {"task": task, "worker": worker, "response": response}
    columns |= {"arm": np.char.add("a", arm.astype(str))} if len(units) > 1 else {}
    columns |= {"when": np.char.add("t", condition.astype(str))} if conditions > 1 else {}
    columns |= {"src": unit + 101} if items > 1 else {}
    columns |= {"txt": np.char.add("i", item.astype(str))} if item_sd else {}
    return pd.DataFrame(columns)


def compared(frame, **options):
    """No option but the scale, which a small study's few distinct numbers may leave open."""
    ratings = cg.read_ratings(frame, scale="ordinal" if 2 < frame["response"].nunique() <= 5 else None)
    return cg.compare(ratings, [name for name in ("arm", "when") if name in frame], **options)


def plain_test(frame):
    """Welch's or the paired t test on the units' means, or on the tasks' if there are no units."""
    by, unit = "arm" if "arm" in frame else "when", "src" if "src" in frame else "task"
    means = frame.pivot_table("response", unit, by).to_numpy().T
    if np.isnan(means).any():
        return stats.ttest_ind(*(row[~np.isnan(row)] for row in means), equal_var=False).pvalue
    return stats.ttest_rel(*means).pvalue


_BETWEEN = {"units": (8, 8), "conditions": 1}
_TASKS = {"units": (40, 40), "conditions": 1, "items": 1, "unit_sd": (0,)}
_FACTORIAL = {"units": (8, 8), "items": 3}

# Each has the arguments of `study`, and an effect that the plain test finds about half the time where it is valid.
DESIGNS = {
    "speakers nested in two arms": (_BETWEEN, 0.85),
    "the same, binary": (_BETWEEN | {"scale": "binary"}, 0.9),
    "the same, ordinal": (_BETWEEN | {"scale": "ordinal"}, 0.85),
    "4 speakers an arm": (_BETWEEN | {"units": (4, 4), "items": 6}, 1.3),
    "8 varied against 24 alike": (_BETWEEN | {"units": (8, 24), "unit_sd": (1.5, 0.3)}, 1.2),
    "8 alike against 24 varied": (_BETWEEN | {"units": (8, 24), "unit_sd": (0.3, 1.5)}, 0.7),
    "1 to 10 tasks a speaker": (_BETWEEN | {"units": (7, 12), "items": 10, "kept": 0.0}, 0.8),
    "one patient, 6 visits a phase": (
        _BETWEEN | {"units": (6, 6), "items": 6, "item_sd": 0.5, "unit_sd": (0.4,)}, 0.6),
    "speakers before and after": ({}, 0.55),
    "the same, binary ": ({"scale": "binary"}, 0.6),
    "the same, ordinal ": ({"scale": "ordinal"}, 0.55),
    "5 speakers before and after": ({"units": (5,), "items": 6}, 0.85),
    "an effect that is the same for every speaker": ({"change_sd": (0,)}, 0.35),
    "speakers by words by workers, each with its own effect": (
        {"items": 6, "item_sd": 0.5, "item_change_sd": 0.25, "worker_change_sd": 0.25}, None),
    "tasks only": (_TASKS, 0.33),
    "tasks only, rare yes": (_TASKS | {"units": (100, 100), "scale": "rare"}, 0.55),
    "the same, 40 against 160": (_TASKS | {"units": (40, 160), "scale": "rare"}, None),
    "a polarising system with the same mean": (_TASKS | {"polarised": True}, None),
    "3 workers who rate everything": (_TASKS | {"workers": 3, "per_task": 3}, 0.35),
    "the same, each with their own effect": (_TASKS | {"workers": 3, "per_task": 3, "worker_change_sd": 0.2}, None),
    "5 such workers": (_TASKS | {"workers": 5, "per_task": 5, "worker_change_sd": 0.2}, None),
    "other workers in each arm": (_TASKS | {"workers": 8, "split_workers": True}, None),
    "most workers rate once or twice": (_BETWEEN | {"workers": 200}, 0.85),
    "5 systems, one of which depends on the signal": (
        {"units": (12,), "conditions": 5, "items": 2, "workers": 10, "per_task": 5, "task_sd": 0.2,
         "change_sd": (0.2, 0.2, 0.2, 0.2, 1.2), "worker_change_sd": 0.2}, None),
    "10 systems, ordinal": ({"units": (15,), "conditions": 10, "items": 2, "per_task": 3, "scale": "ordinal"}, None),
    "4 arms of unequal size and spread": (
        _BETWEEN | {"units": (6, 8, 12, 16), "items": 3, "unit_sd": (1.4, 1, 0.6, 0.4)}, None),
    "group by time": (_FACTORIAL, None),
    "group by time, 6 against 14, binary": (_FACTORIAL | {"units": (6, 14), "scale": "binary"}, None),
    "3 groups by 3 times": (
        _FACTORIAL | {"units": (6, 6, 8), "conditions": 3, "items": 2, "change_sd": (0.2, 0.4, 0.8)}, None),
}  # fmt: skip
