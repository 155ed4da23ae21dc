"""From tables of any shape to one table with a row per rating."""

import os
from dataclasses import replace

from .filters import where
from .infer.roles import as_long, candidates
from .options import ROLES, ReadOptions
from .table import Table, concatenate, require_rows


def to_long(tables: list[Table], options: ReadOptions) -> Table:
    """All ratings, in the columns task, worker, response and perhaps gold, then the covariates."""
    if len(tables) == 1 and tables[0].columns.keys() == set(ROLES):
        return _plain_to_long(tables[0], options, None)
    from .platforms import downloads, prolific
    from .platforms.catalogue import recognise
    from .platforms.export import from_export

    tables, participants = prolific.split(tables)
    joined = tuple(name for name in options.keep if participants and participants.find(name))
    options = replace(options, keep=tuple(name for name in options.keep if name not in joined))
    latest = downloads.latest(tables, [recognise(table) for table in tables])
    tables, exports = [table for table, _ in latest], [export for _, export in latest]
    files = _file_names(tables)
    parts = [
        from_export(export, table, options, file, len(tables) > 1)
        if export
        else _plain_to_long(table, options, file if len(tables) > 1 else None)
        for export, table, file in zip(exports, tables, files, strict=True)
    ]
    long = concatenate(downloads.checked(parts, exports, files))
    downloads.require_distinct(long, parts, options)
    return prolific.join(long, participants, joined) if participants else long


def _plain_to_long(table: Table, options: ReadOptions, file: str | None) -> Table:
    require_rows(table)
    table = where(table, options.where)
    found = candidates(table, options)
    if options.layout or not all(found.values()):
        from .infer import wide

        if (layout := wide.layout_of(table, options, found)) != "long":
            table = wide.from_wide(table, options, found, layout, file)
            found = {role: [table.roles[role]] for role in ROLES}
    return as_long(table, options, found, file)


def _file_names(tables: list[Table]) -> list[str]:
    """A distinct short name for each table: the file's stem, with its folder if need be."""
    paths = [os.path.splitext(table.name)[0].replace(os.sep, "/").split("/") for table in tables]
    for depth in (1, 2):
        short = ["/".join(path[-depth:]) for path in paths]
        if len(set(short)) == len(short):
            return short
    return [f"{path[-1]} {number}" for number, path in enumerate(paths, 1)]
