"""From the text of the answers to a scale, its labels and a response per rating."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from ..numerics.arrays import Floats
from ..ratings import TICK_SEPARATOR, Scale
from ..results import listing
from . import limits, names, wordings
from .answers import declared_positions, drop_unrated, merge_spellings
from .cells import Cells, as_text, merged
from .codes import MOST_CODES, scale_of_numbers
from .numbers import NOT_AVAILABLE, loose_numbers, parse_numbers
from .options import Options, flag
from .table import Table


@dataclass(frozen=True)
class Scored:
    """The rows that hold a rating, and those ratings as `Ratings` keeps them."""

    table: Table
    scale: Scale
    response: Any
    labels: tuple[str, ...] = ()


def score(table: Table, options: Options) -> Scored:
    """Put the column `response` on the scale that `options` give, or else on the one that it shows."""
    if (values := _typed_amounts(table, options)) is not None:
        blank = np.isnan(values)
        return _continuous(table.drop(blank, "blank"), values[~blank])
    table = drop_unrated(table, options.missing)
    if options.labels and options.scale != "continuous":
        return _declared(table, options)
    cells = table.columns["response"]
    if options.scale == "multi" or (options.scale is None and _has_ticks(cells)):
        return _multi(table, ())
    if options.scale == "choice":
        return _from_words(table, "choice")
    values = parse_numbers(cells.texts, options.decimal, table.decimal)
    if _is_numeric(cells, values, options.scale):
        return _from_numbers(table, values, options.scale)
    return _from_words(table, options.scale)


def _typed_amounts(table: Table, options: Options) -> Floats | None:
    """A frame's numbers, if they are plainly continuous and so need not pass through text."""
    native = table.columns["response"].native
    if not isinstance(native, np.ndarray) or native.dtype.kind not in "fiu" or native.dtype == np.float32:
        return None
    if options.scale not in (None, "continuous") or options.missing or options.labels:
        return None
    if options.scale is None:
        varied = len({value for value in native[:200].tolist() if value == value}) > MOST_CODES
        if not varied or names.suggests_classes(table.roles["response"]):
            return None
    return None if np.isinf(native).any() else native.astype(float, copy=False)


def _continuous(table: Table, values: Floats) -> Scored:
    if len(values) and max(values.max(), -values.min()) > limits.MAGNITUDE:
        place = table.place(np.abs(values) > limits.MAGNITUDE)
        raise limits.LimitError(
            f"{table.name}: a rating in {place} is beyond ±{limits.MAGNITUDE:g}.", "response"
        )
    return Scored(table, "continuous", values)


def _has_ticks(cells: Cells) -> bool:
    return TICK_SEPARATOR in "".join(cells.texts)


def _is_numeric(cells: Cells, values: Floats, scale: Scale | None) -> bool:
    """Whether the answers are numbers, perhaps with a remark here and there in place of one."""
    numeric = np.isfinite(values)
    if numeric.all() or scale == "continuous":
        return True
    words = [text for text, number in zip(cells.texts, numeric, strict=True) if not number]
    if numeric.any() and all(word.casefold() in NOT_AVAILABLE for word in words):
        return True
    if len(cells.texts) == 2 or (len(cells.texts) <= MOST_CODES and wordings.ordinal_order(cells.texts)):
        return False
    if scale is None and numeric.sum() < 3:
        return False
    return bool(numeric.sum() > len(words) or cells.counts[numeric].sum() > cells.counts[~numeric].sum())


def _from_numbers(table: Table, values: Floats, scale: Scale | None) -> Scored:
    whole, numeric = table, np.isfinite(values)
    codes = table.columns["response"].codes
    if not numeric.all():
        table = _drop_remarks(table, ~numeric[codes])
        codes = codes[numeric[codes]]
    if scale == "continuous":
        return _continuous(table, values[codes])
    points = np.unique(values[numeric])
    position = np.searchsorted(points, values).astype(np.int32)[codes]
    if scale is None:
        scale, table = _guess(table, points, position)
    if scale == "continuous":
        return _continuous(table, values[codes])
    if scale == "choice":  # Among class codes, a word is one more class.
        return _from_words(whole.noting(*table.notes[-1:] if len(points) > 1 else ()), "choice")
    _check_label_count(table, len(points))
    labels = [as_text(point) for point in points.tolist()]
    if scale == "binary" and len(labels) != 2:
        return _from_words(table.adding({"response": merged(position, labels)}), scale)
    return Scored(table, scale, position, tuple(labels))


def _guess(table: Table, points: Floats, position: Any) -> tuple[Scale, Table]:
    if len(points) <= 2:
        return ("binary" if len(points) == 2 or points[0] in (0, 1) else "choice"), table
    scale, reason = scale_of_numbers(points, position, table.columns["task"].codes, table.roles["response"])
    if not reason:
        return scale, table
    kinds = {"choice": "unordered classes", "ordinal": "an ordered scale", "continuous": "a continuous scale"}
    other = "ordinal" if scale == "choice" else "choice"
    return scale, table.noting(
        f"The numbers {as_text(points[0])} to {as_text(points[-1])} were read as {kinds[scale]}, since {reason}. "
        f"If they are {kinds[other]}, use {flag('scale', other)}."
    )


def _drop_remarks(table: Table, remark: Any) -> Table:
    """Leave out the rows that hold words in place of a rating, and name them."""
    found = listing([repr(text[:40]) for text in sorted(table.columns["response"].take(remark).texts)], 5)
    if remark.all():
        raise InputError(f"{table.name}: {table.roles['response']} holds no numbers, only {found}.", "scale")
    return table.drop(remark, "not a rating").noting(f"Not scored: {found} in {table.place(remark)}.")


def _from_words(table: Table, scale: Scale | None) -> Scored:
    table = merge_spellings(table)
    cells = table.columns["response"]
    _check_label_count(table, len(cells.texts))
    answers = [text for text in cells.texts if text.casefold() not in NOT_AVAILABLE]
    order = _worded_order(answers, scale)
    if len(answers) < len(cells.texts) and answers:
        absent = cells.flags(lambda text: text not in answers)
        if order or scale in ("binary", "ordinal") or np.isfinite(loose_numbers(answers)).all():
            table = _drop_remarks(table, absent)
        else:
            word = cells.take(absent).texts[0]
            table = table.noting(
                f"{word!r} counts as a label. If it means no answer, use {flag('missing', word)}."
            )
    labels = _natural_order(table.columns["response"].texts)
    if order is None and scale == "ordinal":
        raise InputError(
            f"The order of {listing(labels, 12)} is not known. List them from low to high with {flag('labels')}.",
            "labels",
        )
    if scale is None:
        scale = "binary" if len(order or labels) == 2 else "ordinal" if order else "choice"
        table = table.noting(*_order_notes(scale, order or labels, known=order is not None))
    if scale == "binary" and len(order or labels) != 2:
        raise InputError(
            f"A binary scale has two answers, but {table.roles['response']} has {len(labels)}: {listing(labels)}. "
            f"Name the two with {flag('labels')} and any that mean no answer with --missing, or change the scale.",
            "scale",
        )
    return _labelled(table, scale, order or labels)


def _worded_order(answers: list[str], scale: Scale | None) -> list[str] | None:
    if scale == "choice" or not answers or len(answers) > MOST_CODES:
        return None
    if len(answers) == 1:
        return answers if scale == "ordinal" else wordings.binary_pair(answers[0])
    if len(answers) == 2:
        return wordings.binary_order(answers)
    return None if scale is None and wordings.is_sentiment(answers) else wordings.ordinal_order(answers)


def _order_notes(scale: Scale, labels: list[str], known: bool) -> list[str]:
    if scale == "ordinal":
        return [
            f"The labels were ordered by their wording. To change that, use {flag('labels')} or --scale choice."
        ]
    if scale == "binary" and not known:
        return [
            f"Scores are the share of {labels[1]!r}. To reverse that, use {flag('labels', ','.join(labels[::-1]))}."
        ]
    return []


def _natural_order(labels: list[str]) -> list[str]:
    """Numbers by value, then words by the alphabet."""
    values = np.nan_to_num(loose_numbers(labels), nan=np.inf).tolist()
    return [label for _, label in sorted(zip(values, labels, strict=True))]


def _labelled(table: Table, scale: Scale, labels: list[str]) -> Scored:
    cells = table.columns["response"]
    position = {label: index for index, label in enumerate(labels)}
    codes = np.array([position[text] for text in cells.texts], dtype=np.int32)[cells.codes]
    return Scored(table, scale, codes, tuple(labels))


def _declared(table: Table, options: Options) -> Scored:
    labels, cells = options.labels, table.columns["response"]
    _check_label_count(table, len(labels))
    if len(set(labels)) < max(len(labels), 2):
        raise InputError(f"List two or more labels, each once, not {listing(labels, 12)}.", "labels")
    if options.scale == "multi" or (options.scale is None and _has_ticks(cells)):
        return _multi(table, labels)
    scale = options.scale or ("binary" if len(labels) == 2 else "ordinal")
    if scale == "binary" and len(labels) != 2:
        raise InputError(f"A binary scale has two labels, not {len(labels)}.", "labels")
    absent = cells.flags(lambda text: text.casefold() in NOT_AVAILABLE and text not in labels)
    if absent.any():
        table = _drop_remarks(table, absent)
        cells = table.columns["response"]
    position = declared_positions(cells.texts, labels)[cells.codes]
    if (position < 0).any():
        raise _unlisted(table, cells.take(position < 0).texts, f" in {table.place(position < 0)}")
    return Scored(table, scale, position, labels)


def _multi(table: Table, declared: tuple[str, ...]) -> Scored:
    cells = table.columns["response"]
    separator = next(
        (mark for mark in (TICK_SEPARATOR, ";", ",") if mark in "".join(cells.texts)), TICK_SEPARATOR
    )
    parts = ([text] if text in declared else text.split(separator) for text in cells.texts)
    ticks = [[tick for tick in map(str.strip, row) if tick] for row in parts]
    found = list({tick for row in ticks for tick in row})
    if not found:
        raise InputError(f"{table.name}: no option is ticked in {table.roles['response']}.", "response")
    _check_label_count(table, len(found))
    labels = declared or tuple(_natural_order(found))
    limits.check(len(table) * len(labels), limits.CELLS, "Ratings times options make {}", field="response")
    position = dict(zip(found, declared_positions(found, labels).tolist(), strict=True))
    if unknown := [tick for tick in found if position[tick] < 0]:
        raise _unlisted(table, unknown)
    flags = np.zeros((len(ticks), len(labels)), dtype=bool)
    for row, ticked in enumerate(ticks):
        flags[row, [position[tick] for tick in ticked]] = True
    return Scored(table, "multi", flags[cells.codes], labels)


def _unlisted(table: Table, answers: list[str], place: str = "") -> InputError:
    return InputError(
        f"{table.name}: the labels do not include {listing([repr(text) for text in sorted(answers)])}{place}. "
        f"Add them, or if they mean no answer, list them with {flag('missing')}.",
        "labels",
    )


def _check_label_count(table: Table, size: int) -> None:
    fix = f"If it holds free text or ids, name the column of ratings with {flag('response')}."
    limits.check(size, limits.LABELS, f"{table.roles['response']} has {{}} different labels", fix, "response")
