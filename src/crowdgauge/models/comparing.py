"""Did the condition change the ratings?"""

from ..checks import one_of, real, whole
from ..errors import InputError, NotEstimableError
from ..ratings import Ratings
from . import conditions
from .comparison import ADJUSTMENTS, Comparison
from .contrasts import Conditions
from .fitting import choose_method, fit_terms
from .terms import Names, as_names, fixed_terms, level_contrasts, without_aliases

# With fewer levels than this, a group's variance is little more than a guess.
_FEW_LEVELS = 5


def compare(
    ratings: Ratings,
    by: str,
    groups: Names = None,
    *,
    fixed: Names = None,
    baseline: str | None = None,
    margin: float | None = None,
    adjust: str = "holm",
    method: str | None = None,
    seed: int = 0,
) -> Comparison:
    """Compare the conditions in a column, allowing for tasks, workers and groups being samples.

    Tasks, workers and `groups` are random, and so is the condition's effect within each of them in which the
    condition varies.

    Args:
        ratings: Continuous, binary or ordinal ratings.
        by: The column that holds the condition, treatment or system.
        groups: Columns that cluster the ratings, such as the speaker. By default, a column named speaker,
            talker, patient or child; `[]` for none.
        fixed: Covariates to adjust for, as in `fit`.
        baseline: Compare each condition with this one only, and not with every other.
        margin: The largest difference, on the response scale, that would not matter. Adds an equivalence test.
        adjust: The correction for many comparisons: "holm", "bonferroni" or "none".
        method: As in `fit`.
        seed: For the draws behind the ranking's uncertainty.

    Raises:
        NotEstimableError: The design cannot answer the question; the message says why.
    """
    chosen = choose_method(ratings, method)
    adjust, seed = one_of(adjust, "adjust", ADJUSTMENTS), whole(seed, "seed", least=0)
    margin = None if margin is None else real(margin, "margin", above=0)
    by = ratings.column_name(by, "by")
    ratings = ratings.select(ratings.factor(by)[0] >= 0, f"blank {by}")
    levels = ratings.factor(by)[1]
    order = conditions.condition_order(ratings, by, levels, None if baseline is None else str(baseline))

    covariates = fixed_terms(ratings, fixed)
    taken = [by, *(column for named in covariates for column in named.columns)]
    clusters = conditions.default_groups(ratings, taken) if groups is None else as_names(groups)
    if by in taken[1:] or by.casefold() in map(str.casefold, clusters):
        raise InputError(
            f"Column {by!r} is the condition, so it cannot also be a group or a covariate.", "by"
        )
    terms = [level_contrasts(ratings, by), *covariates]
    if set(without_aliases(terms[::-1], ratings.n_ratings)[1]) & set(terms[0].labels):
        raise NotEstimableError(
            f"The covariates determine {by}, so its effect cannot be told from theirs. Leave them out.",
            "fixed",
        )
    random, notes = conditions.random_structure(
        ratings, by, clusters, without_aliases(terms, ratings.n_ratings)[0]
    )
    fit = fit_terms(ratings, chosen, random, terms)

    notes.extend(
        f"There are only {named.term.size} levels of {named.name}, so little is known of how the result would "
        "vary over others."
        for named in random
        if len(named.columns) == 1 and named.term.size < _FEW_LEVELS
    )
    if unused := conditions.unused_groupings(ratings, [*taken, *clusters]):
        notes.append(
            f"Tasks that share a {' or '.join(unused)} count as independent here. To generalise to others, "
            "name that column as a group."
        )
    found = Conditions(fit, by, levels, order, against_first=baseline is not None)
    return Comparison(
        fit=fit,
        by=by,
        groups=tuple(
            named.name for named in random if len(named.columns) == 1 and named.name not in ("task", "worker")
        ),
        means=found.means(),
        contrasts=found.contrasts(adjust, margin),
        ranking=found.ranking(seed),
        group_effects=found.group_effects(),
        adjust=adjust,
        margin=margin,
        seed=seed,
        notes=(*notes, *fit.warnings),
    )
