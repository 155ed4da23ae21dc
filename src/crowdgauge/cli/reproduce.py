"""`crowdgauge reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from .output import JsonFlag, progress_bar, show, tell

if TYPE_CHECKING:
    from ..report.page import Page
    from ..results import Result


def reproduce(
    paper: Literal["ratings", "crowded"],
    /,
    *,
    out: Path | None = None,
    replicates: int | None = None,
    seed: int = 0,
    cores: int | None = None,
    cluster: str | None = None,
    figures: Literal["svg", "pdf"] = "svg",
    json: JsonFlag = False,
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
    seed
        Seed of the simulations.
    cores
        The most cores to use. Default: all.
    cluster
        Address of a dask scheduler to run on, such as tcp://127.0.0.1:8786.
    figures
        Format of the figures in the folder.
    """
    from ..io.folders import OutputFolder
    from ..planning.runner.running import Execution

    folder = out and OutputFolder(out, f"reproduce-{paper}", always=("report.html", "summary.json"))
    checkpoint = None
    if folder and paper == "ratings":
        # A run with other settings keeps a checkpoint of its own.
        checkpoint = folder.path / f"checkpoint-{paper}-{replicates or 'default'}-{seed}.npz"
        if checkpoint.exists():
            tell("Resuming an earlier run.")
    with progress_bar("Simulating") as progress:
        execution = Execution(cores, cluster, checkpoint)
        found = _rerun(paper, replicates, seed=seed, execution=execution, progress=progress)
    if folder:
        tables = {f"{name}.csv": table for name, table in found.tables().items()}
        written = folder.write(
            {**tables, "summary.json": found.to_dict(), **_page(paper, found).files(figures)}
        )
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    show(found, json)
    if out:
        tell(f"\nWrote {len(written)} files to {out}. Start with report.html.")
    elif not json:
        tell("\nAdd --out FOLDER for the tables, the figures and a report.")


def _rerun(paper: str, replicates: int | None, **options: Any) -> "Result":
    if paper == "ratings":
        from ..papers.ratings import reproduce_ratings

        return reproduce_ratings(replicates, **options)
    from ..papers.crowded import reproduce_crowded

    return reproduce_crowded(replicates, **options)


def _page(paper: str, found: Any) -> "Page":
    from ..report.crowded_paper import crowded_paper_report
    from ..report.ratings_paper import ratings_paper_report

    return ratings_paper_report(found) if paper == "ratings" else crowded_paper_report(found)
