"""The search for the best choice design, in three rounds that share no random draws.

The first looks at every design briefly. The second looks at the finalists closely and chooses. The third
measures the chosen ones, so that no reported figure owes anything to the luck that got it chosen.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from ..checks import real, whole
from ..choice_beliefs import ChoiceBelief
from ..design import Design
from ..errors import DesignError, LimitError
from ..numerics.arrays import Flags, Floats, Ints
from ..results import Interval, Z
from .costs import Pricing
from .crowd import Crowd
from .experiment import choice_belief
from .runner import Batch, Execution, Outcome, Progress, run
from .search_result import Candidate, Search
from .two_stage import run_trial

MOST_DESIGNS = 100_000

_FINALIST_LAYERS = 4
_CLEAR_GAIN = 3.0
"""In Monte Carlo errors: useless screening is said to pay about once in a thousand searches."""


def grid_search(
    crowd: Crowd,
    design: Design,
    *,
    workers: Iterable[int] | None = None,
    screen_shares: Iterable[float] = (0.05, 0.1, 0.2, 0.3, 0.5),
    workers_per_task: Iterable[int] = (1, 3, 5, 7, 9),
    price: Pricing | float = 0.05,
    budget: float | None = None,
    target: float | None = None,
    replicates: int | None = None,
    seed: int = 0,
    execution: Execution | None = None,
    progress: Progress | None = None,
) -> Search:
    """Vary the pool, the screening share and the workers per task of `design`, and find the best mix.

    The best is the most accurate within `budget`, or the cheapest that reaches the accuracy `target`.
    """
    designs = grid(design, [design.workers] if workers is None else workers, screen_shares, workers_per_task)
    return search(
        designs,
        crowd,
        price,
        budget=budget,
        target=target,
        replicates=replicates,
        seed=seed,
        execution=execution,
        progress=progress,
    )


def grid(
    base: Design, workers: Iterable[int], screen_shares: Iterable[float], workers_per_task: Iterable[int]
) -> list[Design]:
    """`base` at every combination, with and without screening, but for those that have too few workers."""
    axes = (
        sorted({whole(n, "workers") for n in workers}),
        sorted({0.0, *(real(share, "screen_shares", least=0, most=1) for share in screen_shares)}),
        sorted({whole(n, "workers_per_task") for n in workers_per_task}),
    )
    if math.prod(len(axis) for axis in axes) > MOST_DESIGNS:
        raise LimitError(f"A grid can have at most {MOST_DESIGNS:,} cells. Use fewer values.", "workers")
    designs, refusal = [], "It is empty."
    for pool, share, overlap in product(*axes):
        try:
            designs.append(replace(base, workers=pool, screen_share=share, workers_per_task=overlap))
        except DesignError as error:
            refusal = str(error)
    if not designs:
        raise DesignError(f"No design in the grid is possible. {refusal}", "workers")
    return designs


def evaluate(
    designs: Sequence[Design],
    crowd: Crowd,
    replicates: int,
    name: str,
    *,
    sample: int | None = None,
    seed: int = 0,
    keep: bool = True,
    execution: Execution | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """Task accuracy, answer accuracy, and whether too few workers passed, on the random draws called `name`.

    All designs meet the same workers in a replicate, which makes their differences far more precise.
    """
    beliefs = tuple(draw for draw in crowd.draws if isinstance(draw, ChoiceBelief)) or (choice_belief(crowd),)
    step = partial(_trials, beliefs, sample)
    return run(
        step,
        designs,
        replicates,
        seed=seed,
        keep=keep,
        stream=lambda _: name,
        execution=execution,
        progress=progress,
    )


def search(
    designs: Sequence[Design],
    crowd: Crowd,
    price: Pricing | float = 0.05,
    *,
    budget: float | None = None,
    target: float | None = None,
    replicates: int | None = None,
    final_replicates: int = 100,
    sample: int | None = None,
    seed: int = 0,
    execution: Execution | None = None,
    progress: Progress | None = None,
) -> Search:
    """The best of `designs` by majority accuracy. `replicates` are those of the first round."""
    pricing = price if isinstance(price, Pricing) else Pricing(price)
    budget = None if budget is None else real(budget, "budget", above=0)
    target = None if target is None else real(target, "target", above=0, below=1)
    costs = np.array([pricing.cost(design) for design in designs])
    if budget is not None and costs.min() > budget:
        raise DesignError(
            f"The cheapest design costs {pricing.money(costs.min())}, over the budget.", "budget"
        )
    if replicates is None:
        replicates = int(np.clip(math.ceil(3000 / designs[0].tasks), 2, 10))
    final_replicates = max(
        whole(final_replicates, "final_replicates", least=2), whole(replicates, "replicates")
    )
    screens = np.array([design.strategy == "screening" for design in designs])

    def play(number: int, cells: Ints, times: int) -> Outcome:
        report = progress and (lambda done, total: progress(100 * number + 100 * done // total, 300))
        chosen = [designs[cell] for cell in cells]
        return evaluate(
            chosen,
            crowd,
            times,
            f"round {number}",
            sample=sample,
            seed=seed,
            keep=number > 0,
            execution=execution,
            progress=report,
        )

    first = play(0, np.arange(len(designs)), replicates)
    finalists = np.flatnonzero(_leading(costs, first.mean[:, 0], screens, _FINALIST_LAYERS))
    second = play(1, finalists, final_replicates)
    efficient = _leading(costs[finalists], second.mean[:, 0], screens[finalists], 1)
    winners = finalists[efficient]
    third = play(2, winners, 2 * final_replicates)

    goal = partial(
        _choose, costs[winners], second.mean[efficient, 0], second.error[efficient, 0], budget, target
    )
    picks = [goal(screens[winners] == screened) for screened in (False, True)]
    one_stage, two_stage = (
        None
        if pick is None
        else Candidate(
            designs[winners[pick[0]]],
            costs[winners[pick[0]]],
            third.range(pick[0], 0),
            third.mean[pick[0], 2],
            pick[1],
        )
        for pick in picks
    )
    gain, pays = None, None
    if picks[1] is not None and not screens.all():
        gain, pays = _gain(picks[1][0], costs[winners], third.values[:, :, 0], ~screens[winners])
    frontier = _table(designs, costs, winners, third).sort_values(["cost", "screen_share"], ignore_index=True)
    table = _table(designs, costs, np.arange(len(designs)), first)
    return Search(one_stage, two_stage, gain, pays, frontier, table, pricing, budget, target)


def _trials(beliefs: tuple[ChoiceBelief, ...], sample: int | None, design: Design, batch: Batch) -> Floats:
    figures = np.empty((len(batch), 3))
    for row, (replicate, rng) in enumerate(zip(batch.replicates, batch, strict=True)):
        trial = run_trial(design, beliefs[replicate % len(beliefs)], rng, sample)
        figures[row] = trial.task_accuracy, trial.answer_accuracy, trial.shortfall > 0
    return figures


def _leading(costs: Floats, accuracy: Floats, screens: Flags, layers: int) -> Flags:
    """With and without screening: the designs that beat all cheaper ones, then the next in line."""
    leading = np.zeros(len(costs), dtype=bool)
    order = np.lexsort((-accuracy, costs))
    for _, screened in product(range(layers), (False, True)):
        left = order[~leading[order] & (screens[order] == screened)]
        best_before = np.maximum.accumulate(np.append(-np.inf, accuracy[left]))[:-1]
        leading[left[accuracy[left] > best_before]] = True
    return leading


def _choose(
    costs: Floats, accuracy: Floats, error: Floats, budget: float | None, target: float | None, among: Flags
) -> tuple[int, bool] | None:
    """The design that serves the goal, and whether it reaches the target. None if none is affordable."""
    allowed = among & (costs <= (math.inf if budget is None else budget))
    if not allowed.any():
        return None
    good = allowed & (accuracy - Z * error >= (math.inf if target is None else target))
    reached = target is None or bool(good.any())
    if not good.any():
        # Do not pay for a lead that is smaller than its own error.
        top = np.argmax(np.where(allowed, accuracy, -1))
        good = allowed & (accuracy >= accuracy[top] - error[top])
    return int(np.argmin(np.where(good, costs, np.inf))), reached


def _gain(pick: int, costs: Floats, values: Floats, one_stage: Flags) -> tuple[Interval, bool]:
    """The lead of design `pick` over the best use of the same money in one stage, and whether it is clear.

    That use may split the tasks between two designs. Otherwise a first stage with its own number of workers
    per task would get the credit for merely filling a gap between two prices.
    """
    prices, rivals = costs[one_stage], values[one_stage]
    cost = np.clip(costs[pick], prices.min(), prices.max())
    mixes = []
    for low, high in product(np.flatnonzero(prices <= cost), np.flatnonzero(prices >= cost)):
        weight = 0.0 if low == high else (cost - prices[low]) / (prices[high] - prices[low])
        mixes.append((1 - weight) * rivals[low] + weight * rivals[high])
    lead = values[pick] - max(mixes, key=np.mean)
    mean, error = float(lead.mean()), float(lead.std(ddof=1)) / math.sqrt(len(lead))
    return Interval(mean, mean - Z * error, mean + Z * error), mean > _CLEAR_GAIN * error


def _table(designs: Sequence[Design], costs: Floats, cells: Ints, outcome: Outcome) -> pd.DataFrame:
    axes = ("workers", "screen_share", "workers_per_task", "top_up")
    return pd.DataFrame(
        {
            **{axis: [getattr(designs[cell], axis) for cell in cells] for axis in axes},
            "cost": costs[cells],
            "accuracy": outcome.mean[:, 0],
            "error": outcome.error[:, 0],
            "answer_accuracy": outcome.mean[:, 1],
            "answer_error": outcome.error[:, 1],
            "shortfall": outcome.mean[:, 2],
        }
    )
