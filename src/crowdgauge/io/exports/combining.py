"""What can go wrong when several files are read as one."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...errors import InputError
from ...results import listing
from .. import names
from ..cells import constant, joined
from ..options import Options, flag
from ..roles import FILE
from ..table import Table
from ..wide import HEADERS
from .catalogue import LABEL_STUDIO
from .export import Export

_FEWEST_COPIED = 20


def without_overlap(tables: list[Table], exports: list[Export | None]) -> Iterator[Table]:
    """The tables without the rows that an earlier download of the same job holds too."""
    seen: set[str] = set()
    for table, export in zip(tables, exports, strict=True):
        if len(tables) > 1 and export and export.record and all(map(table.find, export.record)):
            records = joined(*(table[name] for name in export.record))
            again = records.flags(seen.__contains__) & records.flags(_is_id)
            if len(table) and again.all():
                raise InputError(
                    f"All of {table.name} is in the files before it. Leave out the older download.", "source"
                )
            table = table.drop(again, "already in another file")
            seen.update(records.filled)
        yield table


def checked(parts: list[Table], exports: list[Export | None], files: list[str]) -> list[Table]:
    """The files' ratings, once they are known to answer one question and to tell workers apart."""
    if len(parts) == 1:
        return parts
    questions = {part.roles["response"] for part in parts}
    if len(set(map(names.key, questions))) > 1 and not all(
        names.rank(name, "response") in (0, 1) for name in questions
    ):
        raise InputError(
            f"The files hold different questions: {listing(sorted(questions))}. Read them one at a time, or "
            f"name the column that they share with {flag('response')}.",
            "response",
        )
    if not all(export and export.name == LABEL_STUDIO for export in exports):
        return parts
    pairs = Counter(
        pair for part in parts for pair in joined(part.columns["task"], part.columns["worker"]).texts
    )
    if max(pairs.values()) == 1 or any(len(part.columns["worker"].texts) > 1 for part in parts):
        return parts
    note = "Each file is one worker: they use one annotator id on the same tasks, as two installations do."
    return [
        part.adding({"worker": constant(file, len(part))}, worker=FILE).noting(note)
        for part, file in zip(parts, files, strict=True)
    ]


def require_distinct(long: Table, parts: list[Table], options: Options) -> None:
    """Refuse files, joined in `long`, that would count the same ratings or the same workers twice."""
    if len(parts) == 1:
        return
    rows = pd.DataFrame({at: cells.codes for at, cells in enumerate(long.columns.values())})
    file = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    first = ~rows.assign(file=file).duplicated().to_numpy()
    rows, file = rows[first], file[first]
    own = np.bincount(file[~rows.duplicated(keep=False).to_numpy()], minlength=len(parts))
    for part, size in zip(parts[::-1], own[::-1], strict=True):
        # A few ratings, or one answer throughout, may well be given again in a second sitting.
        if not size and len(part) >= _FEWEST_COPIED and len(part.columns["response"].texts) > 1:
            raise InputError(
                f"Every rating in {part.name} is in another of the files too. Leave out the copy.", "source"
            )
    if long.roles["worker"] == HEADERS and not options.layout and rows.duplicated([0, 1]).any():
        raise InputError(
            f"The files repeat the same tasks under {listing(long.columns['worker'].texts, 6)}. If each file "
            f"is one worker's, name the column of ratings with {flag('response')}; if the columns are the "
            f"workers, use {flag('layout', 'task-rows')}.",
            "response",
        )


def _is_id(text: str) -> bool:
    """False for the further header rows of Qualtrics, which every download has."""
    return not text.startswith(("{", "Response ID"))
