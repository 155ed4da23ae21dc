"""The Plan page's form. Apart from the switches, its fields are those of `planning.studies.settings.Settings`."""

from dataclasses import replace

from ..planning.power.formula import LAYOUTS
from .fields import Field, Group, round_numbers, steps
from .reading_form import DETAILS, GOLD, SCALES, column_fields

_PILOT = {"basis": ["pilot"]}
_STATED = {"basis": ["stated"]}
_LABELS = {"kind": ["choice", "multi"]}
_RATINGS = {"kind": ["continuous", "binary", "ordinal"]}
_SCORING = {"question": ["", "scores"]}
_EFFECT = {"question": ["effect"]}
_TARGET = {"goal": ["target"]}
_CROWDED_MODEL = {"crowded": "The CrowdED paper's model"}
_CROWDED = {**_STATED, **_LABELS, "model": ["crowded"]}


def _stated_ratings(kind: str, most_sd: float, unit: str, **defaults: str) -> list[Field]:
    words = {
        "task_sd": "How much tasks differ (SD)",
        "worker_sd": "How much workers differ in leniency (SD)",
        "residual_sd": "Noise in one rating (SD)",
        "mean": "Mean",
    }
    stops = steps(most_sd / 50, most_sd, most_sd / 50)
    when = {**_STATED, "kind": [kind]}
    fields = [
        Field(name, words[name], value=value, stops=() if name == "mean" else stops, when=when)
        for name, value in defaults.items()
    ]
    return [*fields[:-1], replace(fields[-1], help=unit)]


_STUDY = Group(
    "The study",
    [
        Field("kind", "Kind of task", "select", "choice", choices=SCALES),
        Field("question", "The ratings are to", "switch", "scores", when=_RATINGS,
              choices={"scores": "Score each task", "effect": "Test an effect"}),
        Field("tasks", "Number of tasks", value="2000", stops=round_numbers(10, 1_000_000), when=_SCORING),
    ],
)  # fmt: skip
_GOAL = Group(
    "The goal",
    [
        Field("goal", "Find the design that", "switch", "target", when=_SCORING,
              choices={"target": "Meets a target", "budget": "Fits a budget"}),
        Field("budget", "Budget, fees included", value="500", stops=round_numbers(10, 100_000),
              when={"goal": ["budget"]}),
        Field("metric", "Judged by", "select", "reliability", when={**_RATINGS, **_SCORING},
              choices={"reliability": "Reliability of task scores",
                       "task_precision": "Margin of error of a task's score",
                       "precision": "Margin of error of the overall mean"}),
        Field("target", "Labels right", value="85", percent=True, stops=steps(50, 99, 1),
              when={**_TARGET, **_LABELS}),
        Field("target", "Reliability", value="0.9", stops=steps(0.5, 0.99, 0.01),
              help="0.8 is usual for comparing groups, and 0.9 for judging single tasks.",
              when={**_TARGET, **_RATINGS, "metric": ["reliability"]}),
        Field("target", "Margin of error (±)", value="0.1", stops=round_numbers(0.01, 20),
              help="Half the width of a 95% interval, in the units of the ratings.",
              when={**_TARGET, **_RATINGS, "metric": ["precision", "task_precision"]}),
        Field("effect", "Difference to detect", value="0.1", stops=round_numbers(0.01, 30), when=_EFFECT,
              help="Between two conditions, in the units of the crowd's SDs."),
        Field("power", "Chance of detecting it", value="80", percent=True, stops=steps(50, 99, 1), when=_EFFECT),
        Field("comparison", "The conditions", "select", "tasks_within", when=_EFFECT,
              choices={name: layout.words.capitalize() for name, layout in LAYOUTS.items()}),
        Field("speakers", "Speakers available", placeholder="none", when=_EFFECT,
              help="If the tasks come from a few speakers or patients."),
    ],
)  # fmt: skip
_CROWD = Group(
    "The crowd",
    [
        Field("basis", "Judge the workers from", "switch", "stated",
              choices={"stated": "Assumptions", "pilot": "A pilot file"}),
        Field("source", "Drop a pilot here, or choose it", "file", when=_PILOT,
              placeholder="A table or a platform's export"),
        replace(GOLD, when=_PILOT),
        *column_fields(_PILOT),
        Field("options", "Labels to choose from", value="4", stops=steps(2, 20, 1), when={**_STATED, **_LABELS}),
        Field("model", "Kind of crowd", "select", "typical", when={**_STATED, "kind": ["choice"]},
              choices={"typical": "As uneven as real crowds", **_CROWDED_MODEL}),
        Field("model", "Kind of crowd", "select", "crowded", when={**_STATED, "kind": ["multi"]},
              choices=_CROWDED_MODEL),
        Field("answer_accuracy", "Single answers right", value="75", percent=True, stops=steps(30, 98, 1),
              when={**_STATED, **_LABELS, "model": ["typical"]}),
        Field("hard_share", "Hard tasks", value="20", percent=True, stops=steps(0, 100, 5), when=_CROWDED),
        Field("alpha", "Ability: alpha", value="7.6", stops=steps(0.5, 30, 0.1), when=_CROWDED),
        Field("beta", "Ability: beta", value="2.3", stops=steps(0.5, 15, 0.1), when=_CROWDED,
              help="Workers' abilities follow Beta(alpha, beta), whose mean is alpha ÷ (alpha + beta)."),
        *_stated_ratings("continuous", 0.5, "In the units of your scale. These start from a published speech "
                         "study on a slider from 0 to 1.", task_sd="0.267", worker_sd="0.098", residual_sd="0.224"),
        *_stated_ratings("binary", 5, "In logits. These start from a published speech study.",
                         task_sd="2.827", worker_sd="1.055", mean="-1.043"),
        *_stated_ratings("ordinal", 5, "In logits, on a five-point scale.", task_sd="2", worker_sd="1"),
    ],
)  # fmt: skip
_PRICE = Group(
    "The price",
    [
        Field("pay", "Pay workers by the", "switch", "answer", choices={"answer": "Answer", "hour": "Hour"}),
        Field("price", "Pay for one answer", value="0.05", stops=round_numbers(0.005, 5), when={"pay": ["answer"]}),
        Field("hourly_pay", "Pay for one hour", value="12", stops=steps(5, 40, 0.5), when={"pay": ["hour"]}),
        Field("seconds_per_task", "Seconds for one answer", value="15", stops=round_numbers(1, 1000),
              when={"pay": ["hour"]}),
        Field("platform", "Platform", "select", "none",
              choices={"none": "No platform fee", "prolific_academic": "Prolific, academic rate",
                       "prolific_corporate": "Prolific, corporate rate"}),
        Field("currency", "Currency", "select", "USD",
              choices={"USD": "US dollars ($)", "GBP": "Pounds (£)", "EUR": "Euros (€)"}),
    ],
)  # fmt: skip
_FURTHER_COSTS = Group(
    "Further costs",
    [
        Field("fee", "Platform fee", percent=True, help="Replaces the platform's own rate."),
        Field("gold_tasks", "Gold or catch trials for each worker", placeholder="0"),
        Field("instruction_seconds", "Seconds of paid instructions", placeholder="0", when={"pay": ["hour"]}),
        Field("attrition", "Workers who leave unpaid", percent=True, placeholder="0"),
        Field("exclusions", "Paid work bought again", percent=True, placeholder="0"),
    ],
    folded=True,
)
_DESIGN = Group(
    "Limits on the design",
    [
        Field("strategy", "Designs to consider", "select", when=_LABELS,
              choices={"": "All", "fixed": "The same number of workers on every task",
                       "screening": "Screen the workers first", "adaptive": "Top up doubtful tasks"}),
        Field("aggregate", "Labels will come from", "select", when=_LABELS,
              choices={"": "Majority vote", "auto": "crowdgauge's consensus"}),
        Field("workers", "Workers available", placeholder="any"),
        Field("max_tasks_per_worker", "Most tasks for one worker", placeholder="200"),
        Field("assured", "Assured: meet the target even at the worse end of the range", "tick", when=_TARGET),
        Field("seed", "Seed of the simulation", placeholder="0"),
    ],
    folded=True,
)  # fmt: skip
_PILOT_DETAILS = Group("Reading the pilot", DETAILS, folded=True, when=_PILOT)

GROUPS = (_STUDY, _GOAL, _CROWD, _PRICE, _PILOT_DETAILS, _FURTHER_COSTS, _DESIGN)
