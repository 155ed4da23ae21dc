"""What a design will deliver with a crowd."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...design import Design
from ...results import Range, Result, plain
from ..crowds.crowd import Crowd
from .metrics import METRICS


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Result):
    """Each figure is a mean with a 90% range for one study, or None where it does not apply to the scale."""

    design: Design
    crowd: Crowd
    aggregate: str
    seed: int
    replicates: int = 0
    """Simulated studies behind the forecast; 0 if it is a closed form."""
    accuracy: Range | None = None
    """The share of tasks that are right after aggregation."""
    answer_accuracy: Range | None = None
    reliability: Range | None = None
    """The share of the variance in tasks' mean ratings that is due to the tasks."""
    panel_correlation: Range | None = None
    """The correlation of tasks' mean ratings with those from a repeat of the study with other workers."""
    precision: Range | None = None
    """Half the width of the overall mean's 95% interval."""
    task_precision: Range | None = None
    """Half the width of the 95% interval of one task's mean rating."""
    notes: tuple[str, ...] = ()

    @property
    def figures(self) -> dict[str, Range]:
        """The figures that apply, by name."""
        return {name: value for name in METRICS if (value := getattr(self, name))}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"forecast": pd.DataFrame(plain(self.figures)).T.rename_axis("figure")}

    def summary(self) -> str:
        lines = [f"  - {METRICS[name].state(value)}" for name, value in self.figures.items()]
        opening = f"If you {self.design.describe()}, expect:"
        return "\n".join([opening, *lines, f"Crowd: {self.crowd.describe()}.", *self.notes])

    def to_dict(self) -> dict[str, Any]:
        names = (*METRICS, "design", "crowd", "aggregate", "seed", "replicates", "notes")
        return {name: plain(getattr(self, name)) for name in names}
