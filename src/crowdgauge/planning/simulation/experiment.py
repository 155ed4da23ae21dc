"""A simulated choice study in one call: the platform's results table, and how well each stage did."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...beliefs.choices import ChoiceBelief
from ...design import Design, require_design
from ...numerics.arrays import Floats, Ints
from ...numerics.selection import scores
from ...options.common import CommonOptions
from ...options.option import takes
from ...options.price import USUAL_PRICE
from ...pricing import Pricing
from ...ratings import Ratings
from ...results import Result, count, plain
from ...scales.multi import TICKS
from ..crowd.crowd import Crowd, require_crowd
from .simulate import answer_texts, generator, numbered, trial_ratings
from .stage import Stage
from .trial import Trial, run_trial


@dataclass(frozen=True, eq=False, repr=False)
class Experiment(Result):
    """One simulated run. With several right answers, the confusion matrices, F1 and kappa count ticks."""

    design: Design
    ratings: Ratings
    tasks: pd.DataFrame
    """By task: truth, stage, label (the majority, with a tie broken at random), correct."""
    workers: pd.DataFrame
    """By worker: ability, answers; after screening also score (in stage one), passed, hired."""
    stages: pd.DataFrame
    """For each stage and overall: counts, cost, and accuracy, macro F1 and kappa per answer and per task."""
    confusion: pd.DataFrame
    """Tasks by truth (rows) and label (columns)."""
    answer_confusion: pd.DataFrame
    shortfall: int
    """Workers hired for stage two without passing, because too few passed."""

    _json = "design task_accuracy answer_accuracy shortfall stages"
    _tables = "stages confusion answer_confusion tasks workers results"

    @property
    def task_accuracy(self) -> float:
        return float(self.stages.loc["overall", "task_accuracy"])

    @property
    def answer_accuracy(self) -> float:
        return float(self.stages.loc["overall", "answer_accuracy"])

    @property
    def results(self) -> pd.DataFrame:
        """A row per answer: task, worker, response, stage, truth, correct."""
        table = self.ratings.to_frame()
        table["stage"] = self.tasks["stage"].to_numpy()[self.ratings.task]
        table["truth"] = self.tasks["truth"].to_numpy()[self.ratings.task]
        return table.assign(correct=table["response"] == table["truth"])

    def summary(self) -> str:
        lines = [
            f"Simulated: {self.task_accuracy:.1%} of tasks are right by majority, and "
            f"{self.answer_accuracy:.1%} of answers.",
            f"Design: {self.design.describe()}.",
        ]
        if "passed" in self.workers:
            lines.append(
                f"{self.workers['passed'].sum():,} of {count(self.design.workers, 'worker')} passed."
            )
        if self.shortfall:
            lines.append(f"That is too few for stage two, so the next best {self.shortfall:,} joined them.")
        shown = ["tasks", "workers", "answers", "cost", "answer_accuracy", "task_accuracy"]
        # A plan's cost also holds fees and gold tasks, so the same word would show two amounts.
        table = self.stages[shown].round(3).rename_axis(None).rename(columns={"cost": "pay"})
        return "\n".join([*lines, table.to_string(formatters={"pay": "{:,.2f}".format})])

    def to_dict(self) -> dict[str, Any]:
        confusion = {"labels": self.confusion.index, "tasks": self.confusion.to_numpy()}
        return super().to_dict() | {"confusion": plain(confusion)}


@takes(CommonOptions)
def experiment(
    design: Design, crowd: Crowd, seed: int = CommonOptions.seed, price: Pricing | float = USUAL_PRICE
) -> Experiment:
    """Run `design` once on choice tasks, at `price` an answer. Its ratings are those of `simulate`.

    Returns
    -------
    Experiment
        The `ratings`, and tables of how each task, worker and stage did.

    Examples
    --------
    >>> cg.experiment(cg.Design(100, 10, 3), cg.Crowd.choice(4)).ratings.n_ratings
    300
    """
    require_design(design)
    require_crowd(crowd)
    belief, price = crowd.beliefs(ChoiceBelief)[0], Pricing.of(price).pay_per_answer
    trial = run_trial(design, belief, generator(seed))
    ratings = trial_ratings(trial, belief)
    groups = {str(number): (stage,) for number, stage in enumerate(trial.stages, 1) if trial.screening}
    rows = {name: _figures(stages, price) for name, stages in {**groups, "overall": trial.stages}.items()}
    names = TICKS if belief.scale.has_ticks else belief.names
    by_task, by_answer = (
        pd.DataFrame(matrix, index=pd.Index(names, name="truth"), columns=names)
        for matrix in _confusions(trial.stages)
    )
    tasks = {
        "truth": ratings.gold,
        "stage": np.repeat(np.arange(len(trial.stages)) + 1, trial.stage_tasks),
        "label": answer_texts(np.concatenate([stage.majority for stage in trial.stages]), belief.names),
        "correct": np.concatenate([stage.right_tasks for stage in trial.stages]),
    }
    return Experiment(
        design,
        ratings,
        pd.DataFrame(tasks, index=ratings.task_index),
        _workers(trial),
        pd.DataFrame.from_dict(rows, orient="index").rename_axis("stage"),
        by_task,
        by_answer,
        trial.shortfall,
    )


def _workers(trial: Trial) -> pd.DataFrame:
    pool = len(trial.workers.skill)
    columns: dict[str, Any] = {
        "ability": trial.workers.ability,
        "answers": np.bincount(trial.long()[1], minlength=pool),
    }
    if screening := trial.screening:
        columns.update(
            score=scores(screening.correct, screening.done), passed=screening.passed, hired=screening.hired
        )
    return pd.DataFrame(columns, index=pd.Index(numbered("w", pool), name="worker"))


def _figures(stages: tuple[Stage, ...], price: float) -> dict[str, float]:
    tasks, answers = sum(len(stage.worker) for stage in stages), sum(stage.answers for stage in stages)
    working = np.bincount(np.concatenate([stage.worker[stage.worker >= 0] for stage in stages]))
    by_task, by_answer = _confusions(stages)
    return {
        "tasks": tasks,
        "workers": int(np.count_nonzero(working)),
        "answers": answers,
        "cost": round(answers * price, 8),
        "answer_accuracy": sum(stage.right_answers.sum() for stage in stages) / answers,
        "answer_f1": _macro_f1(by_answer),
        "answer_kappa": _kappa(by_answer),
        "task_accuracy": sum(stage.right_tasks.sum() for stage in stages) / tasks,
        "task_f1": _macro_f1(by_task),
        "task_kappa": _kappa(by_task),
    }


def _confusions(stages: tuple[Stage, ...]) -> tuple[Ints, Ints]:
    """The confusion matrices of the tasks' labels and of single answers."""
    size = stages[0].choices

    def tally(truth: NDArray[Any], given: NDArray[Any]) -> Ints:
        given = given.reshape(truth.size, -1)
        cells = truth.reshape(-1, 1) * size + given
        return np.bincount(cells[given >= 0], minlength=size * size).reshape(size, size)

    by_task = np.sum([tally(stage.truth, stage.majority) for stage in stages], axis=0)
    return by_task, np.sum([tally(stage.truth, stage.votes) for stage in stages], axis=0)


def _macro_f1(confusion: Ints) -> float:
    """The mean F1 of the labels that were true or given at least once."""
    seen: Floats = confusion.sum(axis=0) + confusion.sum(axis=1)
    return float(np.mean(2 * np.diag(confusion)[seen > 0] / seen[seen > 0]))


def _kappa(confusion: Ints) -> float:
    """Cohen's kappa against the truth; NaN if only one label occurs."""
    shares = confusion / confusion.sum()
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return float((np.trace(shares) - chance) / (1 - chance)) if chance < 1 else np.nan
