"""Coefficients and shares as text that never rounds "nearly" to "all" or "none"."""

import math

from ..results import Interval


def coefficient(value: float) -> str:
    """Two decimals, or three where two would show a near miss as 1."""
    if math.isnan(value):
        return "n/a"
    if 0.995 <= abs(value) < 1 - 1e-9:
        return f"{math.copysign(min(abs(value), 0.999), value):.3f}"
    return f"{round(value, 2) + 0.0:.2f}"


def bounded(row: Interval) -> str:
    """A coefficient with its interval, if it has one."""
    if math.isnan(row.low):
        return coefficient(row.estimate)
    return f"{coefficient(row.estimate)} (95% interval {coefficient(row.low)} to {coefficient(row.high)})"


def percent(share: float) -> str:
    """A whole percentage, with a decimal near either end."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1 - 1e-9:
        return "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.095 or 0.99 < share < 1 - 1e-9 else f"{share:.0%}"
