"""Tables that look wide, but would be misread as a rating per cell."""

import re

import numpy as np

from ..errors import InputError
from ..results import listing
from . import margins, names
from .numbers import loose_numbers
from .options import SeveralQuestionsError, flag
from .table import Table


def require_header(table: Table) -> None:
    """Refuse a header of numbers that do not count up."""
    numbers = loose_numbers([names.as_typed(name) for name in table.columns], table.decimal or ".")
    if table.format != "data frame" and np.isfinite(numbers).all() and (np.diff(numbers) <= 0).any():
        raise InputError(
            f"{table.name} starts with a row of ratings. Add a header row that names the columns.", "source"
        )


def require_workers(table: Table, columns: list[str]) -> None:
    """Refuse columns that plainly are not one worker each."""
    halves = [re.split(r"[\s_.:-]+(?=[^\W_]+$)", name, maxsplit=1) for name in columns]
    firsts, lasts = ({half[at] for half in halves} for at in (0, -1))
    crossed = min(len(firsts), len(lasts)) > 1 and len(firsts) * len(lasts) == len(columns)
    if crossed and all(map(str.isalpha, lasts)):
        raise SeveralQuestionsError(
            f"{table.name} seems to hold several measures for each worker: {listing(columns, 6)}. Choose one, "
            f"as in {flag('response', '*' + min(lasts))}, or give '*' if each column is a worker.",
            [f"*{last}" for last in sorted(lasts)],
        )
    values = margins.as_matrix(table.take(np.arange(min(len(table), 200))), columns)
    # Rankings also add up to one number, but are the same numbers in every row.
    varied = len(np.unique(np.sort(values, axis=1), axis=0)) > 1
    if len(values) > 3 and varied and values.min() == 0 and np.ptp(values.sum(axis=1)) == 0:
        raise InputError(
            f"{table.name}: every row adds up to {values[0].sum():g}, so {listing(columns, 6)} seem to count "
            f"votes. Give each worker's own ratings, or {flag('response', '*')} if each column is a worker.",
            "response",
        )
