"""Section 4 of Fernández et al., on ratings simulated from its estimates: we found no public copy of its data."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from ...analysis.agreement.reliability import reliability
from ...analysis.agreement.validity import reference_of
from ...analysis.bootstrap.panel_sizes import RaterBootstrap
from ...analysis.bootstrap.rater_bootstrap import rater_bootstrap
from ...analysis.model.fit import fit
from ...runner.run import Execution, Progress
from .example import REFERENCE, example
from .tables import printed

SCALES: tuple[Literal["continuous", "binary"], ...] = ("continuous", "binary")


@dataclass(frozen=True, eq=False)
class Application:
    """The analysis of one of the two rating scales."""

    figures: pd.DataFrame
    """Indexed by name; ours and the printed value."""
    tasks: pd.DataFrame
    """Each task's effect and reference measure."""
    bootstrap: RaterBootstrap


def application(
    scale: Literal["continuous", "binary"],
    resamples: int,
    seed: int,
    execution: Execution,
    progress: Progress | None,
) -> Application:
    """Fit the example as the paper fitted its data, and resample its raters."""
    ratings = example(scale)
    fitted = fit(ratings, method="laplace" if ratings.scale.has_votes else "reml")
    reference = reference_of(ratings, REFERENCE)
    bootstrap = rater_bootstrap(
        ratings, reference, resamples=resamples, seed=seed, execution=execution, progress=progress
    )
    ours = {
        **reliability(ratings, fit=fitted).table["estimate"].to_dict(),
        **{name: getattr(fitted, name) for name in ("task_sd", "worker_sd", "residual_sd", "r2_conditional")},
        # A better /r/ has a smaller F3-F2 distance; the paper prints the correlation without its sign.
        "spearman": abs(bootstrap.full),
        "workers": bootstrap.matching,
    }
    theirs = printed()["application"][scale]
    figures = pd.DataFrame({"ours": {name: ours[name] for name in theirs}, "printed": theirs}, dtype=float)
    tasks = pd.DataFrame({"effect": fitted.tasks["effect"], "reference": reference.values})
    return Application(figures.rename_axis("figure"), tasks, bootstrap)
