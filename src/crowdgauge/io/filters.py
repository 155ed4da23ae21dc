"""Reading only some of the rows: those that `where` asks for, and no practice trials."""

import re
from collections import defaultdict

import numpy as np

from ..errors import InputError
from ..results import listing
from . import names
from .infer.answers import declared_positions
from .options import ReadOptions, flag
from .table import Table

PRACTICE = "practice"
_PRACTICE_FLAG = re.compile(r"(is)?practi[cs]e(trial)?")
_PRACTICE_VALUE = re.compile(r"practi[cs]e([ _-]?(trials?|block|\d+))?", re.IGNORECASE)
_PARTS = frozenset({"task", "phase", "block", "blocktype", "trialtype", "part", "section", "stage"})
"""The columns in which the word practice marks such a trial. Elsewhere it may be a condition or a word to rate."""


def where(table: Table, conditions: tuple[str, ...]) -> Table:
    """The rows that meet each `column=value` and `column!=value`. Values for one column are alternatives."""
    wanted = defaultdict(list)
    for condition in conditions:
        parts = re.fullmatch(r"(.+?)\s*(!=|==?)\s*(.*)", condition, re.DOTALL)
        if not parts:
            raise InputError(
                f"Write a condition as column=value or column!=value, not {condition!r}.", "where"
            )
        wanted[table.require(parts[1], "where"), parts[2] == "!="].append(parts[3])
    for (name, negated), values in wanted.items():
        cells = table.columns[name]
        listed = (declared_positions(cells.texts, values) >= 0)[cells.codes]
        unwanted = listed if negated else ~listed
        if len(table) and unwanted.all():
            raise InputError(
                f"{table.name}: no row is left by the condition on {name}. Its values are: "
                f"{listing([repr(text[:40]) for text in sorted(cells.texts)], 12)}.",
                "where",
            )
        table = table.drop(unwanted, "filtered out")
    return table


def without_practice(table: Table, options: ReadOptions) -> Table:
    """A long table less its practice trials, unless the user keeps them or chooses rows by their column."""
    if PRACTICE in map(names.key, options.keep):
        return table
    chosen = {names.key(re.split("[!=]", condition)[0]) for condition in options.where}
    for name, cells in table.columns.items():
        key = names.key(name)
        if _PRACTICE_FLAG.fullmatch(key):
            marked = cells.flags(lambda text: text.casefold() in ("true", "yes", "1", "1.0", PRACTICE))
        elif key in _PARTS:
            # A task that is called just "practice" may be a word to rate.
            marked = cells.flags(_PRACTICE_VALUE.fullmatch)
            if name == "task" and marked.any():
                marked &= cells.flags(lambda text: text[-1:].isdigit())
        else:
            continue
        if key in chosen or not 0 < marked.sum() < len(table) / 2:
            continue
        # Where those who practised gave nothing else, practice is a condition between groups of workers.
        worker = table.columns["worker"].codes
        if np.isin(worker[marked], worker[~marked]).mean() > 0.5:
            note = (
                f"Practice trials were told by the column {table.roles.get(name, name)}. "
                f"To score them too, use {flag('keep', PRACTICE)}."
            )
            return table.drop(marked, "in practice trials").noting(note)
    return table
