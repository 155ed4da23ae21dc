"""SPSS, Stata and R files, with their value labels."""

import pickle
import subprocess
import sys
import warnings
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from typing import Any, NamedTuple

import pandas as pd

from ...errors import InputError
from ...results import listing
from .. import limits, names
from ..options import flag
from ..table import Table, check_size
from . import readstat
from .frames import from_frame


class Stored(NamedTuple):
    """A table of stored values, and what the file says that they mean."""

    table: Table
    labels: Mapping[str, Mapping[Any, str]]
    """For each column that has them, from a value to its label."""
    nominal: Set[str] = frozenset()
    """The columns that are declared to hold classes."""


def read_labelled(data: bytes, name: str, format: str, encoding: str | None) -> Stored:
    """An SPSS or Stata file. Values that it declares to be missing are blank."""
    with _opening(name, format):
        import_module("pyreadstat")
        request = pickle.dumps((data, format, encoding, limits.DOCUMENT_CELLS))
        done = subprocess.run([sys.executable, "-P", readstat.__file__], input=request, capture_output=True)
        answer = "the reader crashed" if done.returncode else pickle.loads(done.stdout)
        if isinstance(answer, str):
            raise ValueError(answer)
        facts, frame = answer[0], pd.DataFrame(answer[1])
    check_size(name, max(facts.number_rows or 0, len(frame)), facts.number_columns, limits.DOCUMENT_CELLS)
    nominal = {column for column, level in facts.variable_measure.items() if level == "nominal"}
    labels = {
        column: {
            value: text
            for value, text in given.items()
            if not any(span["lo"] <= value <= span["hi"] for span in facts.missing_ranges.get(column, ()))
        }
        for column, given in facts.variable_value_labels.items()
    }
    table = from_frame(frame, name, format)
    wordings = facts.column_names_to_labels
    captions = {column: (wordings.get(column) or "", "") for column in table.columns}
    return Stored(replace(table, captions=captions), labels, nominal)


def read_r(data: bytes, name: str, sheet: str | None) -> list[Stored]:
    """The data frame or matrix in an .rds file, or those in an .RData file that `sheet` names."""
    limits.check(len(data), limits.DOCUMENT_BYTES, f"{name} has {{}} bytes", "Save it as CSV.")
    with _opening(name, "R"):
        import rdata

        parsed = rdata.parser.parse_data(data, extension=".rda" if data.startswith(b"RD") else ".rds")
        classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "haven_labelled": _haven, "data.frame": _r_frame}
        saved = rdata.conversion.convert(parsed, classes, default_encoding="utf-8")
        objects = saved if isinstance(saved, dict) else {"": saved}
        frames = {
            str(title): frame for title, value in objects.items() if (frame := _as_frame(value)) is not None
        }
    if not frames:
        raise InputError(f"{name} holds no data frame or matrix. Save one with saveRDS().", "source")
    chosen = [title for title in frames if not (sheet and title) or names.matches(title, sheet)]
    if not chosen or (len(chosen) > 1 and not sheet):
        raise InputError(
            f"{name} holds the tables {listing(list(frames), 20)}. Choose with {flag('sheet')}.", "sheet"
        )
    return [
        Stored(
            from_frame(frames[title], f"{name}/{title}" if len(chosen) > 1 else name, "R"),
            frames[title].attrs,
        )
        for title in chosen
    ]


@contextmanager
def _opening(name: str, format: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # rdata warns of each class it does not know.
            yield
    except ImportError as error:
        raise InputError(
            f'{name} is a file from {format}. To read it, run: pip install "crowdgauge[statistics]"', "source"
        ) from error
    except InputError:
        raise
    except Exception as error:  # Neither library has one class for what a damaged file can cause.
        raise InputError(
            f"{name} cannot be read as a file from {format}: it is damaged or holds something unusual "
            f"({str(error)[:100]}). Save the table again, or as CSV.",
            "source",
        ) from error


def _haven(values: Any, attributes: Mapping[str, Any]) -> pd.Series:
    """A column that R's haven package took from SPSS or Stata."""

    def known(values: Any) -> pd.Series:
        column = pd.Series(values)
        column = column.mask(column.isin(list(attributes.get("na_values", ()))))
        return column.mask(column.between(*attributes["na_range"])) if "na_range" in attributes else column

    column = known(values)
    labels: Any = attributes.get("labels")
    if hasattr(labels, "coords"):  # rdata makes an xarray of a named vector.
        column.attrs = dict(zip(known(labels.values), labels[labels.dims[0]].values.tolist(), strict=True))
    return column


def _r_frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> pd.DataFrame:
    """A data frame whose `attrs` are each column's value labels."""
    from rdata.conversion import dataframe_constructor

    labelled = {title: column for title, column in columns.items() if isinstance(column, pd.Series)}
    plain = {title: column.to_numpy() for title, column in labelled.items()}
    frame = dataframe_constructor({**columns, **plain}, attributes)
    frame.attrs = {str(title): column.attrs for title, column in labelled.items()}
    return frame


def _as_frame(value: Any) -> pd.DataFrame | None:
    if isinstance(value, pd.DataFrame):
        return value
    if getattr(value, "ndim", 0) != 2:
        return None
    return value.to_pandas().rename_axis(None) if hasattr(value, "coords") else pd.DataFrame(value)
