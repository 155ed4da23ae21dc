"""`crowdgauge simulate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import crowdgauge as cg

from ..errors import DesignError
from ..options.common import SeedOptions
from ..options.crowd import CrowdOptions
from ..options.design import DesignOptions
from ..options.price import PriceOptions
from ..scales import ScaleName
from .flags import Flags, JsonFlag, StudyFlag, command
from .output import show
from .study_flags import gather, planned_effect, read_pilot, with_planned_design

if TYPE_CHECKING:
    from ..planning.study_file.settings import Settings

_TASKS, _WORKERS, _WORKERS_PER_TASK = 500, 40, 5


@command(
    Flags(PriceOptions, "price"),
    Flags(SeedOptions),
    Flags(DesignOptions, title="The design"),
    Flags(CrowdOptions, title="The crowd, without a pilot"),
)
def simulate(
    study: StudyFlag = None,
    *,
    scale: ScaleName | None = None,
    out: Path | None = None,
    json: JsonFlag = False,
    **given: Any,
) -> None:
    """Simulate a study, and write its ratings as a platform would.

    For example: crowdgauge simulate --tasks 1643 --workers 120 --screen-share 0.3 --out run

    Unless a study, a preset or the flags say otherwise, 40 workers give 500 tasks 5 answers each, and choice
    tasks follow CrowdED's model.

    Parameters
    ----------
    scale
        The same as --kind.
    out
        Folder for ratings.csv, gold.csv and the other tables, or a .csv file for the ratings alone.
    """
    from ..io.folders import OutputFolder, write_file
    from ..planning.assign.effect_trial import simulate_effect
    from ..planning.study_file.questions import make_crowd, make_pricing

    price = given.pop("price", None)
    found = gather(study, ({"kind": scale} if scale else {}) | given, {})
    inputs = [study, *found.inputs]
    to_folder = out and out.suffix.lower() != ".csv"
    always = ("summary.json", "ratings.csv", "gold.csv")
    folder = OutputFolder(out, "simulate", inputs, always) if out and to_folder else None
    found = with_planned_design(found)
    settings = found.settings
    seed = settings.seed or 0
    result: cg.Ratings | cg.Experiment
    if effect := planned_effect(found):
        for name in DesignOptions.among(given):
            raise DesignError(f"An effect plan is simulated as planned. To change {name}, plan again.", name)
        result = simulate_effect(effect, seed)
    elif (
        simulated := make_crowd(settings, read_pilot(found), "crowded")
    ).scale.has_scores or simulated.scale.has_items:
        result = cg.simulate(_design(settings), simulated, seed)
    else:
        result = cg.experiment(
            _design(settings), simulated, seed, make_pricing(settings) if price is None else price
        )
    ratings, tables = (
        (result, {}) if isinstance(result, cg.Ratings) else (result.ratings, result.tables() if out else {})
    )
    if folder:
        folder.write({**_files(ratings, tables), "summary.json": result.to_dict()})
    elif out:
        write_file(out, _files(ratings, {})["ratings.csv"], "simulate", inputs)
    show(result, json, f"the simulated ratings to {out}" if out else "", "the ratings and their truth")


def _design(settings: "Settings") -> "cg.Design":
    from ..beliefs.choices import PRESETS
    from ..checks import one_of

    past = PRESETS[one_of(settings.preset, "preset", PRESETS)] if settings.preset else None
    per_task = past.workers_per_task if past else _WORKERS_PER_TASK
    usual: Any = {
        "tasks": past.tasks if past else _TASKS,
        "workers": max((past and past.workers) or _WORKERS, settings.workers_per_task or 0),
        "workers_per_task": min(per_task, settings.workers or per_task),
    }
    return cg.Design(**usual | DesignOptions.among(settings))


def _files(ratings: "cg.Ratings", tables: dict[str, Any]) -> dict[str, Any]:
    import pandas as pd

    gold = pd.DataFrame({"task": ratings.task_ids, "truth": ratings.gold})
    named = {"ratings": ratings.to_frame(), "gold": gold, **tables}
    return {f"{name.replace('_', '-')}.csv": table for name, table in named.items()}
