"""The registry of scales. It loads no numerical library, because `--help` lists their names."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Literal, get_args

from ..checks import one_of

if TYPE_CHECKING:
    from .scale import Scale

ScaleName = Literal["choice", "multi", "binary", "ordinal", "continuous", "pairs", "ranking", "best_worst"]
"""Each is a module of this package, whose `SCALE` is the scale."""


@cache
def scale_named(name: str, field: str = "scale") -> "Scale":
    """The scale that `name` spells. `field` is the option that gave it."""
    return import_module(f".{one_of(name, field, get_args(ScaleName))}", __name__).SCALE


def scales(can: Callable[["Scale"], object] = lambda scale: True) -> tuple["Scale", ...]:
    """Every scale, or those with a capability."""
    return tuple(filter(can, map(scale_named, get_args(ScaleName))))
