"""The search for the best choice design, in three rounds that share no random draws.

The first looks at every design briefly. The second looks at the finalists closely and chooses. The third
measures the chosen ones, so that no reported figure owes anything to the luck that got it chosen.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, product

import numpy as np

from ...checks import real, whole
from ...choice_beliefs import ChoiceBelief
from ...design import Design, require_design
from ...errors import DesignError, LimitError
from ...numerics.arrays import Floats
from ..costs import Pricing
from ..crowds.crowd import Crowd, require_crowd
from ..runner.running import Batch, Execution, Progress, run
from ..simulation.experiment import choice_beliefs
from ..simulation.two_stage import run_trial
from .result import Search
from .rounds import Round

MOST_DESIGNS = 100_000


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
    require_crowd(crowd)
    require_design(design)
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


def search(
    designs: Sequence[Design],
    crowd: Crowd,
    price: Pricing | float = 0.05,
    *,
    budget: float | None = None,
    target: float | None = None,
    replicates: int | None = None,
    paired: bool = True,
    sample: int | None = None,
    seed: int = 0,
    execution: Execution | None = None,
    progress: Progress | None = None,
) -> Search:
    """The best of `designs` by majority accuracy.

    `replicates` and `paired` are for the first round. Paired designs meet the same workers and tasks, which
    makes their differences more precise, but an average over designs less so. `sample` is `run_trial`'s.
    """
    pricing = Pricing.of(price)
    budget = None if budget is None else real(budget, "budget", above=0)
    target = None if target is None else real(target, "target", above=0, below=1)
    costs = {design: pricing.cost(design) for design in designs}
    if budget is not None and (least := min(costs.values())) > budget:
        raise DesignError(f"The cheapest design costs {pricing.money(least)}, over the budget.", "budget")
    beliefs = choice_beliefs(crowd)

    def play(number: int, entrants: Iterable[Design], times: int) -> Round:
        playing = list(entrants)
        outcome = run(
            partial(_trials, beliefs, sample),
            playing,
            times,
            seed=seed,
            keep=number == 2,
            stream=lambda design: f"round {number}" if paired or number else repr(design),
            execution=_with_own_checkpoint(execution, number),
            progress=progress and (lambda done, total: progress(100 * number + 100 * done // total, 300)),
        )
        return Round(playing, np.array([costs[design] for design in playing]), outcome)

    # A small study is cheap to simulate, and one run of it says little.
    smallness = math.ceil(3000 / designs[0].tasks)
    brief = min(max(smallness, 2), 10) if replicates is None else whole(replicates, "replicates")
    close = max(brief, min(max(5 * smallness, 60), 300))
    first = play(0, costs, brief)
    second = play(1, compress(first.designs, first.promising()), close)
    efficient = second.efficient()
    third = play(2, compress(second.designs, efficient), 3 * close)
    picks = (second.choose(efficient & (second.screens == kind), budget, target) for kind in (False, True))
    one_stage, two_stage = (None if pick is None else third.candidate(*pick) for pick in picks)
    gain, pays = third.gain(two_stage.design) if two_stage and not third.screens.all() else (None, None)
    frontier = third.table().sort_values(["cost", "screen_share"], ignore_index=True)
    return Search(
        one_stage, two_stage, gain, pays, frontier, first.table(), pricing, budget, target, int(seed)
    )


def _with_own_checkpoint(execution: Execution | None, number: int) -> Execution | None:
    if execution is None or execution.checkpoint is None:
        return execution
    return replace(execution, checkpoint=f"{execution.checkpoint}.round{number + 1}")


def _trials(beliefs: tuple[ChoiceBelief, ...], sample: int | None, design: Design, batch: Batch) -> Floats:
    figures = np.empty((len(batch), 3))
    for row, (replicate, rng) in enumerate(zip(batch.replicates, batch, strict=True)):
        trial = run_trial(design, beliefs[replicate % len(beliefs)], rng, sample)
        figures[row] = trial.task_accuracy, trial.answer_accuracy, trial.shortfall > 0
    return figures
