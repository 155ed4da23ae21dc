"""Whether a table bears out a reading of it, and which readings it would bear out.

Names only suggest the roles. They stand if the values agree, and otherwise the user is asked.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np

from ...errors import Choice, InputError, QuestionError
from ...results import listing
from .. import names
from ..cells import Cells, repeats, same_grouping, varies_within
from ..numbers import loose_numbers
from ..options import NO_HEADER, ROLES, ReadOptions
from ..table import Table, roles_named, shortened
from .criterion import is_condition_or_counter, names_criteria
from .kinds import is_gap, kinds
from .roles import FILE, MEANING, ROW, is_free_text, named_cells, only_other

_FEWEST_ROWS = 8
_MOST_COLUMNS = 16
_SAMPLE = 5000


def without_second_header(table: Table, options: ReadOptions) -> Table:
    """Take a first row that is unlike all the others, in every column that can show it, as the wording."""
    if not table.header or options.header or len(table) < _FEWEST_ROWS:
        return table
    unlike = 0
    for cells in list(table.columns.values())[::-1]:
        first = cells.texts[cells.codes[0]]
        if is_gap(first):
            continue
        numbers = np.isfinite(loose_numbers([first, *cells.texts[:20]], table.decimal or "."))
        if numbers[0] or cells.counts[cells.codes[0]] > 1:
            return table
        recurring = (cells.counts == 1).sum() <= 1 + len(cells.texts) / 4 < len(table) / 4
        unlike += bool(recurring or 0 < len(cells.filled[:20]) - 1 == numbers.sum())
    if unlike < max(2, len(table.columns) / 2):
        return table
    captions = {name: (cells.texts[cells.codes[0]], "") for name, cells in table.columns.items()}
    short = [text for text, _ in captions.values() if 0 < len(text) < 12]
    if len(set(short)) < len(short):  # One rare answer throughout, such as `skip`.
        return table
    first_row = np.arange(len(table)) == 0
    worded = replace(table, captions=captions, second_header=int(table.rows[0]))
    return worded.noting(f"Row {table.rows[0]} was read as a second header.").drop(first_row, "second header")


def with_task_borne_out(
    table: Table, options: ReadOptions, found: dict[str, list[str]]
) -> dict[str, list[str]]:
    """`found`, unless its task is a widget or a question, which each worker meets again for every real task."""
    if options.task or len(table) < _FEWEST_ROWS or all(found[role] == [role] for role in ROLES):
        return found
    task, worker = (named_cells(table, found[role][0], role)[0] for role in ("task", "worker"))
    others = [name for name in table.shown() if [name] not in found.values()]
    finer = [
        name
        for name in others
        if not is_condition_or_counter(name)
        and len(task.texts) <= len(table[name].texts) <= len(table) / min(len(worker.texts), 1.5)
        and _could_be_ids(name, table[name])
    ]
    if not finer or repeats(task, worker) < 0.5:
        return found
    if not (finer := [name for name in finer if repeats(task, worker, table[name]) < 0.1]):
        return found
    guess = found["task"][0]
    twins = [name for name in others if names_criteria(name) and same_grouping(table[name], task)]
    if twins and all(same_grouping(table[finer[0]], table[name]) for name in finer[1:]):
        return {**found, "task": finer[:1]}
    is_question = len(task.texts) > 1 and not same_grouping(task, worker)
    kept = {"criterion": guess} if is_question else {}
    choices = [
        Choice(
            {"worker": name} if not varies_within(worker, table[name]) else {"task": name, **kept},
            table.about([name]),
        )
        for name in finer[:3]
    ]
    choices += [
        Choice({"task": f"{guess},{finer[0]}"}, f"Each pair of {guess} and {finer[0]} is a task"),
        Choice({"task": guess}, table.about([guess])),
    ]
    raise QuestionError(
        f"{table.name}: with {guess} as the task and {found['worker'][0]} as the worker, most ratings are repeats.",
        "task",
        choices,
    )


def require_own_rows(long: Table, role: str, guess: str, across: Cells, instead: str) -> None:
    """Ask about the id that was guessed for a wide table's rows, if many rows share one and nothing says why."""
    ids = named_cells(long, guess, role)[0]
    if repeats(ids, across) < 0.6:
        return
    reasons = (name for name in long.shown() if is_condition_or_counter(name))
    if all(repeats(ids, across, long[name]) > 0.1 for name in reasons):
        finer = [
            name
            for name in long.shown()
            if name not in (guess, *long.roles.values())
            and _could_be_ids(name, long[name])
            and not is_free_text(long[name])
            and repeats(ids, across, long[name]) < 0.1
        ]
        raise QuestionError(
            f"{long.name}: {guess} may not be the {role}, since most rows share its value with others.",
            role,
            [
                *(
                    Choice({role: f"{guess},{name}"}, f"Each pair of {guess} and {name} is a {role}")
                    for name in finer[:1]
                ),
                Choice({role: instead}, f"Each row is another {role}"),
                Choice({role: guess}, long.about([guess])),
            ],
        )


def answers(table: Table, found: dict[str, list[str]]) -> list[str]:
    """The column that the names give as the response, with any that its values make its rivals."""
    named = found["response"]
    if len(named) > 1 or all(found[role] == [role] for role in ROLES) or "response" in table.roles:
        return named
    if not named:
        beside = only_other(table, found) or questions_beside(table, found)
        return beside if len(beside) > 1 or only_other(table, found) else []
    others = [name for name in table.shown() if [name] not in found.values()]
    stem = names.key(named[0])
    if siblings := [name for name in others if names.key(name).rstrip("0123456789") == stem]:
        return [*named, *(name for name in siblings if are_criteria(table, [*named, name]))]
    # A label that is the same for every worker may be the stimulus's own.
    task = named_cells(table, found["task"][0], "task")[0]
    if (
        not others
        or named == ["response"]
        or len(task.texts) == len(table)
        or varies_within(table[named[0]], task)
    ):
        return named
    rivals = [name for name in others if names.rank(name, "response") and varies_within(table[name], task)]
    return [*named, *(rivals or (questions_beside(table, found) if len(table) >= 2 * _FEWEST_ROWS else []))]


def all_answer(table: Table, found: dict[str, list[str]], columns: list[str]) -> bool:
    """Whether `columns` are criteria on which workers differ."""
    return are_criteria(table, columns) and set(columns) <= set(questions_beside(table, found))


def questions_beside(table: Table, found: dict[str, list[str]]) -> list[str]:
    """The columns that could be answers: they differ between workers and between tasks, and are no free text."""
    ids = [named_cells(table, found[role][0], role) for role in ("task", "worker")]
    taken = {name for _, parts in ids for name in parts}
    return [
        name
        for name in table.shown()
        if name not in taken
        and not (names.is_context(name) or names.is_comment(name) or names.suggests_no_bounds(name))
        and not is_free_text(table[name])
        and all(varies_within(table[name], cells) or len(cells.texts) == len(table) for cells, _ in ids)
        and len(table[name].filled) > 1
    ]


def are_criteria(table: Table, columns: list[str]) -> bool:
    """Whether several columns are answers of one kind, such as fluency and adequacy from 1 to 5."""
    if len(columns) < 2 or kinds(table, columns)[:1] != [columns]:
        return False
    tops = [np.fmax.reduce(loose_numbers(table[name].filled, table.decimal or ".")) for name in columns]
    return not max(tops) > 2 * min(tops) > 0


def ask_roles(table: Table, options: ReadOptions, found: dict[str, list[str]], several: bool) -> InputError:
    """The question for a plain table whose names leave a role open, with the readings that its values allow."""
    role = next(role for role in ROLES if len(found[role]) != 1)
    for stated in ("task", "worker"):
        if wanted := getattr(options, stated):
            named_cells(table, wanted, stated)
    if not options.header and (header := _other_header(table)):
        row = shortened(listing([names.as_typed(name) for name in table.columns], 4), 80)
        cause = "seems to hold data, and not the columns' names" if header == NO_HEADER else "may be a title"
        return QuestionError(
            f"{table.name}: the row {row!r} {cause}.", "header", [Choice({"header": header})]
        )
    columns = listing([shortened(name, 30) for name in found[role] or table.shown()], 12)
    problem = f"{table.name}: it is not clear which column {MEANING[role]}: {columns}."
    return QuestionError(problem, role, list(_readings(table, found, several)))


def _other_header(table: Table) -> str | None:
    if table.second_header:
        return str(table.second_header)
    if not table.header or roles_named(table.columns):
        return None
    titles = [names.as_typed(name) for name in table.columns]
    numbered = np.isfinite(loose_numbers(titles, table.decimal or "."))
    like = [
        title in cells.texts or (number and np.isfinite(loose_numbers(cells.filled[:20], ".")).all())
        for title, number, cells in zip(titles, numbered, table.columns.values(), strict=True)
    ]
    counts_up = numbered.sum() > 2 and (np.diff(loose_numbers(titles)[numbered]) == 1).all()
    return NO_HEADER if sum(like) >= len(like) / 2 and not counts_up else None


def _readings(table: Table, found: dict[str, list[str]], several: bool) -> Iterator[Choice]:
    """Ways to fill the open roles, the likeliest first."""
    whole, table = table, table.take(np.arange(min(len(table), _SAMPLE)))
    known = {role: found[role][0] for role in ROLES if len(found[role]) == 1}
    free = [name for name in table.shown() if name not in known.values() and table[name].filled]

    def choice(**roles: str) -> Choice:
        stated = {role: name for role, name in roles.items() if known.get(role) != name}
        typed = {role: whole.shortly(name) for role, name in stated.items()}
        about = (
            f"the {role} is {' with '.join(whole.about([part]) for part in table.listed(name))}"
            for role, name in stated.items()
        )
        return Choice(typed, "T" + ", ".join(about)[1:])

    if "task" in known and "worker" in known:
        responses = found["response"] or questions_beside(table, found) or free
        if len(responses) > 1:
            yield from (choice(response=name) for name in responses[:4])
            yield Choice({"response": ",".join(responses)}, f"Each of {listing(responses)} is a criterion")
        yield from (choice(response=name) for name in responses)
        return
    blocks = [
        group
        for group in kinds(table, [name for name in free if len(table[name].texts) > 1])
        if len(group) > 1
    ]
    wide = [
        Choice({"layout": layout}, f"Each row is a {down} and each column a {across}")
        for layout, down, across in (("worker-rows", "worker", "task"), ("task-rows", "task", "worker"))
    ] * (bool(blocks) and "response" not in known)
    # Columns that share their answers, or form a series, are no ids.
    answering = {
        name
        for group in blocks
        for name in group
        if len(group) > 3 or np.isnan(loose_numbers(table[name].filled[:20], ".")).all()
    }
    grids = _grids(table, known, found, [name for name in free if name not in answering][:_MOST_COLUMNS])
    mostly_alike = sum(map(len, blocks)) >= 0.6 * len(table.columns)
    if (
        several
        and not known.keys() & {"task", "worker"}
        and all(len(table[name].texts) < len(table) for name in free)
    ):
        yield Choice(
            {"worker": FILE, "task": ROW}, "Each file or sheet is one worker's, with the tasks in one order"
        )
    yield from wide * mostly_alike
    for task, worker in grids[: 2 if mostly_alike else 4]:
        ids = {"task": [task], "worker": [worker]}
        rest = [name for name in reversed(free) if name not in (*table.listed(task), worker)]
        responses = found["response"] or questions_beside(table, ids)[::-1] or rest
        yield from (choice(task=task, worker=worker, response=name) for name in responses[:2])
    if (
        grids and known.keys() & {"task", "worker"} and grids[0][0] in table.columns
    ):  # A subject may rate, or be rated.
        yield choice(task=grids[0][1], worker=grids[0][0])
    yield from wide * (not mostly_alike)
    if not grids and not (wide and mostly_alike):
        role = next(role for role in ROLES if role not in known)
        varied = [name for name in free if len(table[name].filled) > 1 and _could_be_ids(name, table[name])]
        hinted = [name for name in varied if names.hints_at(name, role)]
        yield from (choice(**{role: name}) for name in found[role] or hinted or varied[:4])
    if "worker" not in known and (several or not grids):
        yield Choice({"worker": FILE}, "Each file or sheet is one worker's")
    if "task" not in known and several:
        yield Choice({"task": ROW}, "The files or sheets list the same tasks in the same order")


def _grids(
    table: Table, known: dict[str, str], found: dict[str, list[str]], free: list[str]
) -> list[tuple[str, str]]:
    """The pairs of a task and a worker under which workers share tasks and seldom rate one twice."""
    ids = [name for name in free if _could_be_ids(name, table[name]) or len(free) < 4]
    ids = [
        name
        for at, name in enumerate(ids)
        if not any(
            same_grouping(table[name], table[it])
            for it in ids[:at]
            if names.hints_at(it, "task") >= names.hints_at(name, "task")
        )
    ]
    joint = [",".join(pair) for pair in combinations(ids[:8], 2)]
    scored = []
    for pairs in (
        permutations([*ids, *known.values()], 2),
        ((task, worker) for task in joint for worker in [*ids, *known.values()]),
    ):
        for task, worker in pairs:
            stated = {"task": task, "worker": worker}
            if worker in table.listed(task) or any(
                (found[role] and name not in found[role]) or name == known.get("response")
                for role, name in stated.items()
            ):
                continue
            tasks, workers = (named_cells(table, name, role)[0] for role, name in stated.items())
            sizes = len(tasks.texts), len(workers.texts)
            if min(sizes) > 1 and max(sizes) < len(table) and (again := repeats(tasks, workers)) < 0.25:
                hints = sum(names.hints_at(name, role) for role, name in stated.items())
                filled = len(table) / (sizes[0] * sizes[1])
                scored.append(
                    ((-hints, round(again, 1), -round(filled, 1), sizes[0] < sizes[1]), task, worker)
                )
        if scored:
            break
    return [(task, worker) for _, task, worker in sorted(scored, key=lambda entry: entry[0])]


def _could_be_ids(name: str, cells: Cells) -> bool:
    """False for measurements, and for a column with gaps."""
    numbers = loose_numbers(cells.filled[:50], ".")
    if np.isfinite(numbers).all() and ((numbers % 1).any() or names.suggests_no_bounds(name)):
        return False
    return not names.suggests_amounts(name) and cells.blank().mean() < 0.2
