"""From tables of any shape to one table with a row per rating."""

from .answers import require_rows
from .options import Options
from .roles import as_long, candidates
from .table import Table, concatenate


def to_long(tables: list[Table], options: Options) -> Table:
    for table in tables:
        require_rows(table)
    return concatenate(
        [as_long(table, options, candidates(table, options), len(tables) > 1) for table in tables]
    )
