"""Costs, checked by hand."""

import pickle

import pytest

import crowdgauge as cg

DESIGN = cg.Design(2000, 40, 3)


def test_each_stage_is_priced_as_in_the_crowded_paper():
    cost = cg.Pricing(0.05).cost(cg.Design(1644, 201, 3, 0.3195, screen_workers_per_task=10))
    assert cost.parts == {"screening answers": 262.5, "answers": 167.85}


def test_a_cost_is_a_plain_number_without_binary_noise():
    cost = cg.Pricing(0.07).cost(DESIGN)
    assert cost == 420
    assert pickle.loads(pickle.dumps(cost)).parts == {"answers": 420}


def test_hourly_pay_with_every_extra():
    extras = {"gold_tasks": 10, "instruction_seconds": 300, "exclusions": 0.2, "attrition": 0.5}
    pricing = cg.Pricing(hourly_pay=12, seconds_per_task=15, platform="prolific_academic", **extras)
    cost = pricing.cost(DESIGN)
    assert cost.parts == pytest.approx(
        {"answers": 300, "gold tasks": 20, "instructions": 40, "excluded work": 90, "platform fee": 149.85}
    )
    assert (cost, cost.recruits, pricing.warnings()) == (599.85, 100, ())


def test_a_fee_overrides_the_preset():
    assert cg.Pricing(0.05, platform="prolific_corporate").cost(DESIGN) == 428.4
    assert cg.Pricing(0.05, platform="prolific_corporate", fee=0).cost(DESIGN) == 300


def test_pay_is_held_against_the_minimum_in_its_own_currency():
    seven_an_hour = {"price": 0.07, "seconds_per_task": 36, "platform": "prolific_academic"}
    assert "$7.00 an hour, under Prolific's minimum of $8.00" in cg.Pricing(**seven_an_hour).warnings()[0]
    assert cg.Pricing(**seven_an_hour, currency="gbp").warnings() == ()
    assert "at most 22.5 seconds" in cg.Pricing(0.05, platform="prolific_academic").warnings()[0]


@pytest.mark.parametrize(
    "options",
    [{}, {"price": -1}, {"price": 1, "hourly_pay": 9}, {"hourly_pay": 9}, {"price": 1, "fee": 33.3}],
)
def test_unusable_prices_are_refused(options):
    with pytest.raises(cg.DesignError):
        cg.Pricing(**options)
