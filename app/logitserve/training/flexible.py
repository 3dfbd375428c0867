"""--flexible: curves and pairs are added in rounds, for as long as they earn their place."""

import math
from typing import NamedTuple

import numpy as np

from logitserve.fitting.additions import Residuals, gain_of_fitted
from logitserve.model.spec import MAX_TERMS, Curve, Effect, Pair
from logitserve.training.effects import Plan
from logitserve.training.layout import Layout, lay_out
from logitserve.training.modelling import Fit, fit_layout
from logitserve.training.options import ModelOptions
from logitserve.training.shapes import Candidate, Detail, Shapes

_PAIR_ROUNDS, _PAIRS_A_ROUND = 3, 4
_TOLERANCE = 0.05


class _Prices(NamedTuple):
    """Gains in log marginal likelihood."""

    curve: float
    pair: float


# An effect may have stood in for one that came after it, so it must still gain this in the end.
_TO_STAY = _Prices(curve=-0.5, pair=0.0)


def _to_enter(shapes: Shapes) -> _Prices:
    """The more there are to choose from, the more the best of them gains by chance."""
    curves, pairs = len(shapes.curves), math.comb(len(shapes.sides), 2)
    return _Prices(0.7 * math.log(max(curves / 6, 1)), 1.5 + 0.9 * math.log(max(pairs, 1)))


def fit_flexibly(layout: Layout, options: ModelOptions) -> Fit:
    """From a layout in which every effect is shrunk."""
    encoding, data = layout.design.encoding, layout.design.data

    def refit(effects: list[Effect], near: Fit) -> Fit:
        wider = lay_out(encoding.inputs, data, options, Plan(effects))
        return fit_layout(wider, options, near, _TOLERANCE)

    fit = fit_layout(layout, options, tolerance=_TOLERANCE)
    shapes = Shapes(encoding, data, _detail(data.events))
    for round_ in range(1 + _PAIR_ROUNDS):
        effects, found = fit.layout.plan.effects, fit.estimate
        residuals = Residuals(found.objective, found.theta)
        candidates = shapes.candidates(residuals, found, effects, pairs=round_ > 0)
        if added := _worthwhile(candidates, _to_enter(shapes), MAX_TERMS - found.design.size):
            fit = refit([*effects, *added], fit)
        elif round_:
            break
    effects, found, given = fit.layout.plan.effects, fit.estimate, len(layout.plan.effects)
    kept = effects[:given] + [
        effect
        for effect, penalty in zip(effects[given:], fit.layout.penalties[given:], strict=True)
        if gain_of_fitted(penalty, found.theta, found.inverse_information)
        > getattr(_TO_STAY, effect.kind)
    ]
    return refit(kept, fit) if len(kept) < len(effects) else fit


def _detail(events: int) -> Detail:
    return Detail(
        curve_knots=int(np.clip(events // 8, 5, 20)),
        pair_knots=int(np.clip(events // 15, 4, 10)),
        pair_levels=12,
        paired_inputs=40,
        pairs_tested=12,
    )


def _worthwhile(candidates: list[Candidate], prices: _Prices, room: int) -> list[Curve | Pair]:
    added: list[Curve | Pair] = []
    pairs = 0
    for gain, effect in candidates:
        is_pair = isinstance(effect, Pair)
        wanted = gain > getattr(prices, effect.kind) and pairs + is_pair <= _PAIRS_A_ROUND
        if wanted and effect.size <= room:
            added.append(effect)
            pairs, room = pairs + is_pair, room - effect.size
    return added
