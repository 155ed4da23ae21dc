"""Parquet files and Arrow tables, which polars frames also arrive as."""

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
        flat = [column.name for column in facts.schema if column.name == column.path]
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data), read_dictionary=flat)
        return from_arrow_table(file.read(use_threads=False), name, "Parquet")
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{name} is a damaged Parquet file: {error}", "source") from error


def from_arrow_table(table: pa.Table, name: str, format: str) -> Table:
    check_size(name, *table.shape)
    columns = zip(column_names(table.column_names), table.columns, strict=True)
    kept = {title: _cells(column) for title, column in columns if not title.startswith("__index_level_")}
    return Table(kept, numbered(len(table)), name, format)


def _cells(column: pa.ChunkedArray) -> Cells:
    if pa.types.is_nested(column.type):
        return from_values(column.to_pylist())
    if pa.types.is_integer(column.type) and column.null_count:  # As floats, long ids would lose digits.
        return TypedCells(pd.arrays.ArrowExtensionArray(column))
    return TypedCells(column.to_pandas().values)
