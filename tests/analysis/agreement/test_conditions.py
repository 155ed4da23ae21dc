"""Reliability within conditions and of their means, against the analysis of variance, lme4 and split halves."""

import numpy as np
import pandas as pd
import pytest

import crowdgauge as cg
from crowdgauge.numerics.condition_moments import ConditionMoments

SHAPE = SYSTEMS, TASKS, WORKERS = 6, 8, 10


def cube(seed=0):
    """Simulated, with heavy-tailed noise of variance 1. Within a system, one rating's reliability is 0.5 / 2."""
    random = np.random.default_rng(seed)
    sds = {
        (SYSTEMS, 1, 1): 1.5,
        (SYSTEMS, TASKS, 1): 0.5**0.5,
        (1, 1, WORKERS): 0.5,
        (SYSTEMS, 1, WORKERS): 0.5,
    }
    return (
        sum(random.normal(0, sd, shape) for shape, sd in sds.items()) + random.standard_t(6, SHAPE) / 1.5**0.5
    )


def frame(values):
    system, task, worker = np.indices(SHAPE).reshape(3, -1)
    columns = {"task": system * TASKS + task, "worker": worker, "response": values.ravel()}
    return pd.DataFrame({**columns, "system": [f"s{code}" for code in system]})


def test_a_complete_design_gives_the_analysis_of_variance():
    y = cube()
    systems, tasks, cells, workers = (y.mean(axis, keepdims=True) for axis in ((1, 2), 2, 1, (0, 1)))
    residual = np.sum((y - tasks - cells + systems) ** 2) / (SYSTEMS * (TASKS - 1) * (WORKERS - 1))
    by_task = WORKERS * np.sum((tasks - systems) ** 2) / (SYSTEMS * (TASKS - 1))
    by_cell = TASKS * np.sum((cells - systems) ** 2) / (SYSTEMS * (WORKERS - 1))
    interaction = (
        TASKS * np.sum((cells - systems - workers + y.mean()) ** 2) / ((SYSTEMS - 1) * (WORKERS - 1))
    )
    by_system = TASKS * WORKERS * systems.var(ddof=1)
    task, error = (by_task - residual) / WORKERS, residual + (by_cell - residual) / TASKS
    expected = [
        task / (task + error),
        task / (task + error / WORKERS),
        1 - interaction / by_system,
        1 - (interaction + by_task - residual) / by_system,
    ]
    reliability = cg.reliability(cg.read_ratings(frame(y)))
    np.testing.assert_allclose(reliability.by_condition.loc["system", "estimate"], expected)
    assert f"same system it is {expected[1]:.2f}" in reliability.verdict()


def test_order_and_names_change_nothing():
    table = frame(cube()).sample(frac=0.8, random_state=0)
    other = table.sample(frac=1, random_state=1).rename(columns={"system": "v3"})
    other = other.assign(task=999 - other["task"], worker=99 - other["worker"])
    first, second = (cg.reliability(cg.read_ratings(one)).by_condition for one in (table, other))
    np.testing.assert_allclose(first.loc["system"], second.loc["v3"])


def test_the_interval_within_conditions_covers():
    system, task, worker = np.indices(SHAPE).reshape(3, -1)
    moments = (
        ConditionMoments(cube(seed).ravel(), system * TASKS + task, worker, system) for seed in range(300)
    )
    _, low, high = np.transpose([one.within(0.95) for one in moments])
    assert 0.92 < np.mean((low < 0.25) & (high > 0.25)) < 0.995


def test_a_listening_test_against_lme4_and_split_halves(shared):
    ratings = cg.read_ratings(shared / "data/continuous/mushra_codec/ratings.csv")
    found = cg.reliability(ratings).by_condition.loc["system", "estimate"]
    # lmer(response ~ (1 | task) + (1 | worker) + (1 | system) + (1 | system:worker))
    task, worker, interaction, residual = 87.789, 103.256, 70.249, 258.121
    assert found["within_single"] == pytest.approx(task / (task + worker + interaction + residual), abs=0.015)
    table, random, halves = ratings.to_frame(), np.random.default_rng(0), []
    for _ in range(20):
        half = (random.permutation(ratings.n_workers) % 2)[ratings.worker]
        halves.append(
            table.groupby(["system", half], observed=True)["response"].mean().unstack().corr().iloc[0, 1]
        )
    assert found["means"] == pytest.approx(2 * np.mean(halves) / (1 + np.mean(halves)), abs=0.005)


def test_means_with_other_tasks_are_as_if_each_speaker_were_one_task():
    random = np.random.default_rng(1)
    speaker, word, worker = np.indices((12, 6, 5)).reshape(3, -1)
    response = random.normal(0, 2, 12)[speaker] + random.normal(size=len(speaker)) + 2 * (speaker < 6)
    rows = pd.DataFrame({"task": speaker * 6 + word, "worker": worker, "response": response})
    rows = rows.assign(source=[f"s{code}" for code in speaker], arm=np.where(speaker < 6, "a", "b"))
    by_speaker = rows.groupby(["source", "worker", "arm"], as_index=False)["response"].mean()

    def anew(table):
        return cg.reliability(cg.read_ratings(table)).by_condition.loc["arm", "means_other_tasks"].tolist()

    assert anew(rows) == pytest.approx(anew(by_speaker.rename(columns={"source": "task"})))
    assert anew(rows)[0] < anew(rows.drop(columns="source"))[0]
