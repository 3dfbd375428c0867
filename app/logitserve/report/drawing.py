"""The look of the report's plots, and their conversion to SVG.

A plot holds only marks and numbers. Its names are the page's own text, which wraps.
"""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

POSITIVE, NEGATIVE, INK, FAINT = "#1668b0", "#e8850c", "#1c2530", "#8b96a3"

_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.image_inline": True,
    "svg.hashsalt": "logitserve",
    "savefig.dpi": 200,
    "font.family": "sans-serif",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "grid.color": "#e9edf1",
    "axes.axisbelow": True,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
}


class Key(NamedTuple):
    """An entry of a legend."""

    name: str
    colour: str
    mark: Literal["dot", "solid", "dashed", "dotted"] = "dot"


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    x: str
    y: str
    svg: str
    keys: Sequence[Key] = ()


@contextmanager
def plot_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_figure() -> Figure:
    """Small enough for its text to be read on a phone."""
    return Figure(figsize=(4.4, 3.0), layout="constrained")


def new_axes() -> Axes:
    return new_figure().add_subplot()


def as_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:z.6g}%"))


def as_numbers(axis: Axis, low: float, high: float, whole: bool, room: int = 36) -> None:
    """As many ticks as leave a space between their labels, in `room` characters."""
    for most in range(7, 0, -1):
        locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1)
        ticks = [x for x in locator.tick_values(low, high) if low <= x <= high]
        names = [f"{x:z,.12g}" if max(-low, high) >= 1e4 else f"{x:z.12g}" for x in ticks]
        if len(names) * (max(map(len, names), default=0) + 2) <= room:
            break
    axis.set_ticks(ticks, names)


def as_svg(axes: Axes) -> str:
    figure, text = axes.get_figure(root=True), io.StringIO()
    assert figure is not None
    metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
    figure.savefig(text, format="svg", metadata=metadata)
    svg = text.getvalue()
    # matplotlib's style rule is for every element, and inline it would reach the whole page.
    return re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
