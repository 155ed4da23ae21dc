"""Wide tables: a row per task and a column per worker, or the other way round."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...options.reading import Layout
from ...results import count, listing
from .. import names
from ..cells import Cells, from_values, stacked
from ..numbers import NOT_AVAILABLE, loose_numbers
from ..options import ROLES, ReadOptions, SeveralQuestionsError, flag
from ..table import Table
from . import margins
from .margins import require_header, require_workers
from .roles import is_free_text, named_cells

HEADERS = "column names"
CELLS = "cells"
_ROW = "row number"
_QUESTION = re.compile(r"(?<![^\W_])(q|qid|question|v|var)[\W_]*\d", re.IGNORECASE)
_INITIALS = {"w": "worker", "r": "worker", "j": "worker", "ann": "worker", "t": "task"}


def layout_of(table: Table, options: ReadOptions, found: dict[str, list[str]]) -> Layout:
    """What a row holds. A table counts as wide only if its names say which way round it is."""
    if options.layout:
        return options.layout
    several = bool(options.response) and len(select(table, str(options.response))) > 1
    if found["task"] and found["worker"]:
        return "long"
    if options.response and not several:
        return "long"
    has_response = not several and any(names.rank(name, "response") != 3 for name in found["response"])
    stems = Counter(_stem_role(name, {} if has_response else _INITIALS) for name in table.shown())
    if stems["worker"] > 1 and not stems["task"] and not options.worker:
        return "task-rows"  # Beside rater1 and rater2, a column called label is their verdict.
    if has_response:
        return "long"
    if stems["task"] > 1 and not stems["worker"] and not options.task:
        return "worker-rows"
    role = "task" if found["task"] else "worker"
    if len(found[role]) != 1 or (len(found["response"]) == 1 and not several):
        return "long"
    # An id could be a task's or a worker's, unless a column such as text stands beside it.
    described = sum(names.rank(name, "task") in (0, 1, 2) for name in table.shown()) > 1
    if names.key(found[role][0]) == "id" and not getattr(options, role) and not described:
        return "long"
    ids, parts = named_cells(table, found[role][0], role)
    others = _pool(table, parts)
    if several or (_once_each(ids) and len(_alike(table, others)) >= max(2, 0.6 * len(others))):
        return "task-rows" if role == "task" else "worker-rows"
    return "long"


def from_wide(
    table: Table, options: ReadOptions, found: dict[str, list[str]], layout: Layout, file: str | None
) -> Table:
    """The table with a row per filled cell. `file` names the table if it is one of several."""
    down, across = ("task", "worker") if layout == "task-rows" else ("worker", "task")
    if getattr(options, across):
        raise InputError(f"With {layout}, the columns are the {across}s: leave out {flag(across)}.", across)
    require_header(table)
    ids = _id_column(table, found, down, across)
    if ids is None and file and down == "task":
        raise InputError(
            f"{table.name} has no column of task ids to match it with the other files. Add one.", "task"
        )
    if ids is None:
        numbers = (f"{file} {row}" if file else row for row in range(1, len(table) + 1))
        table, ids = table.adding({_ROW: from_values(numbers)}), _ROW
    cells, parts = named_cells(table, ids, down)
    columns = rating_columns(table, _pool(table, parts), options.response)
    if not options.response:
        columns = margins.without_margins(table, columns)
        columns = _without_flags(table, columns) if layout == "worker-rows" else columns
    table = margins.drop_totals(table, cells, columns)
    if layout == "task-rows" and not options.response:
        require_workers(table, columns)
    rest = [name for name in table.shown() if name not in {*columns, *parts}]
    shape = f"Read as a row per {down} and a column per {across}"
    note = f"{shape}: {listing(columns, 6)}." + (f" Not read as ratings: {listing(rest)}." if rest else "")
    counted = f"{shape}: {count(len(columns), 'column')} of {len(columns) + len(rest):,}."
    table = table.quoting(note, counted) if across == "worker" else table.noting(note)
    return melt(table, columns, options, parts).adding({}, **{down: ids, across: HEADERS})


def rating_columns(
    table: Table, pool: list[str], wanted: str | None, series_of: Callable[[str], str] = names.pattern
) -> list[str]:
    """The columns of `pool` with one question's ratings. `series_of` is equal within a series."""
    pool = [name for name in pool if table.columns[name].filled]
    groups = series(pool, series_of)
    if wanted:
        chosen = select(table, wanted, pool)
        if not chosen:
            raise InputError(
                f"{table.name}: no column fits {wanted!r}. Its columns are: {table.listing()}.", "response"
            )
        return next((group for group in groups if chosen[0] in group), chosen) if len(chosen) == 1 else chosen
    runs = [group for group in groups if len(group) > 1 and not is_free_text(_pooled(table, group))]
    if len(runs) > 1 and sum(map(len, runs)) >= len(pool) / 2:
        choices = listing([f"{describe(run, pool)} ({len(run)} columns)" for run in runs], 12)
        raise SeveralQuestionsError(
            f"{table.name} holds more than one series of columns: {choices}. Choose one with "
            f"{flag('response')}, or give '*' if all hold the same kind of rating.",
            [describe(run, pool) for run in runs],
        )
    longest = max(runs, key=len, default=[])
    # Beside rater1 to rater9, any other column is something else. Beside w2 and w4, it may be one more id.
    stem = names.pattern(longest[0]).strip("*_ -.") if longest else ""
    titled = series_of is not names.pattern or any(names.rank(stem, role) is not None for role in ROLES)
    columns = _alike(table, longest if titled and len(longest) >= len(pool) / 2 else pool)
    if not columns:
        raise InputError(
            f"{table.name}: it is not clear which columns hold the ratings. List them, or give a pattern "
            f"such as {flag('response', 'Q*')}. Candidates: {listing(pool, 30) or 'none'}.",
            "response",
        )
    return columns


def select(table: Table, wanted: str, pool: Iterable[str] | None = None) -> list[str]:
    """The columns that `wanted` names: one, or several with commas. Patterns choose from `pool`.

    A pattern has a `*`, or is what the names in one series share, as `QA` is for `QA1` and `QA2`.
    """
    if "*" not in wanted and (name := table.find(wanted)):
        return [name]
    pool = table.shown() if pool is None else list(pool)
    if "*" not in wanted and "," not in wanted:
        shared = f" {' '.join(names.words(wanted))} "
        runs = series([name for name in pool if shared in f" {' '.join(names.words(name))} "])
        return runs[0] if len(runs) == 1 and len(runs[0]) > 1 else []
    chosen = []
    for part in wanted.split(","):
        if "*" in part:
            chosen += [name for name in pool if names.matches(name, part)]
        else:
            chosen.append(table.require(part.strip(), "response"))
    return list(dict.fromkeys(chosen))


def series(columns: list[str], series_of: Callable[[str], str] = names.pattern) -> list[list[str]]:
    groups = defaultdict(list)
    for name in columns:
        groups[series_of(name).casefold()].append(name)
    return list(groups.values())


def describe(group: list[str], pool: list[str]) -> str:
    """What to type to choose `group`: a pattern that picks just these columns, or else the first one."""
    pattern = names.pattern(group[0])
    return (
        pattern
        if len(group) > 1 and [name for name in pool if names.matches(name, pattern)] == group
        else group[0]
    )


def melt(
    table: Table,
    columns: list[str],
    options: ReadOptions,
    ids: Iterable[str],
    beside: Mapping[str, list[str]] | None = None,
) -> Table:
    """A row per filled cell of `columns`, with the cell in `CELLS` and its column's name in `HEADERS`.

    `beside` names further series of columns that run parallel to `columns`; each becomes one column too.
    """
    filled = [np.flatnonzero(~table.columns[name].flags(_is_gap)) for name in columns]
    source = np.concatenate(filled)
    carried = {*table.shown(), *ids, *table.roles.values(), *map(table.find, options.keep)} - set(columns)
    narrow = replace(table, columns={name: cells for name, cells in table.columns.items() if name in carried})
    unrated = np.bincount(source, minlength=len(table)) == 0
    long = replace(narrow.take(source), dropped=narrow.drop(unrated, "blank").dropped)
    melted = {
        title: stacked([table.columns[name].take(rows) for name, rows in zip(parallel, filled, strict=True)])
        for title, parallel in {CELLS: columns, **(beside or {})}.items()
    }
    sizes = np.array(list(map(len, filled)))
    headers = Cells(np.repeat(np.arange(len(columns), dtype=np.int32), sizes), columns).take(
        np.arange(len(source))
    )
    return long.adding({**melted, HEADERS: headers}, response=CELLS)


def _is_gap(text: str) -> bool:
    return not text or text.casefold() in NOT_AVAILABLE


def _pool(table: Table, ids: list[str]) -> list[str]:
    """The columns whose names leave it open that they hold ratings."""
    others = (name for name in table.shown() if name not in ids)
    return [name for name in others if not names.is_context(name) and not margins.is_nameless(name)]


def _without_flags(table: Table, columns: list[str]) -> list[str]:
    """`columns` without a yes or no about each worker, such as `headphones`, beside a series of ratings."""
    longest = max(series(columns), key=len)
    run = set(longest)
    sizes = {name: len(table.columns[name].filled) for name in columns}
    if len(run) < max(5, len(columns) / 2) or np.median([sizes[name] for name in run]) <= 2:
        return columns
    return [name for name in columns if name in run or sizes[name] > 2 or "" in table.columns[name].texts]


def _stem_role(name: str, initials: Mapping[str, str]) -> str | None:
    """Whether a numbered name, such as `rater3` or `item_12`, stands for a worker or for a task."""
    stem = re.fullmatch(r"([^\W\d_]+)[\W_]*(\d+|(?<=[\W_])[A-Za-z])", name)
    if not stem:
        return None
    roles = (role for role in ("worker", "task") if names.rank(stem[1], role) is not None)
    return next(roles, initials.get(stem[1].casefold()))


def _once_each(ids: Cells) -> bool:
    return len(ids.filled) == (~ids.blank()).sum() > 0


def _id_column(table: Table, found: dict[str, list[str]], down: str, across: str) -> str | None:
    """The column that names the rows. One called `id` or `subject` may have been taken for the other role."""
    if named := found[down] or [name for name in found[across] if _once_each(table.columns[name])]:
        return next(
            (name for name in named if name not in table.columns or _once_each(table.columns[name])), named[0]
        )
    first, *others = table.shown() or [""]
    if not first or not _once_each(table.columns[first]) or names.is_context(first):
        return None
    if margins.is_nameless(first):
        return first
    if names.pattern(first) in map(names.pattern, others):
        return None
    numbers = loose_numbers(table.columns[first].filled)
    return first if np.isnan(numbers).any() or (np.diff(np.sort(numbers)) == 1).all() else None


def _pooled(table: Table, columns: list[str]) -> Cells:
    return stacked([table.columns[name] for name in columns[:50]])


def _alike(table: Table, columns: list[str]) -> list[str]:
    """The `columns` that hold ratings of one kind.

    A worker or task with few or odd ratings still belongs, by its series or by answers that others give too.
    Only in Q1, Q2 and so on does the name prove nothing, since Q2 may ask for an age.
    """
    kept = set(_one_kind(table, columns))
    answers = {text for name in kept for text in table.columns[name].texts}
    kept.update(
        name
        for name in columns
        if table.columns[name].filled and answers.issuperset(table.columns[name].filled)
    )
    for run in series(columns):
        if len(run) > 1 and not _QUESTION.search(run[0]) and (kept.intersection(run) or run == columns):
            kept.update(run)
    return [name for name in columns if name in kept]


def _one_kind(table: Table, columns: list[str]) -> list[str]:
    """The most `columns` that hold one kind of value: numbers in one range, or the same words."""
    values = {name: [text for text in table.columns[name].texts if not _is_gap(text)] for name in columns}
    parsed = {name: loose_numbers(texts, table.decimal or ".") for name, texts in values.items() if texts}
    numeric = {
        name: found[np.isfinite(found)] for name, found in parsed.items() if np.isfinite(found).mean() >= 0.5
    }
    words = {name: set("|".join(values[name]).casefold().split("|")) for name in parsed}
    spread = Counter(word for found in words.values() for word in found)
    shared = (name for name in parsed if any(spread[word] > 1 for word in words[name]))
    worded = [name for name in shared if name not in numeric and not is_free_text(table.columns[name])]
    if len(worded) > len(numeric):
        return worded
    if len(numeric) < 3:
        return list(numeric)
    # Ends taken one column in, so that a stray column of ages or times does not stretch the range itself.
    low = sorted(found.min() for found in numeric.values())[1]
    high = sorted(found.max() for found in numeric.values())[-2]
    slack = max(2 * (high - low), 10 if high <= 10 else 100)
    return [name for name, found in numeric.items() if low - slack <= np.median(found) <= high + slack]
