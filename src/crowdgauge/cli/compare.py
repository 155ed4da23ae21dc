"""`crowdgauge compare`."""

from pathlib import Path
from typing import Literal

import crowdgauge as cg

from ..errors import InputError
from .output import JsonFlag, show, tell
from .reading import ReadOptions
from .study_flags import StudyFlag, gather, with_study

_ALWAYS_WRITTEN = (
    "report.html",
    "summary.json",
    "means.csv",
    "contrasts.csv",
    "ranking.csv",
    "components.csv",
)


def compare(
    *files: Path,
    by: str,
    groups: tuple[str, ...] | None = None,
    fixed: tuple[str, ...] = (),
    baseline: str | None = None,
    margin: float | None = None,
    adjust: Literal["auto", "holm", "bonferroni", "none"] = "auto",
    method: str | None = None,
    seed: int = 0,
    out: Path | None = None,
    figures: Literal["svg", "pdf"] = "svg",
    json: JsonFlag = False,
    study: StudyFlag = None,
    reading: ReadOptions | None = None,
) -> None:
    """Test whether a treatment, system or other condition changed the ratings.

    Parameters
    ----------
    files
        Ratings files or folders, or - for standard input.
    by
        Column that holds the condition.
    groups
        Columns that cluster the ratings, such as speaker,word. A column named speaker is used unless you give
        others, or "" for none.
    fixed
        Covariate columns to adjust for.
    baseline
        Compare each condition with this one only.
    margin
        Largest difference that would not matter, on the scale of the ratings. Adds an equivalence test.
    adjust
        Correction for many comparisons; auto is Tukey's, or Šidák's with a baseline.
    method
        reml or ml; for binary and ordinal ratings also quadrature (their default) or laplace.
    seed
        Seed of the draws behind the ranking.
    out
        Folder for the tables, summary.json, report.html and the figures.
    figures
        Format of the figures in that folder.
    """
    from ..io.folders import OutputFolder

    if not files:
        raise InputError("Name a ratings file.", "source")
    reading = with_study(reading or ReadOptions(), gather(study))
    inputs = [study, *reading.inputs(files)]
    folder = out and OutputFolder(out, "compare", inputs, _ALWAYS_WRITTEN, ("group_effects.csv", "figure-*"))
    comparison = cg.compare(
        reading.read(list(files)),
        by,
        None if groups is None else ",".join(groups),
        fixed=",".join(fixed),
        baseline=baseline,
        margin=margin,
        adjust=adjust,
        method=method,
        seed=seed,
    )
    if folder:
        written = comparison.files() | cg.make_report(comparison).files(figures=figures)
        folder.write(written)
    show(comparison, json)
    if out:
        tell(f"\nWrote {len(written)} files to {out}. Start with report.html.")
