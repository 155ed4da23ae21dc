"""The variances behind a power figure: stated, implied by a crowd, or estimated from a pilot."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...beliefs.ratings import RatingBelief
from ...checks import one_of
from ...errors import InputError
from ...ratings import Ratings
from ..crowd.crowd import Crowd
from .assumptions import DRAWS, PARTS, Assumptions, Parts, Unit, split
from .formula import LAYOUTS, USUAL_SHARES, LayoutName, Variances
from .sizing import Power


def assumptions(
    source: Any, layout: LayoutName | None, grouped: bool, speaker_effect_sd: float | None, **columns: Any
) -> Assumptions:
    """From `Variances` or a mapping of them, a `Crowd`, a pilot's `Ratings`, an earlier `Power`, or None.

    `grouped` says that the question mentions speakers, and `columns` are the options that name a pilot's columns.
    """
    grouped |= bool(layout and "speaker" in LAYOUTS[layout].nested)
    if isinstance(source, Ratings):
        from .pilot import learn

        found = learn(source, layout, **columns)
    elif named := [name for name, value in columns.items() if value]:
        raise InputError(f"{named[0]} names a column of a pilot, so give its ratings.", named[0])
    elif isinstance(source, Power):
        found = source.assumed
    elif isinstance(source, Crowd):
        found = _from_crowd(source, grouped)
    elif isinstance(source, Variances | Mapping):
        stated = source if isinstance(source, Variances) else _from_mapping(source)
        found = Assumptions(vars(stated), Unit("d" if math.isclose(stated.total, 1) else "stated"))
    elif source is None:
        note = "The variances are Westfall, Kenny and Judd's usual shares. A pilot would measure them."
        found = Assumptions(vars(USUAL_SHARES), Unit("d"), notes=(note,))
    else:
        raise InputError("Give variances, a crowd, or the ratings of a pilot.", "variances")
    known = found.tasks_per_speaker or isinstance(source, Variances | Mapping)
    known = known or found.parts["speaker"] + found.parts["speaker_slope"]
    if grouped and not known:
        found = found.changed(
            _with_speakers, "Assumed: half of the variation between tasks is between speakers."
        )
    if speaker_effect_sd is not None:
        found = found.changed(lambda parts: {"speaker_slope": (speaker_effect_sd / 2) ** 2})
    return replace(found, layout=layout or found.layout)


def _from_mapping(stated: Mapping[str, float]) -> Variances:
    return Variances(
        **{"residual": 0.0, **{one_of(name, "variances", PARTS): stated[name] for name in stated}}
    )


def _with_speakers(parts: Parts) -> Parts:
    mean, slope = parts["task"] / 2, parts["task_slope"] / 2
    return {"speaker": mean, "speaker_slope": slope, "task": mean, "task_slope": slope}


def _from_crowd(crowd: Crowd, grouped: bool) -> Assumptions:
    belief, *others = crowd.beliefs(RatingBelief)
    scale, names = belief.scale, ("task", "worker", "residual")
    rows = np.array([one.variances for one in others[:: max(len(others) // DRAWS, 1)]])
    draws = split(dict(zip(names, rows.T, strict=True))) if others else {}
    if scale.has_votes:
        points = scale.label_values(scale.points(belief))
        ends, mean = (points[0], points[-1]), points[0] + scale.moments(belief)[0]
        unit = Unit("share" if scale.scores_a_share else "points", ends, (mean,))
    else:  # The paper's slider is the only one whose ends are known.
        unit = Unit("points", (0, 1) if belief == RatingBelief(scale, **scale.usual_crowd) else None)
    notes = ["Assumed: a third of the variance between tasks and between workers depends on the condition."]
    found = Assumptions(split(dict(zip(names, belief.variances, strict=True))), unit, draws, tuple(notes))
    if grouped or (inflation := belief.task_design_effect) == 1:
        return found
    note = (
        "Assumed: the tasks come in groups as large as the pilot's. To plan those groups, give its ratings."
    )
    return found.changed(lambda parts: {"task_slope": inflation * parts["task_slope"]}, note)
