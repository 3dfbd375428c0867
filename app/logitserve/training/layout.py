"""From effects to what the fitter takes: a design, and penalties on its columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from logitserve.errors import LogitserveError
from logitserve.fitting.design import Design
from logitserve.fitting.observations import Observations
from logitserve.fitting.penalties import STRENGTH_LIMITS, Penalty
from logitserve.fitting.redundancy import find_redundant
from logitserve.model.encoding import Encoding
from logitserve.model.inputs import Input, NumberInput
from logitserve.model.spec import Effect, Spec, inputs_of
from logitserve.training.effects import Plan, plan_effects
from logitserve.training.options import ModelOptions

_FLEXIBLE_LIMITS = (0.001, 1e6)


class TooExtremeError(LogitserveError):
    """A term is not finite, or its square would not be."""


@dataclass(frozen=True)
class Layout:
    plan: Plan
    design: Design  # without the redundant terms, unless --l2 shares their effect out
    penalties: list[Penalty]  # one for each shrunk effect
    redundant: dict[str, dict[str, float]]

    @property
    def unpenalised(self) -> Design:
        return _unpenalised(self.design, self.penalties)


def lay_out(
    inputs: Sequence[Input], data: Observations, options: ModelOptions, plan: Plan | None = None
) -> Layout:
    plan = plan or plan_effects(inputs, data, options)
    design = Design(Encoding(inputs, Spec(effects=plan.effects).products(inputs)), data)
    if not (options.flexible or (design.reach < 1e120).all()):
        raise TooExtremeError(
            "Some values are too extreme to fit.\n"
            "Correct them, rescale their columns, or lower --degree."
        )
    shrunk = [effect for effect in plan.effects if effect.strengths]
    penalties = penalties_of(shrunk, design.encoding)
    redundant = find_redundant(_unpenalised(design, penalties))
    if redundant and not options.l2:
        design = design.without(redundant)
        penalties = penalties_of(shrunk, design.encoding)
    tuned = _for_flexible if options.flexible else _for_thin_data
    penalties = [tuned(*pair, design.encoding) for pair in zip(penalties, shrunk, strict=True)]
    return Layout(plan, design, penalties, redundant)


def penalties_of(effects: Sequence[Effect], encoding: Encoding) -> list[Penalty]:
    places = {term.factors: place for place, term in enumerate(encoding.terms)} if effects else {}
    return [
        Penalty(
            np.array([places[product] for product in effect.products()]),
            effect.roots(encoding.by_name),
            effect.strengths,
        )
        for effect in effects
    ]


def _unpenalised(design: Design, penalties: Sequence[Penalty]) -> Design:
    return design.without([design.encoding.names[x] for each in penalties for x in each.columns])


def _for_flexible(penalty: Penalty, effect: Effect, _encoding: Encoding) -> Penalty:
    """A line or a category shrunk to nothing would claim that its effect is surely zero."""
    caution = 0.0 if effect.kind in ("curve", "pair") else -0.5
    return replace(penalty, limits=_FLEXIBLE_LIMITS, caution=caution)


def _for_thin_data(penalty: Penalty, effect: Effect, encoding: Encoding) -> Penalty:
    """A category is a random effect, as in mgcv. Anything else is shrunk as it separates.

    The marginal likelihood is then nearly flat towards no penalty, so several terms get a prior
    against that. And as a few terms would often be shrunk to nothing, together they keep a prior
    standard deviation of at least one logit: for a single number, across its contrast.
    """
    if effect.size > 1 and effect.kind == "levels":
        return replace(penalty, random_effect=True)
    unit, item = 1.0, encoding.by_name[inputs_of(effect)[0]]
    if effect.size == 1 and effect.kind == "line" and isinstance(item, NumberInput):
        low, high = item.contrast or (0.0, item.sd)
        unit = ((high - low) / item.sd) ** 2
    limits = STRENGTH_LIMITS[0] * unit, effect.size * unit
    return replace(penalty, strengths=[unit], limits=limits, caution=float(effect.size > 1))
