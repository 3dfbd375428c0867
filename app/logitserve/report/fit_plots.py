"""Plots of what was fitted: the boundary, the odds ratios and the cost history."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from logitserve.model.cases import Cases
from logitserve.model.factors import Hat, Value
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import NumberInput
from logitserve.model.numerics import Z_95, Floats, logit, sigmoid
from logitserve.report.drawing import FAINT, INK, POSITIVE, Plot, draw_rows, finish, label, new_axes
from logitserve.report.sections import class_names
from logitserve.training.pipeline import Training

_GRID = 160
_MOST_ODDS_RATIOS = 45


def boundary_plots(training: Training) -> list[Plot]:
    """The fitted boundary and, under a penalty, those of a weaker and a stronger one."""
    if not training.model.encoding.numeric:
        return []
    rows = _telling_inputs(training.model)
    plots = [
        _boundary(training, rows, training.fit.theta, "Training rows and the decision boundary")
    ]
    for l2, theta in training.other_penalties.items():
        word = "weaker" if l2 < training.model.artifact.l2 else "stronger"
        plots.append(_boundary(training, rows, theta, f"With a {word} penalty: lambda {l2:.3g}"))
    return plots


def _telling_inputs(model: FittedModel) -> list[int]:
    """The two numeric inputs that move the logit most, those with more than two values first."""
    numeric, theta = model.encoding.numeric, model.theta

    def interest(row: int) -> tuple[bool, float]:
        item = numeric[row]
        is_flag = item.whole and item.training_range[1] - item.training_range[0] <= 1
        return not is_flag, abs(theta.get(item.name, 0.0)) * item.sd

    return sorted(sorted(range(len(numeric)), key=interest)[-2:])


def _padded(item: NumberInput) -> Floats:
    low, high = item.training_range
    margin = 0.04 * (high - low) or 1.0
    return np.linspace(low - margin, high + margin, _GRID)


def _boundary(training: Training, rows: list[int], theta: Floats, title: str) -> Plot:
    model, design = training.model, training.fit.design
    encoding, threshold = model.encoding, model.artifact.threshold
    items = [encoding.numeric[row] for row in rows]
    grids = np.meshgrid(*map(_padded, items))
    cases: Cases = model.score_one(model.typical)[0].repeated(grids[0].size)
    cases.numbers[rows] = [grid.ravel() for grid in grids]
    logits = encoding.encode(cases).times(encoding.widen(theta)).reshape(grids[0].shape)
    x, classes = design.cases.numbers[rows[0]], class_names(model.artifact.target)
    if len(rows) == 1:
        axes = new_axes(items[0].name, "probability")
        drawn = draw_rows(axes, x, design.outcomes.astype(float), design.outcomes, classes)
        axes.plot(grids[0], sigmoid(logits), color=INK)
        axes.axhline(threshold, color=FAINT, linestyle=":")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        lines = "The curve is the model's probability, and the dotted line its threshold."
    else:
        axes = new_axes(items[0].name, items[1].name)
        drawn = draw_rows(axes, x, design.cases.numbers[rows[1]], design.outcomes, classes)
        lines = _contours(axes, grids[0], grids[1], logits, threshold)
    held = " Other inputs are held at typical values, so rows need not fall on their own side."
    return finish(axes, title, f"{drawn} {lines}{held * (len(encoding.inputs) > len(rows))}")


def _contours(axes: Axes, x: Floats, y: Floats, logits: Floats, threshold: float) -> str:
    crossed = [p for p in sorted({0.1, threshold, 0.9}) if logits.min() < logit(p) < logits.max()]
    for chance in crossed:
        width, dashes = (1.8, "-") if chance == threshold else (0.7, "--")
        lines = axes.contour(
            x, y, logits, [logit(chance)], colors=INK, linewidths=width, linestyles=dashes
        )
        for text in axes.clabel(lines, fmt={logit(chance): f"{chance * 100:.3g}%"}, fontsize=8):
            text.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 1, "alpha": 0.7})
    axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    if threshold not in crossed:
        return "The probability does not cross the threshold in this plane."
    return f"On the solid line the probability is the threshold, {threshold * 100:.3g}%."


def odds_ratio_plot(model: FittedModel) -> list[Plot]:
    numeric = {item.name: item for item in model.encoding.numeric}
    entries = []
    for term, row in zip(model.encoding.terms[1:], model.terms[1:], strict=True):
        slope = any(isinstance(factor, Value | Hat) for factor in term.factors)
        if len(term.factors) > 1 or (slope and not model.spec.is_flat(*term.inputs)):
            continue  # it means nothing without the input's other terms
        step = _round_step(numeric[term.name]) if slope else 1.0
        name = label(term.name) + (f" (+{step:g})" if slope else "")
        entries.append((name, row.coefficient * step, Z_95 * row.se * step, abs(row.z)))
    if not entries:
        return []
    cut = sorted(entry[3] for entry in entries)[-_MOST_ODDS_RATIOS:][0]
    shown = [entry for entry in entries if entry[3] >= cut][:_MOST_ODDS_RATIOS]
    axes = new_axes("odds ratio, on a log scale", "", (8.8, 0.8 + 0.2 * len(shown)))
    for place, (_, log_odds, margin, _) in enumerate(shown):
        colour = POSITIVE if abs(log_odds) > margin else FAINT
        axes.add_line(Line2D([log_odds - margin, log_odds + margin], [place] * 2, color=colour))
        axes.plot(log_odds, place, "o", color=colour, markersize=4)
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.set_yticks(range(len(shown)), [entry[0] for entry in shown])
    axes.set_ylim(len(shown) - 0.4, -0.6)
    _label_as_odds(axes)
    caption = (
        "With 95% intervals; grey ones include 1. A number's ratio is for the step in brackets, "
        "and a level's is against its category's reference level."
    )
    if len(shown) < len(entries):
        caption += f" These are the {len(shown)} clearest of {len(entries)} terms."
    return [finish(axes, "Odds ratios", caption, wide=True)]


def _round_step(item: NumberInput) -> float:
    """A power of ten near the input's standard deviation."""
    return float(max(10.0 ** round(math.log10(item.sd)), item.whole))


def _label_as_odds(axes: Axes) -> None:
    low, high = np.clip(axes.get_xlim(), -700, 700) / math.log(10)
    if high - low > 4:
        ticks = 10.0 ** np.asarray(MaxNLocator(8, integer=True).tick_values(low, high)).clip(
            -300, 300
        )
    else:
        steps = (1, 2, 5) if high - low > 0.8 else (1, 1.1, 1.25, 1.5, 2, 3, 5, 7, 8, 9)
        ticks = np.array([step * 10.0**power for power in range(-4, 5) for step in steps])
    axes.set_xticks([math.log(tick) for tick in ticks if low <= math.log10(tick) <= high])
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{math.exp(min(value, 700)):.4g}")
    )


def cost_plot(training: Training) -> Plot:
    history, fit = training.fit.cost_history, training.fit
    axes = new_axes(
        "step",
        "cost, with Firth's penalty" if training.model.artifact.method == "firth" else "cost",
    )
    axes.plot(history, color=POSITIVE, marker="o" if len(history) < 60 else "", markersize=3.5)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ending = "converged" if fit.converged else "stopped short of the optimum"
    caption = (
        f"The {training.model.artifact.solver} solver {ending}, at a cost of {history[-1]:.6f}."
    )
    return finish(axes, "Cost history", caption)
