"""Prolific's participant file, which holds no ratings but says whose work counts."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...results import count
from .. import names
from ..cells import from_values, joined
from ..options import flag
from ..table import Table, concatenate
from .export import finality

_UNUSABLE = {
    "returned": "returned",
    "rejected": "rejected",
    "timedout": "timed out",
    "screenedout": "screened out",
}


def split(tables: list[Table]) -> tuple[list[Table], Table | None]:
    """The tables that may hold ratings, and the participants from the others."""
    participants = [table for table in tables if _is_participant_file(table)]
    rated = [table for table in tables if not _is_participant_file(table)]
    if not rated:
        raise InputError(
            f"{tables[0].name} is Prolific's list of participants and holds no ratings. Give it together "
            "with the export of your survey or experiment, and returned or rejected work will be left out.",
            "source",
        )
    return rated, _latest(concatenate(participants)) if participants else None


def join(long: Table, participants: Table, keep: tuple[str, ...]) -> Table:
    """The ratings of participants with a usable submission, and their columns that `keep` names."""
    ids = [text.casefold() for text in participants["Participant id"].per_row()]
    statuses = defaultdict(set)
    for participant, status in zip(ids, participants["Status"].per_row(), strict=True):
        statuses[participant].add(_UNUSABLE.get(names.key(status), ""))
    workers = long.columns["worker"]
    unlisted = [text for text in workers.filled if text.casefold() not in statuses]
    if len(unlisted) == len(workers.filled):
        raise InputError(
            f"No worker in {long.roles['worker']} is in Prolific's list of participants. Check that the "
            f"files are from one study, or name the column of Prolific ids with {flag('worker')}.",
            "worker",
        )
    if unlisted:
        long = long.noting(f"Kept, though not in Prolific's list: {count(len(unlisted), 'worker')}.")
    for name in map(participants.require, keep):
        values = dict(zip(ids, participants[name].per_row(), strict=True))
        found = [values.get(text.casefold(), "") for text in workers.texts]
        known = ["" if value in ("CONSENT_REVOKED", "DATA_EXPIRED") else value for value in found]
        long = long.adding({name: from_values(known).take(np.asarray(workers.codes))})
    # An empty reason sorts first, so one usable submission outweighs a returned one.
    reasons = {participant: min(found) for participant, found in statuses.items()}
    for reason in _UNUSABLE.values():
        theirs = {participant for participant in reasons if reasons[participant] == reason}
        long = long.drop(
            long.columns["worker"].map(str.casefold).flags(theirs.__contains__), f"{reason} on Prolific"
        )
    return replace(long, format=f"{long.format} with Prolific")


def _latest(participants: Table) -> Table:
    """Each submission once, with its last status, should two downloads list it."""
    submissions = participants[participants.find("Submission id") or "session id"]
    stage = [finality(status) for status in participants["Status"].per_row()]
    last = (
        pd.Series(stage).groupby(joined(submissions, participants["Participant id"]).codes).transform("max")
    )
    return participants.take((last == stage).to_numpy() | submissions.blank())


def _is_participant_file(table: Table) -> bool:
    keys = set(map(names.key, table.columns))
    return {"participantid", "status", "timetaken"} <= keys and bool({"submissionid", "sessionid"} & keys)
