"""From whatever the user hands over (paths, folders, uploads, frames) to tables."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from glob import glob
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError
from . import limits
from .cells import TypedCells, as_text
from .options import ReadOptions
from .table import Table, check_size, column_names, numbered
from .text import decode, read_bytes, read_stream

_JSON = (".json", ".jsonl", ".ndjson")
_SUFFIXES = (
    ".csv",
    ".tsv",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
    ".parquet",
    ".feather",
    ".arrow",
    ".gz",
    *_JSON,
)
_ZIP, _OLD_EXCEL, _PARQUET, _GZIP = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b"


@dataclass(frozen=True)
class Upload:
    """A file that is held in memory."""

    name: str
    data: bytes = field(repr=False)


def load(source: Any, options: ReadOptions, one_column: bool = False) -> list[Table]:
    """A table for each file or frame in `source`."""
    if isinstance(source, pd.DataFrame):
        return [from_frame(source)]
    parts = list(_parts(source))
    if not parts:
        raise InputError("No file was given.", "source")
    limits.check(len(parts), limits.FILES, "There are {} files", "Join some of them.")
    paths = [os.path.realpath(part) for part in parts if isinstance(part, Path)]
    if len(set(paths)) < len(paths):
        raise InputError("The same file is given twice, which would count its ratings twice.", "source")
    return [table for part in parts for table in _load_one(part, options, one_column)]


def read_table(source: Any, field: str = "source") -> pd.DataFrame:
    """Any one table, such as a list of tasks, as a frame of text. Errors point at the option `field`."""
    table = load_single(source, field)
    return pd.DataFrame({name: cells.per_row() for name, cells in table.columns.items()}, dtype=object)


def load_single(source: Any, option: str, encoding: str | None = None) -> Table:
    """The one table that the option `option` names."""
    try:
        tables = load(source, ReadOptions(encoding=encoding), one_column=True)
    except InputError as error:
        raise type(error)(str(error), option) from error
    if len(tables) > 1:
        raise InputError(f"{option} takes one table, not {len(tables)}.", option)
    return tables[0]


def from_frame(frame: pd.DataFrame, name: str = "The data frame", format: str = "data frame") -> Table:
    """A pandas frame's columns, and its index if that says more than the row's number."""
    index = frame.index
    if index.names != [None] or index.dtype.kind not in "iu":
        unnamed = index.names == [None]
        levels = [level for level in index.names if level not in frame.columns]
        frame = frame.reset_index(names="" if unnamed else None, allow_duplicates=True) if levels else frame
    check_size(name, *frame.shape)
    titles, arrays = [], []
    for title, column in frame.items():
        titles.append(
            as_text(title[-1] if isinstance(title, tuple) and title[-1] != "" else title).strip("|")
        )
        arrays.append(TypedCells(column.values))
    rows = numbered(len(index))
    return Table(dict(zip(column_names(titles), arrays, strict=True)), rows, name, format)


def _parts(source: Any) -> Iterator[Any]:
    if isinstance(source, list | tuple):
        if source and all(isinstance(item, dict) for item in source):
            yield pd.DataFrame(source, dtype=object)
        else:
            for item in source:
                yield from _parts(item)
    elif isinstance(source, str | os.PathLike):
        yield from _paths(os.path.expanduser(source))
    else:
        yield source


def _paths(path: str) -> list[Any]:
    if path == "-":
        return [Upload("Standard input", read_stream(sys.stdin.buffer, "Standard input"))]
    if "\0" in path or "\n" in path or not path:
        raise InputError(
            "The source is not the path of a file. To read text, wrap it in io.StringIO.", "source"
        )
    if not os.path.isdir(path):
        # Windows shells leave a pattern such as *.csv to the program.
        return [Path(found) for found in ([] if os.path.exists(path) else sorted(glob(path))) or [path]]
    visible = (
        file for file in Path(path).glob("*") if not file.name.startswith((".", "~$")) and file.is_file()
    )
    files = sorted(file for file in visible if file.suffix.lower() in _SUFFIXES)
    if not files:
        raise InputError(
            f"The folder {path} holds no CSV, TSV, Excel, Parquet or JSON file. For other files, or those "
            f"in its subfolders, give a pattern such as {os.path.join(path, '*', '*.csv')}.",
            "source",
        )
    return files


def _load_one(part: Any, options: ReadOptions, one_column: bool) -> list[Table]:
    if isinstance(part, pd.DataFrame | pd.Series):
        return [from_frame(pd.DataFrame(part))]
    if isinstance(part, Path):
        return _parse(read_bytes(part, "source"), str(part), options, one_column)
    if isinstance(part, Upload):
        return _parse(part.data, part.name, options, one_column)
    if isinstance(part, io.IOBase):
        return _parse(read_stream(part, "The file"), "The file", options, one_column)
    import narwhals

    frame = narwhals.from_native(part, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, narwhals.DataFrame):
        raise InputError(
            f"Give a path, a list of paths or a data frame, not a {type(part).__name__}.", "source"
        )
    from .formats.columnar import from_arrow_table

    return [from_arrow_table(frame.to_arrow(), "The data frame", "data frame")]


def _parse(data: bytes, name: str, options: ReadOptions, one_column: bool) -> list[Table]:
    """A file's tables. Its first bytes say what it is, since names often mislead."""
    if data.startswith(_GZIP):
        data = _unpack(data, name)
    if data.startswith(_PARQUET):
        from .formats.columnar import read_parquet

        return [read_parquet(data, name)]
    if data.startswith(b"ARROW1\0"):
        from .formats.columnar import read_feather

        return [read_feather(data, name)]
    if data.startswith((_ZIP, _OLD_EXCEL)):
        from .formats.workbooks import read_workbook

        return read_workbook(data, name, options.sheet)
    text = decode(data, name, options.encoding)
    del data
    if not text or text.isspace():
        raise InputError(f"{name} is empty.", "source")
    suffix = os.path.splitext(name.lower().removesuffix(".gz"))[1]
    if suffix in _JSON or (suffix not in (".csv", ".tsv") and text[:1000].lstrip().startswith(("[", "{"))):
        from .formats.records import read_json

        return [read_json(text, name)]
    from .formats.delimited import read_delimited

    return [read_delimited(text, name, one_column)]


def _unpack(data: bytes, name: str) -> bytes:
    try:
        return read_stream(
            gzip.GzipFile(fileobj=io.BytesIO(data)), f"Unpacked, {name}", limits.DOCUMENT_BYTES
        )
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file: {error}.", "source") from error
