"""Refusing a small workbook that would fill the memory once it is opened."""

import io
import re
import zipfile
from collections.abc import Iterator

import numpy as np

from .. import limits
from ..table import check_size

_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)([0-9]+)["']""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<]{1,200}<(?:\w+:)?v>([0-9]{1,9})<""")
_OPEN_ROW = re.compile(rb"<table:table-row\b")
_REPEATS = {
    axis: re.compile(rb"""number-%b-repeated=["']([0-9]+)""" % axis) for axis in (b"rows", b"columns")
}
_FIX = "Save the sheet as CSV."


def check_unpacked(data: bytes, name: str) -> None:
    """Check the archive's size, the extent of its sheets, and the text that its cells share."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        size = sum(member.file_size for member in members)
        limits.check(size, limits.DOCUMENT_BYTES, f"{name} unpacks to {{}} bytes", _FIX)
        lengths = _shared_lengths(archive)
        cells = text = 0
        for member in members:
            # Reading each member also proves its stated size, which the workbook reader takes on trust.
            rows = width = 0
            for block in _blocks(archive, member):
                if member.filename == "content.xml":
                    rows, width = _open_extent(block, rows, width)
                elif "sheets/" in member.filename.lower():
                    rows, width = _excel_extent(block, rows, width)
                    text += _shared_text(block, lengths)
                check_size(name, rows, width, limits.DOCUMENT_CELLS)
            cells += rows * width
        limits.check(cells, limits.DOCUMENT_CELLS, f"{name} spans {{}} cells", _FIX)
        limits.check(text, limits.FILE_BYTES, f"{name} holds {{}} bytes of text", _FIX)


def _blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """A member in pieces that end with a row."""
    rest = b""
    with archive.open(member) as part:
        while piece := part.read(1 << 22):
            rest += piece
            end = rest.rfind(b"row>") + 4
            end = end if end > 3 else len(rest)
            yield rest[:end]
            rest = rest[end:]
    yield rest


def _excel_extent(block: bytes, rows: int, width: int) -> tuple[int, int]:
    """A cell far from the rest makes the reader set aside room for all that lie between."""
    # Empty cells that are only formatted take no room.
    found = _ADDRESS.findall(re.sub(rb"<c [^<>]*/>|<row [^<>]*>", b"", block))
    for letters in {letters[:8].upper() for letters, _ in found}:
        width = max(width, sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])))
    return max([rows, *map(int, {number[:12] for _, number in found})]), width


def _open_extent(block: bytes, rows: int, width: int) -> tuple[int, int]:
    """OpenDocument repeats rows and cells by a count. Empty rows are padding, and are not counted."""
    for row in _OPEN_ROW.split(block):
        if (last := row.rfind(b"value-type")) >= 0:
            used = row[: row.find(b">", last)]
            rows += max(map(int, _REPEATS[b"rows"].findall(used)), default=1)
            width = max(
                width, used.count(b"<table:table-cell") + sum(map(int, _REPEATS[b"columns"].findall(used)))
            )
    return rows, width


def _shared_lengths(archive: zipfile.ZipFile) -> np.ndarray:
    shared = [member for member in archive.namelist() if member.lower().endswith("sharedstrings.xml")]
    return np.array(
        list(map(len, archive.read(shared[0]).split(b"si>")[1::2])) if shared else [], dtype=np.int64
    )


def _shared_text(block: bytes, lengths: np.ndarray) -> int:
    """One long text is stored once, however many cells show it, but is copied into each."""
    used = np.array(list(map(int, _SHARED_TEXT.findall(block))), dtype=np.int64)
    return int(lengths[used[used < len(lengths)]].sum())
