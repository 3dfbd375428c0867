"""The curves and pairs that a fit could gain, and how much."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from logitserve.fitting.additions import Residuals
from logitserve.fitting.design import Design
from logitserve.fitting.estimation import Estimate
from logitserve.fitting.observations import Observations
from logitserve.fitting.penalties import Penalty
from logitserve.model.encoding import Encoding
from logitserve.model.inputs import CategoryInput, NumberInput
from logitserve.model.numerics import Floats, Integers
from logitserve.model.spec import Curve, Effect, Levels, Pair, inputs_of
from logitserve.training.effects import groups_of, shrunk
from logitserve.training.layout import penalties_of

_OUTERMOST_KNOT = 0.01  # as a share of the rows


class Detail(NamedTuple):
    curve_knots: int
    pair_knots: int
    pair_levels: int
    paired_inputs: int  # the strongest inputs, among which pairs are sought
    pairs_tested: int  # the pairs that look best, whose gain is then worked out in full


class Candidate(NamedTuple):
    gain: float  # in log marginal likelihood
    effect: Curve | Pair


class Shapes:
    def __init__(self, encoding: Encoding, data: Observations, detail: Detail) -> None:
        self._inputs, self._data, self._detail = encoding.inputs, data, detail
        # Knots follow both outcomes alike, so a rare one gets detail where it occurs.
        balance = np.where(data.outcomes, 1 - data.rate, data.rate)
        balance *= 1.0 if data.mass is None else data.mass
        self.curves: dict[str, Curve] = {}
        self.sides: dict[str, Curve | Levels] = {}
        for number, values in zip(encoding.numeric, data.cases.numbers, strict=True):
            curve, side = _curves(number, values, balance, detail)
            if len(curve) > 2:
                self.curves[number.name] = _through(number, curve)
            if len(side) > 1:
                self.sides[number.name] = _through(number, side)
        for item, codes in zip(encoding.categories, data.cases.codes, strict=True):
            self.sides[item.name] = _commonest(item, codes, balance, detail.pair_levels)

    def candidates(
        self, residuals: Residuals, fit: Estimate, present: Sequence[Effect], pairs: bool
    ) -> list[Candidate]:
        """Best first, each at the strength that suits it. Those present already are passed over."""
        bent = {effect.input for effect in present if isinstance(effect, Curve)}
        effects: list[Curve | Pair] = [x for name, x in self.curves.items() if name not in bent]
        if pairs:
            paired = {frozenset(inputs_of(x)) for x in present if isinstance(x, Pair)}
            effects += self._promising_pairs(residuals, fit, paired)
        if not effects:
            return []
        gains = residuals.gains(*self._design_of(effects))
        found = [
            Candidate(
                gain, shrunk(effect, *[strength] * len(effect.roots(fit.design.encoding.by_name)))
            )
            for effect, (gain, strength) in zip(effects, gains, strict=True)
        ]
        return sorted(found, key=lambda x: -x.gain)

    def _promising_pairs(
        self, residuals: Residuals, fit: Estimate, paired: set[frozenset[str]]
    ) -> list[Pair]:
        names = _strongest(fit, list(self.sides), self._detail.paired_inputs)
        sides = [self.sides[name] for name in names]
        new = [
            (one, other)
            for one, other in combinations(range(len(names)), 2)
            if frozenset((names[one], names[other])) not in paired
        ]
        if len(new) > self._detail.pairs_tested:
            rough = residuals.pair_gains(*self._design_of(sides))
            new = sorted(new, key=lambda pair: -rough[pair])[: self._detail.pairs_tested]
        return [Pair(first=sides[one], second=sides[other]) for one, other in new]

    def _design_of(self, effects: Sequence[Effect]) -> tuple[Design, list[Penalty]]:
        encoding = Encoding(self._inputs, [(), *(x for each in effects for x in each.products())])
        return Design(encoding, self._data), penalties_of(effects, encoding)


def _curves(
    item: NumberInput, values: Floats, balance: Floats, detail: Detail
) -> tuple[Floats, Floats]:
    """The knots for a curve and for a side of a pair: quantiles, or all values if they are few."""
    given = item.on_the_line(values)
    distinct, which = np.unique(values[given], return_inverse=True)
    shares = np.cumsum(np.bincount(which, balance[given]))

    def knots(count: int) -> Floats:
        if len(distinct) <= count:
            return distinct
        wanted = np.linspace(_OUTERMOST_KNOT, 1 - _OUTERMOST_KNOT, count) * shares[-1]
        # Midway where a share falls on a step, so that rounding in the sums decides nothing.
        below, above = (distinct[shares.searchsorted(wanted * x)] for x in (1 - 1e-9, 1 + 1e-9))
        found = np.unique((below + above) / 2)
        return found if len(found) > 1 else distinct[[0, -1]]

    return knots(detail.curve_knots), knots(detail.pair_knots)


def _through(item: NumberInput, knots: Floats) -> Curve:
    """A curve that is zero at the knot nearest to the typical value."""
    distances = np.round(abs(knots - item.typical) / item.spread, 9)
    return Curve(input=item.name, knots=tuple(knots.tolist()), anchor=int(distances.argmin()))


def _commonest(item: CategoryInput, codes: Integers, balance: Floats, most: int) -> Levels:
    groups = groups_of(item)
    shares = np.bincount(codes, balance, len(groups)) / balance.sum()
    order = np.argsort(-shares.round(9), kind="stable")
    kept = sorted(order[len(groups) == 2 : most].tolist())
    return Levels(input=item.name, levels=[groups[code] for code in kept])


def _strongest(fit: Estimate, names: list[str], most: int) -> list[str]:
    """Those whose terms stand furthest from zero, in the order that they came."""
    if len(names) <= most:
        return names
    evidence = dict.fromkeys(fit.design.encoding.by_name, 0.0)
    squares = fit.theta**2 / fit.inverse_information.diagonal()
    for term, square in zip(fit.design.encoding.terms, squares.tolist(), strict=True):
        for name in term.inputs:
            evidence[name] += square
    kept = set(sorted(names, key=lambda name: -evidence[name])[:most])
    return [name for name in names if name in kept]
