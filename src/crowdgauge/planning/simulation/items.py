"""A simulated study of pairs, rankings or best-worst choices."""

import numpy as np

from ...beliefs.items import ItemBelief
from ...numerics.arrays import Ints
from ...numerics.preferences.orders import Orders
from .assignment import assign_workers


def draw_orders(
    belief: ItemBelief, tasks: int, task: Ints, worker: Ints, rng: np.random.Generator
) -> tuple[Orders, Ints, Ints]:
    """The judgements of these workers on these tasks; and each task's prompt and truly best item.

    A task is a random set of items on one prompt. Each worker sees it in an order of their own.
    """
    own = belief.draw_strengths(rng)
    sets, prompt = (
        assign_workers(rng, tasks, belief.items, belief.set_size),
        np.arange(tasks) % belief.prompts,
    )
    strengths = own[sets] + belief.draw_effects(belief.prompt_sd, prompt, sets, rng)
    strengths += rng.normal(0, belief.task_sd, sets.shape)
    shown = task[:, None], np.argsort(rng.random((len(task), belief.set_size)))
    felt = strengths[shown] + belief.draw_effects(belief.worker_sd, worker, sets[shown], rng)
    return (
        Orders(sets[shown], belief.draw_places(felt, rng)),
        prompt,
        sets[np.arange(tasks), strengths.argmax(1)],
    )
