"""The model behind a comparison of conditions, worked out from the design."""

import re
from collections.abc import Iterator

from ...errors import InputError, LimitError, NotEstimableError
from ...numerics.arrays import Texts
from ...numerics.crossed.model import constant_within
from ...ratings import Ratings
from ...results import listing
from ...structure import FEW_LEVELS, Structure
from ..model.estimability import identified, spanned
from ..model.terms import NamedTerm, grouping, level_contrasts, random_terms, without_aliases

MOST_CONDITIONS = 100

_BASELINE = re.compile(
    r"(pre(test|treatment|therapy|training|intervention|op|operative)?|before|baseline|control|placebo|untreated"
    r"|ref|reference)(?![a-z])",
    re.IGNORECASE,
)


def condition_order(ratings: Ratings, by: str, levels: Texts, baseline: str | None) -> list[int]:
    """The conditions as a reader expects them: the baseline first, and numbers by size."""
    if len(levels) < 2:
        raise NotEstimableError(f"Every rating has {by} = {levels[0]}, so there is nothing to compare.", "by")
    if len(levels) > MOST_CONDITIONS:
        raise LimitError(
            f"Column {by!r} has {len(levels):,} levels, and the limit is {MOST_CONDITIONS} conditions. "
            "For a measurement, fit a slope: give it as a fixed covariate.",
            "by",
        )
    names = levels.tolist()
    order = sorted(
        range(len(names)), key=lambda level: re.sub(r"\d+", lambda n: n[0].zfill(20), names[level])
    )
    if ratings.numeric(by) is not None:
        order.sort(key=lambda level: float(names[level]))
    if baseline is None:
        return sorted(order, key=lambda level: not _BASELINE.match(names[level]))
    if baseline not in levels:
        raise InputError(f"No condition {baseline!r}. Column {by!r} has: {listing(levels, 20)}.", "baseline")
    return sorted(order, key=lambda level: names[level] != baseline)


def fixed_structure(ratings: Ratings, by: str, covariates: list[NamedTerm]) -> list[NamedTerm]:
    """The condition, then the covariates."""
    condition = level_contrasts(ratings, by)
    if set(without_aliases([*covariates, condition], ratings.n_ratings)[1]) & set(condition.labels):
        raise NotEstimableError(
            f"The covariates determine {by}, so its effect cannot be told from theirs. Leave them out.",
            "fixed",
        )
    return [condition, *covariates]


def random_structure(
    ratings: Ratings, by: str, groups: list[str], fixed: list[NamedTerm]
) -> tuple[list[NamedTerm], list[str]]:
    """Tasks, workers and groups, and the condition's effect within each of those in which it varies."""
    condition = ratings.factor(by)[0]
    main, varying = random_terms(ratings, groups, None), []
    for named in main:
        if not constant_within(condition, named.term):
            varying.append(grouping(ratings, [*named.columns, by]))
        elif spanned(named.term, fixed[:1]):
            raise NotEstimableError(
                f"Each {by} has only one {named.name}, so a difference between conditions cannot be told from a "
                f"difference between one {named.name} and another. Collect several per condition, or the same "
                f"{named.name} in every condition.",
                "by",
            )
    kept, notes = identified(main, fixed)
    return identified([*kept, *varying], fixed)[0], notes


def cautions(structure: Structure, random: list[NamedTerm]) -> Iterator[str]:
    """Limits on how far the result generalises."""
    for named in random:
        if len(named.columns) == 1 and named.term.size < FEW_LEVELS:
            yield (
                f"There are only {named.term.size} levels of {named.name}, so little is known of how the result "
                "would vary over others."
            )
    if described := structure.describe():
        yield described
