"""Qualtrics: two or three header rows, then a row per response and a column per item."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...scales import scale_named
from .. import names
from ..cells import NO_TICK
from ..infer import wide
from ..infer.answers import plain_integer, with_ticks
from ..infer.labels import has_ticks
from ..infer.roles import ask, best_named, named_cells
from ..numbers import loose_numbers
from ..options import ReadOptions, flag
from ..table import Table
from .export import Context, by_column

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']\s*:\s*["']([^"']*)""", re.IGNORECASE)
_QUESTION = re.compile(r"(\d+_)?QID\d")
_NO_ANSWER = re.compile(
    r"_(FIRST_CLICK|LAST_CLICK|PAGE_SUBMIT|CLICK_COUNT|DO|BROWSER|VERSION|OS|RESOLUTION)$"
)
_SEEN_BUT_UNANSWERED = "-99"


def has_import_ids(table: Table) -> bool:
    if not len(table) or len(table.columns) < 2:
        return False
    first = next(iter(table.columns.values())).take(np.arange(min(len(table), 2)))
    return any(map(_IMPORT_ID.match, first.texts))


def prepare(table: Table) -> Table:
    """Move the rows of question text and import ids from the data to the columns' captions."""
    top = table.take(np.arange(min(len(table), 2)))
    rows = [
        dict(zip(top.columns, row, strict=True))
        for row in zip(*(c.per_row() for c in top.columns.values()), strict=True)
    ]
    with_ids = [at for at, row in enumerate(rows) if any(map(_IMPORT_ID.match, row.values()))]
    worded = bool(rows) and (with_ids == [1] or bool({"Start Date", "Response ID"} & set(rows[0].values())))
    captions = {}
    for name in table.columns:
        found = _IMPORT_ID.match(rows[with_ids[0]][name]) if with_ids else None
        wording = rows[0][name] if worded else table.captions.get(name, ("", ""))[0]
        captions[name] = (wording, found[1] if found else "")
    return replace(table.take(np.arange(len(with_ids[:1]) + worded, len(table))), captions=captions)


def arrange(table: Table, context: Context) -> Table:
    """Find who answered and which columns hold one question's ratings, and give each rating a row."""
    options = context.options
    worker = table.roles.get("worker") or _worker(table)
    ids = named_cells(table, worker, "worker")[1]
    questions = [
        name for name in table.shown() if name not in ids and _is_question(name, *table.captions[name])
    ]
    if options.task:  # Each response rates one task, which a field names.
        return replace(table, hidden=table.hidden | set(questions)).adding({}, worker=worker)
    pool = [name for name in questions if not _NO_ANSWER.search(table.captions[name][1])]
    long = by_column(table, pool, ids, options, _series(table, pool), questions)
    return _without_unanswered(long, options).adding({}, worker=worker, task=wide.HEADERS)


def _without_unanswered(long: Table, options: ReadOptions) -> Table:
    """Qualtrics writes -99 for a question that was seen but not answered, or in which no box was ticked."""
    cells = long.columns[wide.CELLS]
    values = loose_numbers(cells.texts, ".")[cells.codes]
    unanswered = cells.flags(lambda text: plain_integer(text) == _SEEN_BUT_UNANSWERED)
    if not unanswered.any():
        return long
    ticked = with_ticks(long.adding({"response": cells}), (), sure=False).columns["response"]
    if scale_named(options.scale).has_ticks if options.scale else has_ticks(ticked):
        return long.adding(
            {wide.CELLS: cells.map(lambda text: NO_TICK if text == _SEEN_BUT_UNANSWERED else text)}
        )
    # A slider that goes down to -100 has the value too, but no more often than its neighbours together.
    lowest = np.count_nonzero((values <= -90) & ~unanswered)
    if (values[~unanswered] < -50).any() and unanswered.sum() <= max(2, lowest):
        return long.noting(f"-99 counts as a rating. If it means no answer, use {flag('missing', '-99')}.")
    return long.drop(unanswered, "seen but unanswered")


def _is_question(name: str, text: str, import_id: str) -> bool:
    """False for embedded data, whose caption repeats its name."""
    return bool(_QUESTION.match(import_id)) if import_id else text != name


def _worker(table: Table) -> str:
    """The field that names a person, since a response is only one sitting."""
    filled = [name for name in table.shown() if table.columns[name].blank().mean() < 0.5]
    from_prolific = [
        name for name in filled if "prolific" in names.key(name) and len(table.columns[name].texts) > 1
    ]
    # Ids passed in the link are exact, where typed ones have slips.
    from_prolific.sort(
        key=lambda name: (names.key(name) != "prolificpid", _is_question(name, *table.captions[name]))
    )
    found = from_prolific[:1] or best_named(table, filled, "worker") or [table.find("ResponseId") or ""]
    if len(found) > 1 or not found[0]:
        raise ask(table, "worker", found if found[0] else [], [])
    return found[0]


def _series(table: Table, pool: list[str]) -> Callable[[str], str]:
    """For each column, what it shares with the other items of its question: a loop, a wording, or a name."""
    wordings = {name: re.sub(r"\d+", "", table.captions[name][0].split(" - ")[0])[:30] for name in pool}
    shared = Counter(wordings.values())
    series = {}
    for name in pool:
        looped = re.fullmatch(r"\d+_(QID.*)", table.captions[name][1])
        worded = len(wordings[name]) > 3 and shared[wordings[name]] > 1
        series[name] = looped[1] if looped else f"text {wordings[name]}" if worded else names.pattern(name)
    return lambda name: series.get(name, name)
