"""Writing results: whole or not at all, never over an input, and safe to open in a spreadsheet."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..errors import InputError
from ..results import plain

PathLike = str | os.PathLike[str]
Content: TypeAlias = str | bytes | pd.DataFrame | Mapping[str, Any] | list[Any]
"""Text or bytes are written as they are, a frame as CSV, and a mapping or list as JSON."""

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_cell(value: Any) -> Any:
    """`value`, behind an apostrophe if it is text that a spreadsheet would run as a formula."""
    runs = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if runs else value


def from_cell(text: str) -> str:
    """The text that `as_cell` was given."""
    return text[1:] if text.startswith("'") and as_cell(text[1:]) == text else text


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A table as UTF-8 CSV. Its index is written if it has a name."""
    safe = table.reset_index(drop=all(name is None for name in table.index.names))
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind == "O" or dtype.kind == "U":
            safe.isetitem(position, _as_cells(safe.iloc[:, position]))
    safe.columns = [as_cell(name) for name in safe.columns]
    # With this line end a lone carriage return inside a cell is quoted too, so it cannot start a new row.
    text = safe.to_csv(index=False, lineterminator="\r\n")
    # Excel takes a file for UTF-8 only if it has a byte-order mark; plain ASCII needs none.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace")


def json_text(value: Any) -> str:
    """A result, or any plain value, as strict JSON."""
    return json.dumps(plain(value), indent=2, allow_nan=False) + "\n"


def to_bytes(content: Content) -> bytes:
    """What `write_file` would put in a file."""
    if isinstance(content, bytes):
        return content
    if isinstance(content, pd.DataFrame):
        return csv_bytes(content)
    return (content if isinstance(content, str) else json_text(content)).encode(errors="replace")


def write_file(path: PathLike, content: Content, inputs: Iterable[PathLike | None] = ()) -> Path:
    """Write one file, whole or not at all. `inputs` are the files and folders that were read."""
    target = Path(path).expanduser()
    if target.is_char_device() or target.is_fifo():  # Such as /dev/stdout, which a rename would destroy.
        target.write_bytes(to_bytes(content))
        return target
    return write_files(target.parent, {target.name: content}, inputs)[0]


def write_files(
    folder: PathLike, files: Mapping[str, Content], inputs: Iterable[PathLike | None] = ()
) -> list[Path]:
    """Write files into `folder`, all or none. A name may lead through subfolders.

    Everything is written to a hidden folder first and then renamed into place, so a full disk or Ctrl-C
    leaves an earlier result as it was. `inputs` are the files and folders that were read.
    """
    folder = Path(folder).expanduser()
    targets = check_targets(folder, files, inputs)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
            drafts = [Path(staging, str(number)) for number in range(len(targets))]
            for draft, content in zip(drafts, files.values(), strict=True):
                draft.write_bytes(to_bytes(content))
            _move_into_place(drafts, targets)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. No file was changed.", "out"
        ) from error
    return targets


def check_targets(
    folder: PathLike, names: Iterable[str], inputs: Iterable[PathLike | None] = ()
) -> list[Path]:
    """The paths that `write_files` would write, or its refusal. Call it before a long job to fail early."""
    folder = Path(folder).expanduser()
    nearest = next((place for place in (folder, *folder.parents) if os.path.exists(place)), folder)
    if not os.path.isdir(nearest):
        raise InputError(f"{nearest} is a file, not a folder. Choose another place for the output.", "out")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {nearest} is read-only. Choose another place.", "out")
    read = [Path(path).expanduser() for path in inputs if path is not None]
    targets = [folder / name for name in names]
    for target in targets:
        if os.path.isdir(target):
            raise InputError(f"{target} is a folder, not a file. Choose another name for the output.", "out")
        # A file written into a folder that was read would be taken for ratings the next time.
        if any(_same(path, target) or _same(path, target.parent) for path in read):
            raise InputError(f"Writing {target} would change the input. Choose another place for it.", "out")
    return targets


def _same(first: Path, second: Path) -> bool:
    return os.path.exists(first) and os.path.exists(second) and first.samefile(second)


def _move_into_place(drafts: list[Path], targets: list[Path]) -> None:
    """Rename each draft to its target, and put the old files back if that is cut short."""
    try:
        for draft, target in zip(drafts, targets, strict=True):
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                draft.chmod(target.stat().st_mode)
                if len(targets) > 1:
                    target.replace(draft.with_suffix(".old"))
            draft.replace(target)
    except BaseException:
        for draft, target in zip(drafts, targets, strict=True):
            if draft.with_suffix(".old").exists():
                draft.with_suffix(".old").replace(target)
            elif len(targets) > 1 and not draft.exists():
                target.unlink()
        raise


def _as_cells(column: pd.Series) -> np.ndarray:
    cells = column.to_numpy(dtype=object, copy=True)
    cells[:] = np.frompyfunc(as_cell, 1, 1)(cells)
    return cells
