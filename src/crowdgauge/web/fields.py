"""A form's fields, described once: the pages draw them, and the jobs read what was typed in them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any, Literal

from ..errors import InputError
from ..options.option import Option

Conditions = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Field:
    """One control. Its name is that of the library's argument, so that an error finds its way back to it."""

    name: str
    label: str
    control: Literal["number", "text", "select", "switch", "tick", "ticks", "file"] = "number"
    value: str = ""
    help: str = ""
    placeholder: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    stops: Sequence[float] = ()
    """The values that a slider beside the box moves through. The box takes any other too."""
    percent: bool = False
    when: Conditions = field(default_factory=dict)
    """The values that other fields must have for this one to be shown and sent. A hidden field's is ""."""

    @classmethod
    def of(cls, option: Option, only: Sequence[str] = (), explain: bool = False, **shown: Any) -> "Field":
        """The control for a declared option: with `only` some of its choices, and with its help if `explain`.

        A default is chosen in a list, and shown faintly in a box. A list with no default offers to detect it.
        """
        made: dict[str, Any] = {"label": option.label, "help": option.help * explain}
        if option.choices:
            words = option.choices if isinstance(option.choices, Mapping) else {}
            choices = {name: words[name] for name in only or words}
            detect = {} if option.default or "value" in shown else {"": "Detect"}
            made |= {"control": "select", "choices": detect | choices, "value": option.default or ""}
        elif option.kind not in (int, float):
            made["control"] = "tick" if option.kind is bool else "text"
        elif isinstance(option.default, int | float):
            made["placeholder"] = f"{option.default * (100 if shown.get('percent') else 1):g}"
        return cls(option.name, **made | shown)

    def applies(self, typed: Mapping[str, str]) -> bool:
        return all(typed.get(name, "") in values for name, values in self.when.items())


@dataclass(frozen=True)
class Group:
    """Fields under one heading. A folded group opens on request."""

    heading: str
    fields: Sequence[Field]
    folded: bool = False
    when: Conditions = field(default_factory=dict)


def filled(groups: Iterable[Group], typed: Mapping[str, str]) -> dict[str, str]:
    """The text of each field that applies and is not blank, with percentages as shares.

    Nothing else in a request gets through, so it cannot reach an argument that the form does not offer.
    """
    found = {}
    for item in (item for group in groups for item in group.fields if item.applies(typed)):
        if text := typed.get(item.name, "").strip():
            found[item.name] = _share(text, item) if item.percent else text
        elif item.name in typed and item.control == "number" and item.value:
            # The library would put its own default in a box that the user has only just emptied.
            raise InputError(f"Type a number, such as {item.value}.", item.name)
    return found


def number(text: str | None, name: str) -> float | None:
    """What was typed in a number's box; None if it is blank. The library judges the value."""
    try:
        return None if text is None else float(text)
    except ValueError as error:
        raise InputError(f"Type a number such as 200 or 0.5, not {text!r}.", name) from error


def steps(first: float, last: float, step: float) -> tuple[float, ...]:
    """Evenly spaced stops for a slider."""
    return tuple(round(first + step * index, 6) for index in range(round((last - first) / step) + 1))


def round_numbers(first: float, last: float) -> tuple[float, ...]:
    """Stops for a slider that spans several powers of ten."""
    numbers = (round(lead * 10.0**power, 6) for power in range(-3, 9) for lead in (1, 1.5, 2, 3, 4, 5, 7.5))
    return tuple(number for number in numbers if first <= number <= last)


def _share(text: str, item: Field) -> str:
    try:
        percent = Decimal(text.removesuffix("%").replace(",", "."))
        if 0 <= percent <= 100:
            return str(float(percent / 100))
    except InvalidOperation:
        pass
    raise InputError(f"Type a percentage from 0 to 100, not {text!r}.", item.name)
