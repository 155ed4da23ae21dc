"""The options of `read_ratings`, checked, and the way messages name them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..options.option import Option
from ..options.reading import TableOptions

ROLES = ("task", "worker", "response")


@dataclass(frozen=True)
class ReadOptions(TableOptions):
    """How to read a source."""


class SeveralQuestionsError(InputError):
    """The source holds several questions. `choices` are the values of `response` that pick one."""

    def __init__(self, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message, "response")
        self.choices = tuple(choices)


def parse_options(**given: Any) -> ReadOptions:
    """ReadOptions as typed in Python, a terminal or a form, where an empty value is one left out."""
    declared = ReadOptions.declared
    return ReadOptions(
        **{name: _parse(declared[name], value) for name, value in given.items() if _is_given(value)}
    )


def flag(name: str, value: str | None = None) -> str:
    """An option as a message names it, for readers in a terminal and in Python."""
    if value is None:
        return f"--{name} ({name}= in Python)"
    typed = value if value.replace("-", "").isalnum() else f"'{value}'"
    return f'--{name} {typed} ({name}="{value}" in Python)'


def _is_given(value: Any) -> bool:
    return value is not None and value is not False and not (isinstance(value, str) and not value.strip())


def _parse(option: Option, value: Any) -> Any:
    if option.choices:
        choice = str(value).strip().lower()
        if found := [name for name in option.choices if name.replace("_", "-") == choice.replace("_", "-")]:
            return found[0]
        choices = ", ".join(map(repr, option.choices))
        raise InputError(f"{option.name} must be one of {choices}, not {value!r}.", option.name)
    if not option.several:
        return bool(value) if option.kind is bool else ",".join(_items(value))
    if option.commas:
        return tuple(filter(None, _items(value.split(",") if isinstance(value, str) else value)))
    if isinstance(value, Mapping):
        return tuple(f"{column}={item}" for column, wanted in value.items() for item in _items(wanted))
    return _items(value)


def _items(value: Any) -> tuple[str, ...]:
    several = hasattr(value, "__iter__") and not isinstance(value, str)
    return tuple(str(item).strip() for item in (value if several else [value]))
