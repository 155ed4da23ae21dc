"""The options of `read_ratings`, checked, and the way messages name them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from ..errors import InputError
from ..scales import ScaleName

Layout = Literal["long", "task-rows", "worker-rows"]
ROLES = ("task", "worker", "response")

_CHOICES = {"scale": get_args(ScaleName), "layout": get_args(Layout), "decimal": (".", ",")}


@dataclass(frozen=True)
class Options:
    """How to read a source. `read_ratings` describes each field."""

    task: str | None = None
    worker: str | None = None
    response: str | None = None
    scale: ScaleName | None = None
    labels: tuple[str, ...] = ()
    layout: Layout | None = None
    missing: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    sheet: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    keep: tuple[str, ...] = ()
    pseudonyms: bool = False


class SeveralQuestionsError(InputError):
    """The source holds several questions. `choices` are the values of `response` that pick one."""

    def __init__(self, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message, "response")
        self.choices = tuple(choices)


def parse_options(**given: Any) -> Options:
    """Options as typed in Python, a terminal or a form, where an empty value is one left out."""
    return Options(**{name: _parse(name, value) for name, value in given.items() if _is_given(value)})


def flag(name: str, value: str | None = None) -> str:
    """An option as a message names it, for readers in a terminal and in Python."""
    if value is None:
        return f"--{name} ({name}= in Python)"
    typed = value if value.replace("-", "").isalnum() else f"'{value}'"
    return f'--{name} {typed} ({name}="{value}" in Python)'


def _is_given(value: Any) -> bool:
    return value is not None and value is not False and not (isinstance(value, str) and not value.strip())


def _parse(name: str, value: Any) -> Any:
    if name in _CHOICES:
        choice = str(value).strip().lower().replace("_", "-")
        if choice not in _CHOICES[name]:
            raise InputError(
                f"{name} must be one of {', '.join(map(repr, _CHOICES[name]))}, not {value!r}.", name
            )
        return choice
    if name == "pseudonyms":
        return bool(value)
    if name == "where" and isinstance(value, Mapping):
        return tuple(f"{column}={item}" for column, wanted in value.items() for item in _items(wanted))
    if name == "where":
        return _items(value)
    if name in ("labels", "missing", "keep"):
        items = _items(value.split(",") if isinstance(value, str) else value)
        return tuple(item for item in items if item)
    return ",".join(_items(value))


def _items(value: Any) -> tuple[str, ...]:
    several = hasattr(value, "__iter__") and not isinstance(value, str)
    return tuple(str(item).strip() for item in (value if several else [value]))
