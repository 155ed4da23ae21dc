"""Checks on the numbers and names that a user passes. Each names the argument and what it may be."""

import math
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice
from numbers import Rational, Real
from typing import Any

from .errors import DesignError, InputError, LimitError


def whole(value: Any, field: str, least: int = 1, most: int | None = None) -> int:
    """`value` as a whole number of at least `least`. `most` is a limit of the package."""
    if not _is_number(value) or value != int(value) or value < least:
        raise DesignError(
            f"{field} must be a whole number of at least {least:,}, not {_shown(value)}.", field
        )
    if most is not None and value > most:
        raise LimitError(f"{field} can be at most {most:,}, not {_shown(value)}.", field)
    return int(value)


def distinct_sizes(sizes: int | Iterable[int], field: str, least: int = 1) -> list[int]:
    """One count or several, checked and in rising order. An endless list is cut far past any limit."""
    given = list(islice(sizes, 100_001)) if isinstance(sizes, Iterable) else [sizes]
    if not given:
        raise DesignError(f"{field} is empty. Give at least one number.", field)
    return sorted({whole(size, field, least) for size in given})


def bounds_of(value: Any) -> tuple[float, float]:
    """`value` as the two ends of a scale. None or infinity leaves one open."""
    with suppress(TypeError, ValueError):
        low, high = (
            open_end if end in (None, "None") else float(end)
            for end, open_end in zip(value, (-math.inf, math.inf), strict=True)
        )
        if low < high and (math.isfinite(low) or math.isfinite(high)):
            return low, high
    raise InputError("bounds must be the lowest and the highest possible rating, such as 0,100.", "bounds")


def real(
    value: Any,
    field: str,
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
    below: float | None = None,
) -> float:
    """`value` as a finite number within the given bounds."""
    fits = (
        _is_number(value)
        and (least is None or value >= least)
        and (above is None or value > above)
        and (most is None or value <= most)
        and (below is None or value < below)
    )
    if fits:
        return float(value)
    bounds = {"at least": least, "above": above, "at most": most, "below": below}
    wanted = " and ".join(f"{word} {bound:,.10g}" for word, bound in bounds.items() if bound is not None)
    kind = f"a number that is {wanted}" if wanted else "a finite number"
    raise DesignError(f"{field} must be {kind}, not {_shown(value)}.", field)


def one_of(value: Any, field: str, names: Collection[str]) -> Any:
    """The one of `names` that `value` spells, in any letter case and with `-`, `_` or a space."""
    if isinstance(value, str) and value in names:
        return value
    for name in names:
        if _spelling(name) == _spelling(str(value)):
            return name
    raise DesignError(f"{field} must be one of {', '.join(names)}; not {_shown(value)}.", field)


def kind_of(value: Any) -> str:
    """For a message about an argument of the wrong type, whose own text may run to pages."""
    return "None" if value is None else f"of type {type(value).__name__}"


def settle(frozen: Any, **values: Any) -> None:
    """Store checked values on a frozen dataclass, from its `__post_init__`."""
    for name, value in values.items():
        object.__setattr__(frozen, name, value)


def _is_number(value: Any) -> bool:
    if not isinstance(value, int | float | Real) or isinstance(value, bool):
        return False
    # Compared as it is, a float32 would cast the bound down and overflow.
    number: Any = value if isinstance(value, Rational) else float(value)
    return bool(-1e300 < number < 1e300)


def _spelling(name: str) -> str:
    return name.strip().casefold().replace("-", "_").replace(" ", "_")


def _shown(value: Any) -> str:
    return str(value) if isinstance(value, Real) else repr(value)
