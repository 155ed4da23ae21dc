"""`crowdgauge assign`."""

import re
from pathlib import Path

import crowdgauge as cg

from ..errors import InputError
from .output import JsonFlag, show, tell
from .study_flags import StudyFlag, gather, with_planned_design


def assign(
    study: StudyFlag = None,
    *,
    tasks: str | None = None,
    workers: str | None = None,
    workers_per_task: int | None = None,
    max_tasks_per_worker: int | None = None,
    gold: str | None = None,
    gold_per_worker: int | None = None,
    stage: int = 1,
    url: str | None = None,
    out: Path | None = None,
    seed: int | None = None,
    json: JsonFlag = False,
) -> None:
    """Make the sheet of who does which task, in which order.

    For example: crowdgauge assign --tasks clips.csv --workers 40 --workers-per-task 5 --out sheet

    Parameters
    ----------
    tasks
        A number, or a file with an id on each line or in a column named task. Further columns are kept.
    workers
        A number, or a file of ids.
    workers_per_task
        Answers for each task.
    max_tasks_per_worker
        The most tasks for one worker, gold aside. Without --workers, as few workers are used as this allows.
    gold
        The gold or catch trials to mix in: a number, or a file of ids.
    gold_per_worker
        How many of them each worker gets. Default: the study's gold_tasks, or one for every ten tasks.
    stage
        Which stage of a design that screens. For stage 2, give those who passed as --workers.
    url
        Your study's address, for Prolific's taskflow.csv. It may hold {block} and {tasks}.
    out
        Folder for sheet.csv and blocks.json. A name that ends in .csv gets the sheet alone.
    seed
        Default: 0.
    """
    from ..io.folders import OutputFolder, write_file

    found = gather(study)
    settings = (with_planned_design(found) if workers_per_task is None else found).settings
    lists = {"tasks": _count_or_file(tasks), "workers": _count_or_file(workers), "gold": _count_or_file(gold)}
    sheet = cg.assign(
        settings,
        workers_per_task=workers_per_task,
        max_tasks_per_worker=max_tasks_per_worker,
        gold_per_worker=(settings.gold_tasks or None) if gold_per_worker is None else gold_per_worker,
        stage=stage,
        seed=(settings.seed or 0) if seed is None else seed,
        **lists,
    )
    inputs = [study, *found.inputs, *(source for source in lists.values() if isinstance(source, Path))]
    to_folder = out and out.suffix.lower() != ".csv"
    if url is not None and not to_folder:
        raise InputError("--url is for taskflow.csv, so also give --out FOLDER.", "out")
    if out:
        written = (
            OutputFolder(out, "assign", inputs, ("blocks.json", "sheet.csv"), ["taskflow.csv"]).write(
                sheet.files(url)
            )
            if to_folder
            else [write_file(out, sheet.table, "assign", inputs)]
        )
    show(sheet, json)
    if out:
        tell(f"\nWrote {', '.join(map(str, written))}.")
    elif not json:
        tell("\nAdd --out FOLDER for the sheet.")
    if url:
        tell("On Prolific, keep to one submission per participant, so that nobody repeats a task.")


def _count_or_file(text: str | None) -> int | Path | None:
    if text is None:
        return None
    return (
        int(text.replace(",", "")) if re.fullmatch(r"-?\d{1,15}|\d{1,3}(,\d{3}){1,4}", text) else Path(text)
    )
