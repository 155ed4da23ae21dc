"""What we choose about a study."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Design:
    """How many tasks and workers, and whether a first stage screens the workers."""

    tasks: int
    workers: int
    workers_per_task: int
    screen_share: float = 0.0
