"""`crowdgauge plan`."""

from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import crowdgauge as cg

from ..errors import InputError
from ..planning.studies.settings import CrowdSettings, Settings
from .output import JsonFlag, progress_bar, show, tell
from .reading import ReadOptions
from .study_flags import (
    CrowdFlags,
    DesignFlags,
    GoalFlags,
    GridFlags,
    PowerFlags,
    PriceFlags,
    StudyFlag,
    UtilityFlags,
    gather,
    read_pilot,
)

if TYPE_CHECKING:
    from ..results import Result


def plan(
    study: StudyFlag = None,
    *,
    pilot: tuple[Path, ...] = (),
    out: Path | None = None,
    figures: Literal["svg", "pdf"] = "svg",
    seed: int | None = None,
    json: JsonFlag = False,
    design: DesignFlags = None,
    goal: GoalFlags = None,
    price: PriceFlags = None,
    crowd: CrowdFlags = None,
    reading: ReadOptions | None = None,
    power: PowerFlags = None,
    utility: UtilityFlags = None,
    grid: GridFlags = None,
) -> None:
    """Say how many workers and answers a study needs, what that costs, and what it will deliver.

    For example: crowdgauge plan --pilot pilot.csv --gold gold.csv --tasks 2000 --price 0.05 --target 0.9

    Parameters
    ----------
    pilot
        Ratings from a small run of the same tasks, to learn the crowd from. May be repeated.
    out
        Folder for plan.json, the tables, report.html and the figures.
    figures
        Format of the figures in that folder.
    seed
        Seeds every simulation. Default: 0.
    """
    from ..io.folders import OutputFolder
    from ..planning.studies.from_settings import answer

    reading = reading or ReadOptions()
    found = gather(study, design, goal, price, crowd, power, utility, grid, Settings(seed=seed))
    settings = found.settings
    if pilot and not crowd:
        settings = settings.without(CrowdSettings)
    elif not (pilot or found.pilot):
        settings = settings.updated(_stated_by(reading))
    inputs = [study, *found.inputs, *reading.inputs(pilot)]
    folder = out and OutputFolder(
        out, "plan", inputs, ("report.html", "plan.json"), ("summary.json", "figure-*")
    )
    with progress_bar("Planning") as progress:
        source = read_pilot(found, pilot, reading)
        result = answer(settings, source, progress)
        written = {**_files(result), **cg.make_report(result).files(figures=figures)} if out else {}
    if folder:
        folder.write(written)
    if isinstance(source, cg.Ratings) and not json:
        tell(f"Pilot: {source.summary()}\n")
    show(result, json)
    if out:
        tell(f"\nWrote {len(written)} files to {out}. Start with report.html.")


def _stated_by(reading: ReadOptions) -> CrowdSettings:
    """Without a pilot, --scale and --labels describe the crowd, and the other reading flags are a mistake."""
    rest = replace(reading, scale=None, labels=None)
    for option in fields(rest):
        if getattr(rest, option.name) != option.default:
            hint = f" Did you mean --{option.name}s?" if option.name in ("task", "worker") else ""
            raise InputError(
                f"--{option.name} says how to read a pilot, but there is no --pilot.{hint}", option.name
            )
    names = reading.labels.split(",") if reading.labels else None
    return CrowdSettings(kind=reading.scale, option_names=tuple(names) if names else None)


def _files(result: "Result") -> dict[str, Any]:
    if isinstance(result, cg.Plan):
        return result.files()
    return {
        "summary.json": result.to_dict(),
        **{f"{name}.csv": table for name, table in result.tables().items()},
    }
