"""An analysis in plain words: the answer, then a few lines on each part."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..agreement.wording import percent
from ..models.result import METHOD_NAMES, Fit
from ..numerics.labels.quality import wilson
from ..results import Interval, Z, count, listing, number

if TYPE_CHECKING:
    from ..aggregation.consensus import Consensus
    from .result import Analysis

_MOST_COEFFICIENTS = 12


def headline(analysis: "Analysis") -> str:
    if analysis.consensus is None:
        return analysis.reliability.verdict()
    labels = _labels_verdict(analysis, analysis.consensus)
    return labels if _labels_lead(analysis) else f"{analysis.reliability.verdict()} {labels}"


def sections(analysis: "Analysis") -> dict[str, list[str]]:
    reliability, validity, bootstrap = analysis.reliability, analysis.validity, analysis.bootstrap
    found = {
        "Data": analysis.ratings.summary().split("\n"),
        "Tasks": [*_scores(analysis), *_labels(analysis)],
        "Reliability": [reliability.verdict()] * _labels_lead(analysis) + reliability.details(),
        "Validity": [validity.verdict()] if validity else [],
        "Workers": [*_leniency(analysis.fit), *_accuracy(analysis), *_screening(analysis)],
        "Model": list(_model(analysis.fit)) if analysis.fit else [],
        "Panel size": bootstrap.summary().split("\n") if bootstrap else [],
        "Notes": [f"- {finding}" for finding in analysis.findings],
    }
    return {title: lines for title, lines in found.items() if lines}


def _labels_lead(analysis: "Analysis") -> bool:
    return analysis.ratings.scale in ("choice", "multi")


def _labels_verdict(analysis: "Analysis", consensus: "Consensus") -> str:
    """What gold shows comes before what the model expects, which cannot see an error that most workers share."""
    tasks, on_gold = consensus.tasks, analysis.gold_accuracy
    if consensus.workers["accuracy"].isna().all():
        return "Each label is one worker's answer, and nothing here can check it."
    n_gold, open_tasks = int(tasks["gold"].sum()), tasks["probability"][~tasks["gold"]]
    sentences = []
    if on_gold is not None:
        low, high = wilson(np.array(on_gold), np.array(n_gold), Z)
        match = "overlaps gold by" if consensus.scale == "multi" else "is right on"
        sentences.append(
            f"Without seeing the gold, the consensus {match} {percent(on_gold)} "
            f"{'over' if consensus.scale == 'multi' else 'of'} the {count(n_gold, 'gold task')} "
            f"(95% interval {percent(float(low))} to {percent(float(high))})."
        )
    if len(open_tasks):
        what = count(len(open_tasks), ("other " if n_gold else "") + "consensus label")
        whole_set = " in every option" if consensus.scale == "multi" else ""
        wrong = (1 - open_tasks).sum()
        errors = "hardly any" if wrong < 0.5 else f"about {wrong:,.0f}"
        sentences.append(
            f"Of the {what}, the model expects {percent(open_tasks.mean())} to be right{whole_set} "
            f"and {errors} to be wrong."
        )
    return " ".join(sentences)


def _scores(analysis: "Analysis") -> Iterator[str]:
    fit, ratings = analysis.fit, analysis.ratings
    if "mean" not in analysis.tasks:
        return
    scores = analysis.tasks["score" if fit else "mean"]
    two = len(ratings.labels) == 2 and ratings.scale != "ordinal"
    show = "{:.2f}".format if two else number
    if fit:
        kind = (
            f"the chance that an average worker answers {ratings.labels[1]!r}"
            if two
            else "the rating that an average worker would give"
        )
        yield f"A task's score is {kind}."
    name = "Scores" if fit else f"Shares of {ratings.labels[1]!r}" if two else "Mean ratings"
    # Scores that differ only by rounding error must not be ordered by it.
    rounded = (scores / (scores.abs().max() or 1)).round(9)
    lowest, highest = rounded.idxmin(), rounded.idxmax()
    if lowest == highest:
        yield f"{name} are all {show(scores.iloc[0])}."
        return
    line = f"{name} run from {show(scores[lowest])} ({lowest}) to {show(scores[highest])} ({highest})."
    if fit:
        margin = (fit.tasks["score_high"] - fit.tasks["score_low"]).median() / 2
        line += (
            f" A typical one is good to ±{margin:.2g}."
            if margin < 99.5
            else f" A typical one is good to ±{number(margin)}."
        )
    yield line
    if fit and fit.linear and not fit.fixed:
        yield f"The average is {Interval(*fit.coefficients.iloc[0][['estimate', 'low', 'high']])}."


def _labels(analysis: "Analysis") -> Iterator[str]:
    consensus = analysis.consensus
    if consensus is None:
        return
    shares = consensus.class_shares.round(9).sort_values(ascending=False, kind="stable")
    named = [f"{label!r} {percent(share)}" for label, share in shares.items()]
    yield f"{'Options that apply' if consensus.scale == 'multi' else 'Labels'}: {listing(named, 6)}."
    doubtful, ties = consensus.ambiguous, int(consensus.tasks["tie"].sum())
    if len(doubtful):
        tied = f", {ties:,} of them tied" if ties else ""
        yield f"Ambiguous: {count(len(doubtful), 'task')}{tied}. Least certain: {', '.join(doubtful.index[:3])}."


def _leniency(fit: Fit | None) -> Iterator[str]:
    if fit and fit.linear and fit.worker_sd > 0:
        yield (
            f"Workers differ in leniency: two in three rate within {number(fit.worker_sd)} of the average "
            "worker. The scores allow for this."
        )
    elif fit and fit.worker_sd > 0:
        centre = np.median(fit.thresholds) if fit.thresholds else 0.0
        low, high = fit.expected(centre + fit.worker_sd * np.array([-1, 1]))
        span = f"average between {number(low)} and {number(high)} on a middling task"
        if fit.scale != "ordinal":
            span = f"answer {fit.categories[1]!r} {percent(low)} to {percent(high)} of the time on a borderline task"
        yield f"Workers differ in leniency: two in three would {span}. The scores allow for this."


def _accuracy(analysis: "Analysis") -> Iterator[str]:
    if analysis.consensus is None or (workers := analysis.consensus.workers.dropna(subset="accuracy")).empty:
        return
    accuracy = np.average(workers["accuracy"], weights=workers["n"])
    what = "tick boxes" if analysis.ratings.scale == "multi" else "single answers"
    yield f"An estimated {percent(accuracy)} of {what} are right."


def _screening(analysis: "Analysis") -> Iterator[str]:
    screening = analysis.screening
    if screening is None or screening.workers["score"].isna().all():
        return
    fate = (
        "They are left out of this analysis." if analysis.excludes_workers else "They are still counted here."
    )
    yield f"{screening.verdict()} {fate}" if len(screening.excluded) else screening.verdict()
    yield from screening.details()


def _model(fit: Fit) -> Iterator[str]:
    sds = [f"{named.name} {number(fit.sd(named.name))}" for named in fit.random]
    sds += [f"noise {number(fit.residual_sd)}"] * fit.linear
    yield (
        f"Standard deviations{'' if fit.linear else ' in logits'}: {', '.join(sds)}. "
        f"Conditional R² {fit.r2_conditional:.2f}. Fitted by {METHOD_NAMES[fit.method]}."
    )
    if fit.fixed:
        for term, row in fit.coefficients.head(_MOST_COEFFICIENTS).iterrows():
            yield f"  {term}: {Interval(row['estimate'], row['low'], row['high'])}"
        if len(fit.coefficients) > _MOST_COEFFICIENTS:
            yield f"  and {len(fit.coefficients) - _MOST_COEFFICIENTS:,} more"
    if fit.fixed or len(fit.random) > 2:
        yield f"In R: {fit.formula}"
