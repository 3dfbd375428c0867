"""Plots of what was fitted: the boundary and the cost history."""

import numpy as np
from matplotlib.axes import Axes

from logitserve.model.fitted import FittedModel
from logitserve.model.numerics import Floats, logit, sigmoid
from logitserve.report.crowd import Spread, draw_people, draw_piles, people_among
from logitserve.report.drawing import (
    FAINT,
    INK,
    NEGATIVE,
    POSITIVE,
    Key,
    Plot,
    as_numbers,
    as_percent,
    as_svg,
    new_axes,
)
from logitserve.report.words import chance_of, class_names, in_words, quoted_classes, units
from logitserve.training.pipeline import Training

_GRID = 160


def class_keys(model: FittedModel) -> list[Key]:
    no, yes = class_names(model.artifact.target)
    return [Key(yes, POSITIVE), Key(no, NEGATIVE)]


def boundary_plots(training: Training) -> list[Plot]:
    """The fitted boundary and, under a penalty, those of a weaker and a stronger one."""
    model, data = training.model, training.fit.design.data
    spreads = {
        row: Spread.of(model.encoding.numeric[row], data.cases.numbers[row], data.mass)
        for row in _telling_inputs(model)
    }
    if not spreads:
        return []
    fits = {"Training rows and the decision boundary": training.fit.theta}
    for l2, theta in training.other_penalties.items():
        word = "weaker" if l2 < model.artifact.l2 else "stronger"
        fits[f"With a {word} penalty: lambda {l2:.3g}"] = theta
    return [_boundary(training, spreads, theta, title) for title, theta in fits.items()]


def _telling_inputs(model: FittedModel) -> list[int]:
    """The two strongest numbers, those that take many values first."""
    numeric = model.encoding.numeric
    ranks = {entry.input: rank for rank, entry in enumerate(model.artifact.influence)}

    def dullness(row: int) -> tuple[bool, int]:
        item = numeric[row]
        few = item.whole and item.training_range[1] - item.training_range[0] <= 4
        return few, ranks[item.name]

    return sorted(sorted(range(len(numeric)), key=dullness)[:2])


def _boundary(training: Training, spreads: dict[int, Spread], theta: Floats, title: str) -> Plot:
    model, data = training.model, training.fit.design.data
    encoding, threshold = model.encoding, model.artifact.threshold
    items, spans = [x.item for x in spreads.values()], [x.span for x in spreads.values()]
    padded = [(low - 0.04 * (high - low), high + 0.04 * (high - low)) for low, high in spans]
    grids = np.meshgrid(*(np.linspace(*span, _GRID) for span in padded))
    cases = model.score_one(model.typical)[0].repeated(grids[0].size)
    cases.numbers[list(spreads)] = [grid.ravel() for grid in grids]
    logits = encoding.encode(cases).times(encoding.widen(theta)).reshape(grids[0].shape)

    values = [data.cases.numbers[row] for row in spreads]
    given = np.all([item.on_the_line(x) for item, x in zip(items, values, strict=True)], axis=0)
    within = [(x >= low) & (x <= high) for x, (low, high) in zip(values, padded, strict=True)]
    shown = given & np.all(within, axis=0)
    places, outcomes = [x[shown] for x in values], data.outcomes[shown]
    mass = None if data.mass is None else data.mass[shown]

    axes, yes = new_axes(), quoted_classes(model)[1]
    if len(items) == 1:
        draw_piles(axes, places[0], outcomes, mass, spans[0])
        axes.plot(grids[0], sigmoid(logits), color=INK)
        axes.axhline(threshold, color=FAINT, linestyle=":")
        as_percent(axes.yaxis)
        said = [
            f"The bars show where the {units(model)} of each outcome are. The curve is the "
            f"model's chance: above the dotted line, it predicts {yes}."
        ]
    else:
        said = [_contours(axes, grids[0], grids[1], logits, threshold)]
        said += [draw_people(axes, places[0], places[1], outcomes, mass)] if shown.any() else []
        axes.set_ylim(*padded[1])
        as_numbers(axes.yaxis, *padded[1], items[1].whole, room=200)
    axes.set_xlim(*padded[0])
    as_numbers(axes.xaxis, *padded[0], items[0].whole, room=32)
    if len(encoding.inputs) > len(items):
        said.append("Other inputs are held at typical values, so this is only one view.")
    lacking = in_words([item.name for item in items if item.optional or item.codes] or [""], "or")
    for rows, why in (
        (~given, f"with no value for {lacking}"),
        (given & ~shown, "beyond the edge"),
    ):
        if count := people_among(data, rows):
            said.append(f"Not drawn: {count:,} of the {units(model)}, {why}.")
    y = items[1].name if len(items) > 1 else chance_of(model)
    return Plot(title, " ".join(said), items[0].name, y, as_svg(axes), class_keys(model))


def _contours(axes: Axes, x: Floats, y: Floats, logits: Floats, threshold: float) -> str:
    others = [p for p in (0.1, 0.9) if abs(logit(p) - logit(threshold)) > 1]
    crossed = [p for p in (threshold, *others) if logits.min() < logit(p) < logits.max()]
    for chance in crossed:
        width, dashes = (1.8, "-") if chance == threshold else (0.7, "--")
        axes.contour(x, y, logits, [logit(chance)], colors=INK, linewidths=width, linestyles=dashes)
    said = f"The chance stays {'above' if logits.min() > logit(threshold) else 'below'} "
    said += f"{100 * threshold:.3g}% all over this plot, so there is no boundary to draw."
    if threshold in crossed:
        said = (
            f"On the solid line the chance is {100 * threshold:.3g}%, and the prediction changes. "
            "The better it parts the two colours, the better the model."
        )
    dashed = [f"{chance:.0%}" for chance in crossed if chance != threshold]
    return said + (f" Dashes mark a chance of {in_words(dashed, 'or')}." if dashed else "")


def cost_plot(training: Training) -> Plot:
    history, artifact = training.fit.cost_history, training.model.artifact
    axes = new_axes()
    axes.plot(history, color=POSITIVE, marker="o" if len(history) < 60 else "", markersize=3.5)
    as_numbers(axes.xaxis, 0, max(len(history) - 1, 1), whole=True)
    if np.ptp(history) < 0.01 * history[-1]:  # a refit starts at its answer, or next to it
        axes.set_ylim(0.98 * history[-1], 1.02 * history[-1])
    ending = "converged" if artifact.converged else "stopped short of the optimum"
    caption = (
        "The fit's error at each step, which should end level. "
        f"The {artifact.solver} solver {ending}, at a cost of {history[-1]:.6f}."
    )
    y = "cost, with Firth's penalty" if artifact.method == "firth" else "cost"
    return Plot("Cost history", caption, "step", y, as_svg(axes))
