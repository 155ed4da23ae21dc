"""Parquet and Feather files, and Arrow tables, which polars frames also arrive as."""

import pandas as pd
import pyarrow as pa

from ...errors import InputError
from .. import limits
from ..cells import Cells, TypedCells, from_values
from ..table import Table, check_size, column_names, numbered


def read_parquet(data: bytes, name: str) -> Table:
    import pyarrow.parquet

    try:
        facts = pyarrow.parquet.read_metadata(pa.BufferReader(data))
        check_size(name, facts.num_rows, facts.num_columns)
        unpacked = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
        limits.check(unpacked, limits.FILE_BYTES, f"{name} unpacks to {{}} bytes")
        # Text stays in its dictionary, or one long value repeated in every row would fill the memory.
        # A column of categories is there already, and would lose their order by being named.
        fields = facts.schema.to_arrow_schema()
        flat = [
            field.name
            for field in fields
            if not (pa.types.is_nested(field.type) or pa.types.is_dictionary(field.type))
        ]
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data), read_dictionary=flat)
        return from_arrow_table(file.read(use_threads=False), name, "Parquet")
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{name} is a damaged Parquet file: {error}", "source") from error


def read_feather(data: bytes, name: str) -> Table:
    try:
        file, batches, size = pa.ipc.open_file(pa.BufferReader(data)), [], 0
        for at in range(file.num_record_batches):
            batches.append(file.get_batch(at))
            size += batches[-1].nbytes
            limits.check(size, limits.FILE_BYTES, f"{name} unpacks to at least {{}} bytes")
        table = pa.Table.from_batches(batches, file.schema)
        table.validate(full=True)
        return from_arrow_table(table, name, "Feather")
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{name} is a damaged Feather file: {error}", "source") from error


def from_arrow_table(table: pa.Table, name: str, format: str) -> Table:
    """The columns, led by the index that pandas saved if that says more than the row's number."""
    check_size(name, *table.shape)
    columns = list(zip(table.column_names, table.columns, strict=True))
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    for level in index:
        # A regular index is saved as its ends alone, which go stale when Arrow filters the rows.
        if isinstance(level, dict) and level.get("name") not in (None, *table.column_names):
            steps = range(level["start"], level["stop"], level["step"])
            if len(steps) == len(table):
                columns.insert(0, (str(level["name"]), pa.chunked_array([steps], pa.int64())))
    kept = [
        ("" if title.startswith("__index_level_") else title, column)
        for title, column in sorted(columns, key=lambda pair: pair[0] not in index)
        if not (title.startswith("__index_level_") and len(index) < 2 and pa.types.is_integer(column.type))
    ]
    titles = column_names(title for title, _ in kept)
    cells = dict(zip(titles, (_cells(column) for _, column in kept), strict=True))
    return Table(cells, numbered(len(table)), name, format)


def _cells(column: pa.ChunkedArray) -> Cells:
    if pa.types.is_nested(column.type):
        return from_values(column.to_pylist())
    if pa.types.is_integer(column.type) and column.null_count:  # As floats, long ids would lose digits.
        return TypedCells(pd.arrays.ArrowExtensionArray(column))
    return TypedCells(column.to_pandas().values)
