"""JSON and JSON Lines, and JSON inside cells."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from ...errors import InputError
from .. import limits
from ..cells import as_text, from_values
from ..table import Table, check_size, column_names, from_grid, numbered, roles_named
from ..text import parse_json
from .documents import keyed, nested, unnest

Record = dict[str, Any]


def read_json(text: str, name: str) -> Table:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.strip().split("\n", 1)
    first = lines[0].strip()
    if len(lines) > 1 and first.endswith(("}", "]")) and first.count("[") <= first.count("]"):
        numbered_lines = enumerate(text.split("\n"), 1)
        document = [
            parse_json(line, f"Line {at} of {name}", "source") for at, line in numbered_lines if line.strip()
        ]
        if all(map(_is_records, document)):  # JATOS writes a list of trials for each participant.
            document = list(chain.from_iterable(document))
    else:
        document = parse_json(text, name, "source")
    _check_nesting(document, name)
    return _from_document(document, name)


def from_records(records: Iterable[Record], name: str, format: str) -> Table:
    """A row per record, with a column `a.b` for what is nested."""
    flat = [dict(flatten(record)) for record in records]
    keys = list(dict.fromkeys(chain.from_iterable(flat)))
    check_size(name, len(flat), len(keys), limits.DOCUMENT_CELLS)
    columns = [from_values([record.get(key) for record in flat]) for key in keys]
    return Table(
        dict(zip(column_names(map(as_text, keys)), columns, strict=True)), numbered(len(flat)), name, format
    )


def flatten(record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def parse_cell(text: str) -> Any:
    """The list or object written in a cell, as JSON or as Python prints it; None if it holds none."""
    if not re.match(r"[\[{]", text):
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            value = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        _check_nesting(value, "A cell")
        return value
    return None


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _from_document(document: Any, name: str) -> Table:
    if _is_records(document):
        return from_records(unnest(document) or _spread(document), name, "JSON")
    if isinstance(document, list) and document and all(isinstance(row, list) for row in document):
        header, *rows = document
        check_size(name, len(rows), len(header), limits.DOCUMENT_CELLS)
        if header and all(len(row) == len(header) for row in rows):
            columns = [from_values(row[at] for row in rows) for at in range(len(header))]
            return from_grid(list(map(as_text, header)), columns, 2, name, "JSON")
    if isinstance(document, dict) and document:
        return _from_object(document, name)
    raise InputError(
        f"{name} holds no table. JSON should be a list with an object for each rating.", "source"
    )


def _from_object(document: Record, name: str) -> Table:
    """One record, a wrapper around the records, or a frame as pandas writes it."""
    values = list(document.values())
    lists = [value for value in values if _is_records(value)]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _from_document([document["columns"], *document["data"]], name)
    if (
        len(lists) == 1
        and not unnest([document])
        and (roles_named(lists[0][0]) == 3 or not roles_named(document))
    ):
        return _from_document(lists[0], name)
    if records := keyed(document):
        return from_records(_spread(records), name, "JSON")
    if len(values) > 1 and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return _from_document([list(document), *map(list, zip(*values, strict=True))], name)
    if all(isinstance(value, dict) for value in values):
        if len(values) == 1:
            return _from_document(values[0], name)
        if roles_named(values[0]) > 1:
            return _from_document(values, name)
        rows = list(dict.fromkeys(chain.from_iterable(values)))
        check_size(name, len(rows), len(values), limits.DOCUMENT_CELLS)
        ids = {} if roles_named(document) > 1 else {"": rows}
        return _from_object(
            ids | {key: list(map(column.get, rows)) for key, column in document.items()}, name
        )
    if not lists and len(records := nested(document)) > 1:
        return from_records(records, name, "JSON")
    return _from_document([document], name)


def _spread(records: list[Record]) -> Iterable[Record]:
    """A row per rating, where each record is a task or a worker with a list of them."""
    nested = {
        key
        for record in records
        for key, value in record.items()
        if _is_records(value) and roles_named(value[0])
    }
    if len(nested) != 1 or roles_named(key for key in records[0] if key not in nested) == 3:
        return records
    (key,) = nested
    return (
        {name: value for name, value in record.items() if name != key}
        | {
            f"{key}.{name}" if name in record and name != key else name: value
            for name, value in inner.items()
        }
        for record in records
        for inner in (record[key] if _is_records(record.get(key)) else [{}])
    )


def _check_nesting(document: Any, name: str) -> None:
    level = [document]
    for _ in range(limits.NESTING):
        inner = chain.from_iterable(item.values() if isinstance(item, dict) else item for item in level)
        if not isinstance(document, dict | list) or not (
            level := [i for i in inner if isinstance(i, dict | list)]
        ):
            return
    raise limits.LimitError(f"{name} is nested more than {limits.NESTING} levels deep.", "source")
