"""A quick look for the curves and pairs that a plain fit clearly lacks."""

import numpy as np

from logitserve.errors import LogitserveError
from logitserve.fitting.additions import Residuals
from logitserve.fitting.design import Design
from logitserve.fitting.objective import Objective
from logitserve.model.metrics import Misfit
from logitserve.model.numerics import Integers
from logitserve.model.spec import MAX_TERMS, Curve, Effect, Pair, Spec, inputs_of
from logitserve.training.effects import Plan, shrunk
from logitserve.training.layout import lay_out
from logitserve.training.modelling import Fit, fit_layout
from logitserve.training.options import ModelOptions
from logitserve.training.shapes import Detail, Shapes

_MOST_ROWS = 8_000
_DETAIL = Detail(curve_knots=9, pair_knots=4, pair_levels=8, paired_inputs=20, pairs_tested=4)
_CLEAR_GAIN = 7.0  # a Bayes factor of a thousand
_FAINT_STRENGTH = 0.01


def find_misfit(fit: Fit, order: Integers) -> Misfit | None:
    found, design, effects = fit.estimate, fit.estimate.design, fit.layout.plan.effects
    if design.rows > _MOST_ROWS:
        design = Design(design.encoding, design.data.take(*design.data.evenly(order, _MOST_ROWS)))
    residuals = Residuals(Objective(design, found.objective.penalties), found.theta)
    shapes = Shapes(design.encoding, design.data, _DETAIL)
    candidates = shapes.candidates(residuals, found, effects, pairs=True)
    clear = [effect for gain, effect in candidates if gain > _CLEAR_GAIN]
    pairs = [effect for effect in clear if isinstance(effect, Pair)]
    curves = [effect for gain, effect in candidates if gain > 0 and isinstance(effect, Curve)]
    if pairs and curves:
        pairs = _beside_curves(pairs, curves, fit, design, shapes)
    bends = [effect.input for effect in clear if isinstance(effect, Curve)]
    names = [(first, second) for first, second in map(inputs_of, pairs)]
    return Misfit(bends=bends, pairs=names) if bends or names else None


def _beside_curves(
    pairs: list[Pair], curves: list[Curve], fit: Fit, design: Design, shapes: Shapes
) -> list[Pair]:
    """A pair can stand in for a curve of one of its inputs, so look again with the curves in."""
    held = [x if x.strengths else shrunk(x, _FAINT_STRENGTH) for x in fit.layout.plan.effects]
    effects: list[Effect] = [*held, *curves]
    if Spec(effects=effects).size > MAX_TERMS:
        return pairs
    options = ModelOptions(flexible=True)
    layout = lay_out(design.encoding.inputs, design.data, options, Plan(effects))
    try:
        bent = fit_layout(layout, options, fit, tolerance=np.inf).estimate
    except LogitserveError:  # a hint is not worth losing the fit for
        return pairs
    candidates = shapes.candidates(Residuals(bent.objective, bent.theta), bent, effects, pairs=True)
    return [x for gain, x in candidates if gain > _CLEAR_GAIN and isinstance(x, Pair)]
