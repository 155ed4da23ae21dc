"""Cleaning the text of answers: blanks, and several spellings of one label."""

import re
from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..numerics.arrays import Ints
from ..results import listing
from .cells import as_text
from .numbers import loose_numbers
from .table import Table


def drop_unrated(table: Table, missing: Sequence[str]) -> Table:
    """The rows whose response is neither blank nor one of `missing`."""
    if max(table.columns["response"].texts, default="").startswith("["):
        table = table.adding({"response": table.columns["response"].map(_from_list)})
    if "" in table.columns["response"].texts:
        table = table.drop(table.columns["response"].blank(), "blank")
    if missing:
        cells = table.columns["response"]
        table = table.drop((declared_positions(cells.texts, missing) >= 0)[cells.codes], "marked as missing")
    require_rows(table)
    return table


def require_rows(table: Table) -> None:
    if not len(table):
        reasons = ", ".join(f"{rows:,} {reason}" for reason, rows in table.dropped.items())
        detail = f"Left out: {reasons}." if reasons else "It has no rows below its header."
        raise InputError(f"{table.name} holds no ratings. {detail}", "source")


def merge_spellings(table: Table) -> Table:
    """Make one label of `Yes` and `yes`, or `1` and `1.0`, under the commoner spelling."""
    cells = table.columns["response"]
    if any(map(_ZERO_DECIMALS.fullmatch, cells.texts)):
        cells = cells.map(plain_integer)
        table = table.adding({"response": cells})
    if len(set(map(_spelling, cells.texts))) == len(cells.texts):
        return table
    usual: dict[str, str] = {}
    for _, text in sorted(zip((-cells.counts).tolist(), cells.texts, strict=True)):
        usual.setdefault(_spelling(text), text)
    changes = [
        f"{text!r} as {usual[_spelling(text)]!r}" for text in sorted(set(cells.texts) - set(usual.values()))
    ]
    table = table.adding({"response": cells.map(lambda text: usual[_spelling(text)])})
    return table.noting(f"Read {listing(changes, 5)}.")


def declared_positions(texts: list[str], labels: Sequence[str]) -> Ints:
    """Each text's position in `labels`, or -1: as written, or else in another letter case or as an equal number."""
    exact = {label: position for position, label in enumerate(labels)}
    if all(text in exact for text in texts):
        return np.array([exact[text] for text in texts], dtype=np.int32)
    folded = {label.casefold(): position for label, position in exact.items()}
    by_value = dict(zip(loose_numbers(list(labels)).tolist(), range(len(labels)), strict=True))
    values = loose_numbers(texts).tolist()
    found = [
        exact.get(text, folded.get(text.casefold(), by_value.get(value, -1)))
        for text, value in zip(texts, values, strict=True)
    ]
    return np.array(found, dtype=np.int32)


_ZERO_DECIMALS = re.compile(r"(-?[0-9]+)[.,]0{1,2}")


def plain_integer(text: str) -> str:
    """`3` for the `3.0` that a column with gaps turns it into."""
    found = _ZERO_DECIMALS.fullmatch(text)
    return found[1] if found else text


def _from_list(text: str) -> str:
    """`a|b` for ticks that were saved as `["a", "b"]`. A label such as `[unclear]` stays as it is."""
    from .records import parse_cell

    ticks = parse_cell(text)
    return as_text(ticks) if isinstance(ticks, list) else text


def _spelling(label: str) -> str:
    # Case tells short labels apart: s and S are two sounds in SAMPA.
    folded = " ".join(label.casefold().split())
    return folded if len(label) > 2 or folded in ("no", "ok", "ja") else label
