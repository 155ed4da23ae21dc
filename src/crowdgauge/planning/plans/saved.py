"""A plan as a JSON file that can be read back."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...beliefs import RatingBelief
from ...choice_beliefs import CrowdEDBelief
from ...design import Design
from ...errors import CrowdgaugeError, InputError
from ...io.text import decode, parse_json, read_bytes
from ...io.writing import json_text
from ...results import Range, plain
from ..costs import Pricing
from ..crowds.crowd import Belief, Crowd
from ..crowds.table_belief import TableBelief
from ..forecasts.metrics import METRICS
from ..forecasts.result import Forecast
from .result import Plan

FORMAT, VERSION = "crowdgauge plan", 1

_LARGEST_FILE = 20_000_000
_BELIEFS: dict[str, Any] = {"ratings": RatingBelief, "crowded": CrowdEDBelief, "table": TableBelief}
_NO_DRAWS = "This crowd comes from a saved plan, so new forecasts leave out the pilot's uncertainty."


def plan_text(plan: Plan) -> str:
    """All that `plan.to_dict()` holds, and the crowd's belief in full."""
    belief = plan.crowd.belief
    kind = next(name for name, known in _BELIEFS.items() if isinstance(belief, known))
    stored = {"kind": kind, "uncertain": bool(plan.crowd.draws), "values": plain(belief)}
    return json_text({"format": FORMAT, "version": VERSION, **plan.to_dict(), "belief": stored})


def load_plan(path: str | os.PathLike[str]) -> Plan:
    """The plan in a `plan.json`, as `crowdgauge plan --out` and `Plan.files` write it.

    Parameters
    ----------
    path
        The file.

    Returns
    -------
    Plan
        The plan as it was saved.

    Examples
    --------
    >>> from pathlib import Path
    >>> text = cg.plan(cg.Crowd.continuous(), tasks=100).files()["plan.json"]
    >>> written = Path("plan.json").write_text(text, encoding="utf-8")
    >>> cg.load_plan("plan.json").design.tasks
    100
    """
    name = Path(path).name
    return parse_plan(decode(read_bytes(path, "study", _LARGEST_FILE), name), name)


def parse_plan(text: str, name: str) -> Plan:
    saved = parse_json(text, name, "study")
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise InputError(f"{name} is not a saved plan. Use the plan.json that plan --out writes.", "study")
    if saved.get("version") != VERSION:
        raise InputError(
            f"{name} has format version {saved.get('version')!r}, but version {VERSION} is needed. "
            "Upgrade crowdgauge, or make the plan again.",
            "study",
        )
    try:
        return _plan(saved)
    except (CrowdgaugeError, KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(f"The saved plan {name} is damaged: {cause}. Make it again.", "study") from error


def _plan(saved: dict[str, Any]) -> Plan:
    made = saved["forecast"]
    notes = (*made["crowd"]["notes"], *[_NO_DRAWS] * bool(saved["belief"]["uncertain"]))
    crowd = Crowd(_belief(saved["belief"]), notes=tuple(map(str, notes)), source=str(made["crowd"]["source"]))
    forecast = {name: made[name] for name in ("aggregate", "seed", "replicates")}
    forecast |= {name: made[name] and Range(**made[name]) for name in METRICS}
    plan = {name: saved[name] for name in ("metric", "budget", "target", "reached", "screening_pays")}
    plan |= {name: tuple(saved[name]) for name in ("findings", "warnings")}
    plan |= {name: pd.DataFrame(saved[name]) for name in ("frontier", "alternatives")}
    return Plan(
        Forecast(Design(**saved["design"]), crowd, notes=tuple(made["notes"]), **forecast),
        Pricing(**saved["pricing"]),
        ceiling=Range(**saved["ceiling"]),
        **plan,
    )


def _belief(stored: dict[str, Any]) -> Belief:
    kind, values = _BELIEFS[stored["kind"]], stored["values"]
    if kind is not TableBelief:
        return kind(**values)
    readers: dict[str, Any] = {"options": int, "pilot_workers": int, "workload_sd": float, "labels": tuple}
    table = TableBelief(
        **{f.name: readers.get(f.name, np.array)(values[f.name]) for f in fields(TableBelief)}
    )
    table.check()
    return table
