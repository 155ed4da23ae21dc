"""The look that every figure shares, and how a figure becomes a file."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal

from matplotlib import style
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

# Okabe and Ito's palette stays distinct under the common colour-vision deficiencies.
BLUE, ORANGE, GREEN, PURPLE, SKY, RED = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED)
MARKERS = ("o", "s", "^", "D", "v", "P")
"""Pair these with `COLOURS`, so that series also differ in black and white."""
INK, GREY, PALE = "#1B2733", "#5B6875", "#E3E8ED"

WIDTH = 7.2
"""Inches. A page shows a figure of this width at about its printed size."""

_NARROW_WIDTH = 3.8
_narrow = ContextVar("narrow", default=False)

FigureFormat = Literal["svg", "pdf"]

_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,
    "axes.formatter.useoffset": False,
    "svg.hashsalt": "crowdgauge",
    # Text stays text in an SVG, so the reader's own fonts draw scripts that DejaVu lacks.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 9,
    "text.color": INK,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": PALE,
    "grid.linewidth": 0.6,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "image.cmap": "cividis",
    "savefig.dpi": 200,
}
_UNDATED: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
}


@contextmanager
def _style() -> Iterator[None]:
    with style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


styled = _style()
"""Decorates a drawing function to run in the shared style, leaving the user's own matplotlib settings alone."""


class StyledFigure(Figure):
    """A figure that keeps the style wherever it is drawn: matplotlib makes tick labels only then."""

    draw = styled(Figure.draw)  # type: ignore[assignment]
    savefig = styled(Figure.savefig)  # type: ignore[assignment]

    def _repr_svg_(self) -> str:
        return render(self).decode()


@contextmanager
def narrow() -> Iterator[None]:
    """Figures made inside this are shaped for a phone."""
    token = _narrow.set(True)
    try:
        yield
    finally:
        _narrow.reset(token)


def is_narrow() -> bool:
    return _narrow.get()


def new_figure(height: float) -> Figure:
    """An empty figure, sized in inches. Call it inside a `styled` function."""
    return StyledFigure(figsize=(_NARROW_WIDTH if is_narrow() else WIDTH, height), layout="constrained")


def render(figure: Figure, format: FigureFormat = "svg") -> bytes:
    """The figure as a file. Equal figures give equal bytes."""
    file = io.BytesIO()
    figure.savefig(file, format=format, metadata=_UNDATED[format])
    # Laying out again would cost as much as drawing, and would nudge the axes.
    figure.set_layout_engine("none")
    return file.getvalue()


def label(text: object, most: int = 28) -> str:
    """A user's text cut to fit. Both ends stay, since ids often differ only at the end."""
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text))
    half = (most - 1) // 2
    return shown if len(shown) <= most else f"{shown[:half]}…{shown[-half:]}"


def plain_ticks(axis: Axis) -> None:
    """Write ticks as 0.01 or 20,000. A log axis needs this, because its usual labels are mathtext."""
    if axis.get_scale() == "log":
        low, high = sorted(axis.get_view_interval())
        decades, most = math.log10(high / low), 5 if is_narrow() else 9
        subs = next((subs for subs in ((1, 2, 5), (1, 3)) if len(subs) * decades <= most), (1,))
        axis.set_major_locator(LogLocator(subs=subs))
        axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}".replace("-", "−")))
