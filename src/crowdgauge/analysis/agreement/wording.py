"""Each coefficient in plain words, and shares as text that never rounds "nearly" to "all" or "none"."""

import math

from ...results import Interval

MEANINGS = {
    "order": "the order of the items: the share of the spread between scores that is real",
    "icc_worker_single": "one worker's rating of a task",
    "icc_worker_mean": "a task's mean rating",
    "icc_task_single": "one task, as a measure of a worker's leniency",
    "icc_task_mean": "a worker's mean rating, as a measure of their leniency",
    "agreement": "share of pairs of workers who give the same answer",
    "kappa_worker": "Fleiss' kappa: agreement between workers beyond chance",
    "kappa_task": "Fleiss' kappa between tasks: how far a worker keeps to one answer",
    "krippendorff_alpha": "Krippendorff's alpha: agreement between workers beyond chance",
    "gwet_ac1": "Gwet's AC1: like kappa, but steady when one label dominates",
    "cohen_kappa": "Cohen's kappa, in Conger's form for any number of workers",
    "weighted_kappa_linear": "Cohen's kappa, a miss weighted by its size",
    "weighted_kappa_quadratic": "Cohen's kappa, a miss weighted by its square",
    "test_retest": "alpha between a worker's repeats of a task, beyond their leniency",
    "icc_1_1": "ICC(1,1): one rating, other workers for each task",
    "icc_2_1": "ICC(2,1): one rating, absolute agreement",
    "icc_3_1": "ICC(3,1): one rating, workers' leniency set aside",
    "icc_1_k": "ICC(1,k): the mean, other workers for each task",
    "icc_2_k": "ICC(2,k): the mean, absolute agreement",
    "icc_3_k": "ICC(3,k): the mean, workers' leniency set aside",
    "latent_icc_worker_single": "one worker's impression of a task, on the logit scale",
    "latent_icc_worker_mean": "the mean impression of a task, on the logit scale",
    "latent_icc_task_single": "one task as a measure of leniency, on the logit scale",
    "latent_icc_task_mean": "all of a worker's tasks as that measure, on the logit scale",
}

LEAD_NAMES = {
    "order": "Reliability of the order",
    "icc_worker_mean": "Reliability of task means",
    "krippendorff_alpha": "Krippendorff's alpha",
    "agreement": "Agreement",
}


def coefficient(value: float) -> str:
    """Two decimals, or three where two would show a near miss as 1."""
    if math.isnan(value):
        return "n/a"
    if 0.995 <= abs(value) < 1 - 1e-9:
        return f"{math.copysign(min(abs(value), 0.999), value):.3f}"
    return f"{round(value, 2) + 0.0:.2f}"


def bounded(row: Interval) -> str:
    """A coefficient with its interval, if it has one."""
    if math.isnan(row.low):
        return coefficient(row.estimate)
    return f"{coefficient(row.estimate)} (95% interval {coefficient(row.low)} to {coefficient(row.high)})"


def percent(share: float) -> str:
    """A whole percentage, with a decimal near either end."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1 - 1e-9:
        return "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.095 or 0.99 < share < 1 - 1e-9 else f"{share:.0%}"
