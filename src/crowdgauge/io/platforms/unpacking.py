"""Answers that a platform packs into one cell as JSON."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...errors import InputError
from ..formats.records import Record, from_records, parse_cell
from ..table import Table, check_size


def unpack(table: Table, column: str, answers: Callable[[Any], Record], strict: bool = True) -> Table:
    """The table with a column for each of the `answers` that are found in `column`'s parsed cells."""
    cells = table[column]
    parsed = [parse_cell(text) for text in cells.texts]
    broken = {text for text, value in zip(cells.texts, parsed, strict=True) if text and value is None}
    if strict and broken:
        place = table.place(cells.flags(broken.__contains__))
        raise InputError(
            f"{table.name}: {column} is not valid JSON in {place}. Download the export again.", "source"
        )
    found = from_records(
        [{} if value is None else answers(value) for value in parsed], table.name, table.format
    )
    check_size(table.name, len(table), len(table.columns) + len(found.columns))
    table = table.adding(found.take(cells.codes).columns)
    return replace(table, hidden=table.hidden | {table.require(column)}) if strict else table
