"""Did the condition change the ratings?"""

from ...errors import InputError
from ...options.analysis import ComparisonOptions, ModelOptions
from ...options.common import CommonOptions
from ...options.option import takes
from ...ratings import Ratings
from ...structure import Structure
from ..model.estimability import UnanimousError
from ..model.fit import choose_method, fit_terms
from ..model.terms import Names, as_names, fixed_terms, without_aliases
from . import conditions
from .comparison import Comparison
from .contrasts import Conditions


@takes(ComparisonOptions, ModelOptions, CommonOptions)
def compare(
    ratings: Ratings,
    by: str,
    groups: Names = None,
    *,
    fixed: Names = None,
    baseline: str | None = None,
    margin: float | None = None,
    adjust: str = ComparisonOptions.adjust,
    method: str | None = None,
    seed: int = CommonOptions.seed,
) -> Comparison:
    """Compare the conditions in a column, allowing for tasks, workers and groups being samples.

    Tasks, workers and `groups` are random, and so is the condition's effect within each of them in which the
    condition varies.

    Returns
    -------
    Comparison
        `contrasts` has each difference with its interval and p-value, and `means` each condition.

    Raises
    ------
    NotEstimableError
        The design cannot answer the question; the message says why.

    Examples
    --------
    >>> ratings = cg.simulate(cg.Design(30, 10, 5), cg.Crowd.continuous())
    >>> table = ratings.to_frame()
    >>> table["system"] = ["old" if task < "t16" else "new" for task in table["task"]]
    >>> len(cg.compare(cg.read_ratings(table), by="system").contrasts)
    1
    """
    chosen = choose_method(ratings, method)
    if adjust == "auto":
        adjust = "tukey" if baseline is None else "sidak"
    by = ratings.column_name(str(by), "by")
    ratings = ratings.select(ratings.factor(by)[0] >= 0, f"blank {by}")
    levels = ratings.factor(by)[1]
    order = conditions.condition_order(ratings, by, levels, None if baseline is None else str(baseline))

    covariates = fixed_terms(ratings, fixed)
    taken = [by, *(column for named in covariates for column in named.columns)]
    structure = Structure.of(ratings, None if groups is None else as_names(groups, "groups"), taken)
    ratings, clusters = structure.ratings, list(structure.groups)
    if by in taken[1:] or by.casefold() in map(str.casefold, clusters):
        raise InputError(
            f"Column {by!r} is the condition, so it cannot also be a group or a covariate.", "by"
        )
    terms = conditions.fixed_structure(ratings, by, covariates)
    random, notes = conditions.random_structure(
        ratings, by, clusters, without_aliases(terms, ratings.n_ratings)[0]
    )
    try:
        fit = fit_terms(ratings, chosen, random, terms)
    except UnanimousError:
        if method not in (None, "auto"):
            raise
        fit = fit_terms(ratings, "reml", random, terms)
        notes.append(
            "The ratings are too few or too predictable for the logit scale, so they are compared as plain numbers."
        )
    notes.extend(conditions.cautions(structure, random))

    found = Conditions(fit, by, levels, order, against_first=baseline is not None)
    return Comparison(
        fit=fit,
        by=by,
        groups=tuple(named.name for named in random if named.is_group),
        means=found.means(),
        contrasts=found.contrasts(adjust, margin),
        ranking=found.ranking(seed),
        group_effects=found.group_effects(),
        adjust=adjust,
        margin=margin,
        seed=seed,
        notes=(*notes, *fit.warnings),
    )
