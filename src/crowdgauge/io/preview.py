"""A first look at a source, so that a user can confirm or correct its columns."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import CrowdgaugeError
from ..ratings import Ratings
from . import names
from .infer.roles import candidates
from .options import ROLES, ReadOptions, SeveralQuestionsError, parse_options
from .platforms import prolific
from .platforms.catalogue import recognise
from .platforms.export import opened
from .privacy import addresses
from .read import from_tables
from .sources import load
from .table import Table

_ROWS = 6


@dataclass(frozen=True, eq=False)
class Preview:
    """What a source holds and how it would be read. Exactly one of `ratings` and `problem` is set."""

    format: str
    columns: tuple[str, ...]
    """What task, worker and response can be chosen from."""
    roles: dict[str, str | None]
    """The choice for each role, which can be passed back as its option; None where no column plays it."""
    rows: pd.DataFrame
    """The first rows as text, without personal columns."""
    ratings: Ratings | None
    problem: CrowdgaugeError | None


def preview(source: Any, gold: Any = None, **options: Any) -> Preview:
    """Read `source` as `read_ratings` would. Only a source that holds no table at all raises an error."""
    given = parse_options(**options)
    tables = load(source, given)
    ratings, problem = None, None
    try:
        ratings = from_tables(tables, given, gold)
    except CrowdgaugeError as error:
        problem = error
    table = _understood(prolific.split(tables)[0][0], given)
    if ratings:
        guesses = dict(ratings.account.columns)
    else:
        guesses = {role: found[0] for role, found in candidates(table, given).items() if len(found) == 1}
    roles = {role: name if _can_be_named(table, name := guesses.get(role, "")) else None for role in ROLES}
    questions = problem.choices if isinstance(problem, SeveralQuestionsError) else ()
    offered = dict.fromkeys(
        [
            *questions,
            *(name for name in table.columns if name not in table.hidden),
            *filter(None, roles.values()),
        ]
    )
    return Preview(table.format, tuple(offered), roles, _first_rows(table, list(offered)), ratings, problem)


def _understood(table: Table, options: ReadOptions) -> Table:
    if export := recognise(table):
        for attempt in (options, ReadOptions()):
            with suppress(CrowdgaugeError):
                return opened(export, table, attempt)
        return table.take(np.arange(0))
    return table


def _can_be_named(table: Table, name: str) -> bool:
    return "*" in name or name in table.columns or all(part in table.columns for part in name.split(","))


def _first_rows(table: Table, columns: list[str]) -> pd.DataFrame:
    first = np.arange(min(len(table), _ROWS))
    shown = (name for name in table.columns if name in columns and not names.is_personal(name))
    cells = {name: table.columns[name].take(first) for name in shown}
    safe = {name: found.per_row() for name, found in cells.items() if not addresses(found.texts)}
    return pd.DataFrame(safe, dtype=object)
