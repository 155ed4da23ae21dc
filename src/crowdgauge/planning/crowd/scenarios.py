"""The 24 scenarios of Table 1 in Fernández, Harel, Ipeirotis and McAllister (2019).

A name's letters give: what is varied (workers or tasks); the response (visual analogue or binary); whose
reliability is set (a single task's or worker's); and its level (low, medium or high).
"""

from ...beliefs.ratings import RatingBelief
from ...errors import InputError
from ...scales import binary, continuous

_BY_LAST_LETTERS = {
    "vtl": RatingBelief(continuous.SCALE, 0.593, 0.267, 0.098, 0.224),
    "vtm": RatingBelief(continuous.SCALE, 0.250, 0.025, 0.100, 0.075),
    "vth": RatingBelief(continuous.SCALE, 0.250, 0.010, 0.100, 0.010),
    "vwl": RatingBelief(continuous.SCALE, 0.650, 0.150, 0.350, 0.050),
    "vwm": RatingBelief(continuous.SCALE, 0.593, 0.267, 0.098, 0.224),
    "vwh": RatingBelief(continuous.SCALE, 0.250, 0.150, 0.010, 0.050),
    "btl": RatingBelief(binary.SCALE, -1.043, 2.827, 1.055),
    "btm": RatingBelief(binary.SCALE, -1.043, 0.925, 2.025),
    "bth": RatingBelief(binary.SCALE, -1.043, 0.425, 3.675),
    "bwl": RatingBelief(binary.SCALE, -1.043, 1.025, 0.825),
    "bwm": RatingBelief(binary.SCALE, -1.043, 2.827, 1.055),
    "bwh": RatingBelief(binary.SCALE, -1.043, 4.325, 0.150),
}

SCENARIOS = {focus + letters: belief for focus in "wt" for letters, belief in _BY_LAST_LETTERS.items()}


def scenario(name: str) -> RatingBelief:
    """The belief behind one of the paper's four-letter names."""
    # Table 1 misprints wbtm and tbtm.
    key = str(name).strip().lower().replace("btlm", "btm")
    if key not in SCENARIOS:
        raise InputError(f"No scenario {name!r}. Choose from: {', '.join(SCENARIOS)}.", field="scenario")
    return SCENARIOS[key]
