"""Answers that are words: their labels, the labels' order, and ticked options."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ...results import listing
from ...scales import ScaleName
from ...scales.multi import TICK_SEPARATOR
from ...scales.ordinal import label_numbers
from .. import limits, names
from ..cells import Cells
from ..numbers import NOT_AVAILABLE, loose_numbers
from ..options import flag
from ..table import Table
from . import wordings
from .answers import declared_positions, drop_remarks, merge_spellings
from .codes import MOST_CODES, ask_scale, scale_of_numbers
from .roles import is_free_text
from .series import free_text


@dataclass(frozen=True)
class Scored:
    """The rows that hold a rating, and those ratings as `Ratings` keeps them."""

    table: Table
    scale: ScaleName
    response: Any
    labels: tuple[str, ...] = ()


def from_words(table: Table, scale: ScaleName | None) -> Scored:
    """Binary if there are two answers, ordinal if their wording orders them, and otherwise a choice."""
    check_label_count(table, len(table.columns["response"].texts))
    table = merge_spellings(table)
    if scale is None and is_free_text(table.columns["response"], share=0.5):
        raise free_text(table, [], f"{table.roles['response']} ({table.values('response')})")
    table, order = _without_non_answers(table, scale)
    if not order and scale in (None, "ordinal") and (grades := wordings.grade_order(table["response"].texts)):
        if scale or "grade" in names.words(table.roles["response"]):
            order = grades
        else:
            use = flag("labels", ",".join(grades))
            table = table.noting(
                f"The letters were read as unordered classes. If they are grades, use {use}."
            )
    labels = order or _natural_order(table.columns["response"].texts)
    if scale is None:
        if order and _numbers_classes(table, order):
            raise ask_scale(table, listing(order))
        scale = "binary" if len(labels) == 2 else "ordinal" if order else "choice"
    elif scale == "ordinal" and not order:
        raise InputError(
            f"The order of {listing(labels, 12)} is not known. List them from low to high with "
            f"{flag('labels')}.",
            "labels",
        )
    elif scale == "binary" and len(labels) != 2:
        raise InputError(
            f"A binary scale has two answers, but {table.roles['response']} has {len(labels)}: "
            f"{listing(labels)}. Name the two with {flag('labels')} and any that mean no answer with "
            "--missing, or change the scale.",
            "scale",
        )
    if scale == "ordinal":
        table = table.noting(
            f"The labels were ordered by their wording. {flag('labels')} sets another order."
        )
    elif scale == "binary" and not order:
        reverse = flag("labels", ",".join(labels[::-1]))
        table = table.noting(
            f"{labels[1]!r} counts as 1 and {labels[0]!r} as 0. To swap them, use {reverse}."
        )
    cells = table.columns["response"]
    return Scored(table, scale, declared_positions(cells.texts, labels).take(cells.codes), tuple(labels))


def from_declared(table: Table, labels: tuple[str, ...], scale: ScaleName | None) -> Scored:
    """Answers on the scale whose points are `labels`."""
    _check_declared(table, labels)
    scale = scale or ("binary" if len(labels) == 2 else "ordinal")
    if scale == "binary" and len(labels) != 2:
        raise InputError(f"A binary scale has two labels, not {len(labels)}.", "labels")
    cells = table.columns["response"]
    position = declared_positions(cells.texts, labels).take(cells.codes)
    absent = (position < 0) & cells.flags(lambda text: text.casefold() in NOT_AVAILABLE)
    if (unknown := (position < 0) & ~absent).any():
        raise _unlisted(table, cells.take(unknown).texts, f" in {table.place(unknown)}")
    return Scored(drop_remarks(table, absent), scale, position[~absent], labels)


def has_ticks(cells: Cells) -> bool:
    return TICK_SEPARATOR in "".join(cells.texts)


def from_ticks(table: Table, declared: tuple[str, ...]) -> Scored:
    """Answers such as `a|b`, as a flag for each option."""
    cells = table.columns["response"]
    ticks = [[tick for tick in map(str.strip, text.split(TICK_SEPARATOR)) if tick] for text in cells.texts]
    found = list({tick for row in ticks for tick in row})
    if not found:
        raise InputError(f"{table.name}: no option is ticked in {table.roles['response']}.", "response")
    check_label_count(table, len(found))
    if declared:
        _check_declared(table, declared)
    labels = declared or tuple(_natural_order(found))
    limits.check(len(table) * len(labels), limits.CELLS, "Ratings times options make {}", field="response")
    position = dict(zip(found, declared_positions(found, labels).tolist(), strict=True))
    if unknown := [tick for tick in found if position[tick] < 0]:
        raise _unlisted(table, unknown)
    flags = np.zeros((len(ticks), len(labels)), dtype=bool)
    for row, ticked in enumerate(ticks):
        flags[row, [position[tick] for tick in ticked]] = True
    return Scored(table, "multi", flags[cells.codes], labels)


def check_label_count(table: Table, size: int) -> None:
    fix = f"If it holds free text or ids, name the column of ratings with {flag('response')}."
    limits.check(size, limits.LABELS, f"{table.roles['response']} has {{}} different labels", fix, "response")


def _without_non_answers(table: Table, scale: ScaleName | None) -> tuple[Table, list[str] | None]:
    """The table without NA and its kin where they cannot be labels, and the answers' order if it is known."""
    cells = table.columns["response"]
    answers = [text for text in cells.texts if text.casefold() not in NOT_AVAILABLE]
    order = _worded_order(answers, scale)
    if order is None and scale != "choice":
        # A point such as "don't know" lies outside a scale. Beside yes and no, it is a third class.
        points = [text for text in answers if not wordings.declines(text)]
        if 2 < len(points) < len(answers) and (order := _worded_order(points, scale)):
            answers = points
    if not answers or len(answers) == len(cells.texts):
        return table, order
    absent = cells.flags(lambda text: text not in answers)
    if order or scale in ("binary", "ordinal") or np.isfinite(loose_numbers(answers)).all():
        return drop_remarks(table, absent), order
    word = min(cells.take(absent).texts)
    return table.noting(
        f"{word!r} counts as a label. If it means no answer, use {flag('missing', word)}."
    ), None


def _numbers_classes(table: Table, order: list[str]) -> bool:
    """Whether only their numbers order labels such as `1. Cat`, and the ratings speak against that order."""
    wording = [" ".join(word for word in names.words(label) if not word.isdigit()) for label in order]
    if len(order) < 3 or None in label_numbers(order) or not all(wording) or wordings.ordinal_order(wording):
        return False
    cells, task = table.columns["response"], table.columns["task"].codes
    position = declared_positions(cells.texts, order).take(cells.codes)
    points = np.arange(1.0, len(order) + 1)
    return scale_of_numbers(points, position, task, table.roles["response"], table.ordered)[0] == "choice"


def _worded_order(answers: list[str], scale: ScaleName | None) -> list[str] | None:
    if scale == "choice" or not answers or len(answers) > MOST_CODES:
        return None
    if len(answers) == 1:
        return answers if scale == "ordinal" else wordings.binary_pair(answers[0])
    if len(answers) == 2:
        return wordings.binary_order(answers)
    return None if scale is None and wordings.is_sentiment(answers) else wordings.ordinal_order(answers)


def _natural_order(labels: list[str]) -> list[str]:
    """Numbers by value, then words by the alphabet."""
    values = np.nan_to_num(loose_numbers(labels), nan=np.inf).tolist()
    return [label for _, label in sorted(zip(values, labels, strict=True))]


def _check_declared(table: Table, labels: tuple[str, ...]) -> None:
    check_label_count(table, len(labels))
    if len(set(labels)) < max(len(labels), 2):
        raise InputError(f"List two or more labels, each once, not {listing(labels, 12)}.", "labels")


def _unlisted(table: Table, answers: list[str], place: str = "") -> InputError:
    return InputError(
        f"{table.name}: the labels do not include "
        f"{listing([repr(text) for text in sorted(answers)])}{place}. Add them, or if they mean no answer, "
        f"list them with {flag('missing')}.",
        "labels",
    )
