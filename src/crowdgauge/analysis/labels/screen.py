"""Which workers to exclude, on any scale, and what excluding them costs and changes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc

from ...errors import InputError
from ...numerics import selection
from ...numerics.arrays import Flags, Floats
from ...options.analysis import AnalysisOptions, ScreeningRule
from ...options.common import CommonOptions
from ...options.design import DesignOptions
from ...options.option import takes
from ...ratings import Ratings
from ...results import count
from ..agreement.coefficients import alpha_estimate
from ..agreement.reliability import check_inputs
from ..agreement.validity import spearman, task_means
from .aggregate import aggregate, among
from .consensus import Consensus
from .marks import Marks, against_crowd, against_gold, label_credit
from .screening import Screening
from .workers import judge_scores

SIGNIFICANCE = 0.05
"""Gold answers beat chance if guessing would do as well at most this often."""


@takes(AnalysisOptions, CommonOptions)
def screen(
    ratings: Ratings, rule: ScreeningRule = AnalysisOptions.screen, consensus: Consensus | None = None
) -> Screening:
    """Judge the workers by a rule. `ratings` is left whole; the result's `kept` is what would remain.

    Parameters
    ----------
    ratings
        From `read_ratings`, on any scale.
    consensus
        For labels, the result of `aggregate` on these ratings, to save computing it again.

    Returns
    -------
    Screening
        The verdicts in `workers`, the ids that fail in `excluded`, and what that changes in `comparison`.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = [(t, w, 50 if w == "d" else 3.5 * t) for t in range(30) for w in "abcd"]
    >>> cg.screen(cg.read_ratings(pd.DataFrame(rows, columns=["task", "worker", "response"]))).excluded.tolist()
    ['d']
    """
    check_inputs(ratings)
    if not ratings.scale.seeks_labels:
        consensus = None
    elif consensus is None:
        consensus = aggregate(ratings, use_gold=True)
    elif not (
        consensus.quality.index.equals(ratings.worker_index)
        and consensus.tasks.index.equals(ratings.task_index)
    ):
        raise InputError("That is not the consensus of these ratings. Leave it out.", "consensus")
    workers = consensus.verdicts if consensus else judge_scores(ratings, not ratings.gold_is_hidden)
    if rule != "auto":
        workers = workers.assign(**_apply(rule, ratings, consensus, workers))
    excluded = workers["excluded"].to_numpy()
    kept, kept_consensus = (None, None) if excluded.all() else (ratings, consensus)
    if kept and excluded.any():
        kept = ratings.select(~excluded[ratings.worker], "by workers who failed screening")
        kept_consensus = consensus and among(kept, consensus)
    comparison, tasks = _compare(ratings, consensus, kept, kept_consensus)
    risk = _wrongly_excluded(workers["poor_probability"].to_numpy(), excluded)
    notes = tuple(_notes(rule, workers, ratings))
    return Screening(rule, workers, risk, comparison, tasks, kept, kept_consensus, notes)


def _apply(
    rule: ScreeningRule, ratings: Ratings, consensus: Consensus | None, auto: pd.DataFrame
) -> dict[str, Any]:
    """The columns that a counting rule sets. Gold marks the answers if there is any, but for "agreement"."""
    on_gold = rule == "gold" or (rule != "agreement" and ratings.gold is not None)
    marks = against_gold(ratings) if on_gold else against_crowd(ratings, consensus)
    marked = (marks.correct, marks.done, DesignOptions.screen_threshold)
    passed = _beats_chance(marks) if rule == "gold" else selection.select(rule, *marked)

    def reason(j: int) -> str:
        kind, verb = ("gold task", "right") if on_gold else ("task", "with the crowd")
        if not marks.done[j]:
            return "did no gold task" if on_gold else "did no task that can be checked"
        return f"{verb} on {round(marks.correct[j], 1):g} of {count(marks.done[j], kind)}"

    return {
        "n": marks.done,
        "score": selection.scores(marks.correct, marks.done),
        "chance": marks.chance,
        "excluded": ~passed,
        "blocked": ~passed | auto["blocked"],
        "reason": [text if passed[j] else reason(j) for j, text in enumerate(auto["reason"])],
    }


def _beats_chance(marks: Marks) -> Flags:
    """A one-sided binomial test. With too few trials for any score to pass it, beating chance is enough."""
    luck = betainc(np.maximum(marks.correct, 1e-9), marks.done - marks.correct + 1, marks.chance)
    testable = marks.chance**marks.done <= SIGNIFICANCE
    above = marks.correct > marks.chance * marks.done + 1e-9
    return np.where(testable, luck <= SIGNIFICANCE, above | (marks.done == 0))


def _wrongly_excluded(poor: Floats, excluded: Flags) -> float:
    """A worker who cannot be judged is as likely to be good as the average one who can."""
    if np.isnan(poor).all():
        return np.nan if excluded.any() else 0.0
    good = 1 - np.where(np.isnan(poor), np.nanmean(poor), poor)
    return float(good[excluded].sum() / max(good.sum(), 1e-12))


def _compare(
    ratings: Ratings, consensus: Consensus | None, kept: Ratings | None, kept_consensus: Consensus | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Measures of the whole, and each task's outcome, with all the workers and with those kept."""
    measures, before = left, after = _outcome(ratings, consensus)
    if kept is None:
        left, after = {"workers": 0.0, "ratings": 0.0, "tasks": 0.0}, before.iloc[:0]
    elif kept is not ratings:
        left, after = _outcome(kept, kept_consensus)
    tasks = pd.DataFrame({"all": before, "kept": after.reindex(before.index)})
    both = before.to_numpy()[tasks["kept"].notna()], after.to_numpy()
    if consensus is None:
        change = {"means_spearman": (1.0, spearman(*both))}
    elif consensus.tasks["gold"].all():
        change = {}
    else:
        change = {"labels_changed": (0.0, float((both[0] != both[1]).sum()))}
    rows = {name: (value, left.get(name, np.nan)) for name, value in measures.items()} | change
    return pd.DataFrame.from_dict(rows, "index", float, ["all", "kept"]).rename_axis("measure"), tasks


def _outcome(ratings: Ratings, consensus: Consensus | None) -> tuple[dict[str, float], pd.Series]:
    measures = {
        "workers": ratings.n_workers,
        "ratings": ratings.n_ratings,
        "tasks": ratings.n_tasks,
        "krippendorff_alpha": alpha_estimate(ratings),
    }
    if consensus is None:
        means = task_means(ratings, ratings.values)
        if (known := np.isfinite(ratings.gold_values)).any():
            measures["gold_spearman"] = spearman(means[known], ratings.gold_values[known])
        return measures, pd.Series(means, ratings.task_index)
    if ratings.gold is not None and consensus.tasks["gold"].any():
        blind = consensus.without_gold.tasks["label"].to_numpy(dtype=object)
        credit = label_credit(ratings, blind, ratings.gold)
        measures["gold_accuracy"] = float(np.nanmean(credit[consensus.tasks["gold"].to_numpy()]))
    return measures, consensus.tasks["label"]


def _notes(rule: ScreeningRule, workers: pd.DataFrame, ratings: Ratings) -> Iterator[str]:
    unjudged = int((workers["score"].isna() & ~workers["excluded"]).sum())
    if unjudged and (rule == "gold" or not ratings.scale.seeks_labels):
        lack = "did no gold task" if rule == "gold" else "shared fewer than four tasks with others"
        yield f"Screening could not judge {count(unjudged, 'worker')} who {lack}."
    if workers["excluded"].all():
        yield "No worker passes this rule, so there is no result without the exclusions."
