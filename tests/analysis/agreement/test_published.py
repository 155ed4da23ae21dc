"""The coefficients against published examples and R's psych."""

import numpy as np
import pandas as pd
import pytest
from panels import SHROUT_FLEISS, panel

import crowdgauge as cg
from crowdgauge.analysis.agreement.coefficients import layout_of
from crowdgauge.numerics import disagreement
from crowdgauge.numerics.distances import Nominal

KRIPPENDORFF = (
    "1 2 3 3 2 1 4 1 2 . . . / 1 2 3 3 2 2 4 1 2 5 . 3 / . 3 3 3 2 3 4 2 2 5 1 . / 1 2 3 3 2 4 4 1 2 5 1 ."
)
FORMS = ["icc_1_1", "icc_2_1", "icc_3_1", "icc_1_k", "icc_2_k", "icc_3_k"]


@pytest.mark.parametrize("scale", ["continuous", "ordinal"])
def test_shrout_and_fleiss(scale):
    table = cg.reliability(panel(SHROUT_FLEISS, scale=scale)).table
    published = [
        [0.16574, 0.28976, 0.71484, 0.44280, 0.62005, 0.90932],
        [-0.1329, 0.0188, 0.3425, -0.8844, 0.0711, 0.6757],
        [0.7226, 0.7611, 0.9459, 0.9124, 0.9272, 0.9859],
    ]
    assert table.loc[FORMS].T.to_numpy() == pytest.approx(np.array(published), abs=6e-5)
    own = table.loc[["icc_worker_single", "icc_worker_mean", "icc_task_single"], "estimate"]
    assert own.tolist() == pytest.approx([0.28976, 0.62005, 5.2444 / (2.5556 + 5.2444 + 1.0194)], abs=2e-5)


def test_blank_cells_lower_the_number_of_ratings_in_a_mean():
    found = cg.reliability(
        panel(". 2 5 8 / 6 . 3 2 / 8 4 . 8 / 7 1 2 . / . 5 6 9 / 6 . 4 7", scale="continuous")
    )
    assert found.workers_per_task == 3
    assert found["icc_worker_single"].estimate == pytest.approx(0.2740, abs=1e-4)
    assert found["icc_worker_mean"].estimate == pytest.approx(0.531, abs=1e-3)


@pytest.mark.parametrize(
    ("metric", "alpha"),
    [("nominal", 0.74342), ("ordinal", 0.81539), ("interval", 0.84911), ("ratio", 0.79740)],
)
@pytest.mark.parametrize("scale", ["ordinal", "continuous"])
def test_krippendorff(scale, metric, alpha):
    found = cg.reliability(panel(KRIPPENDORFF, rows="worker", scale=scale), metric=metric)
    assert found["krippendorff_alpha"].estimate == pytest.approx(alpha, abs=1e-5)


def test_gwet():
    ratings = panel(KRIPPENDORFF, rows="worker", scale="choice")
    assert cg.reliability(ratings)["gwet_ac1"].estimate == pytest.approx(0.77544, abs=1e-5)
    layout = layout_of(ratings)
    ac1 = _per_task(ratings, lambda chance: chance.complement(1 / 4))
    # Gwet's standard error also lets the number of paired tasks vary, which cannot move the estimate.
    paired = layout.raters > 1
    influence = ac1.unit_influence + ac1.estimate * (paired / paired.sum() - 1 / 12)
    assert np.sqrt(influence @ influence * 12 / 11) == pytest.approx(0.14295, abs=1e-5)


def test_fleiss(shared):
    rows = pd.read_csv(shared / "data/textbook/fleiss1971.csv").astype(str).agg(" ".join, axis=1)
    ratings = panel("/".join(rows), scale="choice")
    found = cg.reliability(ratings)
    kappa = found["kappa_worker"]
    assert kappa.estimate == pytest.approx(0.43024, abs=1e-5)
    assert found.labels["kappa"].tolist() == pytest.approx([0.245, 0.245, 0.520, 0.471, 0.566], abs=5e-4)
    assert _per_task(ratings, lambda chance: chance).unit_variance ** 0.5 == pytest.approx(0.0542, abs=5e-5)
    assert kappa.high - kappa.low == pytest.approx(2 * 2.045 * 0.0542, rel=0.05)


def test_a_lopsided_table_shows_agreement_and_prevalence_first():
    found = cg.reliability(panel("/".join(["y y"] * 118 + ["y n"] * 5 + ["n y"] * 2)))
    rows = found.table.loc[["agreement", "kappa_worker", "gwet_ac1"], "estimate"]
    assert rows.tolist() == pytest.approx([0.944, -0.029, 0.941], abs=5e-4)
    assert found.verdict().startswith("Workers agree 94% of the time, but 97% of the answers are 'y'")
    assert found["kappa_worker"].high > 0.2


def test_a_gap_is_no_category():
    found = cg.reliability(panel("1 1 2 / 1 1 . / . 1 2", rows="worker", scale="choice"))
    assert found["krippendorff_alpha"].estimate == 1
    assert found["krippendorff_alpha"].low < 0.5


def test_unused_points_keep_their_place():
    ratings = panel("1 2 5 5 1 2 / 2 1 5 2 1 5", rows="worker", scale="ordinal", labels="1,2,3,4,5")
    assert cg.reliability(ratings)["weighted_kappa_quadratic"].estimate == pytest.approx(0.4231, abs=1e-4)


def test_real_ratings_against_psych(shared):
    """The values are those of psych::ICC(lmer = FALSE) and psych::cohen.kappa."""
    frame = pd.read_csv(shared / "data/ordinal/netflix_public/ratings.csv")
    table = cg.reliability(cg.read_ratings(frame, scale="ordinal")).table
    psych = [
        [0.74412, 0.74457, 0.78085, 0.98695, 0.98698, 0.98932],
        [0.68245, 0.67930, 0.72491, 0.98242, 0.98217, 0.98561],
        [0.80493, 0.80717, 0.83479, 0.99077, 0.99090, 0.99245],
    ]
    assert table.loc[FORMS].T.to_numpy() == pytest.approx(np.array(psych), abs=1e-5)
    two = cg.reliability(cg.read_ratings(frame[frame["worker"].isin(["w1", "w2"])], scale="ordinal")).table
    kappas = two.loc[["cohen_kappa", "weighted_kappa_quadratic", "weighted_kappa_linear"], "estimate"]
    assert kappas.tolist() == pytest.approx([0.498156, 0.847242, 0.712445], abs=1e-6)


def _per_task(ratings, expected):
    layout, distance = layout_of(ratings), Nominal(ratings.response)
    seen = disagreement.observed(disagreement.peer_distance(layout, distance), layout.equal_units(2))
    return disagreement.Coefficient(
        layout, seen, expected(disagreement.chance(distance, layout.equal_units(1)))
    )
