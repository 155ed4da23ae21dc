"""The Plan page's form: which of a study's settings it shows, when, and their sliders' stops."""
# fmt: off

from dataclasses import replace
from typing import Any

from ..options.crowd import USUAL_OPTIONS
from ..options.design import TASKS_PER_WORKER, USUAL_ROUNDS, USUAL_TASKS
from ..options.power import PowerOptions
from ..options.price import USUAL_PRICE
from ..planning.power.formula import LAYOUTS
from ..planning.study_file.settings import KEYS
from ..scales import scales
from ..scales.scale import Scale
from .fields import Field, Group, round_numbers, steps
from .reading_form import DETAILS, GOLD, SCALES, column_fields

_FIRST = scales()[0]
_PILOT = {"basis": ["pilot"]}
_STATED = {"basis": ["stated"]}
_KINDS = {name: words for name, words in SCALES.items() if name in scales(lambda scale: not scale.has_items)}
_LABELS = {"kind": scales(lambda scale: not (scale.has_scores or scale.has_items))}
_ONE_LABEL = {"kind": scales(lambda scale: not (scale.has_scores or scale.has_ticks or scale.has_items))}
_TICKS = {"kind": scales(lambda scale: scale.has_ticks)}
_RATINGS = {"kind": scales(lambda scale: scale.has_scores)}
_SCORING = {"question": ["", "scores"]}
_EFFECT = {"question": ["effect"]}
_TARGET = {"goal": ["target"]}
_HOURLY = {"pay": ["hour"]}
_TYPICAL = {**_STATED, **_ONE_LABEL, "model": ["typical"]}
_EITHER = {"kind": scales(lambda scale: scale.has_scores and scale.has_votes)}
_SCORES_ONLY = {"kind": scales(lambda scale: not scale.has_votes)}
_OF_SCORES = ("reliability", "task_precision", "precision")
_CROWDED = {**_STATED, **_LABELS, "model": ["crowded"]}


def _setting(name: str, start: float | str | None = None, **shown: Any) -> Field:
    """The field of a study's setting, which holds `start` at first."""
    value: Any = {} if start is None else {"value": start if isinstance(start, str) else f"{start:g}"}
    return Field.of(KEYS[name], **value | shown)


def _unless_default(field: Field) -> Field:
    """A list that sends nothing for its default, which keeps it out of the command that the page shows."""
    choices = {"" if name == field.value else name: words for name, words in field.choices.items()}
    return replace(field, value="", choices=choices)


def _stated_ratings(scale: Scale) -> list[Field]:
    """Ratings that are also votes are on the logit scale, where the mean matters too."""
    most, unit = (5, "logits") if scale.has_votes else (0.5, "the units of your scale, at first a slider from 0 to 1")
    when, usual, stops = {**_STATED, "kind": [scale]}, scale.usual_crowd, steps(most / 50, most, most / 50)
    fields = [_setting(name, usual[name], stops=stops, when=when) for name in usual if name.endswith("_sd")]
    fields += [_setting("mean", usual["mean"], when=when)] if scale.has_votes else []
    unit += f", on a scale of {len(usual['thresholds']) + 1} points" if "thresholds" in usual else ""
    return [*fields[:-1], replace(fields[-1], help=f"In {unit}.")]


def _effect(scale: Scale) -> Field:
    """An effect is a difference between mean ratings, even where the crowd is stated in logits."""
    when, label = {**_EFFECT, "kind": [scale]}, KEYS["effect"].label
    if scale.scores_a_share:
        return _setting("effect", 10, label=f"{label}, in percentage points", percent=True, stops=steps(1, 50, 1),
                        when=when, help="Between the two conditions' shares of yes: from 40% to 50% is 10.")
    start, most = (0.3, 3) if scale.has_votes else (0.1, 30)
    return _setting("effect", start, label=f"{label}, in rating points", stops=round_numbers(0.01, most), when=when,
                    help="Between the two conditions' mean ratings, on the scale that the workers use.")


_STUDY = Group("The study", [
    _setting("kind", _FIRST, choices=_KINDS),
    Field("question", "The ratings are to", "switch", "scores", when=_RATINGS,
          choices={"scores": "Score each task", "effect": "Test an effect"}),
    _setting("tasks", USUAL_TASKS, stops=round_numbers(10, 1_000_000), when=_SCORING),
])
_GOAL = Group("The goal", [
    Field("goal", "Find the design that", "switch", "target", when=_SCORING,
          choices={"target": "Meets a target", "budget": "Fits a budget"}),
    _setting("budget", 500, stops=round_numbers(10, 100_000), when={"goal": ["budget"]}),
    _setting("metric", "reliability", only=_OF_SCORES, when=_SCORES_ONLY | _SCORING),
    _setting("metric", "reliability", only=_OF_SCORES, when=_EITHER | _STATED | _SCORING),
    _setting("metric", when=_EITHER | _PILOT | _SCORING),
    _setting("target", 0.9, label="Share of labels right, or reliability", stops=steps(0.5, 0.99, 0.01),
             help="A pilot whose gold workers are meant to hit is judged by its labels.",
             when={**_TARGET, **_EITHER, **_PILOT, "metric": ["", "accuracy"]}),
    _setting("target", 85, label="Labels right", percent=True, stops=steps(50, 99, 1), when=_TARGET | _LABELS),
    _setting("target", 0.9, label="Reliability", stops=steps(0.5, 0.99, 0.01),
             help="0.8 is usual for comparing groups, and 0.9 for judging single tasks.",
             when={**_TARGET, **_RATINGS, "metric": ["reliability"]}),
    _setting("target", 0.1, label="Margin of error (±)", stops=round_numbers(0.01, 20),
             help="Half the width of a 95% interval, in the units of the ratings.",
             when={**_TARGET, **_RATINGS, "metric": ["precision", "task_precision"]}),
    *map(_effect, _RATINGS["kind"]),
    _setting("power", 100 * PowerOptions.power, percent=True, stops=steps(50, 99, 1), when=_EFFECT),
    _setting("comparison", "", when=_EFFECT, choices={"": "As in the pilot, or else one for each task"}
             | {name: way.words.capitalize() for name, way in LAYOUTS.items()}),
    _setting("speakers", placeholder="as needed", explain=True, when=_EFFECT),
    _setting("speaker_cost", placeholder="not included", when=_EFFECT),
])
_CROWD = Group("The crowd", [
    Field("basis", "Judge the workers from", "switch", "stated",
          choices={"stated": "Assumptions", "pilot": "A pilot file"}),
    Field("source", "Drop a pilot here, or choose it", "file", when=_PILOT,
          placeholder="A table or a platform's export"),
    replace(GOLD, when=_PILOT),
    *column_fields(_PILOT),
    _setting("by", control="select", choices={"": "None"}, when=_PILOT | _EFFECT),
    _setting("model", "typical", when=_STATED | _ONE_LABEL),
    _setting("model", "crowded", only=("crowded",), when=_STATED | _TICKS),
    _setting("options", USUAL_OPTIONS, stops=steps(2, 20, 1), when=_TYPICAL),
    _setting("options", _FIRST.usual_crowd["options"], stops=steps(2, 20, 1), when=_CROWDED),
    _setting("answer_accuracy", percent=True, placeholder="any", when=_TYPICAL,
             help="Leave it blank for anything that real crowds reach."),
    _setting("hard_share", 100 * _FIRST.usual_crowd["hard_share"], percent=True, stops=steps(0, 100, 5), when=_CROWDED),
    _setting("alpha", _FIRST.usual_crowd["alpha"], stops=steps(0.5, 30, 0.1), explain=True, when=_CROWDED),
    _setting("beta", _FIRST.usual_crowd["beta"], stops=steps(0.5, 15, 0.1), explain=True, when=_CROWDED),
    *(field for scale in _RATINGS["kind"] for field in _stated_ratings(scale)),
])
_PRICE = Group("The price", [
    Field("pay", "Pay workers by the", "switch", "answer", choices={"answer": "Answer", "hour": "Hour"}),
    _setting("price", USUAL_PRICE, stops=round_numbers(0.005, 5), when={"pay": ["answer"]}),
    _setting("hourly_pay", 12, stops=steps(5, 40, 0.5), when=_HOURLY),
    _setting("seconds_per_task", 15, stops=round_numbers(1, 1000), when=_HOURLY),
    _setting("platform"),
    _setting("currency"),
])
_FURTHER_COSTS = Group("Further costs", [
    _setting("fee", percent=True, explain=True),
    _setting("gold_tasks"),
    _setting("expert_price", explain=True, when=_LABELS),
    _setting("instruction_seconds", when=_HOURLY),
    _setting("attrition", percent=True),
    _setting("exclusions", percent=True),
], folded=True)
_DESIGN = Group("Limits on the design", [
    _unless_default(_setting("strategy", when=_LABELS)),
    _unless_default(_setting("aggregate", only=("auto", "majority"), when=_LABELS)),
    _setting("rounds", placeholder=str(USUAL_ROUNDS), when=_LABELS),
    _setting("workers", placeholder="any"),
    _setting("max_tasks_per_worker", placeholder=str(TASKS_PER_WORKER)),
    _setting("assured", when=_TARGET),
    _setting("seed"),
], folded=True)
_PILOT_DETAILS = Group("Reading the pilot", DETAILS, folded=True, when=_PILOT)

GROUPS = (_STUDY, _GOAL, _CROWD, _PRICE, _PILOT_DETAILS, _FURTHER_COSTS, _DESIGN)
