"""Names for the array types that the package passes around, and sums by group."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Texts = NDArray[np.object_]


def sum_by(group: Ints, values: Floats | Ints, size: int = 0) -> Floats:
    """The sum of `values` in each group, for at least `size` groups."""
    return np.asarray(np.bincount(group, values, size), dtype=float)
