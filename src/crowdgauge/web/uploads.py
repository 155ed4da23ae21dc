"""Reading uploaded ratings, and the preview on which users confirm the columns."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..errors import CrowdgaugeError, InputError
from ..io.preview import Preview, preview
from ..io.sources import Upload
from ..io.write import csv_bytes
from ..papers.fernandez.example import example
from ..ratings import Ratings
from ..report.page import TableBlock
from ..structure import Structure
from .exchange import Reply, Submission, render
from .fields import filled
from .reading_form import GROUPS, ROLES, SCALES, TYPED, for_the_form, in_fields, in_form_words
from .worker import Reporter

MOST_COLUMNS_SHOWN = 30
EXAMPLE_NAME = "simulated-example.csv"

Recipe = tuple[tuple[Upload, ...], tuple[tuple[str, Any], ...]]
"""Files and the options to read them with, in a form that can key a cache."""


def recipe(submission: Submission, **options: Any) -> Recipe:
    """What a form says about reading. Files come only from uploads, so no text is ever taken for a path."""
    if not submission.files.get("source"):
        raise InputError("Choose a file.", "source")
    options = {**filled(GROUPS, submission.fields), **options}
    for role in ROLES:
        if options.get(role) == TYPED:
            options[role] = options.pop(f"{role}_typed", None)
    options["pseudonyms"] = "pseudonyms" in options
    options["gold"] = submission.files.get("gold") or None
    return submission.files["source"], tuple(sorted(options.items()))


@functools.lru_cache(maxsize=1)
def _looked_at(recipe: Recipe) -> Preview:
    """The last one is kept, because a preview and the jobs after it all read the same file."""
    files, options = recipe
    try:
        seen = preview(list(files), **dict(options))
    except CrowdgaugeError as error:
        raise in_fields(error) from None
    return replace(seen, problem=seen.problem and in_fields(seen.problem))


def read(recipe: Recipe) -> Ratings:
    """The ratings of a recipe, in the order in which the command line takes them."""
    seen, files = _looked_at(recipe), recipe[0]
    if seen.ratings is None:
        raise seen.problem or InputError("The file holds no ratings.", "source")
    ratings = seen.ratings.in_fixed_order()
    if files[0].name == EXAMPLE_NAME and files == (example_file(),):
        # A CSV cannot say that it is simulated, and the report must.
        told = example().account
        return replace(ratings, account=replace(ratings.account, format=told.format, notes=told.notes))
    return ratings


@functools.cache
def example_file() -> Upload:
    """The bundled example as a file, so that it takes the same way as a user's own."""
    return Upload(EXAMPLE_NAME, csv_bytes(example().to_frame()))


def show_preview(submission: Submission, progress: Reporter) -> Reply:
    """The file's first rows and columns, and either what would be read from it or what stands in the way."""
    progress.begin("Reading the file")
    asked = recipe(submission)
    seen, typed = _looked_at(asked), dict(asked[1])
    ratings, problem = seen.ratings, seen.problem
    rows = seen.rows[_first_columns(list(seen.rows.columns), list(seen.roles.values()))]
    html = render(
        "preview.html",
        rows=TableBlock(rows, "The first rows of the file", most=len(rows)),
        uses=TableBlock(seen.uses, "How each column is read", most=len(seen.uses)),
        settings=ratings and seen.settings(),
        hidden_columns=seen.rows.shape[1] - rows.shape[1],
        account=in_form_words(ratings.summary()).splitlines() if ratings else [],
    )
    guesses = {
        **seen.roles,
        "scale": ratings and SCALES.get(ratings.to_dict()["scale"], "Each criterion's own"),
    }
    if problem and problem.field in guesses:
        guesses[problem.field] = None
    data = {
        "columns": list(seen.columns),
        "guesses": {name: guess for name, guess in guesses.items() if not typed.get(name)},
        "scale": ratings and ratings.scale,
        "covariates": ratings and list(ratings.covariates),
        "groups": ratings and offered_groups(ratings),
        "problem": problem and for_the_form(str(problem), problem.field or "source"),
    }
    return Reply(html, data=data)


def offered_groups(ratings: Ratings) -> list[str]:
    """The columns that the Compare tab ticks to begin with."""
    one = next(iter(ratings.parts.values()), ratings)
    return [name for name in Structure.of(one).groups if name in ratings.covariates]


def flags(recipe: Recipe) -> list[str]:
    """A recipe's options as the command line takes them."""
    words = []
    for name, value in recipe[1]:
        if value:
            words += [f"--{name}", *([] if value is True else [value[0].name if name == "gold" else value])]
    return words


def _first_columns(columns: Sequence[str], roles: Sequence[str | None]) -> list[str]:
    """The columns in use lead, so that they are in view however wide the file is."""
    leading = [name for name in roles if name and name in columns]
    return list(dict.fromkeys([*leading, *columns]))[:MOST_COLUMNS_SHOWN]
