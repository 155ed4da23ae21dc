"""The search for the best choice design."""

import numpy as np
import pytest

import crowdgauge as cg
from crowdgauge.planning.grid.grid_search import grid, search

BASE = cg.Design(600, 30, 3)
UNEVEN = cg.Crowd.choice(3, 0.4, alpha=2, beta=1)
EQUAL = cg.Crowd.choice(3, 0.4, alpha=7.6e8, beta=2.3e8)
SMALL = {"screen_shares": (0.1, 0.3, 0.9), "workers_per_task": (1, 3, 5)}


def test_a_budget_gets_the_most_accurate_design_that_it_covers():
    found = cg.grid_search(UNEVEN, BASE, budget=100, **SMALL)
    assert found.screening_pays
    assert found.best is found.two_stage
    assert (found.best.cost, found.best.design.workers_per_task, found.one_stage.cost) == (90, 3, 90)
    assert found.best.design.screen_share < 0.9
    assert found.gain.estimate == pytest.approx(found.best.accuracy.mean - found.one_stage.accuracy.mean)
    assert found.to_dict()["best"]["design"]["tasks"] == 600


def test_a_target_gets_the_cheapest_design_that_reaches_it():
    found = cg.grid_search(EQUAL, BASE, target=0.85, **SMALL)
    reaching = found.table[found.table["accuracy"] > 0.85]
    assert found.reached
    assert found.best.cost == reaching["cost"].min() == 90


def test_a_target_out_of_reach_is_said_to_be():
    found = cg.grid_search(EQUAL, BASE, target=0.999, **SMALL)
    assert not found.reached
    assert found.summary().startswith("No design clearly reaches 99.9%")


@pytest.mark.parametrize(("alpha", "pays"), [(2, True), (8, True), (1e8, False)])
@pytest.mark.parametrize("marked_on", ["gold", "consensus"])
def test_a_plan_and_a_grid_give_a_design_the_same_forecast_and_verdict(alpha, pays, marked_on):
    crowd = cg.Crowd.choice(3, 0.4, alpha=alpha, beta=alpha / 2)
    found = cg.grid_search(
        crowd, cg.Design(600, 30, 3, screen_on=marked_on), budget=100, workers_per_task=[3]
    )
    design = {**vars(found.two_stage.design), "screen_workers_per_task": None}
    plan = cg.plan(crowd, aggregate="majority", **design)
    assert plan.screening_pays is found.screening_pays
    assert plan.quality.mean == pytest.approx(found.two_stage.accuracy.mean)
    assert plan.screening_pays is pays


@pytest.mark.parametrize("seed", range(3))
def test_among_equal_designs_the_winner_is_not_flattered(seed):
    shares = np.linspace(0.05, 0.95, 19)
    found = cg.grid_search(
        EQUAL,
        BASE,
        workers=range(10, 60, 5),
        screen_shares=shares,
        workers_per_task=[3],
        replicates=1,
        seed=seed,
    )
    assert found.screening_pays is False
    assert found.best is found.one_stage
    assert "does not pay here" in found.summary()
    truth, reported = cg.experiment(cg.Design(200_000, 30, 3), EQUAL).task_accuracy, found.two_stage.accuracy
    assert found.table["accuracy"].max() > found.table["accuracy"].mean() + 0.005
    assert reported.mean == pytest.approx(truth, abs=0.004)


def test_filling_a_gap_between_two_prices_is_not_screening_that_pays():
    base = cg.Design(600, 30, 3, screen_workers_per_task=5)
    found = cg.grid_search(EQUAL, base, screen_shares=[0.5], workers_per_task=[3, 5], budget=125)
    assert found.two_stage.accuracy.mean > found.one_stage.accuracy.mean + 0.01
    assert found.screening_pays is False


def test_a_lucky_cheap_design_does_not_hide_the_one_that_reaches_the_target():
    found = cg.grid_search(
        cg.Crowd.choice(3),
        cg.Design(20, 20, 3),
        workers=range(10, 40, 3),
        screen_shares=(),
        target=0.99,
        replicates=1,
    )
    assert found.reached
    assert found.best.accuracy.mean > 0.99


def test_the_grid_adds_one_stage_and_leaves_out_the_impossible():
    designs = grid(BASE, [4, 30], [0.2], [3, 5])
    cells = [(design.workers, design.screen_share, design.workers_per_task) for design in designs]
    assert cells == [(4, 0, 3), (4, 0.2, 3), (30, 0, 3), (30, 0, 5), (30, 0.2, 3), (30, 0.2, 5)]


def test_the_order_of_designs_and_a_checkpoint_change_nothing(tmp_path):
    designs = grid(BASE, [30], [0.2], [1, 3])
    saving = cg.Execution(cores=1, checkpoint=tmp_path / "search")
    plain, turned = search(designs, UNEVEN), search(designs[::-1], UNEVEN, execution=saving)
    assert plain.to_dict() == turned.to_dict()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"budget": 1}, r"cheapest design costs \$30.00"),
        ({"target": 95}, "write 0.95 for 95%"),
        ({"screen_shares": [1.5]}, "screen_shares must be"),
        ({"workers": [2], "workers_per_task": [3]}, "No design in the grid"),
        ({"workers": range(1, 10_000)}, "at most 100,000 cells"),
    ],
)
def test_bad_searches_are_refused(options, words):
    with pytest.raises(cg.CrowdgaugeError, match=words):
        cg.grid_search(UNEVEN, BASE, **options)
