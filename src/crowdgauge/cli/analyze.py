"""`crowdgauge analyze`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

import crowdgauge as cg

from ..errors import InputError
from .output import JsonFlag, progress_bar, show, tell
from .reading import ReadOptions
from .study_flags import gather, with_study

if TYPE_CHECKING:
    from ..ratings import Ratings

_MODEL, _WORKERS = Parameter(group="Scores and labels"), Parameter(group="Workers")
_ALWAYS_WRITTEN = ("report.html", "tasks.csv", "workers.csv", "reliability.csv", "summary.json")


def analyze(
    *files: Path,
    example: bool = False,
    reference: str | None = None,
    out: Path | None = None,
    figures: Literal["svg", "pdf"] = "svg",
    json: JsonFlag = False,
    study: Path | None = None,
    reading: ReadOptions | None = None,
    method: Annotated[str | None, _MODEL] = None,
    fixed: Annotated[tuple[str, ...], _MODEL] = (),
    groups: Annotated[tuple[str, ...], _MODEL] = (),
    worker_noise: Annotated[bool, _MODEL] = False,
    aggregate: Annotated[Literal["auto", "majority", "dawid_skene"], _MODEL] = "auto",
    metric: Annotated[Literal["nominal", "ordinal", "interval", "ratio"] | None, _MODEL] = None,
    screen: Annotated[Literal["auto", "gold", "few_errors", "agreement", "median"], _WORKERS] = "auto",
    exclude: Annotated[bool, _WORKERS] = False,
    bootstrap: Annotated[bool, _WORKERS] = False,
    seed: Annotated[int, _WORKERS] = 0,
) -> None:
    """Score or label each task, say how far to trust that, and judge the workers.

    Parameters
    ----------
    files
        Ratings files or folders, or - for standard input.
    example
        Analyse the simulated example instead. Add --scale binary for its yes/no ratings.
    reference
        Column with another measure of each task, to correlate the scores with. Numeric --gold serves too.
    out
        Folder for tasks.csv, workers.csv, reliability.csv, summary.json, report.html and the figures.
    figures
        Format of the figures in that folder.
    study
        A study's TOML file or a saved plan.json, for its reading options.
    method
        reml or ml; for binary and ordinal ratings also quadrature (their default) or laplace.
    fixed
        Covariate columns, such as condition,trial.
    groups
        Further grouping columns, such as speaker,word.
    worker_noise
        Let erratic workers count for less in the scores.
    aggregate
        How to choose each task's label.
    metric
        Metric of Krippendorff's alpha. By default it follows the scale.
    screen
        Rule for judging workers. gold tests catch trials against chance; the last three are CrowdED's.
    exclude
        Leave out the workers who fail the screen.
    bootstrap
        Resample the workers to find how small a panel would have done.
    seed
        Seed of the bootstrap.
    """
    from ..io.folders import OutputFolder

    reading = reading or ReadOptions()
    if study:
        reading = with_study(reading, gather(study))
    inputs = [study, *reading.inputs(files)]
    folder = out and OutputFolder(out, "analyze", inputs, _ALWAYS_WRITTEN, ("bootstrap.csv", "figure-*"))
    with progress_bar("Analysing") as progress:
        ratings, usual_reference = _ratings(files, example, reading)
        analysis = cg.analyze(
            ratings,
            reference=reference or usual_reference,
            method=method,
            fixed=_names(fixed),
            groups=_names(groups),
            worker_noise=worker_noise,
            aggregate=aggregate,
            screen=screen,
            exclude=exclude,
            metric=metric,
            bootstrap=bootstrap,
            seed=seed,
            progress=progress,
        )
        written = {**analysis.files(), **cg.make_report(analysis).files(figures=figures)} if out else {}
    if folder:
        folder.write(written)
    show(analysis, json)
    if out:
        tell(f"\nWrote {len(written)} files to {out}. Start with report.html.")
    elif not json:
        tell("\nAdd --out FOLDER for every task and worker, all the coefficients and a report.")
        if len(analysis.screening.excluded) and not exclude:
            tell("Add --exclude to leave out the workers who fail the screen.")


def _names(given: tuple[str, ...]) -> list[str]:
    """Columns from a flag that was repeated, or given a list with commas."""
    return [name.strip() for value in given for name in value.split(",") if name.strip()]


def _ratings(files: tuple[Path, ...], example: bool, reading: ReadOptions) -> tuple["Ratings", str | None]:
    """The ratings to analyse, and the reference that comes with them."""
    if not example:
        if not files:
            raise InputError("Name a ratings file, or try: crowdgauge analyze --example", "source")
        return reading.read(list(files)), None
    if files or reading != ReadOptions(scale=reading.scale):
        raise InputError("--example takes no file, and of the reading options only --scale.", "source")
    from ..analysis.example import REFERENCE

    return cg.example(reading.scale or "continuous"), REFERENCE  # type: ignore[arg-type]
