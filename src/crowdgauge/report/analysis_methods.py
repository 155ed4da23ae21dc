"""An analysis as the methods paragraph of a paper."""

from collections.abc import Iterator

import numpy as np

from ..analysis.agreement.reliability_table import Reliability
from ..analysis.agreement.wording import bounded, coefficient, percent
from ..analysis.analysis import Analysis
from ..analysis.compare.comparison import f_text, freedom_text, p_text
from ..analysis.labels.screening import RULE_NAMES, STANDARDS, Screening
from ..analysis.model.fitted import Fit
from ..ratings import Ratings
from ..results import Interval, count
from . import parts
from .wording import in_the_fields_words

_MOST_IN_WORDS = 8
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
    own = [label for named in analysis.fit.fixed for label in named.labels] if analysis.fit else []
    about = analysis.wording, analysis.ratings, analysis.screening
    return in_the_fields_words(_sentences(analysis), *about, own)


def _sentences(analysis: Analysis) -> Iterator[str]:
    yield from parts.data_sentences(analysis.ratings)
    yield from screening_sentences(analysis.screening, analysis.ratings)
    if analysis.fit:
        yield from parts.model_sentences(analysis.fit)
        yield from _tests(analysis.fit)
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


def _tests(fit: Fit) -> Iterator[str]:
    if tests := fit.tests.dropna().to_dict("index"):
        found = "; ".join(f"{term}, {f_text(row)}" for term, row in tests.items())
        yield f"The type III tests of the fixed effects gave: {found}."
    elif 0 < len(labels := [label for named in fit.fixed for label in named.labels]) <= _MOST_IN_WORDS:
        for label, row in fit.coefficients.tail(len(labels)).dropna().iterrows():
            name = f"t({freedom_text(row['df'])})" if np.isfinite(row["df"]) else "z"
            yield (
                f"The coefficient of {label} was {Interval(row['estimate'], row['low'], row['high'])}, "
                f"{name} = {row['estimate'] / row['se']:.2f}, {p_text(row['p_value'])}."
            )


def screening_sentences(screening: Screening, analysed: Ratings) -> Iterator[str]:
    if screening.criteria:
        yield f"Following {STANDARDS[screening.rule]}, we flagged any worker who {screening.criteria}."
    if screening.workers["score"].notna().any():
        yield _screening(screening, len(screening.workers) > analysed.n_workers)
    if screening.scoring:
        yield screening.scoring


def _screening(screening: Screening, excluded: bool) -> str:
    rule = "that rule" if screening.criteria else RULE_NAMES[screening.rule]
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
    if "test_retest" in known and len(own := reliability.by_worker["estimate"].dropna()) > 1:
        yield (
            f"On repeated trials, workers agreed with themselves at an alpha of {bounded(reliability['test_retest'])}; "
            f"over {count(len(own), 'worker')} it ran from {coefficient(own.min())} to {coefficient(own.max())}, "
            f"with a median of {coefficient(own.median())}."
        )
