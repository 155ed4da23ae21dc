"""Google Forms, REDCap, LimeSurvey and SoSci Survey: a row per response and a column per question."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from .. import names
from ..cells import from_values
from ..infer import wide
from ..infer.margins import drop_totals
from ..infer.roles import best_named, candidates, named_cells
from ..table import Table, roles_named
from .export import Context, by_column, has_value, matching, numbered_apart

RESPONDENT = "respondent"
_TIMESTAMP = re.compile(
    "Timestamp|Zeitstempel|Horodateur|Marca temporal|Carimbo de data/hora|Informazioni cronologiche|Tijdstempel"
    "|Sygnatura czasowa|Отметка времени|タイムスタンプ|타임스탬프|时间戳记|時間戳記",
    re.IGNORECASE,
)
_ITEM = re.compile(r"(.*?)\s*\[.*\](?:\.\d+)?|([A-Z][A-Z\d]\d\d)_\d+")
"""A row of a grid: `question [row]`, or SoSci Survey's `AB01_02`."""
_TICK_BOX = re.compile(r"(.+)___(\w+)|(.+) \(choice=(.*)\)")


def is_google_form(table: Table) -> bool:
    """A form's first column is the time, and its questions are in words."""
    first, *others = list(table.columns) or [""]
    return (
        bool(_TIMESTAMP.fullmatch(first))
        and roles_named(others) < 2
        and sum(" " in name for name in others) > len(others) / 2
    )


def prepare_google_form(table: Table) -> Table:
    time = next(iter(table.columns))
    ids = numbered_apart(table[time], from_values(f"{row:010}" for row in range(len(table))))
    return replace(table, hidden=table.hidden | {time}).adding({RESPONDENT: ids})


def is_redcap(table: Table) -> bool:
    """Each instrument ends in its status. The first column is the record's id, under any name."""
    statuses = matching(table, ["*_complete", "Complete[?]*"])
    if not statuses or not matching(table, ["redcap_*", "Survey Identifier", "record_id"]):
        return False
    known = has_value(table, statuses[-1], ["", "[012]", "[012].0", "incomplete", "unverified", "complete"])
    return not len(table) or bool(known.mean() > 0.5)


def prepare_redcap(table: Table) -> Table:
    """One column for each question with tick boxes, which REDCap spreads over a column per box."""
    record = table.find("record_id") or next(iter(table.columns))
    boxes: dict[str, dict[str, str]] = {}
    for name in table.columns:
        if box := _TICK_BOX.fullmatch(name):
            boxes.setdefault(box[1] or box[3], {})[name] = box[2] or box[4]
    ticked = {}
    for question, options in boxes.items():
        labels = np.array(list(options.values()), dtype=object)
        ticks = np.column_stack([~has_value(table, name, ["", "0", "0.0", "unchecked"]) for name in options])
        ticked[question] = from_values("|".join(labels[row]) for row in ticks)
    table = table.adding({**ticked, RESPONDENT: table[record]})
    own = set() if names.rank(record, "task") in (0, 1) else {record}
    return replace(table, hidden=table.hidden.union(own, *boxes.values()))


def prepare_limesurvey(table: Table) -> Table:
    """Headings may be codes, wordings, or `code. wording`. An unfinished response has no date of submission."""
    record = matching(table, ["id", "id. *", "Response ID"])[0]
    submitted = matching(table, ["submitdate*", "Date submitted"])[0]
    finished = table[submitted].map(lambda text: "1" if text else "0")
    timings = matching(table, ["interviewtime*", "Total time"])
    after = list(table.columns)[list(table.columns).index(timings[0]) :] if timings else []
    hidden = table.hidden | {record, submitted, *after}
    return replace(table, hidden=hidden).adding({RESPONDENT: table[record], "Finished": finished})


def prepare_sosci(table: Table) -> Table:
    """The export for Excel has a second header row, of wordings. Valid answers are never negative."""
    top = table.take(np.arange(min(len(table), 1)))
    if len(top) and not re.search(r"\d", top["CASE"].texts[0] + top["STARTED"].texts[0]):
        captions = {name: (cells.texts[0], "") for name, cells in top.columns.items()}
        table = replace(table.take(np.arange(1, len(table))), captions=captions)
    return table.adding({RESPONDENT: table["CASE"]})


def arrange_sosci(table: Table, context: Context) -> Table:
    table = arrange(table, context)
    if "response" not in table.roles:
        return table
    unanswered = has_value(table, table.roles["response"], ["-[1-9]", "-[1-9].0", "[[]NA[]]*"])
    return table.drop(unanswered, "unanswered or outside the scale")


def arrange(table: Table, context: Context, own_numbers: bool = True) -> Table:
    """Give each rating a row. With `own_numbers`, each survey numbers its respondents anew."""
    options = context.options
    table = drop_totals(table, table[RESPONDENT], [name for name in table.shown() if name != RESPONDENT])
    respondents = table[RESPONDENT]
    if context.several and own_numbers:
        table = table.adding({RESPONDENT: respondents.map(lambda text: f"{context.file} {text}")})
    questions = [name for name in table.shown() if name != RESPONDENT]
    own = replace(table, hidden=table.hidden | {RESPONDENT})
    found = candidates(own, options)
    if options.layout == "task-rows" or (
        not options.layout
        and wide.layout_of(own, options, found) == "task-rows"
        and any(names.rank(names.pattern(name).strip("*_ "), "worker") for name in questions)
    ):
        rows = (
            found["task"] if options.task else [RESPONDENT]
        )  # Each record is a case, with a field per rater.
        return wide.from_wide(own, options, {**found, "task": rows}, "task-rows", None)
    worker = table.roles.get("worker") or _worker(table, questions)
    ids = named_cells(table, worker, "worker")[1]
    table = table.adding({}, worker=worker)
    if options.task or options.layout == "long" or (roles_named(questions) == 3 and not options.layout):
        # Each response rates one task, which a field names.
        table = replace(table, hidden=table.hidden | {RESPONDENT})
        return table.adding(
            {}, **{role: found[role][0] for role in ("task", "response") if len(found[role]) == 1}
        )
    pool = [name for name in questions if name not in ids]
    grids = {name: item[1] or item[2] for name in pool if (item := _ITEM.fullmatch(names.as_typed(name)))}
    sizes = Counter(grids.values())

    def series_of(name: str) -> str:
        return grids[name] if sizes[grids.get(name, "")] > 1 else names.pattern(name)

    long = by_column(table, pool, ids, options, series_of, [*questions, RESPONDENT])
    return long.adding({}, task=wide.HEADERS)


def _worker(table: Table, questions: list[str]) -> str:
    """A field that names the person in every response, or else the response."""
    filled = [name for name in questions if "" not in table[name].texts and len(table[name].texts) > 1]
    from_prolific = [
        name for name in filled if "prolific" in names.key(name) and len(table[name].texts) > len(table) / 2
    ]
    return (
        from_prolific
        or best_named(table, [name for name in filled if len(names.words(name)) < 4], "worker")
        or [RESPONDENT]
    )[0]
