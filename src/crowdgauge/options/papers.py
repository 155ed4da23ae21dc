"""The source papers' own ways to size a study: the utility of Fernández et al., and the grid of Zaveri et al."""
# fmt: off

from typing import Literal

from .option import Options, option

CostShape = Literal["exponential", "power", "linear"]


class UtilityOptions(Options):
    utility: CostShape = option("The shape of the utility's cost at size r: exp(weight × r) - 1, "
        "(weight × r) ** exponent, or weight × r.", "exponential", argument="cost")
    utility_weight: float = option("How fast that cost grows.", 0.075, argument="weight", above=0, most=100)
    utility_exponent: float = option("The exponent of a power cost.", 2.0, argument="exponent", above=0, most=20)
    utility_worth: float | None = option("Units of cost for a unit of MSE. By default an error of 1% of one rating's "
        "SD is worth one.", argument="worth", above=0)
    utility_of: str = option("Whose error counts: that of one parameter, or their average.", "average", argument="of",
        choices=("average", "mean", "task_sd", "worker_sd", "residual_sd", "task_effects", "worker_effects"))


class GridOptions(Options):
    grid: bool = option("Simulate every combination of the three lists below.", False)
    grid_workers: tuple[int, ...] | None = option("The pool sizes to try, such as 30,60,120. By default, the design's.",
        argument="workers")
    grid_screen_shares: tuple[float, ...] = option("The screening shares to try. One-stage designs are always "
        "included.", (0.05, 0.1, 0.2, 0.3, 0.5), argument="screen_shares")
    grid_workers_per_task: tuple[int, ...] = option("The answers per task to try.", (1, 3, 5, 7, 9),
        argument="workers_per_task")
