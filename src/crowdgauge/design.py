"""What we choose about a study."""

import math
from dataclasses import dataclass
from typing import Literal

from .checks import kind_of
from .errors import DesignError, InputError
from .options.design import DesignOptions
from .options.option import takes
from .results import count


@takes(DesignOptions)
@dataclass(frozen=True)
class Design(DesignOptions):
    """How many tasks and workers, and whether a first stage screens the workers or a last one tops up.

    Examples
    --------
    >>> cg.Design(tasks=2000, workers=80, workers_per_task=5).describe()
    'collect 2,000 tasks × 5 answers from 80 workers'
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_possible()

    @property
    def screen_tasks(self) -> int:
        """Tasks in the first stage: at least one if there is such a stage."""
        return max(1, int(self.tasks * self.screen_share + 1e-6)) if self.screen_share else 0

    @property
    def screen_overlap(self) -> int:
        """Workers on each task of the first stage."""
        return self.screen_workers_per_task or self.workers_per_task

    @property
    def stages(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """Tasks, and workers per task, in the screening stage and in the main one."""
        screening = (self.screen_tasks, self.screen_overlap)
        return screening, (self.tasks - self.screen_tasks, self.workers_per_task)

    @property
    def top_up_answers(self) -> int:
        return round(self.tasks * self.top_up)

    @property
    def round_size(self) -> int:
        """The tasks that get one more answer in a round: a quarter of them, or as many as `rounds` takes."""
        capped = -(-self.top_up_answers // max(self.rounds - 1, 1)) if self.rounds else 0
        return max(-(-self.tasks // 4), capped)

    @property
    def top_up_rounds(self) -> int:
        return -(-self.top_up_answers // self.round_size)

    @property
    def answers(self) -> int:
        """All the answers that the design buys."""
        return sum(tasks * per_task for tasks, per_task in self.stages) + self.top_up_answers

    @property
    def strategy(self) -> Literal["fixed", "screening", "adaptive"]:
        return "screening" if self.screen_share else "adaptive" if self.top_up else "fixed"

    def describe(self) -> str:
        """The design as an instruction, in lower case."""
        (first, first_each), (rest, each) = self.stages
        pool = count(self.workers, "worker")
        main = f"{count(rest, 'task')} × {count(each, 'answer')}"
        if first:
            opening = f"screen {pool} on {count(first, 'task')} × {count(first_each, 'answer')}"
            return f"{opening}, then give {main} to {self._selected()}" if rest else opening
        if self.top_up:
            more = count(self.top_up_answers, "more answer")
            return f"collect {main} from {pool}, then {more} for the tasks still in doubt"
        return f"collect {main} from {pool}"

    def _selected(self) -> str:
        who = {
            "median": "the better half",
            "few_errors": "those above the mean with at most one error",
            "agreement": f"those who score {self.screen_threshold:.0%} or more",
        }[self.screen_rule]
        return f"{who}, marked against {'gold' if self.screen_on == 'gold' else 'the other workers'}"

    def _check_possible(self) -> None:
        if self.screen_share and self.top_up:
            raise DesignError("A design can have a screen_share or a top_up, but not both.", "top_up")
        least = 1 + math.ceil(self.top_up) + (0 < self.screen_share < 1)
        if self.rounds and self.rounds < least:
            raise DesignError(f"This design takes at least {least} rounds. Raise rounds.", "rounds")
        needs = {"workers_per_task": self.workers_per_task, "top_up": self.workers_per_task + self.top_up}
        if self.screen_share:
            needs["screen_workers_per_task"] = self.screen_overlap
            if self.screen_on == "consensus" and self.screen_overlap < 2:
                raise DesignError(
                    "Screening on consensus needs screen_workers_per_task of at least 2.",
                    "screen_workers_per_task",
                )
        for field, per_task in needs.items():
            if per_task > self.workers:
                raise DesignError(
                    f"Each task needs {per_task:,g} different workers, but the pool has {self.workers:,}. "
                    f"Raise workers or lower {field}.",
                    field,
                )
        (first, first_each), (rest, each) = self.stages
        busiest = max(first * first_each, rest * each + self.top_up_answers)
        if self.max_tasks_per_worker and busiest > self.workers * self.max_tasks_per_worker:
            raise DesignError(
                f"With at most {count(self.max_tasks_per_worker, 'task')} each, {busiest:,} answers take "
                f"{-(-busiest // self.max_tasks_per_worker):,} workers, but the pool has {self.workers:,}. "
                "Raise workers or max_tasks_per_worker.",
                "max_tasks_per_worker",
            )


def require_design(design: object) -> None:
    """Refuse a plan, a crowd or a table where a design belongs."""
    if not isinstance(design, Design):
        raise InputError(f"design must be a Design, such as plan.design. It is {kind_of(design)}.", "design")
