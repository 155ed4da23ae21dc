"""Whether a table bears out a reading of it, and which readings it would bear out.

Names only suggest the roles. They stand if the values agree, and otherwise the user is asked.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice, permutations, product

import numpy as np

from ...errors import Choice, InputError, QuestionError
from ...results import listing
from ...scales.ordinal import label_numbers
from .. import names
from ..cells import Cells, repeats, same_grouping, varies_within
from ..numbers import loose_numbers
from ..options import NO_HEADER, ROLES, ReadOptions
from ..table import Table, roles_named, shortened
from .criterion import is_condition_or_counter, names_criteria
from .kinds import is_gap, kinds
from .roles import FILE, MEANING, ROW, counts_rows, is_free_text, named_cells, only_other
from .series import crossed, describe, series

_FEWEST_ROWS = 8
_MOST_COLUMNS = 16
_SAMPLE = 5000
_YES_OR_NO = frozenset({"yes", "no", "true", "false"})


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
        and len(task.texts) <= len(table[name].texts)
        and (len(table[name].texts) <= len(table) / min(len(worker.texts), 1.5) or names.is_a_things_id(name))
        and _could_be_ids(name, table[name])
    ]
    if not finer or (again := repeats(task, worker)) < 0.2:
        return found
    if again < 0.5:  # Fewer repeats may be real, unless an id that workers share accounts for them.
        finer = [name for name in finer if names.is_a_things_id(name) and varies_within(worker, table[name])]
    if not (finer := [name for name in finer if repeats(task, worker, table[name]) < 0.1]):
        return found
    recurring = [name for name in others if len(table[name].texts) <= len(table) / 1.5]
    if len(worker.texts) > 1 and set(finer).isdisjoint(recurring):  # Such ids may only number the rows.
        reasons = (table[name] for name in recurring if is_condition_or_counter(name))
        if any(repeats(task, worker, cells) < 0.1 for cells in reasons):
            return found
    guess = found["task"][0]
    twins = [name for name in others if names_criteria(name) and same_grouping(table[name], task)]
    if twins and all(same_grouping(table[finer[0]], table[name]) for name in finer[1:]):
        return {**found, "task": finer[:1]}
    is_question = not same_grouping(task, worker) and varies_within(task, table[finer[0]])
    kept = {"criterion": guess} if is_question else {}
    choices = [
        Choice(
            {"worker": name}
            if name in recurring and not varies_within(worker, table[name])
            else {"task": name, **kept},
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
        return _with_unanimous(table, found, beside) if len(beside) > 1 else only_other(table, found)
    others = [name for name in table.shown() if [name] not in found.values()]
    stem = names.key(named[0])
    if siblings := [name for name in others if names.key(name).rstrip("0123456789") == stem]:
        return [*named, *(name for name in siblings if are_criteria(table, [*named, name]))]
    if names.is_a_mean(named[0]):  # Of the questions beside it, which the workers did answer.
        return [*named, *(name for name in questions_beside(table, found) if name not in named)]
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


def _with_unanimous(table: Table, found: dict[str, list[str]], columns: list[str]) -> list[str]:
    """`columns` with those among or just after them that may be questions on which the workers all agree."""
    shown = table.shown()
    given = {text.casefold() for name in columns for text in table[name].texts} | _YES_OR_NO
    task = named_cells(table, found["task"][0], "task")[0]
    return [
        name
        for name in shown[shown.index(columns[0]) : shown.index(columns[-1]) + 2]
        if name in columns
        or (
            len(table[name].filled) > 1
            and [name] not in found.values()
            and not (names.is_context(name) or names.is_an_id(name))
            and given.issuperset(map(str.casefold, table[name].filled))
            and not varies_within(table[name], task)
        )
    ]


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
        and not counts_rows(name, table[name])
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
            f"{table.name}: the row {row!r} {cause}.",
            "header",
            [
                Choice({"header": header}),
                *[Choice({"header": str(table.first_row - 1)}, "It names the columns")]
                * (header == NO_HEADER),
            ],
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
    free = [name for name in free if not counts_rows(name, table[name])]
    designed = [name for name in free if _is_balanced(table[name])]

    def choice(**roles: str) -> Choice:
        stated = {role: name for role, name in roles.items() if known.get(role) != name}
        typed = {role: whole.shortly(name) for role, name in stated.items()}
        about = (
            f"the {role} is {' with '.join(whole.about([part]) for part in table.listed(name))}"
            for role, name in stated.items()
        )
        return Choice(typed, "T" + ", ".join(about)[1:])

    def answered(task: str, worker: str) -> Iterator[Choice]:
        """Each way to take the answers: those of one kind as criteria, one by one, and all as criteria."""
        rest = [name for name in free if name not in (*table.listed(task), *table.listed(worker))]
        beside = found["response"] or questions_beside(table, {"task": [task], "worker": [worker]})
        responses = [name for name in beside if name not in designed] or beside or rest[::-1]
        single = [name for name in responses if not names.is_a_mean(name)]
        rivals = any(names.rank(name, "response") is not None for name in single)
        alike = [] if rivals or not beside else kinds(table, single)[:1]
        numbered = [name for name in single if None not in label_numbers(table[name].filled[:12])]
        alike = [max([*alike, numbered], key=len)] * bool(beside and not rivals)
        roles = choice(task=task, worker=worker)
        singly = [[name] for name in responses]
        for group in (*alike, *singly[:3], responses, *singly[3:]):
            if len(group) > 1:
                about = (roles.about * bool(roles.options), f"Each of {listing(group, 4)} is a criterion")
                typed = describe(whole, group, whole.shown())
                yield Choice({**roles.options, "response": typed}, "; ".join(filter(None, about)))
            elif group:
                yield choice(task=task, worker=worker, response=group[0])

    if "task" in known and "worker" in known:
        yield from answered(known["task"], known["worker"])
        return
    blocks = [
        group
        for group in kinds(table, [name for name in free if len(table[name].texts) > 1])
        if len(group) > 1
    ]
    wide = [
        Choice({"layout": layout}, f"Each row is a {down} and each column a {across}")
        for layout, down, across in (("worker-rows", "worker", "task"), ("task-rows", "task", "worker"))
    ] * (any(len(group) > 3 for group in blocks) if "response" in known else bool(blocks))
    # Columns that share their answers, or form a series, are no ids.
    answering = {
        name
        for group in blocks
        for name in group
        if len(group) > 3 or np.isnan(loose_numbers(table[name].filled[:20], ".")).all()
    } - set(designed if len(designed) < len(free) else ())
    ids = [name for name in free if name not in answering][:_MOST_COLUMNS]
    grids = _grids(table, known, found, ids, [name for name in designed if name in ids])
    # Where each worker or task has several rows, those are seldom a wide table's.
    named = (table[name] for role, name in known.items() if role != "response" and name in table.columns)
    is_long = any(1 < len(cells.texts) <= len(table) / 2 for cells in named)
    # But in `loud_r1, loud_r2, clear_r1, clear_r2`, the workers are in the names.
    is_long &= "worker" in known or not crossed([run for run in series(free) if len(run) > 1])
    mostly_alike = sum(map(len, blocks)) >= 0.6 * len(table.columns) and not is_long
    if (
        several
        and not known.keys() & {"task", "worker"}
        and all(len(table[name].texts) < len(table) for name in free)
    ):
        yield Choice(
            {"worker": FILE, "task": ROW}, "Each file or sheet is one worker's, with the tasks in one order"
        )
    yield from wide * mostly_alike
    own_file = Choice({"worker": FILE}, "Each file or sheet is one worker's")
    alone = "worker" not in known and not any(names.hints_at(name, "worker") for name in free)
    # One worker's file has each task once.
    tasks = found["task"] or list(filter(names.is_a_things_id, free))
    once = [name for name in tasks if name in table.columns and len(table[name].texts) == len(table)]
    if alone and once:
        yield own_file if "task" in known else replace(own_file, options={"worker": FILE, "task": once[0]})
    for at, (task, worker) in enumerate(grids[: 2 if mostly_alike else 4]):
        yield from islice(answered(task, worker), 2)
        if alone and not at and "task" in known:
            yield own_file
    if (
        grids and known.keys() & {"task", "worker"} and grids[0][0] in table.columns
    ):  # A subject may rate, or be rated.
        yield choice(task=grids[0][1], worker=grids[0][0])
    yield from wide * (not mostly_alike and not is_long)
    if not grids and not (wide and mostly_alike):
        role = next(role for role in ROLES if role not in known)
        varied = [name for name in free if len(table[name].filled) > 1 and _could_be_ids(name, table[name])]
        hinted = [name for name in varied if names.hints_at(name, role)]
        yield from (choice(**{role: name}) for name in found[role] or hinted or varied[:4])
    if is_long and "worker" not in known and not several:
        yield Choice({"worker": ROW}, "Nothing says who rated, so each row is another worker's")
    yield from wide * is_long
    if "worker" not in known and (several or alone or not grids):
        yield own_file
    if "task" not in known and several:
        yield Choice({"task": ROW}, "The files or sheets list the same tasks in the same order")


def _grids(
    table: Table, known: dict[str, str], found: dict[str, list[str]], free: list[str], designed: list[str]
) -> list[tuple[str, str]]:
    """The pairs of a task and a worker under which workers share tasks and seldom rate one twice.

    Failing that, they may do so once at each level of a `designed` column.
    """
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
    singles = list(permutations([*ids, *known.values()], 2))
    joint = [
        (",".join(pair), worker) for pair in combinations(ids[:8], 2) for worker in [*ids, *known.values()]
    ]
    # A counter of repeats explains them better than any other column.
    designed = sorted(designed, key=lambda name: (not is_condition_or_counter(name), len(table[name].texts)))
    levels = [[], *([table[name]] for name in designed[:3])]
    scored = []
    for step, (level, pairs) in enumerate(product(levels, (singles, joint))):
        for task, worker in pairs:
            stated = {"task": task, "worker": worker}
            if (
                worker in table.listed(task)
                or any(map(_counts_repeats, table.listed(task)))
                or any(
                    (found[role] and name not in found[role]) or name == known.get("response")
                    for role, name in stated.items()
                )
            ):
                continue
            tasks, workers = (named_cells(table, name, role)[0] for role, name in stated.items())
            sizes = len(tasks.texts), len(workers.texts)
            if (
                min(sizes) > 1
                and max(sizes) < len(table)
                and (again := repeats(tasks, workers, *level)) < 0.25
            ):
                hints = sum(names.hints_at(name, role) for role, name in stated.items())
                filled = len(table) / (sizes[0] * sizes[1])
                scored.append(
                    ((-hints, step, round(again, 1), -round(filled, 1), sizes[0] < sizes[1]), task, worker)
                )
        if scored and not level:
            break
    return [(task, worker) for _, task, worker in sorted(scored, key=lambda entry: entry[0])]


def _counts_repeats(name: str) -> bool:
    return names.key(name) in ("repeat", "repetition", "rep", "replicate")


def _is_balanced(cells: Cells) -> bool:
    """Whether each value has as many rows, as the factors of a design have and answers seldom do."""
    return len(cells.texts) > 1 and cells.counts.min() == cells.counts.max() > 1


def _could_be_ids(name: str, cells: Cells) -> bool:
    """False for measurements, and for a column with gaps."""
    numbers = loose_numbers(cells.filled[:50], ".")
    if np.isfinite(numbers).all() and ((numbers % 1).any() or names.suggests_no_bounds(name)):
        return False
    return not names.suggests_amounts(name) and cells.blank().mean() < 0.2
