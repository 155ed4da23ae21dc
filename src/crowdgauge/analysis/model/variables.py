"""What the names and functions in a formula stand for. Names are only looked up, and the functions are a fixed list."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...errors import InputError
from ...numerics.arrays import Flags, Floats, Ints, Texts
from ...ratings import Ratings
from ...results import count, listing
from ...scales import scale_named
from ...scales.scale import as_numbers
from .notation import Node, parse, refusal
from .terms import complete_factor

_ARITHMETIC: dict[str, Callable[..., Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "negative": np.negative,
    "(": np.asarray,
}
_FUNCTIONS: dict[str, Callable[..., Floats]] = {
    "I": np.asarray,
    "scale": lambda values: (values - values.mean()) / values.std(ddof=1),
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs")},
}
FACTORS = ("factor", "as.factor")

# Where the left side changes the responses, this covariate keeps them as they were read.
_AS_READ = "response as read"


@dataclass(frozen=True)
class Factor:
    column: str
    codes: Ints
    levels: Texts
    """The baseline first."""


class Variables:
    """A formula's view of the ratings."""

    def __init__(self, ratings: Ratings) -> None:
        if _AS_READ in ratings.covariates:
            others = dict(ratings.covariates)
            ratings = replace(ratings, response=others.pop(_AS_READ), covariates=others)
        self.ratings = ratings

    @cached_property
    def _roles(self) -> dict[str, str]:
        roles = ("task", "worker", "response")
        sources = {self.ratings.account.columns.get(role, role): role for role in roles}
        own = {name: role for name, role in sources.items() if name not in self.ratings.covariates}
        return own | {role: role for role in roles}

    def column(self, node: Node) -> str:
        """The role or the covariate that a name, or factor(name), means."""
        name = node.parts[0] if node.word in FACTORS and len(node.parts) == 1 else node
        if name.kind != "name":
            raise refusal(node, "must be a column's name here.")
        return self._roles.get(name.word) or self.ratings.column_name(name.word, "formula")

    def is_factor(self, node: Node) -> bool:
        if node.kind != "name":
            return node.word in FACTORS
        return self._numbers(node) is None

    def _numbers(self, node: Node) -> Floats | None:
        if (column := self.column(node)) == "response":
            return self.ratings.as_scores().values
        if (
            column not in self.ratings.covariates
        ):  # Days or doses are numbers in R, even if they name the tasks.
            return None if node.word == column else self.ratings.numeric(column)
        values = self.ratings.column(column)
        if isinstance(values, pd.Categorical) and pd.api.types.is_numeric_dtype(values.categories):
            return None
        if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
            return values.astype(float)
        return self.ratings.numeric(column)

    def factor(self, node: Node) -> Factor:
        """Levels in R's order: a categorical column's own, or else by number, or by the alphabet in any case."""
        column = self.column(node)
        if column == "response":
            raise refusal(node, "is the response, so it cannot also explain it.")
        codes, levels = complete_factor(self.ratings, column, "formula")
        values = self.ratings.covariates.get(column)
        stated = list(map(str, values.categories)) if isinstance(values, pd.Categorical) else []
        if stated != sorted(stated) or getattr(values, "ordered", False):
            order = np.argsort(pd.Index(stated).get_indexer(pd.Index(levels)))
        elif np.isfinite(numbers := as_numbers(levels)).all():
            order = np.argsort(numbers, kind="stable")
        else:
            keys = [(level.casefold(), level.swapcase()) for level in levels]
            order = np.array(sorted(range(len(keys)), key=keys.__getitem__))
        return Factor(column, np.argsort(order)[codes], levels[order])

    def numbers(self, node: Node) -> Floats:
        """A finite number for each rating."""
        if node.kind == "number":
            values = np.full(self.ratings.n_ratings, float(node.word))
        elif node.kind == "name":
            if (found := self._numbers(node)) is None:
                raise refusal(node, "is not a column of numbers, so it can only be a factor or a group.")
            values = found
        else:
            function = _FUNCTIONS.get(node.word) if len(node.parts) == 1 else None
            if (function := function or _ARITHMETIC.get(node.kind)) is None:
                known = listing([*FACTORS[:1], *_FUNCTIONS], 20)
                raise refusal(node, f"is not understood. The functions take one argument, and are: {known}.")
            with np.errstate(all="ignore"):
                values = function(*map(self.numbers, node.parts))
        self._require(np.isfinite(values), node, "is blank, infinite or undefined")
        return values

    def _require(self, fine: Flags, node: Node, problem: str) -> None:
        if not fine.all():
            tasks = listing(self.ratings.task_ids[np.unique(self.ratings.task[~fine])], 5)
            raise refusal(
                node,
                f"{problem} for {count(int((~fine).sum()), 'rating')} (tasks {tasks}). Correct or remove those rows, "
                "or change the term.",
            )

    def outcome(self, left: Node) -> tuple[Ratings, tuple[Floats, Floats] | None]:
        """The ratings with the responses that the left side gives; for counts, the successes and the trials."""
        counts = None
        if left.word == "cbind" and len(left.parts) == 2:
            successes, failures = map(self.numbers, left.parts)
            for values, part in zip((successes, failures), left.parts, strict=True):
                self._require((values >= 0) & (values % 1 == 0), part, "is negative or no whole number")
            counts = successes, successes + failures
            self._require(counts[1] > 0, left, "counts nothing")
            values = successes / counts[1]
        elif "response" not in (self._roles.get(name) for name in left.names()):
            read = self.ratings.account.columns.get("response", "response")
            raise InputError(
                f"The formula explains {left.text!r}, but the responses were read from {read!r}. Write response "
                "before the ~, or name that column as the response when you read the ratings. For counts out of a "
                "total, write cbind(correct, total - correct).",
                "formula",
            )
        elif left.kind == "name":
            return self.ratings, None
        else:
            values = self.numbers(left)
        ratings, account = self.ratings, self.ratings.account
        note = f"The responses analysed are {'the shares of successes in ' * bool(counts)}{left.text}."
        return replace(
            ratings,
            response=values,
            scale=scale_named("continuous"),
            labels=(),
            bounds=None,
            covariates={**ratings.covariates, _AS_READ: ratings.as_scores().values},
            account=replace(account, notes=tuple(dict.fromkeys([*account.notes, note]))),
        ), counts


def as_modelled(ratings: Ratings, formula: str) -> Ratings:
    """The ratings with the responses that `formula` explains: for counts, the shares of successes."""
    return Variables(ratings).outcome(parse(formula)[0])[0]
