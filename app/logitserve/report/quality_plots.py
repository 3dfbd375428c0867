"""Plots of how predictions compare with outcomes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from logitserve.evaluation.audit import Groups
from logitserve.evaluation.quality import Ranked
from logitserve.model.fitted import FittedModel
from logitserve.model.metrics import Quality
from logitserve.model.numerics import Z_95, Flags, Floats, logit, sigmoid
from logitserve.report.drawing import (
    FAINT,
    INK,
    MOST_DOTS,
    NEGATIVE,
    POSITIVE,
    Plot,
    draw_rows,
    finish,
    label,
    new_axes,
)
from logitserve.report.sections import class_names, figure

_MOST_GROUPS = 40


def sigmoid_plot(logits: Floats, outcomes: Flags, model: FittedModel) -> Plot:
    axes = new_axes("logit", "probability, and outcome")
    edge = float(np.clip(np.abs(logits).max(), 4, 15))
    shown = logits.clip(-edge, edge)
    # Spread a little about 0 and 1, or the rows would hide one another.
    heights = outcomes + np.random.default_rng(0).uniform(-0.04, 0.04, len(logits))
    drawn = draw_rows(axes, shown, heights, outcomes, class_names(model.artifact.target))
    curve = np.linspace(-edge, edge, 200)
    axes.plot(curve, sigmoid(curve), color=INK)
    axes.axvline(logit(model.artifact.threshold), color=FAINT, linestyle=":")
    axes.set(xlim=(-1.05 * edge, 1.05 * edge), ylim=(-0.08, 1.08))
    caption = f"{drawn} Rows to the right of the dotted line are predicted positive."
    if (shown != logits).any():
        caption += f" Logits beyond {edge:g} are drawn at the edge."
    return finish(axes, "Outcomes on the sigmoid", caption)


def _unit_square(x: str, y: str) -> Axes:
    axes = new_axes(x, y)
    axes.plot([0, 1], [0, 1], color=FAINT, linestyle=":", linewidth=1)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return axes


def roc_plot(curves: dict[str, tuple[tuple[Ranked, Ranked], Quality]]) -> list[Plot]:
    if any(quality.auc is None for _, quality in curves.values()):
        return []
    axes = _unit_square("false positive rate", "true positive rate")
    for (name, (sides, quality)), colour in zip(curves.items(), (POSITIVE, FAINT), strict=False):
        logits = np.sort(np.concatenate([side.logits for side in sides]))
        cuts = np.append(logits[:: len(logits) // MOST_DOTS + 1], np.inf)
        x, y = (1 - side.below(side.logits.searchsorted(cuts)) / side.total for side in sides)
        axes.plot(x, y, color=colour, label=f"{name}: AUC {figure(quality.auc, '.3f')}")
    axes.legend(loc="lower right")
    return [finish(axes, "ROC curve", "Each point is a threshold. The dotted line is guessing.")]


def calibration_plot(quality: Quality, rows_are: str) -> Plot:
    axes = _unit_square("predicted", "observed")
    rows, predicted, observed = np.array(
        [(part.rows, part.predicted, part.observed) for part in quality.calibration.curve]
    ).T
    # Wilson's interval, which stays sensible at rates of 0 and 1.
    extra = Z_95**2 / rows
    middle = (observed + extra / 2) / (1 + extra)
    margin = np.sqrt(extra * observed * (1 - observed) + extra**2 / 4) / (1 + extra)
    axes.vlines(predicted, middle - margin, middle + margin, color=POSITIVE, alpha=0.35)
    axes.plot(predicted, observed, "o-", color=POSITIVE, markersize=4)
    caption = "Bands of equally many rows, with 95% intervals. The dotted line is the ideal."
    return finish(axes, f"Calibration, {rows_are}", caption)


def groups_plot(groups: Groups) -> list[Plot]:
    shown = sorted(groups.shown, key=lambda group: -group.rows)[:_MOST_GROUPS]
    if not shown:
        return []
    axes = new_axes("share of positive outcomes", "", (8.8, 1.2 + 0.25 * len(shown)))
    places = range(len(shown))
    observed, predicted = [x.observed_rate for x in shown], [x.predicted_rate for x in shown]
    axes.hlines(places, observed, predicted, color=FAINT)
    axes.plot(observed, places, "o", color=POSITIVE, label="observed")
    axes.plot(predicted, places, "D", color=NEGATIVE, markerfacecolor="none", label="predicted")
    axes.set_yticks(places, [label(group.group) for group in shown])
    axes.set(ylim=(len(shown) - 0.4, -0.6), xlim=(0, None))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    caption = "Largest group first. A gap means that the model is off for that group as a whole."
    return [finish(axes, f"Observed and predicted, by {groups.by}", caption, wide=True)]
