"""`crowdgauge next`."""

import os
from pathlib import Path
from typing import Any

import crowdgauge as cg

from ..options.goal import BatchOptions
from ..options.price import PriceOptions
from .flags import FilesFlag, Flags, JsonFlag, StudyFlag, command
from .output import saved_in, show
from .study_flags import READING, gather, read

MOST_SKIPPED = 10_000_000
_ALWAYS_WRITTEN = (
    "batch.json",
    "batch.csv",
    "batch_workers.csv",
    "already_rated.csv",
    "allowlist.txt",
    "blocklist.txt",
)


@command(Flags(BatchOptions), Flags(PriceOptions, title="The price"), READING)
def next_batch(
    *files: FilesFlag, study: StudyFlag = None, out: Path | None = None, json: JsonFlag = False, **given: Any
) -> None:
    """Say which tasks to buy one more rating for, which workers to keep, and when to stop.

    Give it all the ratings so far. Without --size, a batch is what --budget buys, or a round of the study's top-up.
    --skip takes ids such as t1,t2, or a file that lists them, and may be repeated.

    Parameters
    ----------
    out
        Folder for batch.csv, allowlist.txt, blocklist.txt and the other tables.
    """
    from ..io.folders import OutputFolder
    from ..planning.study_file.questions import make_pricing

    found = gather(study, PriceOptions.among(given), given)
    ratings, skip = read(files, found.reading), given.get("skip", ())
    lists = [Path(entry) for entry in skip if entry not in ratings.task_index and os.path.isfile(entry)]
    folder = out and OutputFolder(out, "next", [study, *found.inputs, *files, *lists], _ALWAYS_WRITTEN)
    size = _usual_size(ratings.n_tasks, given.get("budget"), found.settings.top_up)
    options = {"size": size, **BatchOptions.among(given), "skip": _skipped(skip, lists, ratings)}
    batch = cg.next_batch(ratings, price=make_pricing(found.settings), **options)
    written = folder.write(batch.files()) if folder else []
    show(batch, json, saved_in(out, written, "batch.csv and allowlist.txt"))


def _usual_size(tasks: int, budget: float | None, top_up: float | None) -> int:
    from ..planning.simulation.trial import round_size

    if budget is not None:
        return tasks
    return round_size(tasks) if top_up else BatchOptions.size


def _skipped(entries: tuple[str, ...], lists: list[Path], ratings: "cg.Ratings") -> list[str]:
    """An entry is a task's id, or else one of the files in `lists`, or else ids between commas."""
    from ..planning.assign.id_lists import id_list

    ids: list[str] = []
    for entry in entries:
        if entry in ratings.task_index:
            ids.append(entry)
        elif Path(entry) in lists:
            ids.extend(id_list(Path(entry), "task", MOST_SKIPPED).ids)
        else:
            ids.extend(part.strip() for part in entry.split(",") if part.strip())
    return ids
