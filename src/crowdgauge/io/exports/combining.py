"""What can go wrong when several files are read as one."""

from collections import Counter
from collections.abc import Iterator

from ...errors import InputError
from ...results import listing
from .. import names
from ..cells import constant, joined
from ..options import flag
from ..roles import FILE
from ..table import Table
from .catalogue import LABEL_STUDIO
from .export import Export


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


def _is_id(text: str) -> bool:
    """False for the further header rows of Qualtrics, which every download has."""
    return not text.startswith(("{", "Response ID"))
