"""Reliability against its definitions, in simulation, and on ratings that cannot support it."""

import tracemalloc
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from panels import SHROUT_FLEISS, panel
from seeded import study

import crowdgauge as cg
from crowdgauge.analysis.agreement.coefficients import coefficients
from crowdgauge.analysis.agreement.reliability import measure
from crowdgauge.numerics import distances
from crowdgauge.numerics.observed_scale import observed_moments


@given(st.integers(0, 10_000), st.sampled_from([2, 5, 40]))
def test_distance_sums_equal_the_listed_pairs(seed, n_groups):
    rng = np.random.default_rng(seed)
    points, ticked = np.array([0.0, 0.003, 2, 7, 900]), rng.random((30, 4)) < 0.4
    codes = np.append([0, 4], rng.integers(5, size=28))
    group, weight, x = rng.integers(n_groups, size=30), rng.random(30), points[codes]
    gap = np.abs(x[:, None] - x)
    for distance, matrix in [
        (distances.Nominal(codes), gap > 0),
        (distances.Squared(x), (gap / 900) ** 2),
        (distances.Absolute(codes, points), gap / 900),
        (distances.Ratio(x), (gap / np.maximum(x[:, None] + x, 1e-9)) ** 2),
        (distances.Ticks(ticked), (ticked[:, None] != ticked).mean(axis=2)),
    ]:
        listed = (matrix * (group[:, None] == group)) @ weight
        assert distance.sums(group, weight) == pytest.approx(listed, abs=1e-6)


def test_kappas_with_unequal_numbers_of_workers():
    frame = study(3, "binary", tasks=30, workers=9).sample(frac=0.4, random_state=0)
    found = cg.reliability(cg.read_ratings(frame))
    for unit, row in (("task", "kappa_worker"), ("worker", "kappa_task")):
        answers = frame.groupby(unit)["response"]
        agreement = np.mean(
            [np.mean([a == b for a, b in permutations(y, 2)]) for _, y in answers if len(y) > 1]
        )
        share = answers.mean()[answers.size() > 1].mean()
        chance = share**2 + (1 - share) ** 2
        assert found[row].estimate == pytest.approx((agreement - chance) / (1 - chance))


@given(st.integers(0, 1000), st.sampled_from(["continuous", "binary", "ordinal"]))
def test_row_order_and_names_change_nothing(seed, scale):
    frame = study(seed, scale, tasks=25, workers=12, per_task=4, repeats=0.2)
    other = frame.sample(frac=1, random_state=seed)
    other = other.assign(task=other["task"].str[::-1], worker=other["worker"].str[::-1])
    tables = [measure(cg.read_ratings(rows, scale=scale), None, "ordinal").table for rows in (frame, other)]
    pd.testing.assert_frame_equal(*tables, atol=1e-8)


def test_a_repeat_is_not_another_worker():
    frame = study(1, "binary", tasks=30, workers=10, per_task=3)
    repeated = pd.concat([frame, *[frame[frame["worker"] == "w00000"]] * 2]).assign(
        trial=lambda rows: range(len(rows))
    )
    once, again = (cg.reliability(cg.read_ratings(rows)) for rows in (frame, repeated))
    rows = [
        "agreement",
        "kappa_worker",
        "krippendorff_alpha",
        "gwet_ac1",
        "icc_worker_single",
        "icc_worker_mean",
    ]
    pd.testing.assert_frame_equal(once.table.loc[rows], again.table.loc[rows])
    assert again["test_retest"].estimate == 1


def test_one_option_of_a_multi_answer_question_is_a_binary_one():
    frame = study(2, "binary", tasks=30, workers=10, per_task=4)
    ticks = frame.assign(response=np.where(frame["response"], "a|b", "c"))
    multi, binary = (
        cg.reliability(cg.read_ratings(ticks, scale="multi")),
        cg.reliability(cg.read_ratings(frame)),
    )
    for row in ("agreement", "kappa_worker", "krippendorff_alpha", "gwet_ac1"):
        assert multi[row].estimate == pytest.approx(binary[row].estimate)
    assert multi.labels["kappa"].tolist() == pytest.approx([binary["kappa_worker"].estimate] * 3)


def test_intervals_cover_the_population_values():
    _, task, worker, residual = observed_moments(-0.4, 2.0, 1.0)
    kappas = np.array([task, worker]) / (task + worker + residual)
    truth = pd.Series(
        np.tile(kappas, 2), ["kappa_worker", "kappa_task", "icc_worker_single", "icc_task_single"]
    )
    covered = []
    for seed in range(300):
        frame = study(seed, "binary", tasks=100, workers=40, per_task=10, task_sd=2.0, worker_sd=1.0)
        table = measure(cg.read_ratings(frame, scale="binary"), None, "nominal").table.loc[truth.index]
        covered.append((table["low"] <= truth) & (truth <= table["high"]))
    assert pd.DataFrame(covered).mean().between(0.92, 0.98).all()


@pytest.mark.parametrize("scale", ["continuous", "binary", "ordinal"])
def test_the_workers_needed_give_means_of_that_reliability(scale):
    crowd = {"tasks": 1500, "workers": 600, "task_sd": 1.5}
    found = cg.reliability(cg.read_ratings(study(0, scale, per_task=4, **crowd), scale=scale))
    needed = int(found.workers_needed.at[0.8, "workers"])
    means = (
        study(1, scale, per_task=2 * needed, **crowd)["response"]
        .to_numpy()
        .reshape(-1, 2, needed)
        .mean(axis=2)
    )
    assert np.corrcoef(means.T)[0, 1] == pytest.approx(0.81, abs=0.04)
    assert found.curve([needed - 1, needed])["estimate"].ge(0.8).tolist() == [False, True]


def test_the_latent_scale_is_kept_apart():
    ratings = cg.example("binary")
    fit = cg.fit(ratings)
    found = cg.reliability(ratings, fit)
    latent = fit.task_sd**2 / (fit.task_sd**2 + fit.worker_sd**2 + np.pi**2 / 3)
    assert found["latent_icc_worker_single"].estimate == pytest.approx(latent)
    assert found["icc_worker_single"].estimate < latent - 0.1


def test_further_terms_do_not_lower_the_reliability_of_a_mean():
    ratings = cg.read_ratings(study(4, "continuous", tasks=60, workers=12, per_task=5, speakers=6))
    grouped = cg.reliability(ratings, cg.fit(ratings, groups=["speaker"]))
    pd.testing.assert_frame_equal(grouped.table, cg.reliability(ratings).table)


@pytest.mark.parametrize("metric", ["nominal", "ordinal", "interval", "ratio"])
def test_alpha_on_many_distinct_values_takes_linear_memory(metric):
    frame = study(0, "continuous", tasks=2000, workers=20, per_task=3)
    ratings = cg.read_ratings(frame.assign(response=frame["response"].abs()))
    tracemalloc.start()
    coefficients(ratings, metric)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500 * ratings.n_ratings


def test_one_label_from_everyone():
    found = cg.reliability(panel("0 0 0 / 0 0 0 / 0 0 0", scale="binary"))
    assert found["agreement"].estimate == 1
    assert np.isnan(found["kappa_worker"].estimate)
    assert "kappa and alpha are undefined" in found.verdict()
    assert found.workers_needed.empty


@pytest.mark.parametrize(
    "text", [".1 .1 .1 / .5 .5 .5 / .9 .9 .9 / .3 .3 .3", "0 0 0 / 1 1 1 / 0 0 0 / 1 1 1"]
)
def test_exact_agreement_is_reliability_one(text):
    found = cg.reliability(panel(text))
    assert found["icc_worker_single"].estimate == found["krippendorff_alpha"].estimate == 1


def test_one_rating_per_task_says_what_to_collect():
    found = cg.reliability(panel("1.5 . / . 2.5 / 3.1 . / . 4"))
    assert found.lead is None
    assert "second worker" in found.summary()
    with pytest.raises(cg.NotEstimableError):
        found.curve([3])


def test_bad_options_are_refused():
    ratings = panel(SHROUT_FLEISS, scale="continuous")
    for call, message in [
        (lambda: cg.reliability(ratings, metric="cosine"), "cosine"),
        (lambda: cg.reliability(panel("a b / b c"), metric="interval"), "needs ordered"),
        (lambda: cg.reliability(panel("-1.5 2 / 3 4"), metric="ratio"), "0 or more"),
        (lambda: cg.reliability(ratings, cg.fit(cg.example())), "not the fit"),
        (lambda: cg.reliability(ratings).curve([0]), "1 or more"),
        (lambda: cg.reliability(ratings.to_frame()), "read_ratings"),
    ]:
        with pytest.raises(cg.CrowdgaugeError, match=message):
            call()
