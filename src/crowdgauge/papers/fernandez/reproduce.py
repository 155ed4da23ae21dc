"""Reproduces Fernández, Harel, Ipeirotis and McAllister (2019): its study, sample sizes and application."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ...analysis.agreement.reliability import reliability
from ...analysis.agreement.validity import reference_of
from ...analysis.bootstrap.panel_sizes import RaterBootstrap
from ...analysis.bootstrap.rater_bootstrap import RESAMPLES, rater_bootstrap
from ...analysis.model.fit import fit
from ...checks import whole
from ...numerics.ranks import centred_ranks, rank_correlation
from ...planning.sample_size.recovery import recover, study_table
from ...planning.sample_size.utility import SIZES, mse_curves
from ...results import Result, plain
from ...runner.run import Execution, Progress, run
from .example import REFERENCE, ExampleScale, example
from .tables import APPENDIX, appendix, by_scenario, grid, growths, printed, table_1, table_2, utilities

REPLICATES = 100
MAX_REPLICATES = 100_000
SCALES: tuple[ExampleScale, ...] = ("continuous", "binary")

_ROUNDING = 0.0005
"""The paper prints three decimals."""
_PANEL_SIZES = 78


@dataclass(frozen=True, eq=False)
class Application:
    """The analysis of one of the two rating scales."""

    figures: pd.DataFrame
    """Indexed by name; ours and the printed value."""
    tasks: pd.DataFrame
    """Each task's effect and reference measure."""
    bootstrap: RaterBootstrap


@dataclass(frozen=True, eq=False, repr=False)
class RatingsReproduction(Result):
    """Our values beside the printed ones. `study` has a row for every design and parameter."""

    replicates: int
    seed: int
    study: pd.DataFrame
    failures: dict[str, int]
    table_1: pd.DataFrame
    table_2: pd.DataFrame
    appendix: pd.DataFrame
    utilities: pd.DataFrame
    applications: dict[str, Application]

    @property
    def data_sets(self) -> int:
        return self.replicates * int((self.study["parameter"] == "mean").sum())

    @property
    def task_effects(self) -> pd.DataFrame:
        """The points of Figure 4."""
        effects = {scale: found.tasks["effect"] for scale, found in self.applications.items()}
        return pd.DataFrame({**effects, "reference": self.applications["binary"].tasks["reference"]})

    @property
    def correlations(self) -> dict[tuple[str, str], float]:
        """Spearman's correlation in each panel of Figure 4."""
        points = {name: values.to_numpy() for name, values in self.task_effects.items()}
        pairs = (("reference", "continuous"), ("reference", "binary"), ("continuous", "binary"))
        return {(x, y): float(rank_correlation(points[x], centred_ranks(points[y]))) for x, y in pairs}

    def tables(self) -> dict[str, pd.DataFrame]:
        first_letters = self.appendix.index.get_level_values("scenario").str[:2]
        parts = self.applications.items()
        return {
            "table-1": self.table_1,
            "table-2": self.table_2,
            **{f"table-{n}": self.appendix[first_letters == start] for n, start in APPENDIX.items()},
            "application": pd.concat({scale: found.figures for scale, found in parts}, names=["scale"]),
            "study": self.study,
            "utilities": self.utilities,
            "task-effects": self.task_effects,
            "bootstrap": pd.concat({scale: found.bootstrap.table for scale, found in parts}, names=["scale"]),
        }

    def findings(self) -> dict[str, str]:
        """What agrees with the paper and what does not, by part."""
        return {
            "study": self._counts(),
            "table-1": self._reliabilities(),
            "table-2": self._sizes(),
            "appendix": self._errors(),
            "application": self._application(),
        }

    def _counts(self) -> str:
        fitted = self.data_sets - sum(self.failures.values())
        left = (f"Not fitted: {n:,}. {reason}" for reason, n in self.failures.items())
        return " ".join([f"Simulated {self.data_sets:,} data sets and fitted {fitted:,}.", *left])

    def _reliabilities(self) -> str:
        table = self.table_1[self.table_1.index.str.startswith("w")]
        gap, binary = (table["reliability"] - table["printed"]).abs(), table["latent_icc"].notna()
        return (
            f"Table 1: the continuous reliabilities agree to within {gap[~binary].max():.3f}. The binary "
            f"ones differ by up to {gap[binary].max():.2f} from the kappa that the parameters imply."
        )

    def _sizes(self) -> str:
        table = self.table_2
        ours, theirs, literal = (table[name] for name in ("required", "printed", "required_at_worth_1"))
        return (
            f"Table 2: equation 6 as printed chooses {literal.min()} to {literal.max()}, not the printed "
            f"{theirs.min()} to {theirs.max()}; the paper gives no scale for the MSE. With our default "
            f"scale it chooses {ours.min()} to {ours.max()}, typically {(ours - theirs).abs().median():.0f} "
            "from the printed size."
        )

    def _errors(self) -> str:
        means = self.appendix.xs("mean", level="parameter")
        exact = means[means.index.get_level_values("scenario").str[1] == "v"]
        ratio = exact["mse"] / exact["mse_floor"]
        too_low = int((means["printed_mse"] + _ROUNDING < means["mse_floor"]).sum())
        return (
            f"Tables A1 to A4: our MSE of a continuous mean is {ratio.min():.2f} to {ratio.max():.2f} times "
            f"its closed form. Of the {len(means)} printed MSEs of a mean, {too_low} are below the least "
            "that an unbiased estimate can have."
        )

    def _application(self) -> str:
        def both(name: str) -> str:
            return " and ".join(
                str(getattr(part.bootstrap, name) or "none") for part in self.applications.values()
            )

        rho = " and ".join(f"{abs(part.bootstrap.full):.2f}" for part in self.applications.values())
        return (
            f"Section 4, on simulated continuous and binary ratings: task effects correlate {rho} with the "
            f"reference. The workers needed are {both('matching')} by the paper's bootstrap rule (printed: "
            f"34 and 36), and {both('sufficient')} by ours, which a wide band cannot pass."
        )

    def summary(self) -> str:
        return "\n".join(self.findings().values())

    def to_dict(self) -> dict[str, Any]:
        tables = {name: table for name, table in self.tables().items() if name.startswith(("table", "appl"))}
        head = {name: getattr(self, name) for name in ("replicates", "seed", "data_sets", "failures")}
        return plain({"paper": "ratings", **head, "findings": self.findings(), "tables": tables})


def reproduce_ratings(
    replicates: int | None = None,
    *,
    seed: int = 0,
    execution: Execution | None = None,
    progress: Progress | None = None,
) -> RatingsReproduction:
    """Rerun the paper. Its 100 replicates make 768,000 data sets; the bootstrap has ten resamples to each."""
    replicates = whole(REPLICATES if replicates is None else replicates, "replicates", 1, MAX_REPLICATES)
    cells, questions = grid(), growths()
    resamples = min(RESAMPLES, 10 * replicates)
    # The curves of Table 2 need ten replicates to show their error, and gain little past a thousand.
    grown = min(max(replicates, 10), 1000)
    fits = [
        len(cells) * replicates,
        len(questions) * len(SIZES) * grown,
        *[_PANEL_SIZES * resamples] * len(SCALES),
    ]

    def part(number: int) -> Progress | None:
        before, own = sum(fits[:number]), fits[number]
        return progress and (lambda done, total: progress(before + own * done // total, sum(fits)))

    outcome = run(recover, cells, replicates, seed=seed, execution=execution, progress=part(0))
    study = by_scenario(study_table(cells, outcome))
    # The checkpoint is the study's. The other parts take seconds.
    unsaved = replace(execution or Execution(), checkpoint=None)
    curves = dict(
        zip(questions, mse_curves([*questions.values()], grown, seed, unsaved, part(1)), strict=True)
    )
    applications = {
        str(scale): application(scale, resamples, seed, unsaved, part(number))
        for number, scale in enumerate(SCALES, 2)
    }
    return RatingsReproduction(
        replicates=replicates,
        seed=seed,
        study=study,
        failures=outcome.failures,
        table_1=table_1(),
        table_2=table_2(curves),
        appendix=appendix(study),
        utilities=utilities(curves),
        applications=applications,
    )


def application(
    scale: ExampleScale, resamples: int, seed: int, execution: Execution, progress: Progress | None
) -> Application:
    """Section 4, on ratings simulated from the paper's estimates: we found no public copy of its data."""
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
