"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from ..errors import InputError
from ..results import listing
from . import limits
from .cells import as_text, from_values
from .options import flag
from .table import HEAD_ROWS, Table, check_size, from_grid, header_position, roles_named

_CELL_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)([0-9]+)["']""")


def read_workbook(data: bytes, name: str, sheet: str | None) -> Table:
    """The table on `sheet`, or else on the one sheet that looks like ratings."""
    try:
        if data.startswith(b"PK"):
            _check_unpacked(data, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [found.name for found in book.sheets_metadata if found.visible == SheetVisibleEnum.Visible]
        if sheet is not None:
            titles = [title for title in book.sheet_names if title.strip().casefold() == sheet.casefold()]
            if not titles:
                raise InputError(
                    f"{name} has no sheet {sheet!r}, only: {listing(book.sheet_names, 20)}.", "sheet"
                )
        heads = {title: _head(book, title) for title in titles}
        title, position = _choose(heads, name)
        rows = book.get_sheet_by_name(title).to_python(skip_empty_area=False)[position + 1 :]
    except InputError:
        raise
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise InputError(
            f"{name} cannot be opened as a workbook. If it is damaged or has a password, save it again without "
            "one; if it is a zip archive, unpack it.",
            "source",
        ) from error
    header = heads[title][position]
    columns = [from_values(row[column] for row in rows) for column in range(len(header))]
    table = from_grid(header, columns, position + 2, name, "workbook")
    return (
        table.noting(f"Read the sheet {title}.")
        if sheet is None and sum(map(bool, heads.values())) > 1
        else table
    )


def _head(book: Any, title: str) -> list[list[str]]:
    rows = book.get_sheet_by_name(title).to_python(skip_empty_area=False, nrows=HEAD_ROWS)
    return [[as_text(cell) for cell in row] for row in rows]


def _choose(heads: dict[str, list[list[str]]], name: str) -> tuple[str, int]:
    """The sheet to read, and its header's row."""
    tables = {title: at for title, head in heads.items() if (at := header_position(head)) is not None}
    if not tables:  # A list of one column.
        tables = {
            title: [any(row) for row in head].index(True)
            for title, head in heads.items()
            if any(map(any, head))
        }
    if not tables:
        raise InputError(f"{name} is empty.", "source")
    named = {title: roles_named(heads[title][at]) for title, at in tables.items()}
    best = [title for title in tables if named[title] == max(named.values())]
    if len(best) > 1 or (len(tables) > 1 and named[best[0]] < 3 and sorted(named.values())[-2] > 0):
        raise InputError(
            f"{name} has several tables: {listing(list(tables), 20)}. Choose with {flag('sheet')}.", "sheet"
        )
    return best[0], tables[best[0]]


def _check_unpacked(data: bytes, name: str) -> None:
    """Refuse a small file that would fill the memory: one that unpacks to a huge one, or has a far-off cell."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check(size, limits.DOCUMENT_BYTES, f"{name} unpacks to {{}} bytes", "Save the sheet as CSV.")
        for member in archive.infolist():
            # Reading a member also proves its stated size, which the workbook reader would not check.
            with archive.open(member) as part:
                rows, letters, tail = 0, b"", b""
                while block := part.read(1 << 22):
                    if "worksheets/" in member.filename and (found := _CELL_ADDRESS.findall(tail + block)):
                        columns, numbers = map(set, zip(*found, strict=True))
                        rows = max(rows, *map(int, numbers))
                        letters = max(letters, *columns, key=lambda column: (len(column), column.upper()))
                    tail = block[-64:]
            width = sum((letter - 64) * 26**place for place, letter in enumerate(letters[:8].upper()[::-1]))
            check_size(name, rows, width, limits.DOCUMENT_CELLS)
