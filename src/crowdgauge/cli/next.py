"""`crowdgauge next`."""

import os
from pathlib import Path
from typing import Literal

import crowdgauge as cg

from ..errors import InputError
from .output import JsonFlag, show, tell
from .reading import ReadOptions
from .study_flags import PriceFlags, gather, with_study

MOST_SKIPPED = 10_000_000
_ALWAYS_WRITTEN = (
    "batch.json",
    "batch.csv",
    "batch_workers.csv",
    "already_rated.csv",
    "allowlist.txt",
    "blocklist.txt",
)


def next_batch(
    *files: Path,
    size: int | None = None,
    budget: float | None = None,
    skip: tuple[str, ...] = (),
    goal: Literal["labels", "scores"] | None = None,
    target: float | None = None,
    least_gain: float = 0.01,
    study: Path | None = None,
    out: Path | None = None,
    json: JsonFlag = False,
    price: PriceFlags = None,
    reading: ReadOptions | None = None,
) -> None:
    """Say which tasks to buy one more rating for, which workers to keep, and when to stop.

    Parameters
    ----------
    files
        All the ratings so far: files or folders, or - for standard input.
    size
        The most tasks in the batch. Default: what the budget buys, a round of the study's top-up, or 100.
    budget
        The most that the batch may cost.
    skip
        Tasks to leave out, such as t1,t2, or a file that lists them. May be repeated.
    goal
        Right labels or reliable scores. Default: scores for continuous and ordinal ratings, else labels.
    target
        The accuracy or reliability at which to stop, such as 0.9.
    least_gain
        Stop when a rating adds less than this to the accuracy or reliability of its task.
    study
        A study's TOML file or a saved plan.json, for its prices and reading options.
    out
        Folder for batch.csv, allowlist.txt, blocklist.txt and the other tables.
    """
    from ..io.folders import OutputFolder
    from ..planning.studies.from_settings import make_pricing

    if not files:
        raise InputError("Name a ratings file.", "source")
    found = gather(study, price)
    reading = with_study(reading or ReadOptions(), found)
    ratings = reading.read(list(files))
    lists = [Path(entry) for entry in skip if entry not in ratings.task_index and os.path.isfile(entry)]
    inputs = [study, *found.inputs, *reading.inputs(files), *lists]
    folder = out and OutputFolder(out, "next", inputs, _ALWAYS_WRITTEN)
    batch = cg.next_batch(
        ratings,
        _usual_size(ratings.n_tasks, budget, found.settings.top_up) if size is None else size,
        _skipped(skip, lists, ratings),
        goal=goal,
        price=make_pricing(found.settings),
        budget=budget,
        target=target,
        least_gain=least_gain,
    )
    if folder:
        written = folder.write(batch.files())
    show(batch, json)
    if out:
        tell(f"\nWrote {len(written)} files to {out}. Start with batch.csv and allowlist.txt.")


def _usual_size(tasks: int, budget: float | None, top_up: float | None) -> int:
    from ..planning.simulation.top_up import round_size

    if budget is not None:
        return tasks
    return round_size(tasks) if top_up else 100


def _skipped(entries: tuple[str, ...], lists: list[Path], ratings: "cg.Ratings") -> list[str]:
    """An entry is a task's id, or else one of the files in `lists`, or else ids between commas."""
    from ..planning.sheets.id_lists import id_list

    ids: list[str] = []
    for entry in entries:
        if entry in ratings.task_index:
            ids.append(entry)
        elif Path(entry) in lists:
            ids.extend(id_list(Path(entry), "task", MOST_SKIPPED).ids)
        else:
            ids.extend(part.strip() for part in entry.split(",") if part.strip())
    return ids
