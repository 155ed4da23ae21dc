"""A fit as the R call that reproduces it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .result import Fit


def call(fit: "Fit") -> str:
    terms = " + ".join([*([n.formula for n in fit.fixed] or ["1"]), *(n.formula for n in fit.random)])
    if fit.linear:
        return f"lmer(response ~ {terms}, data{', REML = FALSE' * (fit.method == 'ml')})"
    if fit.solution.cuts > 1:
        return f"clmm(ordered(response) ~ {terms}, data = data)"
    return f"glmer(response ~ {terms}, data, family = binomial)"
