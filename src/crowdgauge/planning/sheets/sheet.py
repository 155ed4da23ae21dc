"""An assignment sheet, and the files that carry it to a platform."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from ...errors import InputError, LimitError
from ...results import Result, count

LONGEST_URL = 8_000
"""Common web servers refuse more."""


@dataclass(frozen=True, eq=False, repr=False)
class Sheet(Result):
    """Who does which task, in which order."""

    table: pd.DataFrame
    """A row per trial, worker by worker: worker, position, task, catch (a gold or catch trial), and any
    further columns of the task list."""
    tasks: int
    workers: int
    workers_per_task: int
    gold_per_worker: int
    connected: bool
    """Whether all workers are linked through the tasks that they share, gold aside."""
    seed: int
    notes: tuple[str, ...] = ()

    @property
    def loads(self) -> tuple[int, int]:
        """The fewest and the most tasks that a worker has, gold aside."""
        answers = self.tasks * self.workers_per_task
        return answers // self.workers, -(-answers // self.workers)

    @property
    def blocks(self) -> dict[str, list[str]]:
        """Each worker's tasks, in order."""
        starts = np.flatnonzero(self.table["position"] == 1)
        tasks = np.split(self.table["task"].to_numpy(dtype=object), starts[1:])
        return {
            worker: part.tolist()
            for worker, part in zip(self.table["worker"].iloc[starts], tasks, strict=True)
        }

    def taskflow(self, url: str) -> str:
        """The CSV for Prolific's Taskflow: each block's address, and one participant for it.

        `{block}` in `url` becomes the block's id, and `{tasks}` its tasks in order, with commas between them.
        With neither, `block=` is added to the query.
        """
        template = _template(url)
        addresses = [
            template.replace("{block}", quote(block, safe="")).replace(
                "{tasks}", ",".join(quote(task, safe="") for task in tasks) if "{tasks}" in template else ""
            )
            for block, tasks in self.blocks.items()
        ]
        if max(map(len, addresses)) > LONGEST_URL:
            raise LimitError(
                f"An address would be over {LONGEST_URL:,} characters long. Use {{block}} in place of "
                f"{{tasks}}, "
                "and let the study look its tasks up in blocks.json.",
                "url",
            )
        return pd.DataFrame({"url": addresses, "places": 1}).to_csv(
            index=False, header=False, lineterminator="\r\n"
        )

    def files(self, url: str | None = None) -> dict[str, Any]:
        """The content of sheet.csv and blocks.json; with the study's `url`, also of taskflow.csv."""
        files = {"sheet.csv": self.table, "blocks.json": self.blocks}
        return files if url is None else {**files, "taskflow.csv": self.taskflow(url)}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"sheet": self.table}

    def summary(self) -> str:
        fewest, most = self.loads
        load = count(most, "task") if fewest == most else f"{fewest:,} or {most:,} tasks"
        gold = f" and {count(self.gold_per_worker, 'gold trial')}" if self.gold_per_worker else ""
        linked = (
            " All workers are linked through shared tasks." if self.connected and self.workers > 1 else ""
        )
        lines = [
            f"{count(self.workers, 'worker')} with {load}{gold} each, in shuffled order: "
            f"{count(len(self.table), 'trial')} in all.",
            f"Each of the {count(self.tasks, 'task')} has {count(self.workers_per_task, 'worker')}.{linked}",
        ]
        return "\n".join([*lines, *self.notes])

    def to_dict(self) -> dict[str, Any]:
        names = ("tasks", "workers", "workers_per_task", "gold_per_worker", "connected", "seed")
        counts = {name: getattr(self, name) for name in names}
        return {**counts, "trials": len(self.table), "notes": list(self.notes), "blocks": self.blocks}


def _template(url: str) -> str:
    url = url.strip()
    if not re.fullmatch(r"https?://[^\s/?#]\S*", url, re.IGNORECASE):
        raise InputError("The study's address must start with https:// or http:// and hold no space.", "url")
    if "{block}" in url or "{tasks}" in url:
        return url
    address, mark, fragment = url.partition("#")
    return f"{address}{'&' if '?' in address else '?'}block={{block}}{mark}{fragment}"
