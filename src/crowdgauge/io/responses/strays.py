"""Answers that do not fit the scale which the others show."""

import numpy as np

from ...errors import InputError
from ...numerics.arrays import Flags, Floats, Ints
from ...results import listing
from ..cells import as_text
from ..numbers import NOT_AVAILABLE
from ..options import flag
from ..table import Table
from . import wordings

_NO_ANSWER = {
    10: (77, 88, 97, 98, 99, -9),
    100: (777, 888, 997, 998, 999, -77, -88, -97, -98, -99),
    1000: (9998, 9999, -999, -9999),
}
"""Codes for no answer, under the top of the scales on which they are out of place."""

SUSPECTS = frozenset({-1, *(code for codes in _NO_ANSWER.values() for code in codes)})
_FEWEST_RATINGS = 30


def no_answer_codes(values: Floats) -> Flags:
    """The likes of 99 and -99, where all the other distinct `values` lie on a far shorter scale from 0 up."""
    if SUSPECTS.intersection((np.fmin.reduce(values), np.fmax.reduce(values))):
        for top in _NO_ANSWER:
            coded = np.isin(
                values, [code for end, codes in _NO_ANSWER.items() if end >= top for code in codes]
            )
            others = values[~coded & np.isfinite(values)]
            # A slider's 0, 10 and 99 are no proof of a code.
            unbroken = top > 10 or (len(others) > 1 and np.diff(np.sort(others)).min() <= 1)
            if len(others) > 1 and unbroken and others.min() >= 0 and others.max() <= top:
                return coded
    return np.zeros(len(values), dtype=bool)


def require_no_outlier(table: Table, points: Floats, position: Ints) -> None:
    """Ask about a 9, 55 or -1 among ratings of 1 to 5, which may be a code, a slip or a real rating."""
    if len(position) < _FEWEST_RATINGS or len(points) < 3:
        return
    low, second, next_to_top, top = points[[0, 1, -2, -1]]
    if low == -1 and ((second == 1 and top > 2) or (second >= 0 and top > 50)):
        stray = 0
    elif low in (0, 1) and _is_run(points[:-1]) and top >= max(next_to_top + 2, 9) and top != 10:
        stray = len(points) - 1
    else:
        return
    value = as_text(points[stray])
    raise InputError(
        f"{table.name}: {value} in {table.place(position == stray)} lies apart from all other ratings. If it "
        f"means no answer or is a slip, use {flag('missing', value)}; if it is a rating, state {flag('scale')}.",
        "missing",
    )


def require_no_worded_points(table: Table, values: Floats, points: Floats) -> None:
    """Ask about words among a few numbers.

    Forms write `Not at all, 2, 3, 4, Extremely`, and leaving out the words would cut off the scale's ends.
    """
    if np.isfinite(values).all() or (points % 1).any() or np.ptp(points) > 10:
        return
    cells = table.columns["response"]
    worded = np.isnan(values)[cells.codes]
    words = cells.take(worded)
    said = np.unique([words.codes, table.columns["worker"].codes[worded]], axis=1)[0]
    unclear = [
        word
        for word, workers in zip(words.texts, np.bincount(said), strict=True)
        if word.casefold() not in NOT_AVAILABLE
        and not wordings.declines(word)
        and (workers > 1 or wordings.is_point(word) or word[0].isdigit())
    ]
    if unclear:
        raise InputError(
            f"{table.name}: the answers mix numbers with "
            f"{listing([repr(word[:40]) for word in sorted(unclear)], 5)}. If these are points on the scale, "
            f"list all points from low to high with {flag('labels')}; if they mean no answer, list them with "
            f"{flag('missing')}.",
            "labels",
        )


def _is_run(points: Floats) -> bool:
    return points[-1] <= 10 and bool((np.diff(points) == 1).all())
