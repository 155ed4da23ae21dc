"""The flags that describe a study, which `plan`, `simulate` and `assign` share."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter, Token

from ..planning.studies.power_settings import PowerSettings
from ..planning.studies.settings import (
    CrowdSettings,
    DesignSettings,
    GoalSettings,
    GridSettings,
    PriceSettings,
    UtilitySettings,
    given,
)

if TYPE_CHECKING:
    from ..planning.crowds.crowd import Crowd
    from ..planning.studies.study_file import StudyFile
    from ..ratings import Ratings
    from .reading import ReadOptions


def _group(place: int, title: str) -> Parameter:
    return Parameter(name="*", group=Group(title, sort_key=place), negative=())


def _with_commas(name: str) -> Parameter:
    """A list that is typed as 1,2,3."""

    def convert(_: Any, tokens: Sequence[Token]) -> Any:
        from ..planning.studies.study_file import parse_settings

        return getattr(parse_settings({name: ",".join(token.value for token in tokens)}), name)

    return Parameter(converter=convert, allow_leading_hyphen=True)


@dataclass(frozen=True, kw_only=True)
class _Crowd(CrowdSettings):
    option_names: Annotated[tuple[str, ...] | None, _with_commas("option_names")] = None
    thresholds: Annotated[tuple[float, ...] | None, _with_commas("thresholds")] = None


@dataclass(frozen=True, kw_only=True)
class _Grid(GridSettings):
    grid_workers: Annotated[tuple[int, ...] | None, _with_commas("grid_workers")] = None
    grid_screen_shares: Annotated[tuple[float, ...] | None, _with_commas("grid_screen_shares")] = None
    grid_workers_per_task: Annotated[tuple[int, ...] | None, _with_commas("grid_workers_per_task")] = None


GoalFlags = Annotated[GoalSettings | None, _group(1, "The goal")]
DesignFlags = Annotated[DesignSettings | None, _group(2, "The design")]
PriceFlags = Annotated[PriceSettings | None, _group(3, "The price")]
CrowdFlags = Annotated[_Crowd | None, _group(4, "The crowd, without a pilot")]
PowerFlags = Annotated[PowerSettings | None, _group(5, "Power for a comparison")]
UtilityFlags = Annotated[UtilitySettings | None, _group(6, "Sample size by the ratings paper's utility")]
GridFlags = Annotated[_Grid | None, _group(7, "CrowdED's grid search")]
StudyFlag = Annotated[
    Path | None, Parameter(help="A study's TOML file or a saved plan.json. Flags override it.")
]


def gather(study: Path | None, *flags: Any) -> "StudyFile":
    """The study file, if there is one, with the flags laid over it."""
    from ..planning.studies.study_file import StudyFile, read_study

    found = read_study(study) if study else StudyFile()
    if any(isinstance(part, CrowdSettings) and given(part) for part in flags):
        found = replace(found, pilot=(), crowd=None)
    return replace(found, settings=found.settings.updated(*flags))


def with_planned_design(found: "StudyFile") -> "StudyFile":
    """A study that states its tasks and a goal, but no design, gets the one that `plan` recommends."""
    from ..planning.studies.from_settings import make_plan
    from ..results import plain

    settings = found.settings
    has_goal = settings.budget is not None or settings.target is not None
    if not has_goal or settings.tasks is None or settings.workers_per_task is not None:
        return found
    plan = make_plan(settings, read_pilot(found))
    planned = settings.without(CrowdSettings).updated(DesignSettings(**plain(plan.design)))
    return replace(found, settings=planned, pilot=(), crowd=plan.crowd)


def read_pilot(
    found: "StudyFile", files: Sequence[Path] = (), reading: "ReadOptions | None" = None
) -> "Ratings | Crowd | None":
    """The pilot in `files`, or else the study's pilot or the crowd of its saved plan."""
    from .reading import ReadOptions

    if not (files or found.pilot):
        return found.crowd
    reading = reading or ReadOptions()
    if not (files or reading.gold):
        reading = replace(reading, gold=found.pilot_gold)
    return with_study(reading, found).read(list(files or found.pilot))


def with_study(reading: "ReadOptions", found: "StudyFile") -> "ReadOptions":
    """The reading flags, filled up from the study's [ratings]."""
    unset = {option.name for option in fields(reading) if getattr(reading, option.name) == option.default}
    return replace(reading, **{name: value for name, value in found.reading.items() if name in unset})
