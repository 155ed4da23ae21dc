"""`crowdgauge reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import crowdgauge as cg

from ..options.common import ExecutionOptions, SeedOptions
from .flags import FiguresFlag, Flags, JsonFlag, command
from .output import progress_bar, saved_in, show, tell

if TYPE_CHECKING:
    from ..results import Result


@command(Flags(SeedOptions), Flags(ExecutionOptions))
def reproduce(
    paper: Literal["ratings", "crowded"],
    /,
    *,
    out: Path | None = None,
    replicates: int | None = None,
    figures: FiguresFlag = "svg",
    json: JsonFlag = False,
    **given: Any,
) -> None:
    """Rerun one of the two source papers, and set our tables and figures beside the printed ones.

    Parameters
    ----------
    paper
        ratings (Fernández et al.) or crowded (Zaveri et al.).
    out
        Folder for the tables, the figures and report.html. An interrupted ratings run resumes from it.
    replicates
        Simulated data sets for each design. For ratings the default is the paper's 100: 768,000 in all.
    """
    from ..io.folders import OutputFolder
    from ..runner.run import Execution

    folder = out and OutputFolder(out, f"reproduce-{paper}", always=("report.html", "summary.json"))
    checkpoint, seed = None, given.pop("seed", SeedOptions.seed)
    if folder and paper == "ratings":
        # A run with other settings keeps a checkpoint of its own.
        checkpoint = folder.path / f"checkpoint-{paper}-{replicates or 'default'}-{seed}.npz"
        if checkpoint.exists():
            tell("Resuming an earlier run.")
    with progress_bar("Simulating") as progress:
        execution = Execution(checkpoint=checkpoint, **given)
        found = _rerun(paper, replicates, seed=seed, execution=execution, progress=progress)
    written = folder.write(found.files() | cg.make_report(found).files(figures)) if folder else []
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    show(found, json, saved_in(out, written), "the tables, the figures and a report")


def _rerun(paper: str, replicates: int | None, **options: Any) -> "Result":
    if paper == "ratings":
        from ..papers.fernandez.reproduce import reproduce_ratings

        return reproduce_ratings(replicates, **options)
    from ..papers.crowded.reproduce import reproduce_crowded

    return reproduce_crowded(replicates, **options)
