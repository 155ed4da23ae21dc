"""Reliability where tasks have one rating, cells are missing, or workers repeat tasks."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from panels import panel
from seeded import UNEVEN, impressions, study

import crowdgauge as cg
from crowdgauge.analysis.agreement.coefficients import choose_metric, coefficients

LME4 = json.loads((Path(__file__).parent / "references/lme4.json").read_text())
SCALES = ["continuous", "binary", "ordinal", "choice", "multi"]


def answers(latent, scale):
    if scale == "continuous":
        return latent
    if scale == "binary":
        return (latent > 0).astype(int)
    labels = {"ordinal": "1 2 3 4", "choice": "cat dog eel fox", "multi": "a a|b b|c c"}[scale]
    return np.array(labels.split())[np.digitize(latent, [-1, 0, 1])]


def read(task, worker, latent, scale):
    frame = pd.DataFrame({"task": task, "worker": worker, "response": answers(latent, scale)})
    return cg.read_ratings(frame.assign(trial=frame.index), scale=scale)


@pytest.mark.parametrize("scale", SCALES[1:])
def test_tasks_with_one_rating_do_not_count_towards_chance(scale):
    """The shared tasks get lopsided noise, and the others an even mix of answers."""
    rng = np.random.default_rng(0)
    task = np.append(np.repeat(np.arange(100), 3), np.arange(100, 900))
    ratings = read(task, np.arange(len(task)) % 19, rng.normal(np.where(task < 100, 1.4, 0)), scale)
    whole, shared = (
        cg.reliability(r) for r in (ratings, ratings.select(ratings.task_counts[ratings.task] > 1))
    )
    rows = shared.table.filter(regex="agreement|kappa(?!_task)|alpha|ac1|latent.*single", axis=0)
    pd.testing.assert_frame_equal(whole.table.loc[rows.index], rows)
    pd.testing.assert_frame_equal(whole.labels, shared.labels)
    assert whole["kappa_worker"].low < 0 < whole["kappa_worker"].high < 0.25


@pytest.mark.parametrize("name", UNEVEN)
def test_every_form_with_gaps_and_repeats_against_lme4(name):
    design, expected = UNEVEN[name], np.array(LME4[name])
    found = cg.reliability(cg.read_ratings(impressions(**design), scale=design["scale"]))
    single = found.table.loc[["icc_1_1", "icc_2_1", "icc_3_1"]]
    # Form 1 is the analysis of variance, which is REML only in a balanced design.
    assert (np.abs(single["estimate"] - expected) < [0.03, 0.005, 0.005]).all()
    assert (single["high"] - single["low"] > 0.05).all()
    k = found.workers_per_task
    means = found.table.loc[["icc_2_k", "icc_3_k"], "estimate"].tolist()
    assert means == pytest.approx((k * expected / (1 + (k - 1) * expected))[1:], abs=0.005)


@pytest.mark.parametrize("scale", ["continuous", "ordinal"])
def test_copies_of_noise_are_not_reliable(scale):
    frame = study(0, scale, tasks=300, workers=12, per_task=2, task_sd=0.0)
    copies = pd.concat([frame] * 3, ignore_index=True)
    table = cg.reliability(cg.read_ratings(copies.assign(trial=copies.index), scale=scale)).table
    assert table.loc[["icc_worker_single", "icc_1_1", "icc_2_1", "icc_3_1"], "estimate"].abs().max() < 0.12


def retest(seed, scale, task_sd, repeated):
    """Each of 20 workers rates 20 tasks, and `repeated` of them again."""
    rng = np.random.default_rng(seed)
    again = rng.random((20, 20)).argsort()[:, :repeated]
    task = np.hstack([np.tile(np.arange(20), (20, 1)), again]).ravel()
    worker = np.repeat(np.arange(20), 20 + repeated)
    latent = task_sd * rng.normal(size=20)[task] + rng.normal(size=20)[worker] + rng.normal(0, 0.5, len(task))
    ratings = read(task, worker, latent, scale)
    return coefficients(ratings, choose_metric(ratings))["test_retest"]


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("repeated", [1, 3, 20])
def test_leniency_is_not_agreement_with_oneself(scale, repeated):
    found = [retest(seed, scale, 0.0, repeated) for seed in range(40)]
    assert abs(np.mean([row.estimate for row in found])) < 0.2 / repeated**0.5  # 3.5 standard errors
    assert sum(row.low <= 0 <= row.high for row in found) >= 35


def test_agreement_with_oneself_is_the_share_of_a_workers_own_variance_that_repeats():
    found = [retest(seed, "continuous", 0.5, 8) for seed in range(60)]
    assert np.mean([row.estimate for row in found]) == pytest.approx(0.5, abs=0.04)
    assert sum(row.low <= 0.5 <= row.high for row in found) >= 53


def test_workers_who_never_vary_have_no_agreement_with_themselves():
    task, worker = np.tile(np.arange(6), 8), np.repeat(np.arange(4), 12)
    found = cg.reliability(read(task, worker, worker - 1.5, "choice"))
    assert np.isnan(found["test_retest"].estimate)
    assert "no worker who repeats a task varies" in found.summary()


@pytest.mark.parametrize("scale", ["continuous", "ordinal", "binary", "choice"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 0 / 1 . / 0 . / 1 . / . 1", "only one task has more than one worker"),
        ("0 1 / 1 . / 0 . / 1 . / . 1", "only one task has more than one worker"),
        ("0 . / 1 . / . 0 / . 1", "no task has more than one worker"),
    ],
)
def test_what_cannot_be_estimated_comes_with_its_reason(scale, text, cause):
    analysis = cg.analyze(panel(text, scale=scale))
    assert f"Reliability cannot be estimated, because {cause}." in analysis.summary()
    assert analysis.reliability.table["estimate"].dropna().index.difference(["agreement", "kappa_task"]).empty


def test_shared_tasks_that_all_got_one_rating_are_the_reason():
    found = cg.reliability(panel("2.5 2.5 / 2.5 2.5 / 1.1 . / . 7.3 / 4.2 .", scale="continuous"))
    assert found.verdict().endswith("because all ratings on shared tasks are the same.")


def test_one_workers_repeats_say_nothing_of_other_workers():
    task = np.tile(np.arange(20), 2)
    latent = task + np.random.default_rng(0).normal(size=40)
    found = cg.reliability(read(task, task % 4, latent, "continuous"))
    assert found.lead is None
    assert found["test_retest"].estimate > 0.9
