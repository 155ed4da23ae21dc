"""Bytes to text, and text to TOML or JSON values."""

import json
import math
import os
import re
import tomllib
import unicodedata
from typing import Any

from ..errors import InputError
from . import limits
from .options import flag

# In order of preference: text rich in symbols, such as IPA, can look more natural when it is misread.
# Between single-byte code pages a guess is a coin toss, so only the Western one is in the running.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def read_bytes(
    path: str | os.PathLike[str], field: str | None = None, limit: int = limits.FILE_BYTES
) -> bytes:
    """The contents of a file, or a message that says why not."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            limits.check(
                os.fstat(file.fileno()).st_size, limit, f"{path} has {{}} bytes", field=field or "source"
            )
            return read_stream(file, str(path), limit)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f"There is no file {path}.", field) from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", field) from error


def read_stream(stream: Any, name: str, limit: int = limits.FILE_BYTES) -> bytes:
    """All of an open file, which may be endless."""
    pieces, size = [], 0
    while piece := stream.read(1 << 24):
        pieces.append(piece.encode(errors="replace") if isinstance(piece, str) else piece)
        size += len(piece)
        limits.check(size, limit, f"{name} has at least {{}} bytes")
    return b"".join(pieces)


def decode(data: bytes, name: str = "The file", encoding: str | None = None) -> str:
    """Text saved as Unicode or Windows-1252, or else in the `encoding` given."""
    import charset_normalizer

    try:
        if encoding:
            text = data.decode(encoding)
        else:
            fitting = charset_normalizer.from_bytes(
                data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
            )
            text = str(min(fitting, key=lambda match: _ENCODINGS.index(match.encoding)))
    except LookupError as error:
        raise InputError(f"There is no text encoding called {encoding!r}.", "encoding") from error
    except ValueError:
        text = "\0"
    if "\0" in text:
        raise InputError(
            f"{name} is not text in {encoding or 'a usual encoding'}. Save it as CSV in UTF-8, "
            f"or name its encoding with {flag('encoding')}.",
            "encoding",
        )
    return text.lstrip("\ufeff")


def parse_toml(content: bytes | str, name: str = "The file", field: str | None = None) -> dict[str, Any]:
    """TOML as editors save it. Keys come back in lower case, with `_` for hyphens and spaces."""
    text = content if isinstance(content, str) else decode(content, name)
    lines = re.split(r"\r*\n|\r", unicodedata.normalize("NFC", text).replace("\xa0", " "))
    try:
        return _plain_keys(tomllib.loads("\n".join(lines)), name, field)
    except RecursionError as error:
        raise InputError(f"{name} is nested too deeply to be a file of settings.", field) from error
    except InputError:
        raise
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = lines[int(place[1]) - 1] if place else lines[-1]
        raise InputError(
            f"{name} is not valid TOML: {error}. The line reads {line.strip()[:80]!r}. Write name = value, "
            "with "
            'text in straight "quotes" and numbers bare, such as 2000 or 0.05.',
            field,
        ) from error


def parse_json(text: str, name: str = "The file", field: str | None = None) -> Any:
    """A JSON document."""
    try:
        return json.loads(text)
    except RecursionError as error:
        raise limits.LimitError(f"{name} is nested more than {limits.NESTING} levels deep.", field) from error
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON: {error}.", field) from error


def _plain_keys(value: Any, name: str, field: str | None) -> Any:
    if isinstance(value, list):
        return [_plain_keys(item, name, field) for item in value]
    if not isinstance(value, dict):
        return value
    settings = {}
    for typed, item in value.items():
        key = re.sub(r"[-\s]+", "_", typed.strip().lower())
        if key in settings:
            raise InputError(f"{name} sets {key} twice. Keep one.", field)
        settings[key] = _plain_keys(item, name, field)
    return settings
