"""Does promised power come true? Simulates each study and counts how often `compare` finds the effect.

Usage: python benchmarks/power.py [REPLICATES]
"""

import sys
from functools import partial

from timing import cpu_seconds, print_table

# isort: split
import numpy as np
import pandas as pd

import crowdgauge as cg
from crowdgauge.numerics.observed_scale import observed_moments
from crowdgauge.planning.simulation.assignment import assign_workers
from crowdgauge.runner.run import each, run

SPEAKERS = cg.Variances(0.4, 0.2, 0.1, worker_slope=0.02, task_slope=0.03, speaker=0.2, speaker_slope=0.05)


def trials(found, rng):
    """The task, the worker and the condition (-1 or 1) of each rating."""
    size, layout = found.sizing, found.layout
    if layout in ("counterbalanced", "workers_within"):
        # Half of a task's workers are even-numbered, and half odd.
        halves = (
            assign_workers(rng, size.tasks, size.workers // 2, size.workers_per_task // 2, "balanced")
            for _ in "ab"
        )
        worker = np.hstack([2 * rows + odd for odd, rows in enumerate(halves)]).ravel()
    else:
        worker = assign_workers(rng, size.tasks, size.workers, size.workers_per_task, "balanced").ravel()
    task = np.repeat(np.arange(size.tasks), size.workers_per_task)
    if layout == "crossed":
        return np.tile(task, 2), np.tile(worker, 2), np.repeat([-1, 1], len(task))
    speaker = task * (size.speakers or 1) // size.tasks
    parity = {
        "counterbalanced": task + worker,
        "tasks_within": task,
        "workers_within": worker,
        "speakers_within": speaker,
    }
    return task, worker, 2 * (parity[layout] % 2) - 1


def detected(found, rng):
    task, worker, side = trials(found, rng)
    size, parts = found.sizing, vars(found.variances)
    levels = {"task": task, "worker": worker, "speaker": task * (size.speakers or 1) // size.tasks}

    def effects(name, level):
        return rng.normal(0, parts[name] ** 0.5, level.max() + 1)[level]

    response = side * found.effect / 2 + effects("residual", np.arange(len(task)))
    response += effects("worker_task", task * size.workers + worker)
    for name, level in levels.items():
        response += effects(name, level) + side * effects(f"{name}_slope", level)
    ratings = cg.read_ratings(pd.DataFrame({**levels, "response": response, "condition": side}))
    return [
        cg.compare(ratings, "condition", ["speaker"] * bool(size.speakers)).contrasts["p_value"].iloc[0]
        < 0.05
    ]


def detected_in_categories(belief, shift, found, rng):
    task, worker, side = trials(found, rng)
    task_effects, worker_effects = belief.draw_effects(found.sizing.tasks, found.sizing.workers, rng)
    response = belief.draw_responses(task_effects[task] + worker_effects[worker] + side * shift, rng)
    table = pd.DataFrame({"task": task, "worker": worker, "response": response, "condition": side})
    ratings = cg.read_ratings(table, scale=belief.scale)
    return [cg.compare(ratings, "condition").contrasts["p_value"].iloc[0] < 0.05]


def category_row(belief, shift, replicates):
    """The conditions lie `shift` logits either side of the mean; the plan sees only the ratings as
    numbers."""
    low, middle, high = (
        observed_moments(belief.mean + step, belief.task_sd, belief.worker_sd, belief.thresholds or (0.0,))
        for step in (-shift, 0, shift)
    )
    variances = cg.Variances(residual=middle[3], worker=middle[2], task=middle[1])
    found = cg.plan_power(high[0] - low[0], variances, workers_per_task=5)
    return row(found, replicates, partial(detected_in_categories, belief, shift), f"{belief.scale}, ")


def studies():
    for layout in ("crossed", "counterbalanced", "tasks_within", "workers_within"):
        yield cg.power(0.5, tasks=16, workers=20, layout=layout)
    yield cg.plan_power(0.5)
    yield cg.plan_power(0.5, layout="workers_within", task_cost=0.5)
    yield cg.plan_power(0.5, SPEAKERS, speaker_cost=30, task_cost=0.4)
    yield cg.plan_power(0.8, SPEAKERS, speaker_cost=30, task_cost=0.4, layout="speakers_within")


def row(found, replicates, test=detected, scale=""):
    outcome = run(each(test, 1), [found], replicates, execution=cg.Execution(cores=1))
    seen = f"{outcome.mean[0, 0]:.3f} ± {outcome.error[0, 0]:.3f}"
    return [
        scale + found.layout,
        found.sizing.describe(),
        found.cohens_d,
        f"{found.power:.3f}",
        seen,
        outcome.failed[0],
    ]


def rows(replicates):
    yield from (row(found, replicates) for found in studies())
    yield category_row(cg.Crowd.binary().belief, 0.8, replicates // 2)
    yield category_row(cg.Crowd.ordinal().belief, 0.55, replicates // 2)


if __name__ == "__main__":
    replicates = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print_table(
        ["ConditionLayout", "Study", "d", "promised", "found by compare", "failed fits"],
        rows(replicates),
    )
    print()
    questions = {"Tasks and workers open": {}, "Speakers open too": {"speaker_cost": 30, "task_cost": 0.4}}
    times = (
        [name, cpu_seconds(lambda asked=asked: cg.plan_power(0.5, **asked))]
        for name, asked in questions.items()
    )
    print_table(["Search", "CPU seconds"], times)
