"""Inputs whose values have moved since training, and what each move does to the expected total."""

import math
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from logitserve.errors import quoted
from logitserve.evaluation.observed import Observed
from logitserve.fitting.observations import Observations
from logitserve.model.cases import Cases
from logitserve.model.factors import NOT_GIVEN
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import CategoryInput, NumberInput, Record
from logitserve.model.numerics import Floats, sigmoid, z_for_all

FEWEST_STANDARD_ERRORS = 3.0
SPREAD_RATIO = 1.5
_LARGE_MEAN_CHANGE = 0.2  # in training standard deviations
_LARGE_SHARE_CHANGE = 0.05
_MOST_ROWS_RESCORED = 5000


class Shift(Record):
    input: str
    measure: str
    training: float
    now: float
    large: bool
    # What the shift adds to the expected total, the other inputs held. None if it has no score.
    moves_total: float | None


class _Test(NamedTuple):
    measure: str
    training: float
    now: float
    standard_errors: float
    large: bool
    moves_total: Callable[[], float | None]


class _WhatIf:
    """The expected total with one input changed. Of a large cohort, an even sample is rescored."""

    def __init__(self, observed: Observed) -> None:
        self._observed = observed

    @cached_property
    def _sample(self) -> tuple[Cases, Floats]:
        observed, tally = self._observed, self._observed.tally
        cases, mass = tally.cases, observed.mass
        if len(cases) > _MOST_ROWS_RESCORED:
            everyone = Observations(cases, observed.outcomes, mass)
            rows, mass = everyone.evenly(observed.logits.argsort(), _MOST_ROWS_RESCORED)
            cases = cases[rows]
        mass = np.ones(len(cases)) if mass is None else mass
        return tally.scorer.as_scored(cases), mass * observed.people / mass.sum()

    def _total(self, cases: Cases) -> float:
        return float(self._sample[1] @ sigmoid(self._observed.tally.scorer.logits(cases)))

    def with_numbers(self, row: int, change: Callable[[Floats], Floats | float]) -> float:
        cases = self._sample[0]
        numbers = cases.numbers.copy()
        numbers[row] = change(numbers[row])
        return self._total(Cases(numbers, cases.codes))

    def with_level(self, row: int, code: int) -> float:
        cases = self._sample[0]
        codes = cases.codes.copy()
        codes[row] = code
        return self._total(Cases(cases.numbers, codes))


class _Comparer:
    def __init__(self, model: FittedModel, observed: Observed) -> None:
        self._cases, self._what_if = observed.tally.cases, _WhatIf(observed)
        self._mass, self._people = observed.mass, observed.people
        worth = observed.worth  # the weights are taken to be as unequal in training
        self._trained_on = model.artifact.metrics.rows
        self._then, self._now = self._trained_on * worth, self._people * worth

    def numbers(self, row: int, item: NumberInput) -> Iterator[_Test]:
        values, total = self._cases.numbers[row], partial(self._what_if.with_numbers, row)
        mass = np.ones(len(values)) if self._mass is None else self._mass

        def undone(change: Callable[[Floats], Floats]) -> Callable[[], float]:
            return lambda: (
                total(lambda x: x) - total(lambda x: np.where(item.on_the_line(x), change(x), x))
            )

        gaps = float(mass[np.isnan(values)].sum()) / self._people
        if item.optional:

            def by_gaps() -> float:
                given = total(lambda x: np.where(np.isnan(x), item.mean, x))
                return (gaps - item.not_given_share) * (total(lambda _: math.nan) - given)

            yield self.share(NOT_GIVEN, item.not_given_share, gaps, by_gaps)
        if not (kept := item.on_the_line(values)).all():
            values, mass = values[kept], mass[kept]
        values = values.clip(-1e60, 1e60)
        if (now := self._now * (given := float(mass.sum()) / self._people)) < 2:
            return
        # The artifact has no share of codes, so the cohort's stands in for it.
        then = max(1.0, self._then * (1 - item.not_given_share) * given / (1 - gaps))
        low, high = item.training_range
        outside = float(mass[(values < low) | (values > high)].sum()) / self._people
        # About two training rows' worth of any new cohort lie beyond the ends.
        usual, clipped = min(outside, 2 / self._then), undone(lambda x: x.clip(low, high))
        yield self.share("outside the training range", 0.0, outside, clipped, usual)
        mass = mass / mass.sum()
        mean = float(mass @ values)
        squares = np.square(values - mean)
        sd, moved = math.sqrt(mass @ squares), mean - item.mean
        errors = abs(moved) / math.sqrt(item.sd**2 / then + max(sd, item.sd) ** 2 / now)
        large = abs(moved) > _LARGE_MEAN_CHANGE * item.sd
        yield _Test("mean", item.mean, mean, errors, large, undone(lambda x: x - moved))
        if low < high:
            # Heavy tails make a spread unsteady, and a sample understates them: hence both floors.
            kurtosis = max(5.0, float(mass @ np.square(squares / sd**2))) if sd else 5.0
            change = abs(math.log(sd / item.sd + 1e-300))
            large = change > math.log(SPREAD_RATIO)
            errors = large * change / math.sqrt((kurtosis - 1) / 4 * (1 / then + 1 / now))
            varies = sd > 1e-9 * item.sd
            back = undone(lambda x: mean + (x - mean) * item.sd / sd) if varies else lambda: None
            yield _Test("standard deviation", item.sd, sd, errors, large, back)

    def levels(self, row: int, item: CategoryInput) -> Iterator[_Test]:
        names = [f"of {quoted(level)}" for level in item.levels] + [NOT_GIVEN] * item.optional
        before = np.array([*item.shares, item.not_given_share][: len(names)])
        codes, last = self._cases.codes[row], len(item.levels) - 1
        now = np.bincount(np.where(codes < 0, last, codes), self._mass, len(names)) / self._people

        @cache
        def moves() -> Floats:
            """They add up to the move of the whole input."""
            totals = np.array([self._what_if.with_level(row, code) for code in range(len(names))])
            parts: Floats = (now - before) * (totals - before @ totals)
            return np.full(2, parts.sum()) if len(names) == 2 else parts

        def move(code: int) -> float:
            return float(moves()[code])

        # Of two levels, one tells all.
        for code in range(len(names) == 2, len(names)):
            usual = share = float(before[code])
            if item.pooled and code == last:
                usual = min(max(now[code], share), share + self._kept_by_luck(item))
            yield self.share(names[code], share, float(now[code]), partial(move, code), usual)

    def _kept_by_luck(self, item: CategoryInput) -> float:
        """Levels that only just escaped pooling fall back in a new cohort, so "(other)" grows.

        By Robbins' formula it gains about the share of the levels at the very limit.
        """
        people = np.array(item.shares[:-1]) * self._trained_on
        near = people[people < people.min(initial=math.inf) + 1.5]
        return float(np.minimum(near, 10 * len(near)).sum()) / self._trained_on

    def share(
        self,
        what: str,
        before: float,
        now: float,
        moves_total: Callable[[], float | None],
        usual: float | None = None,
    ) -> _Test:
        """By the likelihood ratio, which holds for rare levels. `usual` is what to test against."""
        shares = np.array([before if usual is None else usual, now]).clip(0, 1)
        cells = np.array([shares, 1 - shares]) * [self._then, self._now]
        even = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / cells.sum()
        filled = cells > 0
        errors = math.sqrt(abs(2 * cells[filled] @ np.log(cells[filled] / even[filled])))
        large = abs(now - before) > _LARGE_SHARE_CHANGE
        return _Test(f"share {what}", before, now, errors, large, moves_total)


def find_shifts(model: FittedModel, observed: Observed, new: dict[str, float]) -> list[Shift]:
    """Largest move first. `new` is each category's share of people refused for an unknown level."""
    comparer, encoding = _Comparer(model, observed), model.encoding
    tests = [(x, comparer.share("of new levels", 0.0, new[x], lambda: None)) for x in new]
    for row, number in enumerate(encoding.numeric):
        tests += [(number.name, test) for test in comparer.numbers(row, number)]
    for row, category in enumerate(encoding.categories):
        tests += [(category.name, test) for test in comparer.levels(row, category)]
    limit = max(FEWEST_STANDARD_ERRORS, z_for_all(len(tests)))
    shifts = [
        Shift(
            input=name,
            measure=test.measure,
            training=test.training,
            now=test.now,
            large=test.large,
            moves_total=test.moves_total(),
        )
        for name, test in tests
        if test.standard_errors > limit
    ]
    return sorted(shifts, key=lambda shift: -abs(shift.moves_total or 0))
