"""Which workers to exclude, on any scale, and what excluding them costs and changes."""

from collections.abc import Callable, Iterator
from typing import Any, Literal, cast, get_args

import numpy as np
import pandas as pd
from scipy.special import betainc

from ..agreement.coefficients import alpha_estimate, pair_means, value_codes
from ..agreement.reliability import check_inputs
from ..agreement.validity import spearman, task_means
from ..checks import one_of
from ..errors import InputError
from ..numerics import selection, skill
from ..numerics.arrays import Flags, Floats
from ..numerics.distances import midranks
from ..numerics.labels.methods import Method
from ..ratings import Ratings
from ..results import Z, count, number
from .aggregating import aggregate
from .consensus import Consensus
from .screening_marks import Marks, against_crowd, against_gold, label_credit
from .screening_result import Screening

Rule = Literal["auto", "gold", "few_errors", "agreement", "median"]
RULES = get_args(Rule)

SURE = 0.9
"""The default excludes nobody who is poor with a probability below this."""

GROSS = 4
"""A worker is far from the rest at this many times the distance that three workers in four stay within."""

SIGNIFICANCE = 0.05
"""Gold answers beat chance if guessing would do as well at most this often."""

LABEL_SCALES = ("binary", "choice", "multi")


def screen(ratings: Ratings, rule: Rule = "auto", consensus: Consensus | None = None) -> Screening:
    """Judge the workers by a rule. `ratings` is left whole; the result's `kept` is what would remain.

    - "auto": exclude only workers who did enough tasks to show that they are poor.
    - "gold": keep those who beat chance on gold tasks or catch trials (Fernández et al.).
    - "few_errors", "agreement", "median": the three rules of CrowdED (Zaveri et al.) for picking the best.

    For labels, pass the `consensus` of these ratings to save computing it again.
    """
    check_inputs(ratings)
    rule = one_of(rule, "rule", RULES)
    if ratings.scale not in LABEL_SCALES:
        consensus = None
    elif consensus is None:
        consensus = aggregate(ratings, use_gold=True)
    elif not (
        consensus.workers.index.equals(ratings.worker_index)
        and consensus.tasks.index.equals(ratings.task_index)
    ):
        raise InputError("That is not the consensus of these ratings. Leave it out.", "consensus")
    workers = _judge_raters(ratings) if consensus is None else _judge_labellers(ratings, consensus)
    if rule != "auto":
        workers = workers.assign(**_apply(rule, ratings, consensus))
    excluded = workers["excluded"].to_numpy()
    kept = _without(ratings, excluded)
    kept_consensus = None
    if consensus and kept:
        kept_consensus = consensus if kept is ratings else _again(consensus, kept)
    comparison, tasks = _compare(ratings, consensus, kept, kept_consensus)
    risk = _wrongly_excluded(workers["poor_probability"].to_numpy(), excluded)
    return Screening(
        rule, workers, risk, comparison, tasks, kept, kept_consensus, tuple(_notes(rule, workers, ratings))
    )


def _judge_raters(ratings: Ratings) -> pd.DataFrame:
    """Correlation is blind to leniency and to how much of the scale a worker uses; ranks tame wild values."""
    task, worker, _ = ratings.pairs
    ranks = pair_means(ratings, midranks(value_codes(ratings)))
    found = skill.tracking(task, worker, ranks, ratings.n_workers)
    poor = skill.poor_by_correlation(found)
    careless = (poor >= SURE) & (found.correlation < found.typical / 2)
    # Where tasks are much alike, no correlation can convict a worker who sits at the wrong end of the scale.
    offset = _gross_offsets(ratings)
    follows = found.correlation * np.sqrt(np.maximum(found.n - 1, 0)) > Z
    excluded = careless | ((offset != 0) & ~follows)
    constant = pd.Series(ranks).groupby(worker).std().to_numpy() == 0

    def reason(j: int) -> str:
        if not careless[j]:
            gap = f"{number(abs(offset[j]))} {'above' if offset[j] > 0 else 'below'} the other workers"
            how = "gives the same rating to all their tasks" if constant[j] else "does not follow them"
            return f"typically rates {gap}, and {how}"
        if constant[j]:
            return "gives the same rating to all their tasks"
        seen, typical = found.correlation[j], found.typical[j]
        how = "runs against" if seen < -typical / 2 else "barely follows"
        evidence = f"correlation {seen:.2f} over {found.n[j]:,} tasks, where {typical:.2f} is typical"
        return f"{how} the other workers ({evidence})"

    columns = {"n": found.n, "score": found.correlation, "chance": 0.0, "poor_probability": poor}
    return pd.DataFrame({**columns, **_verdicts(excluded, reason)}, index=ratings.worker_index)


def _gross_offsets(ratings: Ratings) -> Floats:
    """How far each worker typically is from their tasks' medians, where that is gross; otherwise 0."""
    task, worker, _ = ratings.pairs
    values = pd.Series(pair_means(ratings, ratings.values))
    # Of two workers who differ, there is no telling which is out of line.
    gaps = (values - values.groupby(task).transform("median")).where(ratings.workers_per_task[task] > 2)
    by_worker = gaps.groupby(worker)
    offset = by_worker.median().where(by_worker.count() > 3)
    usual = np.sqrt((gaps**2).groupby(worker).mean().quantile(0.75))
    gross = (offset.abs() > GROSS * usual) & (offset.abs() > (values.max() - values.min()) / 3)
    return offset.where(gross, 0.0).to_numpy()


def _judge_labellers(ratings: Ratings, consensus: Consensus) -> pd.DataFrame:
    quality = consensus.workers
    accuracy, low, high, chance = (quality[name].to_numpy() for name in ("accuracy", "low", "high", "chance"))
    poor = skill.poor_by_accuracy(accuracy, low, high, chance, Z)
    spammer, spam_reason = quality["spammer"].to_numpy(), quality["reason"].to_numpy()
    # A consensus can turn swapped answers round, but a mean of yes and no cannot.
    swapped = (high < chance) & (ratings.scale == "binary")

    def reason(j: int) -> str:
        return (
            spam_reason[j]
            if spammer[j]
            else f"mostly gives the opposite answer (right {accuracy[j]:.0%} of the time)"
        )

    columns = {"n": quality["n"], "score": accuracy, "chance": chance, "poor_probability": poor}
    return pd.DataFrame(
        {**columns, **_verdicts((spammer | swapped) & (poor >= SURE), reason)}, index=ratings.worker_index
    )


def _apply(rule: Rule, ratings: Ratings, consensus: Consensus | None) -> dict[str, Any]:
    """The columns that a counting rule sets. Gold marks the answers if there is any, but for "agreement"."""
    on_gold = rule == "gold" or (rule != "agreement" and ratings.gold is not None)
    marks = against_gold(ratings) if on_gold else against_crowd(ratings, consensus)
    passed = _beats_chance(marks) if rule == "gold" else selection.select(rule, marks.correct, marks.done)  # type: ignore[arg-type]

    def reason(j: int) -> str:
        kind, verb = ("gold task", "right") if on_gold else ("task", "with the crowd")
        if not marks.done[j]:
            return "did no gold task" if on_gold else "did no task that can be checked"
        return f"{verb} on {round(marks.correct[j], 1):g} of {count(marks.done[j], kind)}"

    score = selection.scores(marks.correct, marks.done)
    return {"n": marks.done, "score": score, "chance": marks.chance, **_verdicts(~passed, reason)}


def _beats_chance(marks: Marks) -> Flags:
    """A one-sided binomial test. With too few trials for any score to pass it, beating chance is enough."""
    luck = betainc(np.maximum(marks.correct, 1e-9), marks.done - marks.correct + 1, marks.chance)
    testable = marks.chance**marks.done <= SIGNIFICANCE
    above = marks.correct > marks.chance * marks.done + 1e-9
    return np.where(testable, luck <= SIGNIFICANCE, above | (marks.done == 0))


def _verdicts(excluded: Flags, reason: Callable[[int], str]) -> dict[str, Any]:
    reasons = np.full(len(excluded), "", dtype=object)
    reasons[excluded] = [reason(worker) for worker in np.flatnonzero(excluded).tolist()]
    return {"excluded": excluded, "reason": reasons}


def _wrongly_excluded(poor: Floats, excluded: Flags) -> float:
    """A worker who cannot be judged is as likely to be good as the average one who can."""
    if np.isnan(poor).all():
        return np.nan if excluded.any() else 0.0
    good = 1 - np.where(np.isnan(poor), np.nanmean(poor), poor)
    return float(good[excluded].sum() / max(good.sum(), 1e-12))


def _without(ratings: Ratings, excluded: Flags) -> Ratings | None:
    if excluded.all():
        return None
    return (
        ratings.select(~excluded[ratings.worker], "by workers who failed screening")
        if excluded.any()
        else ratings
    )


def _again(consensus: Consensus, ratings: Ratings, use_gold: bool = True) -> Consensus:
    return aggregate(ratings, cast(Method, consensus.method), use_gold=use_gold)


def _compare(
    ratings: Ratings, consensus: Consensus | None, kept: Ratings | None, kept_consensus: Consensus | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Measures of the whole, and each task's outcome, with all the workers and with those kept."""
    measures, before = _outcome(ratings, consensus)
    if kept is None:
        left, after = {"workers": 0.0, "ratings": 0.0, "tasks": 0.0}, before.iloc[:0]
    elif kept is ratings:
        left, after = measures, before
    else:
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
    comparison = pd.DataFrame(
        list(rows.values()), pd.Index(list(rows), name="measure"), ["all", "kept"], float
    )
    return comparison, tasks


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
        blind = _again(consensus, ratings, use_gold=False).tasks["label"].to_numpy(dtype=object)
        credit = label_credit(ratings, blind, ratings.gold)
        measures["gold_accuracy"] = float(np.nanmean(credit[consensus.tasks["gold"].to_numpy()]))
    return measures, consensus.tasks["label"]


def _notes(rule: Rule, workers: pd.DataFrame, ratings: Ratings) -> Iterator[str]:
    unjudged = int((workers["score"].isna() & ~workers["excluded"]).sum())
    if unjudged and (rule == "gold" or ratings.scale not in LABEL_SCALES):
        lack = "did no gold task" if rule == "gold" else "shared fewer than four tasks with others"
        yield f"Screening could not judge {count(unjudged, 'worker')} who {lack}."
    if workers["excluded"].all():
        yield "No worker passes this rule, so there is no result without the exclusions."
