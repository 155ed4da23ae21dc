"""Numbers as people write them."""

import re

import numpy as np

from ..errors import Choice, InputError, QuestionError
from ..numerics.arrays import Floats

NOT_AVAILABLE = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "."})
"""How R, Excel, pandas, SQL and SAS write a missing value."""


_PLAIN = str.maketrans("−–’\xa0\u202f０１２３４５６７８９．－", "--'  0123456789.-")  # noqa: RUF001


def _written(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9][0-9]{{0,2}}(?:[{thousands}' ][0-9]{{3}})+|[0-9]+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?\s?%?")


_BOOKKEEPERS_NEGATIVE = re.compile(r"\([0-9][0-9.,]*\)|[0-9][0-9.,]*-")
_WRITTEN = {".": _written(".", ","), ",": _written(",", ".")}


def parse_numbers(texts: list[str], decimal: str | None = None, likely: str | None = None) -> Floats:
    """The number in each text, or NaN.

    The decimal mark is `decimal` if given, else the one that the texts show, else the `likely` one.
    """
    everything = "".join(texts)
    if not everything.isascii():
        texts = [text.translate(_PLAIN) for text in texts]
        everything = "".join(texts)
    if "_" not in everything and not ("." in everything and decimal == ","):
        try:
            values = np.fromiter(map(float, texts), dtype=float, count=len(texts))
            return np.where(np.isfinite(values), values, np.nan)
        except ValueError:
            pass
    mark = decimal or (_decimal_mark(texts, likely) if "," in everything else ".")
    values = np.array([_number(text, mark) for text in texts], dtype=float)
    if "%" in everything:
        _check_percentages(texts, values)
    if ")" in everything or "-" in everything:
        _check_negatives(texts, values)
    return np.where(np.isfinite(values), values, np.nan)


def loose_numbers(texts: list[str], likely: str | None = None) -> Floats:
    """As `parse_numbers`, but all NaN where that would ask a question."""
    try:
        return parse_numbers(texts, likely=likely)
    except InputError:
        return np.full(len(texts), np.nan)


def _number(text: str, mark: str) -> float:
    if not _WRITTEN[mark].fullmatch(text):
        return np.nan
    return float(re.sub(rf"[^-0-9eE{mark}]", "", text).replace(",", "."))


def _decimal_mark(texts: list[str], likely: str | None) -> str:
    point, comma = ({text for text in texts if _WRITTEN[mark].fullmatch(text)} for mark in ".,")
    only_point, only_comma = point - comma, comma - point
    if only_point and only_comma:
        raise InputError(
            f"The numbers mix decimal points and commas, as in {min(only_point)!r} and {min(only_comma)!r}. "
            "Use one of the two throughout.",
            "decimal",
        )
    either = sorted(text for text in point & comma if "," in text)
    if only_point or only_comma or not either:
        return "," if only_comma else "."
    if likely:
        return likely
    raise QuestionError(
        f"The comma in {either[0]!r} could mark decimals or thousands.",
        "decimal",
        [Choice({"decimal": ","}, "It marks decimals"), Choice({"decimal": "."}, "It marks thousands")],
    )


def _check_negatives(texts: list[str], values: Floats) -> None:
    """To pass over (3) or 3- as a remark would lose just the lowest ratings."""
    if np.isfinite(values).any():
        for position in np.flatnonzero(np.isnan(values)):
            if _BOOKKEEPERS_NEGATIVE.fullmatch(texts[position]):
                raise InputError(
                    f"{texts[position]!r} may be a negative number. Write negative numbers with a leading minus."
                )


def _check_percentages(texts: list[str], values: Floats) -> None:
    """45% is read as 45, which is wrong beside a 0.45."""
    signed = np.array([text.endswith("%") for text in texts])
    shares = ~signed & (values > 0) & (values < 1)
    if shares.any() and np.isfinite(values[signed]).any():
        raise InputError(
            f"Percentages are mixed with fractions such as {texts[shares.argmax()]}. Use one form."
        )
