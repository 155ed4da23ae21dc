"""The fields that say how to read a file, which both pages have, and the library's messages in their words."""

import re

from .fields import Conditions, Field, Group

ROLES = {"task": "What was rated", "worker": "Who rated it", "response": "The rating"}
SCALES = {
    "choice": "Pick one label",
    "multi": "Tick all labels that apply",
    "binary": "Yes or no",
    "ordinal": "Ordered points, like 1 to 5",
    "continuous": "Slider",
}
TYPED = "several columns or a pattern"


def column_fields(when: Conditions | None = None) -> list[Field]:
    """For each role a list of the file's columns, and a box for what no single column can say."""
    when, fields = when or {}, []
    for role, words in ROLES.items():
        choices = {"": "Detect", TYPED: f"{TYPED.capitalize()}…"}
        example = "Q1_*" if role == "response" else "first, second"
        fields += [
            Field(role, words, "select", choices=choices, when=when),
            Field(
                f"{role}_typed",
                f"{words}: columns",
                "text",
                placeholder=example,
                when={**when, role: [TYPED]},
            ),
        ]
    return fields


LAYOUTS = {"": "Detect", "long": "One rating", "task-rows": "One task", "worker-rows": "One worker"}
DETAILS = (
    Field("layout", "Each row holds", "select", choices=LAYOUTS),
    Field("labels", "Labels, from low to high", "text", placeholder="poor, fair, good"),
    Field("missing", "Answers that mean no rating", "text", placeholder="skip, 999"),
    Field("where", "Only rows with", "text", placeholder="phase=test"),
    Field("sheet", "Sheet of a workbook", "text"),
    Field("decimal", "Decimal mark", "select", choices={"": "Detect", ".": "Point: 1.5", ",": "Comma: 1,5"}),
    Field("encoding", "Text encoding", "text", placeholder="shift_jis"),
    Field("keep", "Personal columns to keep", "text", placeholder="age"),
)
GOLD = Field("gold", "Known answers (optional)", "file", placeholder="A file with the columns task and truth")
SCALE = Field("scale", "Kind of rating", "select", choices={"": "Detect", **SCALES})
PSEUDONYMS = Field(
    "pseudonyms",
    "Replace worker ids with pseudonyms, for sharing",
    "tick",
    help="The next batch's lists of workers then hold pseudonyms too, which a platform will not know.",
)

GROUPS = [Group("", [*column_fields(), SCALE, *DETAILS, PSEUDONYMS])]
_LABELS = {item.name: item.label for item in (*GROUPS[0].fields, GOLD)}
_FLAG = re.compile(rf'(?<!\S)--({"|".join(_LABELS)})\b(?: (?:[^(]* )?\(\1=(?:"([^"]*)")? in Python\))?')


def in_form_words(text: str) -> str:
    """A message or note with the form's labels in place of the command line's flags."""

    def as_label(flag: re.Match[str]) -> str:
        name, value = flag.groups()
        words = f"“{_LABELS[name]}”"
        return f"{words} set to “{SCALES.get(value) or LAYOUTS.get(value) or value}”" if value else words

    return _FLAG.sub(as_label, text)


def for_the_form(message: str, field: str | None) -> dict[str, str | None]:
    """An error as a page shows it: beside its field, which therefore need not be named."""
    message = re.sub(rf"^{re.escape(field or '')} (?=must|can be)", "This ", message)
    return {"message": in_form_words(message), "field": field}
