"""Logs of online experiments (jsPsych, Gorilla, webMUSHRA), in which only some rows are ratings."""

from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...results import listing
from .. import names
from ..cells import Cells, constant, from_values, joined, same_grouping
from ..infer.roles import ask, best_named, named_cells
from ..numbers import loose_numbers
from ..options import flag
from ..table import Table, require_rows
from .export import Context, closed_questions, has_value, matching
from .unpacking import unpack

_NO_RATING = "other screens and events"
_PHASES = ("task", "phase", "trial_part", "test_part", "block", "condition_type")


def prepare_jspsych(table: Table) -> Table:
    """Survey screens keep their answers as JSON; each gets a column."""
    for name in matching(table, ["response", "responses"]):
        table = unpack(
            table, name, lambda value: {"response": value} if isinstance(value, dict) else {}, False
        )
        table = table.adding(
            {name: table.columns[name].map(lambda text: "" if text.startswith("{") else text)}
        )
    return table


def arrange_jspsych(table: Table, context: Context) -> Table:
    if "worker" not in table.roles:
        table = _jspsych_worker(table)
    if context.options.response:
        wanted = context.options.response
        response = table.require(table.find(wanted, f"response.{wanted}") or wanted, "response")
    else:
        table = table.drop(has_value(table, "trial_type", ["survey-text"]), _NO_RATING)
        response = _jspsych_response(table)
    table = table.drop(table.columns[response].flags(lambda text: text in ("", "null")), _NO_RATING)
    table = _main_kind(table, ["trial_type"]).adding({}, response=response)
    table = replace(table, ordered=table["trial_type"].texts[0].endswith(("likert", "slider-response")))
    if "task" not in table.roles:
        own = [name for name in table.shown() if not names.key(name).startswith("response")]
        table = table.adding({}, task=_stimulus(table, own))
    table = table.drop(table[table.roles["task"].split(",")[0]].blank(), _NO_RATING)
    for name in matching(table, _PHASES):
        if name != table.roles["task"] and len(phases := sorted(table.columns[name].texts)) in range(2, 6):
            example = flag("where", f"{name}={phases[-1]}")
            table = table.noting(f"The trials mix {name}: {listing(phases)}. To read one, use {example}.")
    return table


def arrange_gorilla(table: Table, context: Context) -> Table:
    if table.find("Zone Type"):
        answered = table["Zone Type"].flags(
            lambda text: text.startswith("response") and text != "response_slider_value"
        )
        table = table.drop(~answered, _NO_RATING)
        # Each button is a zone of its own, but each slider or scale is a question.
        buttons = any("button" in text or "keyboard" in text for text in table["Zone Type"].texts)
        kinds = ["display", "Screen Name", "Zone Type", *([] if buttons else ["Zone Name"])]
    else:
        table = table.drop(~has_value(table, "Response Type", ["response"]), _NO_RATING)
        buttons = any(
            "button" in text.casefold()
            for name in matching(table, ["Component Name"])
            for text in table[name].texts
        )
        kinds = ["Display", "Screen", *([] if buttons else ["Object Name"])]
    table = _main_kind(table, matching(table, kinds))
    columns = list(table.columns)
    start = table.find("Spreadsheet Name", "display", "Timed Out")
    own = matching(table, ["Spreadsheet:*"]) or (columns[columns.index(start) + 1 :] if start else [])
    own = [name for name in own if name in table.shown()]
    table = replace(
        table, hidden=frozenset(columns) - {*own, *matching(table, ["randomiser-*", "Reaction Time"])}
    )
    table = table.adding({}, response=table.require(context.options.response or "Response", "response"))
    if key := table.find("ANSWER", "Spreadsheet: ANSWER"):
        table = table.adding({}, gold=key)
    return table if "task" in table.roles else table.adding({}, task=_stimulus(table, own))


def arrange_webmushra(table: Table, context: Context) -> Table:
    """Without session ids, a listener starts where the questionnaire changes or a stimulus recurs."""
    questionnaire = sorted(table.hidden)
    if "worker" in table.roles:
        return table
    table = table.drop(table["trial_id"].blank(), "without a task")
    tasks = named_cells(table, table.roles.get("task", "trial_id"), "task")[0]
    people = joined(constant("", len(table)), *(table.columns[name] for name in questionnaire))
    seen: set[int] = set()
    listeners, previous, session = [], None, 0
    for person, task in zip(people.codes.tolist(), tasks.codes.tolist(), strict=True):
        if person != previous or task in seen:
            session, seen, previous = session + 1, set(), person
        seen.add(task)
        listeners.append(f"{context.file} listener{session}" if context.several else f"listener{session}")
    table = table.noting("There is no session_uuid, so listeners were numbered by their runs of rows.")
    return table.adding({"session": from_values(listeners)}, worker="session")


def _jspsych_worker(table: Table) -> Table:
    """The author's participant column, if any. Some write it on one screen only."""
    found = best_named(table, [name for name in table.shown() if table.columns[name].filled], "worker")
    found = found or matching(table, ["run_id"])
    if not found:
        return table
    if len(found) > 1:
        raise ask(table, "worker", found, [])
    ids = table.columns[found[0]].filled
    return table.adding({found[0]: constant(ids[0], len(table))} if len(ids) == 1 else {}, worker=found[0])


def _jspsych_response(table: Table) -> str:
    """The answer that is given on most screens."""
    columns = closed_questions(
        table, matching(table, ["response", "response.*", "button_pressed", "key_press"])
    )
    given = {
        name: int((~table.columns[name].flags(lambda text: text in ("", "null"))).sum()) for name in columns
    }
    common = [name for name in columns if given[name] >= max(given.values()) / 2]
    if len(common) != 1:
        raise ask(table, "response", common, ["trial_type", "trial_index"])
    return common[0]


def _main_kind(table: Table, columns: list[str]) -> Table:
    """The rows of the kind of screen that makes up the experiment; consent and practice screens are few."""
    for name in columns:
        require_rows(table)
        kinds = table.columns[name]
        if kinds.counts.max() < 0.7 * len(table):
            found = [
                f"{text} ({rows:,} rows)"
                for text, rows in sorted(zip(kinds.texts, kinds.counts, strict=True))
            ]
            raise InputError(
                f"{table.name} has answers from several kinds of {name}: {listing(found, 12)}. Choose one, "
                f"as in {flag('where', f'{name}={kinds.texts[kinds.counts.argmax()]}')}.",
                "where",
            )
        if len(kinds.texts) > 1:
            table = table.noting(f"Read the rows whose {name} is {kinds.texts[kinds.counts.argmax()]}.")
        table = table.drop(kinds.codes != kinds.counts.argmax(), _NO_RATING)
    require_rows(table)
    return table


def _stimulus(table: Table, own: list[str]) -> str:
    """The author's column that tells most trials apart, by the plainest name for it."""
    free = [name for name in own if name not in {table.roles.get("worker"), table.roles.get("response")}]
    varied = [
        name for name in free if len(table.columns[name].filled) > 1 and _could_name_tasks(name, table[name])
    ]
    if not varied:
        raise ask(table, "task", [], list(table.roles.values()))
    named = [name for name in varied if names.rank(name, "task") and names.key(name) != "stimulus"]
    best = max(named or varied, key=lambda name: len(table.columns[name].filled))
    if len(table.columns[best].filled) < max(len(table.columns[name].filled) for name in varied) and named:
        finest = max(varied, key=lambda name: len(table.columns[name].filled))
        if names.rank(best, "task") != 1:
            raise ask(table, "task", [best, finest], [])
    same = [name for name in varied if same_grouping(table.columns[name], table.columns[best])]
    return min(same, key=lambda name: (max(map(len, table.columns[name].texts)) > 80, name != best))


def _could_name_tasks(name: str, cells: Cells) -> bool:
    """False for counters and timings."""
    return (
        names.rank(name, "task") is not None or not np.isfinite(loose_numbers(cells.filled[:50], ".")).all()
    )
