"""Results of Ibex and PCIbex: rows of several widths, whose columns are named in comments above them."""

import csv
import re
from collections.abc import Iterator

from ...errors import InputError
from ..table import Table, column_names
from .records import Record, from_records

TIME, ADDRESS, CONTROLLER = (
    "Results reception time",
    "MD5 hash of participant's IP address",
    "Controller name",
)
ITEM, ELEMENT, LABEL = "Order number of item", "Inner element number", "Label"
_COMMON = [TIME, ADDRESS, CONTROLLER, ITEM, ELEMENT, LABEL, "Latin Square Group"]
"""Every row starts with these. Ibex has older names for them."""
_QUESTION = ["Question", "Answer", "Was correct", "Time taken to answer"]
_PENN = ["PennElementType", "PennElementName", "Parameter", "Value", "EventTime"]

_COLUMN = re.compile(r"#\s*(?:Col\. )?(\d+)[.:] (.*?)\.?")
_ESCAPES = {"%2C": ",", "%0A": "\n", "%25": "%"}


def read_ibex(text: str, name: str, separator: str) -> Table:
    numbers, records = [], []
    for number, record in _records(text, name, separator):
        numbers.append(number)
        records.append(record)
    table = from_records(records, name, "Ibex")
    table.rows[:] = numbers
    escape = re.compile("|".join(_ESCAPES))
    return table.adding(
        {
            column: cells.map(
                lambda text: "" if text == "NULL" else escape.sub(lambda code: _ESCAPES[code[0]], text)
            )
            for column, cells in table.columns.items()
        }
    )


def _records(text: str, name: str, separator: str) -> Iterator[tuple[int, Record]]:
    """Each row with its line number. Comments may describe several rows, which then take turns."""
    described: list[list[str]] = [[]]
    headers: list[list[str]] = []
    turn = 0
    for number, line in enumerate(re.split(r"\r*\n|\r", text), 1):
        cells = _cells(line, separator)
        if not cells:
            continue
        if not cells[0].startswith("#"):
            headers = headers or list(map(_header, described))
            header = headers[turn % len(headers)] if described[0] else _usual_header(cells)
            if len(cells) < len(_COMMON) or cells[2].isdigit() or not (cells[0] + cells[3]).isdigit():
                raise InputError(
                    f"{name}: line {number} is not a whole row of Ibex results. Remove it.", "source"
                )
            extra = [f"column {at + 1}" for at in range(len(header), len(cells))]
            yield number, dict(zip(header + extra, cells, strict=False))
            turn += 1
        elif cells[0].startswith(("# Columns below", "# Line 1:")):
            described, headers, turn = [[]], [], 0
        elif cells[0].startswith("# Line "):
            described.append([])
        elif column := _COLUMN.fullmatch(cells[0]):
            # PCIbex names only the columns from the first that changes.
            described[-1][int(column[1]) - 1 :], headers = [column[2]], []


def _cells(line: str, separator: str) -> list[str]:
    """Ibex escapes commas and never quotes; a spreadsheet that saved the file again quotes and pads."""
    cells = line.split(",") if separator == "," else next(csv.reader([line], delimiter=separator), [])
    cells = [cell.strip().strip('"') for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _header(described: list[str]) -> list[str]:
    own = described[len(_COMMON) :]
    if own[2:3] and own[2].startswith(
        "Whether or not answer was correct"
    ):  # Copies of Question rename the rest.
        own[: len(_QUESTION)] = _QUESTION
    return column_names(_COMMON + own)


def _usual_header(cells: list[str]) -> list[str]:
    """The columns of a row in a file that was stripped of its comments."""
    if cells[2:3] == ["PennController"]:
        return _COMMON + _PENN
    return _COMMON + (_QUESTION if len(cells) == len(_COMMON + _QUESTION) else [])
