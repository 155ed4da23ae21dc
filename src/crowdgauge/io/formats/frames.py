"""pandas frames."""

import pandas as pd

from ..cells import TypedCells, as_text
from ..table import Table, check_size, column_names, numbered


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
