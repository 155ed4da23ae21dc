"""Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from typing import Any
from xml.parsers.expat import ExpatError

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from ...errors import Choice, InputError, QuestionError
from ...results import listing
from .. import names
from ..cells import as_text, from_values
from ..options import ReadOptions
from ..table import Table, find_header, from_grid, head_rows, roles_named, shortened
from .workbook_size import check_unpacked

Rows = list[list[Any]]

_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    ExpatError,
)


def read_workbook(data: bytes, name: str, options: ReadOptions) -> list[Table]:
    """The table on each sheet that `options` name, or else on the one sheet that looks like ratings."""
    sheet = options.sheet
    try:
        sheets = _load(data, name, sheet)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{name} cannot be opened as a workbook. If it is damaged or has a password, save it again "
            "without one; if it is a zip archive, unpack it.",
            "source",
        ) from error
    if sheet and len(sheets) > 1:
        return [_table({title: rows}, f"{name}/{title}", options) for title, rows in sheets.items()]
    return [_table(sheets, name, options)]


def _table(sheets: dict[str, Rows], name: str, options: ReadOptions) -> Table:
    title, position, header = _choose(sheets, name, options)
    rows = sheets[title][position + 1 :]
    columns = [from_values(row[column] for row in rows) for column in range(len(header))]
    table = from_grid(header, columns, position + 2, name, "workbook")
    return table.quoting(f"Read the sheet {title}.", "Read one of the sheets.") if len(sheets) > 1 else table


def _load(data: bytes, name: str, sheet: str | None) -> dict[str, Rows]:
    """The rows of the sheets that are named, or of each visible one that is not empty."""
    if data.startswith(b"PK"):
        check_unpacked(data, name)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    chosen = [found.name for found in book.sheets_metadata if found.visible == SheetVisibleEnum.Visible]
    if sheet is not None:
        named = [title for title in book.sheet_names if title.strip().casefold() == sheet.casefold()]
        chosen = named or [
            title for title in chosen if any(names.matches(title.strip(), part) for part in sheet.split(","))
        ]
        if not chosen:
            raise InputError(
                f"{name} has no sheet {sheet!r}, only: {listing(book.sheet_names, 20)}.", "sheet"
            )
    merges = b"opendocument" not in data[:200]  # The library reports none for OpenDocument.
    sheets = {
        title: _rows(book.get_sheet_by_name(title, load_merged_cells=merges), merges) for title in chosen
    }
    return {title: rows for title, rows in sheets.items() if rows}


def _rows(sheet: Any, merges: bool) -> Rows:
    """A sheet's cells. One that is merged downwards, such as a task beside its ratings, fills each row."""
    rows = sheet.to_python(skip_empty_area=False)
    filled_to: dict[int, int] = {}
    for (top, left), (bottom, right) in sorted((sheet.merged_cell_ranges or []) if merges else []):
        if left == right and top < len(rows) and left < len(rows[top]) and top > filled_to.get(left, -1):
            filled_to[left] = bottom
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _choose(sheets: dict[str, Rows], name: str, options: ReadOptions) -> tuple[str, int, list[str]]:
    """The sheet to read, its header's row and its titles."""
    heads = {
        title: [list(map(as_text, row)) for row in rows[: head_rows(options)]]
        for title, rows in sheets.items()
    }
    tables = {title: found for title, head in heads.items() if (found := find_header(head, options))}
    if not tables and not options.header:  # A list of one column.
        filled = {
            title: [(at, row) for at, row in enumerate(head) if any(row)] for title, head in heads.items()
        }
        tables = {title: rows[0] for title, rows in filled.items() if rows}
    if not tables:
        raise InputError(
            f"{name} is empty{' there' if options.header else ''}.", "header" if options.header else "source"
        )
    named = {title: roles_named(header) for title, (_, header) in tables.items()}
    best, *others = sorted(tables, key=named.__getitem__, reverse=True)
    alike: dict[tuple[str, ...], list[str]] = {}
    for title, (_, header) in tables.items():
        alike.setdefault(tuple(header), []).append(title)
    # Sheets with the same columns are siblings, of which none may be left unread.
    siblings = max(alike.values(), key=len)
    if others and (
        named[others[0]] == named[best] or (named[best] < 3 and (named[others[0]] or len(siblings) > 1))
    ):
        together = "*" if len(siblings) == len(sheets) else names.pattern(siblings[0])
        if [title for title in sheets if names.matches(title, together)] != siblings:
            together = ",".join(siblings)
        groups = [(together, siblings)] * (len(siblings) > 1) + [(title, [title]) for title in tables]
        choices = [
            Choice(
                {"sheet": typed}, f"{listing(group, 3)}, with {shortened(listing(tables[group[0]][1]), 80)}"
            )
            for typed, group in groups
        ]
        raise QuestionError(f"{name} has several tables: {listing(list(tables), 20)}.", "sheet", choices)
    return best, *tables[best]
