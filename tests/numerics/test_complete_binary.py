import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from crowdgauge.numerics.complete.binary import FITTED, SEPARATED, fit_complete_binary

REFERENCES = json.loads(Path(__file__).with_name("complete_binary_lme4.json").read_text())


def fit(*tables):
    return fit_complete_binary(np.sum(tables, axis=2), np.sum(tables, axis=1))


def parse(text):
    return np.array([[int(digit) for digit in row] for row in text.split()])


def random_table(seed):
    generator = np.random.default_rng(seed)
    tasks, workers = generator.integers(2, 14, size=2)
    task_sd, worker_sd = generator.choice([0, 0.5, 1.5, 4], size=2)
    logit = generator.normal(-1, task_sd, (tasks, 1)) + generator.normal(0, worker_sd, workers)
    return (generator.random(logit.shape) < expit(logit)).astype(int)


def dense_laplace(table, mean, task_sd, worker_sd):
    """The Laplace deviance from its definition, with a column per task and worker."""
    task, worker = np.indices(table.shape).reshape(2, -1)
    design = np.hstack([task_sd * np.eye(len(table))[task], worker_sd * np.eye(table.shape[1])[worker]])
    y, modes = table.ravel(), np.zeros(design.shape[1])
    for _ in range(60):
        p = expit(mean + design @ modes)
        hessian = np.eye(len(modes)) + design.T * (p * (1 - p)) @ design
        step = np.linalg.solve(hessian, design.T @ (y - p) - modes)
        modes += step / max(1, np.abs(design @ step).max())
    misfit = 2 * np.logaddexp(0, (1 - 2 * y) * (mean + design @ modes)).sum()
    return misfit + modes @ modes + np.linalg.slogdet(hessian)[1]


@pytest.mark.parametrize("reference", REFERENCES)
def test_equals_lme4(reference):
    fits = fit(parse(reference["table"]))
    ours = [*(values[0] for values in fits[:4]), fits.task_effects[0, 0], fits.worker_effects[0, 0]]
    assert ours == pytest.approx(reference["lme4"], abs=1e-3)
    assert -1e-4 < fits.deviance[0] - reference["lme4"][3] < 1e-6


@given(st.integers(0, 10_000))
def test_finds_a_minimum_of_the_laplace_deviance(seed):
    table = random_table(seed)
    fits = fit(table)
    if fits.status[0] == SEPARATED:
        return
    best = np.array([values[0] for values in fits[:3]])
    assert dense_laplace(table, *best) == pytest.approx(fits.deviance[0], abs=1e-7)
    for nudge in 0.01 * np.vstack([np.eye(3), -np.eye(3)]):
        assert dense_laplace(table, *(best + nudge)) > fits.deviance[0] - 1e-8


@given(st.integers(0, 10_000))
def test_order_orientation_and_batch_change_nothing(seed):
    table = random_table(seed)
    alone, among, turned = fit(table), fit(1 - table, table[::-1, ::-1]), fit(table.T)
    np.testing.assert_array_equal(among.task_effects[1, ::-1], alone.task_effects[0])
    np.testing.assert_allclose(among.intercept[0], -alone.intercept[0], atol=1e-3)
    np.testing.assert_allclose(turned.worker_sd, alone.task_sd, atol=1e-3)


def test_equal_totals_give_zero_variances_and_the_plain_logit():
    fits = fit(np.eye(5, dtype=int))
    assert (fits.task_sd[0], fits.worker_sd[0]) == (0, 0)
    assert fits.intercept[0] == pytest.approx(np.log(1 / 4), abs=1e-5)


def test_every_small_table_is_fitted_unless_no_two_workers_cross():
    tables = np.array(list(itertools.product((0, 1), repeat=12))).reshape(-1, 4, 3)
    ahead = (tables[..., None] > tables[:, :, None]).any(axis=1)
    crossing = (ahead & ahead.transpose(0, 2, 1)).any(axis=(1, 2))
    fits = fit(*tables)
    np.testing.assert_array_equal(fits.status, np.where(crossing, FITTED, SEPARATED))
    np.testing.assert_array_equal(np.isfinite(fits.task_sd), crossing)
