"""--flexible: curves and pairs are added in rounds, for as long as they earn their place."""

import math
from collections.abc import Sequence

import numpy as np

from logitserve.fitting.additions import Residuals
from logitserve.fitting.observations import Observations
from logitserve.model.inputs import Input
from logitserve.model.spec import MAX_TERMS, Curve, Effect, Pair
from logitserve.training.effects import Plan
from logitserve.training.layout import Layout, lay_out
from logitserve.training.modelling import Fit, fit_layout
from logitserve.training.options import ModelOptions
from logitserve.training.shapes import Candidate, Detail, Shapes

_PAIR_ROUNDS, _PAIRS_A_ROUND = 3, 4
_TOLERANCE = 0.05
# The gains in log marginal likelihood that earn a place. A pair is the best of many, so needs more.
_CURVE_GAIN, _PAIR_GAIN, _PAIR_GAIN_PER_LOG_CHOICE = 0.7, 1.5, 0.9
_LEAST_FREEDOM = 0.05


def fit_flexibly(layout: Layout, options: ModelOptions) -> Fit:
    """From a layout in which every effect is shrunk."""
    inputs, data = layout.design.encoding.inputs, layout.design.data
    fit, given = fit_layout(layout, options, tolerance=_TOLERANCE), len(layout.plan.effects)
    shapes = Shapes(layout.design.encoding, data, _detail(data.events))
    choices = max(1, math.comb(len(shapes.sides), 2))
    pair_gain = _PAIR_GAIN + _PAIR_GAIN_PER_LOG_CHOICE * math.log(choices)
    for round_ in range(1 + _PAIR_ROUNDS):
        effects, found = fit.layout.plan.effects, fit.estimate
        residuals = Residuals(found.objective, found.theta)
        candidates = shapes.candidates(residuals, found, effects, pairs=round_ > 0)
        if added := _worthwhile(candidates, pair_gain, MAX_TERMS - found.design.size):
            fit = _refit([*effects, *added], inputs, data, options, fit)
        elif round_:
            break
    each = zip(fit.layout.plan.effects, fit.layout.penalties, strict=True)
    freedom = fit.estimate.freedom
    kept = [
        effect
        for place, (effect, penalty) in enumerate(each)
        if place < given or freedom[penalty.columns].sum() > _LEAST_FREEDOM
    ]
    return _refit(kept, inputs, data, options, fit) if kept != fit.layout.plan.effects else fit


def _detail(events: int) -> Detail:
    return Detail(
        curve_knots=int(np.clip(events // 8, 5, 20)),
        pair_knots=int(np.clip(events // 15, 4, 10)),
        pair_levels=12,
        paired_inputs=40,
        pairs_tested=12,
    )


def _worthwhile(candidates: list[Candidate], pair_gain: float, room: int) -> list[Curve | Pair]:
    added: list[Curve | Pair] = []
    pairs = 0
    for gain, effect in candidates:
        is_pair = isinstance(effect, Pair)
        wanted = pairs < _PAIRS_A_ROUND and gain > pair_gain if is_pair else gain > _CURVE_GAIN
        if wanted and effect.size <= room:
            added.append(effect)
            pairs, room = pairs + is_pair, room - effect.size
    return added


def _refit(
    effects: list[Effect],
    inputs: Sequence[Input],
    data: Observations,
    options: ModelOptions,
    near: Fit,
) -> Fit:
    return fit_layout(lay_out(inputs, data, options, Plan(effects)), options, near, _TOLERANCE)
