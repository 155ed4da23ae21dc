"""The `where` option: reading only some of the rows."""

import re
from collections import defaultdict

from ..errors import InputError
from ..results import listing
from .infer.answers import declared_positions
from .table import Table


def where(table: Table, conditions: tuple[str, ...]) -> Table:
    """The rows that meet each `column=value` and `column!=value`. Values for one column are alternatives."""
    wanted = defaultdict(list)
    for condition in conditions:
        parts = re.fullmatch(r"(.+?)\s*(!=|==?)\s*(.*)", condition, re.DOTALL)
        if not parts:
            raise InputError(
                f"Write a condition as column=value or column!=value, not {condition!r}.", "where"
            )
        wanted[table.require(parts[1], "where"), parts[2] == "!="].append(parts[3])
    for (name, negated), values in wanted.items():
        cells = table.columns[name]
        listed = (declared_positions(cells.texts, values) >= 0)[cells.codes]
        unwanted = listed if negated else ~listed
        if len(table) and unwanted.all():
            raise InputError(
                f"{table.name}: no row is left by the condition on {name}. Its values are: "
                f"{listing([repr(text[:40]) for text in sorted(cells.texts)], 12)}.",
                "where",
            )
        table = table.drop(unwanted, "filtered out")
    return table
