"""How a study is built: which columns cluster its ratings, and what varies within what. Every verb asks here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .ratings import Ratings

FEW_LEVELS = 5
"""With fewer levels than this, a group's variance is little more than a guess."""

_SPEAKER = re.compile(r"(speaker|spkr?|talker|patient|child)[ _.-]?(id|name|code|no|number)?", re.IGNORECASE)
_IDENTIFIER = re.compile(r"speaker|talker|subject|participant|(?<![a-z])id$", re.IGNORECASE)


@dataclass(frozen=True)
class Structure:
    ratings: Ratings
    groups: tuple[str, ...]
    """Columns besides task and worker whose levels are a sample, such as the speakers."""
    taken: tuple[str, ...] = ()
    """Columns that have another role, such as the condition."""

    @classmethod
    def of(cls, ratings: Ratings, groups: Sequence[str] | None = None, taken: Sequence[str] = ()) -> Self:
        """With the `groups` that the user names, or else the columns that name the speaker."""
        if groups is None:
            groups = [name for name in ratings.covariates if _SPEAKER.fullmatch(name) and name not in taken]
        return cls(ratings, tuple(groups), tuple(taken))

    def varies_within(self, column: str, group: str) -> bool:
        """Whether any level of `group` has ratings at more than one level of `column`."""
        codes, (levels, names) = self.ratings.factor(column)[0], self.ratings.factor(group)
        seen = np.empty(len(names) + 1, dtype=codes.dtype)
        seen[levels] = codes
        return bool((seen[levels] != codes).any())

    def unused_groups(self) -> list[str]:
        """Columns of text or ids that cluster the tasks, and that have no role."""
        ratings = self.ratings
        known = {part.casefold() for name in (*self.groups, *self.taken) for part in (name, *name.split(":"))}
        return [
            name
            for name in ratings.covariates
            if name.casefold() not in known
            and FEW_LEVELS <= len(ratings.factor(name)[1]) <= ratings.n_tasks / 2
            and not self.varies_within(name, "task")
            and (ratings.numeric(name) is None or _IDENTIFIER.search(name))
        ]
