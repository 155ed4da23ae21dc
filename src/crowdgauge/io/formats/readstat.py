"""A program that reads an SPSS or Stata file, since one damaged byte can crash the process that tries.

Its request and its answer are pickled. It imports nothing from crowdgauge, so that it starts quickly.
"""

import io
import pickle
import sys
from typing import Any


def read(data: bytes, format: str, encoding: str | None, most_cells: int) -> tuple[Any, Any]:
    """The file's metadata and its columns. It stops one row past `most_cells`, as a file need not state its rows."""
    import pyreadstat

    parse: Any = pyreadstat.read_sav if format == "SPSS" else pyreadstat.read_dta
    common = {"encoding": encoding, "output_format": "dict"}
    facts = parse(io.BytesIO(data), metadataonly=True, user_missing=True, **common)[1]
    most_rows = most_cells // max(facts.number_columns, 1)
    if (facts.number_rows or 0) > most_rows:
        return facts, {}
    return facts, parse(io.BytesIO(data), row_limit=0 if facts.number_rows else most_rows + 1, **common)[0]


if __name__ == "__main__":
    answer: Any
    try:
        answer = read(*pickle.load(sys.stdin.buffer))
    except Exception as error:
        answer = str(error)
    pickle.dump(answer, sys.stdout.buffer)
