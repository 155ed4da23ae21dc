"""The variances behind a power figure: stated, implied by a crowd, or estimated from a pilot."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ...beliefs.ratings import RatingBelief
from ...checks import one_of
from ...errors import InputError, NotEstimableError
from ...numerics.partitions import means, residuals
from ...ratings import Ratings, require_ratings
from ...results import listing
from ...structure import Structure
from ..crowd.crowd import Crowd
from .formula import USUAL_SHARES, Variances

_DRAWS = 400
_SLOPE_SHARE = USUAL_SHARES.task_slope / (USUAL_SHARES.task + USUAL_SHARES.task_slope)
_PAIR_SHARE = USUAL_SHARES.worker_task / (USUAL_SHARES.residual + USUAL_SHARES.worker_task)


@dataclass(frozen=True)
class Assumptions:
    """The variances to plan with, others that a pilot finds plausible, and what had to be assumed."""

    variances: Variances
    draws: tuple[Variances, ...] = ()
    notes: tuple[str, ...] = ()
    tasks_per_speaker: int | None = None
    """The pilot's, if it has speakers and the question mentions none."""

    def changed(self, change: Any, *notes: str) -> "Assumptions":
        return Assumptions(change(self.variances), tuple(map(change, self.draws)), (*self.notes, *notes))


def assumptions(
    source: Any, grouped: bool, by: str | None, speaker: str | None, speaker_effect_sd: float | None
) -> Assumptions:
    """From `Variances` or a mapping of them, a `Crowd`, a pilot's `Ratings`, or None for the usual shares."""
    if isinstance(source, Ratings) and speaker is None and (column := _speakers_of(source, by)):
        with suppress(InputError, NotEstimableError):  # What was not asked for is no reason to refuse.
            found = assumptions(source, grouped, by, column, speaker_effect_sd)
            each = max(round(source.n_tasks / len(source.factor(column)[1])), 2)
            note = (
                f"The pilot's tasks cluster by {column}, whose levels are taken as the speakers"
                f"{'' if grouped else f', with about {each:,} tasks from each as in the pilot'}. "
                'The option speaker names another column, or "" for none.'
            )
            if by and not Structure(source).varies_within(by, column):
                note += f" Each has one {by}, so a study like the pilot has the layout speakers_within."
            return replace(found, notes=(note, *found.notes), tasks_per_speaker=None if grouped else each)
    stated = isinstance(source, Variances | Mapping)
    if (by or speaker) and not isinstance(source, Ratings):
        raise InputError(
            "by and speaker name columns of a pilot, so give its ratings.", "by" if by else "speaker"
        )
    if stated:
        found = Assumptions(source if isinstance(source, Variances) else _from_mapping(source))
    elif isinstance(source, Ratings):
        found = _from_pilot(source, by, speaker)
    elif isinstance(source, Crowd):
        found = _from_crowd(source)
    elif source is None:
        note = "The variances are Westfall, Kenny and Judd's usual shares, so the effect is Cohen's d."
        found = Assumptions(USUAL_SHARES, notes=(note,))
    else:
        raise InputError("Give variances, a crowd, or the ratings of a pilot.", "variances")
    if grouped and not stated and not speaker:
        found = found.changed(
            _with_speakers, "Assumed: half of the variation between tasks is between speakers."
        )
    if speaker_effect_sd is not None:
        slope = (speaker_effect_sd / 2) ** 2
        found = found.changed(lambda variances: replace(variances, speaker_slope=slope))
    return found


def _speakers_of(pilot: Ratings, by: str | None) -> str | None:
    """Of the columns that cluster the tasks, the one that leaves the most doubt about a difference."""
    pilot = pilot.as_scores()
    if not pilot.scale.has_scores:
        return None
    taken = [pilot.column_name(by, "by")] if by else []
    structure = Structure.of(pilot, taken=taken)
    scores = residuals(pilot.values, pilot.worker, *map(structure.codes, taken))

    def doubt(name: str) -> tuple[bool, float]:
        levels = means(scores, structure.codes(name))
        return not any(structure.varies_within(one, name) for one in taken), levels.var(ddof=1) / len(levels)

    return max(
        (name for name in structure.groups_of("task") if name in pilot.covariates), key=doubt, default=None
    )


def _from_mapping(stated: Mapping[str, float]) -> Variances:
    names = [part.name for part in fields(Variances)]
    return Variances(
        **{"residual": 0.0, **{one_of(name, "variances", names): stated[name] for name in stated}}
    )


def _with_speakers(variances: Variances) -> Variances:
    mean, slope = variances.task / 2, variances.task_slope / 2
    return replace(variances, speaker=mean, speaker_slope=slope, task=mean, task_slope=slope)


def _split(measured: Mapping[str, float]) -> Variances:
    """From the variance of each factor and, where it is known, of its interaction with the condition.

    A factor that was seen in one condition shows its mean and its slope as one variance. They are then
    parted in the usual proportion, as are the residual and the worker × task variance.
    """
    pair_share = 0.0 if "task_condition" in measured else _PAIR_SHARE
    parts = {
        "worker_task": pair_share * measured["residual"],
        "residual": (1 - pair_share) * measured["residual"],
    }
    for name in ("speaker", "task", "worker"):
        own, interaction = measured.get(name, 0.0), measured.get(f"{name}_condition")
        slope = _SLOPE_SHARE * own if interaction is None else interaction / 2
        parts.update({name: own + (interaction or 0.0) - slope, f"{name}_slope": slope})
    return Variances(**parts)


def _assumed_slopes(names: list[str]) -> tuple[str, ...]:
    which = " and between ".join(f"{name}s" for name in names)
    note = f"Assumed: a third of the variance between {which} depends on the condition."
    return (note,) if names else ()


def _from_crowd(crowd: Crowd) -> Assumptions:
    beliefs = crowd.beliefs(RatingBelief)[: _DRAWS + 1]
    variances, *draws = (
        _split(dict(zip(("task", "worker", "residual"), one.variances, strict=True))) for one in beliefs
    )
    return Assumptions(variances, tuple(draws), _assumed_slopes(["task", "worker"]))


def _from_pilot(pilot: Ratings, by: str | None, speaker: str | None) -> Assumptions:
    from ...analysis.model.fit import fit

    pilot = pilot.across([by] if by else [])
    require_ratings(pilot, "pilot")
    terms = {"task": "task", "worker": "worker", **({"speaker": speaker} if speaker else {})}
    structure = Structure.of(pilot, [speaker] if speaker else [])
    unseen = [name for name, column in terms.items() if not (by and structure.varies_within(by, column))]
    terms |= {f"{name}_condition": f"{column}:{by}" for name, column in terms.items() if name not in unseen}
    groups = [column for name, column in terms.items() if name not in ("task", "worker")]
    fitted = fit(structure.ratings, method="reml", fixed=[f"factor({by})"] if by else None, groups=groups)
    if lacking := [column for column in terms.values() if fitted.position(column) is None]:
        raise InputError(
            " ".join([f"The pilot cannot tell the variance of {listing(lacking)}.", *fitted.notes]), "pilot"
        )
    terms["residual"] = "residual"
    draws = fitted.variance_draws(_DRAWS)[[*terms.values()]].set_axis([*terms], axis=1)
    # Among a few speakers a variance is often estimated as zero, and a study sized on that would be too small.
    estimates = np.maximum(fitted.variances[[*terms.values()]].to_numpy(), draws.median())
    return Assumptions(
        _split(dict(estimates)), tuple(map(_split, draws.to_dict("records"))), _assumed_slopes(unseen)
    )
