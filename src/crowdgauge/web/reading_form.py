"""The fields that say how to read a file, which both pages have, and the library's messages in their words."""

import re
from collections.abc import Mapping

from ..errors import CrowdgaugeError, InputError, QuestionError
from ..options.reading import ReadingOptions
from ..scales import scales
from .fields import Conditions, Field, Group

_READING = ReadingOptions.declared
ROLES = {role: _READING[role].label for role in ("task", "worker", "response")}
SCALES = {str(scale): scale.prompt for scale in scales()}
TYPED = "several columns or a pattern"


def column_fields(when: Conditions | None = None) -> list[Field]:
    """For each role a list of the file's columns, and a box for what no single column can say."""
    when, fields = when or {}, []
    for role, words in ROLES.items():
        choices = {"": "Detect", TYPED: f"{TYPED.capitalize()}…"}
        example = "Q1_*" if role == "response" else "first, second"
        typed = {**when, role: [TYPED]}
        fields.append(Field(role, words, "select", choices=choices, when=when))
        fields.append(Field(f"{role}_typed", f"{words}: columns", "text", placeholder=example, when=typed))
    return fields


_EXAMPLES = {"criterion": "Detect", "layout": "", "labels": "poor, fair, good", "bounds": "0, 100",
             "missing": "skip, 999", "where": "phase=test", "sheet": "", "header": "Detect", "separator": "Detect",
             "decimal": "", "encoding": "shift_jis", "keep": "age", "item_columns": "Detect"}  # fmt: skip
DETAILS = tuple(Field.of(_READING[name], placeholder=example) for name, example in _EXAMPLES.items())
GOLD = Field.of(_READING["gold"], control="file", placeholder="A file with the columns task and truth")
SCALE = Field.of(_READING["scale"], choices={"": "Detect", **SCALES})
PSEUDONYMS = Field.of(
    _READING["pseudonyms"],
    help="The next batch's lists of workers then hold pseudonyms too, which a platform will not know.",
)

GROUPS = [Group("", [*column_fields(), SCALE, *DETAILS, PSEUDONYMS])]
_FIELDS = {item.name: item for item in (*GROUPS[0].fields, GOLD)}
_FLAG = re.compile(rf'(?<!\S)--({"|".join(_FIELDS)})\b(?: (?:[^(]* )?\(\1=(?:"([^"]*)")? in Python\))?')


def in_form_words(text: str) -> str:
    """A message or note with the form's labels in place of the command line's flags."""

    def as_label(flag: re.Match[str]) -> str:
        name, value = flag.groups()
        words = f"“{_FIELDS[name].label}”"
        return f"{words} set to “{_FIELDS[name].choices.get(value, value)}”" if value else words

    return _FLAG.sub(as_label, text)


def in_fields(error: CrowdgaugeError) -> CrowdgaugeError:
    """`error`, with the choices of a question as the fields to fill in."""
    if not isinstance(error, QuestionError):
        return error

    def fields(options: Mapping[str, str]) -> str:
        settings = ((_FIELDS[name], str(value)) for name, value in options.items())
        return "Set " + " and ".join(
            f"“{it.label}” to “{it.choices.get(value, value)}”" for it, value in settings
        )

    return InputError(error.worded(fields, f"--{error.field}"), error.field)


def for_the_form(message: str, field: str | None) -> dict[str, str | None]:
    """An error as a page shows it: beside its field, which therefore need not be named."""
    message = re.sub(rf"^{re.escape(field or '')} (?=must|can be)", "This ", message)
    return {"message": in_form_words(message), "field": field}
