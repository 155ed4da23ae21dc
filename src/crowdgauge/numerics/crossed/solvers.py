"""Which solver serves each evaluation."""

from ..arrays import Floats
from .dense import DenseSystem
from .layout import Layout
from .system import System

MOST_DENSE_COLUMNS = 3000

_ROUGH_STRIDE = 0.01
_MOST_ROUGH_EVALUATIONS = 8


class Solver:
    """Dense factors cost the cube of the columns, and conjugate gradients a few passes over the links.

    Up to `MOST_DENSE_COLUMNS` the answer comes from the dense solver, though the iterative one takes the
    first long steps where it is cheaper. `exact` forces one solver throughout.
    """

    def __init__(self, layout: Layout, exact: bool | None) -> None:
        self._ends_dense = layout.n_random <= MOST_DENSE_COLUMNS if exact is None else exact
        dear = (
            exact is None and not layout.pairs and layout.n_random**3 > 1e8 + 6000 * len(layout.link_column)
        )
        self._rough_left = _MOST_ROUGH_EVALUATIONS if dear and self._ends_dense else 0

    def approach(self, stride: float) -> bool:
        """Choose for the evaluation after a step of this length. Returns whether the search may end there."""
        self._rough_left = max(self._rough_left - 1, 0) if stride > _ROUGH_STRIDE else 0
        return not self._rough_left

    def system(self, layout: Layout, weight: Floats, pivot: Floats, precision: Floats) -> System:
        if self._ends_dense and not self._rough_left:
            return DenseSystem(layout, weight, pivot, precision)
        from .iterative import IterativeSystem

        return IterativeSystem(layout, weight, pivot, precision)
