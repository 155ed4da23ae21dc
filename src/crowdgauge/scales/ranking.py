"""Several items from best to worst, with ties or without."""

from typing import Any

from ..numerics.arrays import Ints
from .items import ItemScale
from .scale import parameters


class Ranking(ItemScale):
    noun, prompt, judgement = "rankings", "Rank several items", "ranking"
    states_ties, set_sizes = True, (2, 100)
    usual_crowd = parameters(
        items=10,
        item_sd=1.0,
        prompts=20,
        prompt_sd=0.5,
        task_sd=0.0,
        worker_sd=0.3,
        position_bias=0.0,
        set_size=4,
    )

    def answers(self, places: Ints) -> dict[str, Any]:
        return {"rank": places + 1}


SCALE = Ranking("ranking")
