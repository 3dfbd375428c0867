"""The look of the report's plots, and their conversion to SVG."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from logitserve.errors import printable
from logitserve.model.numerics import Flags, Floats

POSITIVE, NEGATIVE, INK, FAINT = "#1668b0", "#d9730d", "#1c2530", "#8b96a3"
MOST_DOTS = 2000

_STYLE: Any = {
    "text.parse_math": False,  # a column called $x_1$ is text
    "text.usetex": False,
    "svg.fonttype": "none",  # the reader's own fonts cover every script
    "svg.image_inline": True,
    "svg.hashsalt": "logitserve",
    "font.family": "sans-serif",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    svg: str
    wide: bool


@contextmanager
def plot_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def label(text: str) -> str:
    return printable(text, 44)


def new_axes(x: str, y: str, size: tuple[float, float] = (4.4, 3.6)) -> Axes:
    axes = Figure(figsize=size, layout="constrained").add_subplot()
    axes.set(xlabel=label(x), ylabel=label(y))
    return axes


def finish(axes: Axes, title: str, caption: str, wide: bool = False) -> Plot:
    figure, text = axes.get_figure(root=True), io.StringIO()
    assert figure is not None
    metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
    figure.savefig(text, format="svg", metadata=metadata)
    svg = text.getvalue()
    # matplotlib's style rule is for every element, and inline it would reach the whole page.
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
    return Plot(title, caption, svg, wide)


def draw_rows(axes: Axes, x: Floats, y: Floats, outcomes: Flags, classes: tuple[str, str]) -> str:
    """Rows by class: as dots, or as a density when there are many. Returns words for a caption."""
    styles = [(NEGATIVE, "x"), (POSITIVE, "o")]
    keys = [Line2D([], [], color=colour, marker=mark, linestyle="") for colour, mark in styles]
    names = [printable(name, 30) for name in classes]
    axes.legend(keys, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, handletextpad=0)
    given = ~(np.isnan(x) | np.isnan(y))
    if not given.all():
        x, y, outcomes = x[given], y[given], outcomes[given]
    if len(x) > MOST_DOTS:
        _draw_density(axes, x, y, outcomes)
        return "The rows are drawn as a density: hue is the mix of outcomes, depth their number."
    for (colour, mark), rows in zip(styles, (~outcomes, outcomes), strict=True):
        size = 4.5 if len(x) < 300 else 3
        axes.plot(x[rows], y[rows], mark, color=colour, markersize=size, alpha=0.75)
    return "Each mark is a row."


def _draw_density(axes: Axes, x: Floats, y: Floats, outcomes: Flags) -> None:
    bins = 48
    cells, extent = np.zeros(len(x), int), []
    for values in (y, x):
        low, high = float(values.min()), float(values.max())
        high = high if high > low else low + 1
        cells = cells * bins + np.minimum((values - low) * (bins / (high - low)), bins - 1).astype(
            int
        )
        extent.append((low, high))
    rows, positives = (np.bincount(cells, weights, bins**2) for weights in (None, outcomes))
    share = (positives / np.maximum(rows, 1))[:, None]
    colours = share * to_rgb(POSITIVE) + (1 - share) * to_rgb(NEGATIVE)
    depth = np.where(rows > 0, 0.2 + 0.8 * np.log1p(rows) / np.log1p(rows.max()), 0)
    image = np.column_stack([colours, depth]).clip(0, 1).reshape(bins, bins, 4)
    axes.imshow(
        image, origin="lower", extent=(*extent[1], *extent[0]), aspect="auto", interpolation="none"
    )
