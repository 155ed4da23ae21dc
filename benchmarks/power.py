"""Does promised power come true? Runs each plan on its own sheet, and counts how often `compare` finds the effect.

Usage: python benchmarks/power.py [REPLICATES] [stated] [categories] [pilots]
"""

import sys
from dataclasses import dataclass
from functools import partial

from timing import cpu_seconds, print_table

# isort: split
import numpy as np
import pandas as pd

import crowdgauge as cg
from crowdgauge.numerics.observed_scale import observed_moments
from crowdgauge.planning.power.formula import LAYOUTS, USUAL_SHARES
from crowdgauge.runner.run import each, run

SPEAKERS = cg.Variances(0.4, 0.2, 0.1, worker_slope=0.02, task_slope=0.03, speaker=0.2, speaker_slope=0.05)
COSTS = {"speaker_cost": 30, "task_cost": 0.4}


@dataclass(frozen=True)
class Truth:
    """Normal effects. With `cuts` they are logits, and a rating is the number of cuts that it passes."""

    variances: cg.Variances
    effect: float
    cuts: tuple[float, ...] = ()
    mean: float = 0.0
    spread: float = 1.0
    """The SD of the second condition's speakers, over the first's."""

    def ratings(self, trials, rng):
        parts, side = vars(self.variances), trials["side"].to_numpy()

        def effects(part, levels):
            return rng.normal(0, parts[part] ** 0.5, levels.max() + 1)[levels]

        task, worker = trials["item"].to_numpy(), trials["worker"].to_numpy()
        response = self.mean + (side > 0) * self.effect
        response += effects("worker_task", pd.factorize(task * (worker.max() + 1) + worker)[0])
        for name, levels in {"task": task, "worker": worker, "speaker": trials.get("speaker", task)}.items():
            own = effects(name, np.asarray(levels)) + side * effects(f"{name}_slope", np.asarray(levels))
            response += own * (np.where(side > 0, self.spread, 1) if name == "speaker" else 1)
        scale = {0: "continuous", 1: "binary"}.get(len(self.cuts), "ordinal")
        if self.cuts:
            response = np.searchsorted(self.cuts, response + rng.logistic(size=len(side)))
        else:
            response += effects("residual", np.arange(len(side)))
        table = trials.rename(columns={"item": "task"}).assign(response=response)
        return cg.read_ratings(
            table, task="task", worker="worker", response="response", scale=scale, criterion="none"
        )

    def mean_rating(self, shift):
        sds = (self.variances.task**0.5, (self.variances.worker + self.variances.worker_slope) ** 0.5)
        return observed_moments(self.mean + shift, *sds, self.cuts)

    @property
    def difference(self):
        return self.mean_rating(self.effect)[0] - self.mean_rating(0)[0] if self.cuts else self.effect


def trials_of(plan, seed=0):
    sheet = cg.assign(plan, seed=seed).table
    columns = {"item": sheet.get("item", sheet["task"]), **sheet.filter(["worker", "speaker"])}
    table = pd.DataFrame({name: pd.factorize(ids)[0] for name, ids in columns.items()})
    return table.assign(side=np.where(sheet["condition"] == plan.assumed.conditions[1], 1, -1))


def detected(truth, trials, rng):
    ratings = truth.ratings(trials, rng)
    found = cg.compare(ratings, "side", ["speaker"] * ("speaker" in trials), method="reml")
    return [found.contrasts["p_value"].iloc[0] < 0.05]


def planned_and_detected(truth, asked, pilot_trials, rng):
    """A fresh pilot, the plan that it leads to with no options, and one run of that plan."""
    plan = cg.plan_power(truth.difference, truth.ratings(pilot_trials, rng), by="side", **asked)
    return [plan.power, *detected(truth, trials_of(plan), rng), plan.sizing.speakers or plan.sizing.tasks]


def simulated(test, size, setting, replicates):
    outcome = run(each(test, size), [setting], replicates, execution=cg.Execution(cores=1))
    return outcome.mean[0], outcome.error[0], outcome.failed[0]


def counts(plan):
    size = plan.sizing
    return [f"`{plan.layout}`", size.speakers or "", size.tasks, size.workers, size.workers_per_task]


def row(name, plan, truth, replicates):
    (found,), (error,), failed = simulated(partial(detected, truth), 1, trials_of(plan), replicates)
    return [name, *counts(plan), f"{plan.power:.3f}", f"{found:.3f} ± {error:.3f}", failed]


def stated(replicates):
    for layout in ("crossed", "counterbalanced", "tasks_within", "workers_within"):
        plan = cg.power(0.5, tasks=16, workers=20, layout=layout)
        yield row("d = 0.5", plan, Truth(USUAL_SHARES, 0.5), replicates)
    for effect, layout in [(1.2, "tasks_within"), (1.2, "crossed"), (0.7, "tasks_and_workers_within")]:
        plan = cg.plan_power(effect, layout=layout)
        yield row(f"d = {effect}", plan, Truth(USUAL_SHARES, effect), replicates)
    for layout in LAYOUTS:
        if "speaker" in LAYOUTS[layout].nested or layout == "tasks_within":
            for effect in (0.8, 1.4):
                plan = cg.plan_power(effect, SPEAKERS, layout=layout, **COSTS)
                yield row(f"d = {effect}", plan, Truth(SPEAKERS, effect), replicates)


def categories(replicates):
    """The effect is a shift in logits. The plan sees the variances of the ratings as numbers, or else the crowd."""
    for name, crowd, shifts in (
        ("Binary", cg.Crowd.binary(), (1.6, 4)),
        ("Ordinal", cg.Crowd.ordinal(), (1.1, 3)),
    ):
        belief = crowd.belief
        for shift in shifts:
            latent = cg.Variances(1, worker=belief.worker_sd**2, task=belief.task_sd**2)
            truth = Truth(latent, shift, belief.thresholds or (0.0,), belief.mean)
            _, task, worker, residual = np.mean([truth.mean_rating(0), truth.mean_rating(shift)], axis=0)
            plan = cg.plan_power(truth.difference, cg.Variances(residual, worker, task))
            yield row(f"{name}, {truth.difference:.2f}", plan, truth, replicates)
            if shift == shifts[0]:
                plan = cg.plan_power(truth.difference, crowd)
                yield row(f"{name}, {truth.difference:.2f}, from the crowd", plan, truth, replicates)


def pilots(replicates):
    small = {"tasks": 48, "workers": 12, "workers_per_task": 4}
    logits = cg.Variances(1, worker=0.5, task=2)
    varied = cg.Variances(1, worker=0.5, task=2, worker_slope=0.25)
    cases = [
        ("Continuous", Truth(SPEAKERS, 0.8), {"speakers": 8, "layout": "speakers_within"}),
        (
            "One arm's SD tripled",
            Truth(SPEAKERS, 1.8, spread=3),
            {"speakers": 12, "layout": "speakers_within"},
        ),
        ("Continuous", Truth(SPEAKERS, 0.7), {"speakers": 4}),
        ("Continuous", Truth(USUAL_SHARES, 0.6), {"layout": "crossed"}),
        ("Continuous", Truth(USUAL_SHARES, 0.6), {"layout": "counterbalanced"}),
        ("Continuous", Truth(USUAL_SHARES, 0.8), {"layout": "workers_within"}),
        ("Binary", Truth(varied, 1.3, (0.0,), -2.0), {}),
        ("Ordinal", Truth(varied, 1.0, (-3.6, -1.2, 1.2, 3.6)), {}),
        ("Binary, one effect for all workers", Truth(logits, 1.3, (0.0,), -2.0), {}),
        ("Ordinal, one effect for all workers", Truth(logits, 1.0, (-3.6, -1.2, 1.2, 3.6)), {}),
    ]
    for name, truth, design in cases:
        pilot = cg.power(0.5, **small | design)
        means, errors, failed = simulated(
            partial(planned_and_detected, truth, {}), 3, trials_of(pilot), replicates
        )
        yield [name, *counts(pilot), f"{means[0]:.3f}", f"{means[1]:.3f} ± {errors[1]:.3f}", failed]


if __name__ == "__main__":
    replicates = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    headings = [
        "Ratings",
        "Layout",
        "Speakers",
        "Tasks",
        "Workers",
        "Per task",
        "Promised",
        "Found",
        "Failed",
    ]
    for part in (stated, categories, pilots):
        if part.__name__ in sys.argv or len(sys.argv) < 3:
            print_table(headings, part(replicates))
            print()
    pilot = Truth(SPEAKERS, 0.5).ratings(
        trials_of(cg.power(0.5, speakers=12, tasks=120, workers=20, workers_per_task=5)),
        np.random.default_rng(0),
    )
    questions = {"Tasks and workers open": {}, "Speakers open too": COSTS}
    questions["The same, from a pilot of 600 ratings"] = {**COSTS, "variances": pilot, "by": "side"}
    times = ([name, cpu_seconds(partial(cg.plan_power, 0.5, **asked))] for name, asked in questions.items())
    print_table(["Search", "CPU seconds"], times)
