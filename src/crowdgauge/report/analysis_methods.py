"""An analysis as the methods paragraph of a paper."""

from collections.abc import Iterator

from ..analysis.agreement.reliability_table import Reliability
from ..analysis.agreement.wording import bounded, percent
from ..analysis.analysis import Analysis
from ..analysis.labels.screening import RULE_NAMES, Screening
from ..results import count
from . import parts

_AGGREGATION = {
    "auto": "a model of worker accuracy and task difficulty that extends the Dawid–Skene model "
    "(Dawid & Skene, 1979)",
    "dawid_skene": "the Dawid–Skene model (Dawid & Skene, 1979)",
    "majority": "majority vote",
}
_AGREEMENT = {
    "krippendorff_alpha": ("Krippendorff's {metric} alpha", "Hayes & Krippendorff, 2007"),
    "kappa_worker": ("Fleiss' kappa", "Fleiss, 1971"),
    "gwet_ac1": ("Gwet's AC1", "Gwet, 2008"),
}


def analysis_sentences(analysis: Analysis) -> Iterator[str]:
    yield from parts.data_sentences(analysis.ratings)
    if analysis.screening.workers["score"].notna().any():
        yield _screening(analysis.screening, analysis.excludes_workers)
    if analysis.fit:
        yield from parts.model_sentences(analysis.fit)
    if consensus := analysis.consensus:
        yield f"We chose each task's label by {_AGGREGATION[consensus.method]}."
        if analysis.gold_accuracy is not None:
            gold = count(int(consensus.tasks["gold"].sum()), "gold task")
            yield f"With the gold withheld, its accuracy on the {gold} was {percent(analysis.gold_accuracy)}."
    yield from _reliability(analysis.reliability)
    if validity := analysis.validity:
        yield (
            f"Over {count(validity.n_tasks, 'task')}, the Spearman correlation of the scores with "
            f"{validity.reference} was {bounded(validity.spearman)}."
        )
    if bootstrap := analysis.bootstrap:
        yield (
            f"We drew {bootstrap.resamples:,} panels of each size from the workers, with replacement, and "
            f"refitted the model to each (Fernández et al., 2019). {bootstrap.headline}"
        )


def _screening(screening: Screening, excluded: bool) -> str:
    rule = RULE_NAMES[screening.rule]
    if screening.rule == "auto":
        rule = "a screen for scoring less than half as far above chance as the typical worker"
        rule = f"{rule}, which allows for their number of tasks"
    if screening.excluded.empty:
        return f"No worker was flagged by {rule}."
    return (
        f"Of {count(len(screening.workers), 'worker')}, {len(screening.excluded):,} "
        f"{'was' if len(screening.excluded) == 1 else 'were'} flagged by {rule}; "
        f"we {'excluded' if excluded else 'kept'} their ratings."
    )


def _reliability(reliability: Reliability) -> Iterator[str]:
    known = reliability.table["estimate"].dropna().index
    if "icc_worker_mean" in known:
        yield (
            f"The intraclass correlation for absolute agreement (Shrout & Fleiss, 1979) was "
            f"{bounded(reliability['icc_worker_single'])} for one rating and "
            f"{bounded(reliability['icc_worker_mean'])} for a task's mean "
            f"(k = {reliability.workers_per_task:.4g}, the harmonic mean of the workers per task)."
        )
    for row, (name, source) in _AGREEMENT.items():
        if row in known:
            yield f"{name.format(metric=reliability.metric)} ({source}) was {bounded(reliability[row])}."
