"""A table or a path in the place of ratings, a crowd or a design is refused by name."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import crowdgauge as cg

DESIGN, CROWD = cg.Design(20, 6, 3), cg.Crowd.choice(3)

CALLS = {
    "ratings": [cg.next_batch, cg.rater_bootstrap],
    "pilot": [cg.Crowd.from_pilot],
    "variances": [lambda wrong: cg.plan_power(0.5, wrong)],
    "crowd": [
        cg.plan,
        cg.study,
        lambda wrong: cg.sample_size(wrong, tasks=10),
        lambda wrong: cg.grid_search(wrong, DESIGN),
        *(lambda wrong, run=run: run(DESIGN, wrong) for run in (cg.simulate, cg.experiment, cg.forecast)),
    ],
    "design": [
        cg.assign,
        lambda wrong: cg.grid_search(CROWD, wrong),
        *(lambda wrong, run=run: run(wrong, CROWD) for run in (cg.simulate, cg.experiment, cg.forecast)),
    ],
}


@pytest.mark.parametrize("wrong", [pd.DataFrame({"task": ["a", "b"]}), "ratings.csv", Path("ratings.csv")])
@pytest.mark.parametrize("field", CALLS)
def test_the_argument_at_fault_is_named(field, wrong):
    for call in CALLS[field]:
        with pytest.raises(cg.CrowdgaugeError) as caught:
            call(wrong)
        assert caught.value.field == field


def test_skip_takes_nothing_or_one_id_but_not_a_table():
    frame = cg.simulate(DESIGN, CROWD).to_frame()
    ratings = cg.read_ratings(frame.assign(task=frame["task"].str[1:].astype(int)))
    batch = cg.next_batch(ratings, skip=None)
    assert (len(batch.tasks), batch.notes) == (20, cg.next_batch(ratings).notes)
    assert set(batch.tasks.index) - set(cg.next_batch(ratings, skip=7).tasks.index) == {"7"}
    with pytest.raises(cg.InputError, match=r"batch\.tasks\.index"):
        cg.next_batch(ratings, skip=batch.tasks)


@pytest.mark.filterwarnings("error")
def test_a_single_precision_number_is_taken_without_a_warning():
    assert cg.Pricing(np.float32(0.25)).price == 0.25
