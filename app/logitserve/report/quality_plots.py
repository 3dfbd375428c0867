"""Plots of how predictions compare with outcomes."""

import numpy as np
from matplotlib.axes import Axes

from logitserve.evaluation.calibration import band_intervals
from logitserve.evaluation.quality import Ranked
from logitserve.model.fitted import FittedModel
from logitserve.model.metrics import Quality
from logitserve.model.numerics import Flags, Floats, logit, sigmoid
from logitserve.report.crowd import draw_piles
from logitserve.report.drawing import (
    FAINT,
    INK,
    POSITIVE,
    Key,
    Plot,
    as_numbers,
    as_percent,
    as_svg,
    new_axes,
)
from logitserve.report.fit_plots import class_keys
from logitserve.report.words import chance_of, figure, quoted_classes, units

_MOST_CUTS = 2000


def sigmoid_plot(logits: Floats, outcomes: Flags, mass: Floats | None, model: FittedModel) -> Plot:
    axes, edge = new_axes(), float(np.clip(np.abs(logits).max(), 4, 10))
    draw_piles(axes, logits, outcomes, mass, (-edge, edge))
    curve = np.linspace(-edge, edge, 200)
    axes.plot(curve, sigmoid(curve), color=INK, clip_on=False)
    axes.axvline(logit(model.artifact.threshold), color=FAINT, linestyle=":")
    as_percent(axes.yaxis)
    as_numbers(axes.xaxis, -edge, edge, whole=True)
    caption = (
        f"The curve turns a score into a chance. The bars show the scores of the {units(model)} "
        "with each outcome: the less the colours share, the better. Right of the dotted line, "
        f"the model predicts {quoted_classes(model)[1]}."
    )
    if np.abs(logits).max() > edge:
        caption += f" Scores beyond {edge:g} are drawn at the edge."
    x, y = "the model's score (logit)", chance_of(model)
    return Plot("Outcomes on the sigmoid", caption, x, y, as_svg(axes), class_keys(model))


def _square(top: float = 1.0) -> Axes:
    axes = new_axes()
    axes.plot([0, top], [0, top], color=FAINT, linestyle=":", linewidth=1.2)
    axes.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
    as_percent(axes.xaxis)
    as_percent(axes.yaxis)
    return axes


def roc_plot(
    curves: dict[str, tuple[tuple[Ranked, Ranked], Quality]], model: FittedModel
) -> list[Plot]:
    if any(quality.auc is None for _, quality in curves.values()):
        return []
    axes = _square()
    keys: list[Key] = []
    for (name, (sides, quality)), colour in zip(curves.items(), (POSITIVE, FAINT), strict=False):
        logits = np.sort(np.concatenate([side.logits for side in sides]))
        cuts = np.append(logits[:: len(logits) // _MOST_CUTS + 1], np.inf)
        x, y = (1 - side.below(side.logits.searchsorted(cuts)) / side.total for side in sides)
        axes.plot(x, y, color=colour, zorder=3 - len(keys))
        keys.append(Key(f"{name}: AUC {figure(quality.auc, '.3f')}", colour, "solid"))
    no, yes = quoted_classes(model)
    caption = (
        f"Lowering the threshold finds more of the {yes}, and raises more false alarms. "
        "The nearer the top left corner, the better. The dotted line is guessing."
    )
    across, up = f"false alarms: share of {no} taken for {yes}", f"share of {yes} found"
    return [Plot("ROC curve", caption, across, up, as_svg(axes), keys)]


def calibration_plot(quality: Quality, model: FittedModel, rows_are: str, worth: float = 1) -> Plot:
    predicted, observed = np.array([(x.predicted, x.observed) for x in quality.calibration.curve]).T
    lower, upper = band_intervals(quality.calibration, worth)
    axes = _square(min(1.0, 1.1 * float(max(predicted.max(), upper.max()))))
    axes.vlines(predicted, lower, upper, color=POSITIVE, alpha=0.35, linewidth=2)
    axes.plot(predicted, observed, "o", color=POSITIVE, markersize=4.5)
    caption = (
        f"Each dot is a band of {units(model)} with similar chances. The nearer the dotted line, "
        "the better. A bar that reaches the line is off by no more than luck explains."
    )
    y = f"share that turned out {quoted_classes(model)[1]}"
    return Plot(f"Calibration, {rows_are}", caption, "the chance it gave", y, as_svg(axes))
