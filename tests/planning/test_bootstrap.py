import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

import crowdgauge as cg
from crowdgauge.analysis.bootstrap.panel_sizes import RaterBootstrap
from crowdgauge.analysis.bootstrap.panels import pool_of
from crowdgauge.numerics.ranks import centred_ranks, rank_correlation


def frame(binary=False, kept=1.0, tasks=20, workers=30):
    generator = np.random.default_rng(3)
    task, worker = np.indices((tasks, workers)).reshape(2, -1)
    truth = generator.normal(0, 2, tasks)[task]
    response = truth + generator.normal(size=workers)[worker] + generator.logistic(size=len(task))
    rows = {
        "task": task,
        "worker": worker,
        "response": (response > 0) * 1 if binary else response,
        "measure": truth,
    }
    return pd.DataFrame(rows)[generator.random(len(task)) < kept]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-9, 9)), min_size=2, max_size=30))
def test_rank_correlation_equals_scipys(pairs):
    x, y = np.array(pairs, dtype=float).T
    ours = rank_correlation(np.array([x, -x]), centred_ranks(y))
    expected = spearmanr(x, y).statistic if np.ptp(x) and np.ptp(y) else np.nan
    np.testing.assert_allclose(ours, [expected, -expected], atol=1e-12)


@pytest.mark.parametrize("kept", [1, 0.6])
@pytest.mark.parametrize("binary", [False, True])
def test_a_refit_equals_the_fit_of_the_panel_with_a_worker_drawn_twice_as_two(binary, kept):
    rows = frame(binary, kept, workers=8)
    pool = pool_of(cg.read_ratings(rows))
    effects = pool.refit(np.array([[*range(8), 0]]), Counter())[0][0]

    def fit_with_twin(worker):
        panel = pd.concat([rows, rows[rows["worker"] == worker].assign(worker=99)])
        fitted = cg.fit(cg.read_ratings(panel), method="laplace" if binary else "reml")
        return fitted.task_effects / (1 if binary else np.ptp(rows["response"]))

    # The pool has its own order of workers, so one of the eight must be the twin.
    assert sum(np.allclose(effects, fit_with_twin(worker), atol=5e-4) for worker in range(8)) == 1


def test_equals_a_plain_bootstrap_of_mean_ratings():
    rows, generator = frame(), np.random.default_rng(0)
    table, truth = (
        rows.pivot(index="task", columns="worker", values=name).to_numpy() for name in ("response", "measure")
    )
    plain = [
        spearmanr(generator.choice(table, 6, axis=1).mean(1), truth[:, 0]).statistic for _ in range(1000)
    ]
    found = cg.rater_bootstrap(cg.read_ratings(rows), "measure", sizes=6)
    assert found.full == pytest.approx(spearmanr(table.mean(1), truth[:, 0]).statistic)
    assert found.table.loc[6, "mean"] == pytest.approx(np.mean(plain), abs=0.005)
    band = found.table.loc[6, ["low", "high"]].tolist()
    assert band == pytest.approx(np.quantile(plain, [0.025, 0.975]), abs=0.02)


@settings(max_examples=8)
@given(st.booleans(), st.sampled_from([1, 0.5]), st.integers(0, 100))
def test_row_order_and_ids_change_nothing(binary, kept, seed):
    rows, generator = frame(binary, kept), np.random.default_rng(seed)
    renamed = rows.sample(frac=1, random_state=seed)
    renamed = renamed.assign(
        **{name: generator.permutation(30)[renamed[name]] for name in ("task", "worker")}
    )
    first, second = (
        cg.rater_bootstrap(cg.read_ratings(r), sizes=[5, 12], resamples=8) for r in (rows, renamed)
    )
    pd.testing.assert_frame_equal(first.table, second.table)


def test_a_reference_that_falls_with_the_ratings_needs_the_same_panel():
    rows = frame()
    rising, falling = (
        cg.rater_bootstrap(
            cg.read_ratings(rows.assign(measure=sign * rows["measure"])), "measure", tolerance=0.1
        )
        for sign in (1, -1)
    )
    assert rising.table.index.tolist() == list(range(3, 31))
    assert falling.full == -rising.full
    assert 3 < rising.sufficient == falling.sufficient < 30
    assert rising.matching == falling.matching


def test_a_sparse_panel_is_judged_on_all_the_tasks():
    found = cg.rater_bootstrap(cg.read_ratings(frame(kept=0.15, tasks=60)), sizes=[3, 30], resamples=20)
    few, many = found.table.to_dict("records")
    assert (found.against, found.full, found.matching) == ("the full panel", pytest.approx(1), None)
    assert few["tasks_rated"] < 0.5 < 0.9 < many["tasks_rated"]
    assert few["mean"] < 0.65 < many["mean"]
    assert json.dumps(found.to_dict(), allow_nan=False)


def test_a_size_counts_only_if_every_larger_one_does():
    table = pd.DataFrame(
        {"close": [0.2, 0.96, 0.9, 0.95, 1], "low": 0.5, "high": [0.9, 0.7, 0.85, 0.85, 0.85]},
        index=range(3, 8),
    )
    found = RaterBootstrap(table, "gold", 0.8, 50, 100, 0.05, 0, {})
    assert (found.sufficient, found.matching) == (6, 5)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (frame(workers=2), {}, "at least 3 workers"),
        (frame(tasks=3), {}, "at least 4 tasks"),
        (frame().assign(measure=1), {"reference": "measure"}, "not all equal"),
        (frame().assign(response=lambda rows: (rows["measure"] > 0) * 1), {}, "predict all"),
        (
            frame().assign(response=lambda rows: np.array(["cat", "dog", "owl"])[rows["task"] % 3]),
            {},
            "ordinal",
        ),
        (frame(), {"sizes": 1}, "sizes"),
        (frame(), {"sizes": 10**9}, "at most"),
        (frame(), {"resamples": 10**9}, "at most"),
        (frame(), {"tolerance": 5}, "tolerance"),
    ],
)
def test_what_cannot_be_resampled_is_refused_with_the_cause(rows, options, message):
    with pytest.raises(cg.CrowdgaugeError, match=message):
        cg.rater_bootstrap(cg.read_ratings(rows), **options)


def test_real_sparse_ratings_improve_with_the_panel(shared):
    folder = shared / "data" / "continuous" / "snow_valence"
    found = cg.rater_bootstrap(
        cg.read_ratings(folder / "ratings.csv", gold=folder / "truth.csv"), resamples=30
    )
    assert found.against == "gold"
    assert found.table["mean"].iloc[0] < 0.6 < 0.78 < found.table["mean"].iloc[-1] < found.full
