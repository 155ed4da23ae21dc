"""Designs and stated crowds refuse what cannot exist."""

import math

import pytest

import crowdgauge as cg

USUAL = {"tasks": 100, "workers": 10, "workers_per_task": 3}


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"tasks": 0}, "tasks"),
        ({"tasks": 2.5}, "tasks"),
        ({"tasks": "many"}, "tasks"),
        ({"tasks": 10**400}, "tasks"),
        ({"workers": math.nan}, "workers"),
        ({"workers": True}, "workers"),
        ({"workers_per_task": 11}, "workers_per_task"),
        ({"screen_share": 1.2}, "screen_share"),
        ({"screen_share": -0.1}, "screen_share"),
        ({"screen_share": 0.2, "screen_workers_per_task": 11}, "screen_workers_per_task"),
        ({"screen_share": 0.2, "screen_on": "consensus", "workers_per_task": 1}, "screen_workers_per_task"),
        ({"screen_share": 0.2, "top_up": 1}, "top_up"),
        ({"top_up": 8}, "top_up"),
        ({"screen_rule": "best"}, "screen_rule"),
        ({"max_tasks_per_worker": 29}, "max_tasks_per_worker"),
    ],
)
def test_an_impossible_design_names_the_field_to_change(change, field):
    with pytest.raises(cg.CrowdgaugeError, match=field) as caught:
        cg.Design(**USUAL | change)
    assert caught.value.field == field


def test_stages_may_differ_in_workers_per_task():
    design = cg.Design(1643, 201, 3, screen_share=0.32, screen_workers_per_task=10)
    assert design.stages == ((525, 10), (1118, 3))
    assert design.answers == 5250 + 3354


def test_names_may_be_typed_in_any_case_and_counts_as_floats():
    design = cg.Design(1e3, 10, 3, screen_rule="Few-Errors")
    assert (repr(design.tasks), design.screen_rule) == ("1000", "few_errors")


@pytest.mark.parametrize(
    "make",
    [
        lambda: cg.Crowd.continuous(task_sd=-1),
        lambda: cg.Crowd.continuous(0, 0, 0, 0),
        lambda: cg.Crowd.binary(mean=math.inf),
        lambda: cg.Crowd.ordinal(thresholds=(1, 0)),
        lambda: cg.Crowd.ordinal(thresholds=()),
        lambda: cg.Crowd.preset("nothing"),
        lambda: cg.Crowd.typical(0.25, options=4),
        lambda: cg.Crowd.typical(75),
    ],
)
def test_an_impossible_crowd_is_refused(make):
    with pytest.raises(cg.DesignError):
        make()


@pytest.mark.parametrize(("accuracy", "options"), [(0.4, 5), (0.75, 2), (0.98, 3)])
def test_a_typical_crowd_has_the_stated_accuracy(accuracy, options):
    answers = cg.simulate(cg.Design(20_000, 20_000, 1), cg.Crowd.typical(accuracy, options))
    assert (answers.response == answers.gold_codes[answers.task]).mean() == pytest.approx(accuracy, abs=0.012)
