"""What is particular to Label Studio, Prodigy, Argilla, Zooniverse, Appen, Toloka and JSON keyed by item."""

import re
from collections import defaultdict
from itertools import zip_longest
from typing import Any

import numpy as np

from ...errors import InputError
from ...results import listing
from ...scales.multi import TICK_SEPARATOR
from .. import names
from ..cells import NO_TICK, Cells, as_text, from_values, joined, same_grouping, varies_within
from ..formats.documents import INNER_KEY, OUTER_KEY, control_values, objects
from ..formats.records import Record, parse_cell
from ..infer.roles import ask, candidates, is_free_text, named_cells
from ..options import flag
from ..table import Table
from .export import TRUE, Context, ask_question, has_value, matching
from .unpacking import unpack

_CONTROL = re.compile(r"""\[?\{\s*["'](rating|choices|number|taxonomy)["']""")
_UPLOAD_PREFIX = re.compile(r"^/data/upload/\d+/[0-9a-f]{8}-")


def arrange_label_studio(table: Table, context: Context) -> Table:
    """Unpack ratings such as `[{"rating":4}]`, and find a task id that holds across projects."""
    packed = [name for name in table.shown() if any(map(_CONTROL.match, table.columns[name].texts))]
    table = table.adding({name: table.columns[name].map(_control_text) for name in packed})
    ratings = [name for name in packed if name not in table.roles.values()]
    if not context.options.task and (context.several or "task" not in table.roles):
        table = _task_by_content(table, [name for name in table.shown() if name not in packed])
    if task := table.find(table.roles["task"]):
        content = table.columns[task].map(lambda text: _UPLOAD_PREFIX.sub("", text))
        # Two uploads may share a file name.
        table = table.adding({task: content}) if same_grouping(content, table.columns[task]) else table
    if len(ratings) > 1 and not context.options.response:
        raise ask_question(table, ratings)
    if ratings and not context.options.response and task and len(table[task].texts) == len(table):
        return table.adding({}, response=ratings[0])
    return table


def arrange_prodigy(table: Table, context: Context) -> Table:
    """In a choice task `answer` only says whether the screen counts. Otherwise it is the label."""
    if not context.options.response and not table.find("accept") and _marks_spans(table):
        raise InputError(
            f"{table.name} holds spans or shapes that were marked in Prodigy, which crowdgauge does not cover. "
            f"To analyse only whether each screen was accepted, use {flag('response', 'answer')}.",
            "source",
        )
    if table.find("accept") and names.key(context.options.response or "accept") != "answer":
        table = table.drop(has_value(table, "answer", ["reject"]), "rejected")
        # Even if nobody ticked two boxes, an empty list is an answer where several were allowed.
        if has_value(table, "config.choice_style", ["multiple"]).all() and not context.options.scale:
            ticks = table["accept"].map(lambda text: TICK_SEPARATOR if text == NO_TICK else text)
            table = table.adding({table.require("accept"): ticks})
    if context.options.response:
        return table
    return table.adding({}, response=table.find("accept") or table.require("answer"))


def arrange_argilla(table: Table, context: Context) -> Table:
    if has_value(table, "statuses", TRUE).any():
        return table
    return table.noting(
        "This export gives no status for an answer, so drafts and discarded answers count too. To leave them "
        "out, export with records.to_list(flatten=True) or records.to_datasets(), which have the status."
    )


def prepare_flat_argilla(table: Table) -> Table:
    """A row per record and user, from the parallel lists `q.responses` and `q.responses.users`."""
    answers: dict[tuple[int, str], dict[str, str]] = defaultdict(dict)
    questions = [name[: -len(".responses.users")] for name in matching(table, ["*.responses.users"])]
    for question in questions:
        parts = (table.find(f"{question}.responses{end}") for end in ("", ".users", ".status"))
        lists = [table.columns[name].per_row() if name else [""] * len(table) for name in parts]
        for row, (values, users, statuses) in enumerate(zip(*lists, strict=True)):
            people = _listed(users)
            given = _listed(values) if len(people) > 1 or values.startswith("[") else [values]
            for value, user, status in zip_longest(given, people, _listed(statuses), fillvalue=""):
                if user and status not in ("discarded", "draft"):
                    answers[row, user][question] = value
    table = table.take(np.array([row for row, _ in answers], dtype=np.intp))
    columns = {
        f"responses.{name}": from_values(given.get(name) for given in answers.values()) for name in questions
    }
    return table.adding({"user_id": from_values(user for _, user in answers), **columns})


def prepare_zooniverse(table: Table) -> Table:
    return unpack(table, "annotations", lambda steps: {"annotations": _zooniverse_answers(steps)})


def arrange_zooniverse(table: Table, context: Context) -> Table:
    """`T0` is another question in each workflow."""
    if table.find("workflow_id") and len(workflows := sorted(table["workflow_id"].texts)) > 1:
        raise InputError(
            f"{table.name} mixes the workflows {listing(workflows)}. Choose one, as in "
            f"{flag('where', f'workflow_id={workflows[0]}')}.",
            "where",
        )
    if table.find("workflow_version") and len(versions := sorted(table["workflow_version"].texts)) > 1:
        return table.noting(f"Versions {listing(versions)} of the workflow are read together.")
    return table


def arrange_appen(table: Table, context: Context) -> Table:
    """Ticked boxes, and alternative gold answers, stand on separate lines of a cell."""
    if "worker" not in table.roles:
        raise InputError(
            f"{table.name} is Appen's aggregated report. Download the full one, which has each judgement.",
            "source",
        )
    golds = matching(table, ["*_gold"])
    lined = [name for name in (*golds, *(table.find(gold[:-5]) for gold in golds)) if name]
    tasks = named_cells(table, table.roles["task"], "task")[0] if "task" in table.roles else None
    lined += [name for name in table.shown() if tasks and _lists_ticks(table.columns[name], tasks)]
    return table.adding(
        {name: table.columns[name].map(lambda text: TICK_SEPARATOR.join(text.splitlines())) for name in lined}
    )


def arrange_keyed(table: Table, context: Context) -> Table:
    """The keys of a JSON object name the tasks, unless they are the workers."""
    found = candidates(table, context.options)
    keys = [name for name in (OUTER_KEY, INNER_KEY) if name in table.columns]
    tasks = [name for name in found["task"] if context.options.task or names.rank(name, "task") in (0, 1)]
    workers = found["worker"]
    if not workers and not context.several:
        recurring = len(tasks) == 1 and tasks[0] in table.columns and table[tasks[0]].counts.min() > 1
        workers = [name for name in keys if name not in tasks]
        if not recurring or len(workers) != 1:
            raise ask(table, "worker", workers if len(keys) > 1 else [], [])
    if len(workers) > 1:
        raise ask(table, "worker", workers, [])
    roles = {"worker": workers[0]} if workers else {}
    if task := ",".join(tasks[:1] or [name for name in keys if name not in workers] or found["task"][:1]):
        roles["task"] = task
    if len(found["response"]) == 1:
        roles["response"] = table.require(found["response"][0], "response")
    return table.adding({}, **roles)


def arrange_toloka(table: Table, context: Context) -> Table:
    """Older exports have no task id, so the inputs together stand for it."""
    inputs = matching(table, ["INPUT:*"])
    if "task" in table.roles or not inputs:
        return table
    return table.adding({"inputs": joined(*(table.columns[name] for name in inputs))}, task="inputs")


def _lists_ticks(cells: Cells, tasks: Cells) -> bool:
    """Whether workers' cells have several lines, which recur as options do and remarks do not."""
    if not any("\n" in text or "\r" in text for text in cells.texts) or not varies_within(cells, tasks):
        return False
    lines = from_values(line for text in cells.per_row() for line in text.splitlines())
    return not is_free_text(lines) and lines.counts.max() > 1


def _marks_spans(table: Table) -> bool:
    """Whether workers drew the spans themselves, and did not just judge those that a model proposed."""
    if has_value(table, "_view_id", ["*_manual", "relations"]).any():
        return True
    marks = matching(table, ["spans", "audio_spans", "relations"])
    tasks = table.find("_task_hash")
    return bool(tasks) and any(varies_within(table[name], table["_task_hash"]) for name in marks)


def _control_text(text: str) -> str:
    value = parse_cell(text)
    results = [value] if isinstance(value, dict) else objects(value)
    return (
        as_text(sorted({as_text(item) for result in results for item in control_values("", result)}))
        if results
        else text
    )


def _task_by_content(table: Table, data: list[str]) -> Table:
    """Each project numbers its tasks anew, but shows the same file or text."""
    data = [name for name in data if not name.startswith("result.") and "" not in table.columns[name].texts]
    if "task" in table.roles:
        ids = table.columns[table.roles["task"]]
        keys = [name for name in data if same_grouping(table.columns[name], ids)]
    else:
        keys = [name for name in data if is_free_text(table.columns[name]) and not names.is_context(name)]
    if not keys:
        if "task" in table.roles:
            return table
        raise ask(table, "task", [], list(table.roles.values()))
    best = min(
        keys,
        key=lambda name: (not _is_address(table.columns[name].texts[0]), names.rank(name, "task") is None),
    )
    return table.adding({}, task=best)


def _is_address(text: str) -> bool:
    return bool(re.match(r"/data/|\w+://", text))


def _listed(text: str) -> list[str]:
    value = parse_cell(text)
    return list(map(as_text, value)) if isinstance(value, list) else text.split(TICK_SEPARATOR)


def _zooniverse_answers(steps: Any) -> Record:
    """Each question's answer, ticks, or species chosen. A task listed twice gives all that it lists."""
    answers: dict[str, set[str]] = defaultdict(set)
    for step in objects(steps):
        value = step.get("value")
        if value == []:
            answers.setdefault(str(step.get("task")), set())
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and "task" in item:  # Several questions on one screen.
                for question, given in _zooniverse_answers([item]).items():
                    answers[question].update(given)
            elif answer := as_text(
                item.get("choice") or item.get("label") if isinstance(item, dict) else item
            ):
                answers[str(step.get("task"))].add(answer.strip())
    return {question: sorted(given) for question, given in answers.items()}
