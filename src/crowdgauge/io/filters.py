"""Reading only some of the rows: those that `where` asks for, and no practice or catch trials."""

import re
from collections import defaultdict
from itertools import product

import numpy as np

from ..errors import InputError
from ..numerics.arrays import Flags
from ..results import listing
from . import names
from .cells import Cells
from .infer.answers import declared_positions
from .options import ReadOptions, flag
from .table import Table

PRACTICE, CATCH = "practice", "catch"
_PARTS = frozenset({"task", "phase", "block", "blocktype", "trialtype", "part", "section", "stage"})
"""The columns in which such a word marks a trial. Elsewhere it may be a condition or a word to rate."""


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


def without_unscored_trials(table: Table, options: ReadOptions, has_gold: bool) -> Table:
    """A long table less its practice trials, and its catch trials if there is no gold to mark them by."""
    kinds = [PRACTICE] if has_gold or "gold" in table.columns else [PRACTICE, CATCH]
    chosen = {names.key(re.split("[!=]", condition)[0]) for condition in options.where}
    for kind, name in product(kinds, table.columns):
        if kind in map(names.key, options.keep) or names.key(name) in chosen:
            continue
        marked = _marked(kind, name, table.columns[name])
        if marked is None or not 0 < marked.sum() < len(table) / 2:
            continue
        # Where those who practised gave nothing else, practice is a condition between groups of workers.
        worker = table.columns["worker"].codes
        if np.isin(worker[marked], worker[~marked]).mean() > 0.5:
            marking = " To screen the workers by them, give their right answers as gold." * (kind == CATCH)
            table = table.drop(marked, f"in {kind} trials").noting(
                f"The column {table.roles.get(name, name)} marks {kind} trials.{marking} "
                f"To score them too, use {flag('keep', kind)}."
            )
    return table


def _marked(kind: str, name: str, cells: Cells) -> Flags | None:
    """The rows that this column marks as trials of a `kind`, if it is one that can."""
    key = names.key(name)
    if re.fullmatch(f"(is)?{kind}(trial)?", key):
        return cells.flags(lambda text: text.casefold() in ("true", "yes", "1", "1.0", kind))
    if key not in _PARTS or kind not in "".join(cells.texts).casefold():  # Spares a match for each task.
        return None
    # A task that is called just "practice" or "catch" may be a word to rate.
    ending = r"[ _-]?\d+" if name == "task" else r"([ _-]?(trials?|block|\d+))?"
    return cells.flags(re.compile(kind + ending, re.IGNORECASE).fullmatch)
