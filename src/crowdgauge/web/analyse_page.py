"""The Analyse page: its forms, and the jobs behind them."""

from typing import Any

from ..analysis.analyze import analyze
from ..analysis.compare.compare import compare
from ..analysis.labels.screening import STANDARDS
from ..errors import InputError
from ..options.analysis import AnalysisOptions, ComparisonOptions, StructureOptions
from ..options.goal import BatchOptions
from ..planning.next_batch.next_batch import next_batch
from ..ratings import Ratings
from ..results import Result
from . import reading_form, uploads
from .exchange import Offer, Reply, Submission, reported
from .fields import Field, Group, filled, number
from .worker import Reporter

_SOURCE = Field(
    "source",
    "Drop your ratings here, or choose a file",
    "file",
    placeholder="CSV, Excel, JSON or Parquet, or an export from Qualtrics, Label Studio, Gorilla and others. "
    "Choose several at once to read them together.",
)
_ANALYSIS = Group(
    "Gold, reference and workers",
    [
        reading_form.GOLD,
        Field.of(AnalysisOptions.declared["reference"], control="select", choices={"": "No other measure"}),
        Field.of(
            AnalysisOptions.declared["screen"], control="select", choices={"": "The default", **STANDARDS}
        ),
        Field.of(AnalysisOptions.declared["exclude"]),
        Field.of(AnalysisOptions.declared["bootstrap"]),
        Field.of(StructureOptions.declared["not_groups"], explain=True),
        reading_form.PSEUDONYMS,
    ],
    folded=True,
)
_COMPARING = ComparisonOptions.declared
_COMPARISON = Group(
    "",
    [
        Field.of(_COMPARING["by"], control="select", choices={"": "Choose…"}),
        Field("second", "Second column, such as time (optional)", "select", choices={"": "None"}),
        Field.of(_COMPARING["baseline"], explain=True),
        Field.of(_COMPARING["margin"], explain=True),
        Field.of(
            _COMPARING["groups"],
            control="ticks",
            help="Those found in the data are ticked. Tick what else you sampled, such as speakers or words.",
        ),
        Field("panel", "These workers are the whole panel, and not a sample", "tick"),
        Field.of(_COMPARING["lower_is_better"]),
    ],
)
_SIZE = Field.of(BatchOptions.declared["size"], value=str(BatchOptions.size))
_BATCH = Group("", [_SIZE, Field("price", "Price of one rating (optional)")])
FORMS = {
    "source": [Group("", [_SOURCE])],
    "columns": [Group("", [*reading_form.column_fields(), reading_form.SCALE])],
    "options": [Group("More ways to read the file", reading_form.DETAILS, folded=True), _ANALYSIS],
    "comparison": [_COMPARISON],
    "batch": [_BATCH],
}


def example(submission: Submission, progress: Reporter) -> Reply:
    """The file behind "Try a simulated example"."""
    return Reply(files={uploads.EXAMPLE_NAME: uploads.example_file().data})


def analyse(submission: Submission, progress: Reporter) -> Reply:
    options = filled([_ANALYSIS], submission.fields)
    ratings = _ratings(submission, progress)
    progress.begin("Analysing")
    analysis = analyze(
        ratings,
        reference=options.get("reference"),
        not_groups=options.get("not_groups"),
        **_screening(submission),
        bootstrap="bootstrap" in options,
        progress=progress,
    )
    progress.begin("Drawing the report")
    return _shown("analyse", submission, analysis)


def comparison(submission: Submission, progress: Reporter) -> Reply:
    options = filled([_COMPARISON], submission.fields)
    ratings = _ratings(submission, progress)
    if "by" not in options and not ratings.scale.has_items:
        raise InputError("Choose the column that says which condition each rating belongs to.", "by")
    by = tuple(filter(None, [options.get("by"), options.get("second")]))
    ticked = [name for name in options.get("groups", "").splitlines() if name not in by]
    margin = number(options.get("margin"), "margin")
    # The ticks were set before the condition was chosen, so only the user's changes to them are passed on.
    offered = [name for name in uploads.offered_groups(ratings) if name not in by]
    progress.begin("Comparing")
    found = compare(
        ratings,
        by,
        [name for name in ticked if name not in offered] or None,
        not_groups=[name for name in offered if name not in ticked],
        whole=["worker"] * ("panel" in options),
        baseline=options.get("baseline"),
        margin=margin,
        lower_is_better="lower_is_better" in options,
        # The comparison must rest on the same workers as the report beside it.
        **_screening(submission),
    )
    progress.begin("Drawing the report")
    return _shown("compare", submission, found)


def batch(submission: Submission, progress: Reporter) -> Reply:
    options: Any = {name: number(text, name) for name, text in filled([_BATCH], submission.fields).items()}
    ratings = _ratings(submission, progress)
    progress.begin("Choosing")
    return _shown("next", submission, next_batch(ratings, **options | _screening(submission)))


def _screening(submission: Submission) -> dict[str, Any]:
    options = filled([_ANALYSIS], submission.fields)
    return {"screen": options.get("screen", AnalysisOptions.screen), "exclude": "exclude" in options}


def _ratings(submission: Submission, progress: Reporter) -> Ratings:
    progress.begin("Reading the file")
    return uploads.read(uploads.recipe(submission))


def _shown(kind: str, submission: Submission, result: Result) -> Reply:
    """A result's report and all its files. `group_effects.csv` is offered as "Group effects (CSV)"."""
    files = result.files()
    named = ((name, *name.replace("_", " ").capitalize().split(".")) for name in files)
    offers = [Offer(name, f"{stem} ({suffix.upper()})") for name, stem, suffix in named]
    return reported(kind, submission, result, files, offers)


WORK = {
    "example": example,
    "preview": uploads.show_preview,
    "analyse": analyse,
    "compare": comparison,
    "next": batch,
}
