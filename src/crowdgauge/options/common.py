"""What many functions take."""
# fmt: off

from typing import Any

from .option import Options, option
from .price import USUAL_PRICE


class SeedOptions(Options):
    seed: int = option("Seeds the random draws. The same seed gives the same result.", 0,
        "Seed of the simulation", least=0)


class CommonOptions(SeedOptions):
    ratings: Any = option("The ratings, from `read_ratings` or `simulate`.")
    design: Any = option("A `Design`: how many tasks, workers and answers.")
    crowd: Any = option("A `Crowd`: what you believe about the tasks and workers.")
    fit: Any = option("The `fit` of these ratings, to save fitting them again.")
    result: Any = option("What a function such as `analyze`, `compare` or `plan` returned.")
    price: Any = option("The pay for one answer, or a `Pricing` with fees, hourly pay and losses.", USUAL_PRICE)
    execution: Any = option("An `Execution`: the cores, cluster and checkpoint to use.")
    progress: Any = option("A function that is called with the work done and the total.")


class ExecutionOptions(Options):
    cores: int | None = option("The most cores to use; all by default. A job of a few seconds uses one.")
    cluster: str | None = option("A dask scheduler's address, such as tcp://127.0.0.1:8786; in Python also a client.")
