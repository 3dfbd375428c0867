"""The ratios as one chart."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.results import Comparison


def draw(comparisons: list[Comparison], path: Path) -> None:
    figure = Figure(figsize=(9, 1 + 0.3 * len(comparisons)), layout="constrained")
    axes, places = figure.add_subplot(), range(len(comparisons))
    colours = ["#d9730d" if x.ratio < 1 else "#1668b0" for x in comparisons]
    axes.barh(places, [x.ratio - 1 for x in comparisons], left=1, color=colours, height=0.6)
    for place, item in enumerate(comparisons):
        axes.text(max(item.ratio, 1) * 1.06, place, f"{item.ratio:.1f}x", va="center")
    axes.set_xscale("log")
    axes.set_xticks([1, 2, 3, 5, 10, 20, 50], ["1x", "2x", "3x", "5x", "10x", "20x", "50x"])
    axes.minorticks_off()
    axes.set_yticks(places, [item.work.replace("`", "") for item in comparisons])
    axes.set_ylim(len(comparisons) - 0.4, -0.6)
    axes.set_xlabel("against the fastest peer; orange is a loss")
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "ratios"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
