"""Compressed files and zip archives, unpacked in memory and never past the size limit."""

import io
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from lzma import LZMAError

from ...errors import InputError
from .. import limits
from ..text import read_stream

ZIP = b"PK\x03\x04"
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ\0": "lzma", b"BZh91AY&SY": "bz2"}
"""R saves with any of the three."""
_DOCUMENT_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}


def decompressed(data: bytes, name: str, limit: int = limits.DOCUMENT_BYTES) -> bytes:
    """What a compressed file holds; any other file as it is."""
    module = next((module for start, module in _COMPRESSIONS.items() if data.startswith(start)), None)
    if not module:
        return data
    try:
        return read_stream(import_module(module).open(io.BytesIO(data)), f"Unpacked, {name}", limit)
    except (OSError, EOFError, zlib.error, LZMAError) as error:
        raise InputError(f"{name} is a damaged {module} file: {error}.", "source") from error


def contents(data: bytes) -> list[zipfile.ZipInfo]:
    """What a zip lists; nothing if `data` is no zip or a damaged one."""
    if data.startswith(ZIP):
        with suppress(zipfile.BadZipFile, ValueError, NotImplementedError):
            return zipfile.ZipFile(io.BytesIO(data)).infolist()
    return []


def is_archive(data: bytes) -> bool:
    """Whether `data` is a zip of files. Workbooks and other office documents are zips too."""
    paths = {member.filename for member in contents(data)}
    return bool(paths) and not paths & _DOCUMENT_PARTS


def unzipped(
    data: bytes, name: str, choose: Callable[[list[str]], list[str]]
) -> tuple[dict[str, bytes], list[str]]:
    """The content of each file that `choose` picks by its path, and the paths of the others."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = [
        member
        for member in archive.infolist()
        if not member.filename.endswith("/")
        and not any(
            part.startswith((".", "~$", "__MACOSX")) for part in member.filename.split("/") if part != "."
        )
    ]
    limits.check(len(members), limits.FILES, f"{name} holds {{}} files", "Join some of them.")
    paths = sorted(member.filename for member in members)
    if len(set(paths)) < len(paths):
        raise InputError(f"{name} holds two files of one name. Unpack it and keep one.", "source")
    chosen = choose(paths) or (paths if len(paths) == 1 else [])
    size = sum(archive.getinfo(path).file_size for path in chosen)
    files = {}
    for path in chosen:
        _check_size(size, name)
        packed = _member(archive, path, name)
        files[path] = decompressed(packed, f"{name}/{path}")
        if is_archive(files[path]):
            raise InputError(f"{name} holds another zip, {path}. Unpack the outer one.", "source")
        # A gzip file or a workbook in the archive unpacks further.
        size += (sum(part.file_size for part in contents(files[path])) or len(files[path])) - len(packed)
    _check_size(size, name)
    return files, [path for path in paths if path not in files]


def _check_size(size: int, name: str) -> None:
    limits.check(size, limits.DOCUMENT_BYTES, f"{name} unpacks to at least {{}} bytes", "Unpack it yourself.")


def _member(archive: zipfile.ZipFile, path: str, name: str) -> bytes:
    # With the other methods, zipfile unpacks a whole piece before it holds it to the stated size.
    if archive.getinfo(path).compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with suppress(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
            return read_stream(archive.open(path), f"{name}/{path}")
    raise InputError(
        f"{path} in {name} is damaged, has a password or is packed in an unusual way. Unpack it yourself.",
        "source",
    )
