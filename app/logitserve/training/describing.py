"""Describing training values as a model's inputs.

`mass` is what each row counts for, scaled to add up to the people. None is 1 for all.
"""

import math
from collections.abc import Sequence

import numpy as np

from logitserve.errors import LogitserveError, quoted
from logitserve.model.inputs import MAX_LEVELS, OTHER, Bounds, CategoryInput, NumberInput
from logitserve.model.numerics import Floats, Integers
from logitserve.model.text import level_key

POOLING_ROWS, POOLING_SHARE = 10, 0.05


class TooManyLevelsError(Exception):
    """After pooling."""

    def __init__(self, count: int) -> None:
        self.count = count


class _Ordered:
    """Values in order, as if each were written out once for each of its people."""

    def __init__(self, values: Floats, mass: Floats | None) -> None:
        self.values, self.mass = values, mass
        self._ends = None if mass is None else np.cumsum(mass)
        self.count = len(values) if self._ends is None else max(1, round(self._ends[-1]))

    def at(self, place: int) -> float:
        if self._ends is not None:
            place = min(int(self._ends.searchsorted(place + 0.5 + 1e-7)), len(self.values) - 1)
        return float(self.values[place])

    def quantile(self, share: float) -> float:
        place, part = divmod((self.count - 1) * share, 1)
        low = self.at(int(place))
        return low * (1 - part) + self.at(int(place) + 1) * part if part else low

    def mean(self, values: Floats) -> float:
        if self.mass is None:
            return float(values.sum()) / len(values)
        return float(values @ self.mass / self.mass.sum())

    def without(self, value: float) -> "_Ordered":
        kept = self.values != value
        return _Ordered(self.values[kept], None if self.mass is None else self.mass[kept])


def describe_numbers(
    name: str,
    values: Floats,
    bounds: Bounds | None = None,
    mass: Floats | None = None,
    codes: Sequence[float] = (),
) -> NumberInput:
    """The figures leave out the gaps, and the `codes`: values that get a term of their own."""
    if mass is None:
        ordered = np.sort(values)  # gaps go last
    else:
        order = np.argsort(values)
        ordered, mass = values[order], mass[order]
    count = int(np.searchsorted(ordered, np.nan))
    gap_share = 1 - count / len(values) if mass is None else float(mass[count:].sum() / mass.sum())
    given = _Ordered(ordered[:count], None if mass is None else mass[:count])
    for code in codes:
        given = given.without(code)
    low, high = float(given.values[0]), float(given.values[-1])
    if not (max(-low, high) < 1e100 and (high == low or high - low > 1e-100)):
        raise LogitserveError(
            f"The values of {quoted(name)}, {low:g} to {high:g}, are too extreme to fit.\n"
            "Correct them, or rescale the column."
        )
    typical = min(max(given.quantile(0.5), low), high)
    # Half the interquartile range, which an outlier cannot stretch.
    spread = (given.at(given.count - 1 - given.count // 4) - given.at(given.count // 4)) / 2
    whole = low.is_integer() and high.is_integer() and (given.values == np.rint(given.values)).all()
    contrast = _contrast(given, typical) if low < high else None
    offsets = np.subtract(given.values, typical, out=given.values)
    shift = given.mean(offsets)
    sd = math.sqrt(max(given.mean(np.square(offsets, out=offsets)) - shift**2, 0.0))
    return NumberInput(
        name=name,
        optional=count < len(values),
        bounds=bounds,
        training_range=_rounded_outward(low, high, bounds),
        typical=typical,
        spread=spread if spread > 1e-15 * sd else sd or 1.0,
        whole=bool(whole),
        mean=typical + shift,
        sd=sd or 1.0,
        not_given_share=gap_share,
        codes=list(codes),
        contrast=contrast,
    )


def _contrast(given: _Ordered, typical: float) -> tuple[float, float]:
    lower, upper = given.quantile(0.25), given.quantile(0.75)
    if given.at(math.ceil((given.count - 1) / 4)) < given.at((given.count - 1) * 3 // 4):
        return lower, upper
    others = given.without(typical)
    other = others.at(others.count // 2)
    return min(typical, other), max(typical, other)


def _rounded_outward(low: float, high: float, bounds: Bounds | None) -> tuple[float, float]:
    """To two digits of the range, so that neither end is one person's own value."""
    if low == high:
        return low, high
    digits = 1 - math.floor(math.log10(high - low) + 1e-9)
    below, above, step = round(low, digits), round(high, digits), 10.0**-digits
    below = min(below if below <= low else round(below - step, digits), low) + 0.0
    above = max(above if above >= high else round(above + step, digits), high) + 0.0
    least, most = bounds or (None, None)
    return below if least is None else max(below, least), above if most is None else min(
        above, most
    )


def enough_people(everyone: float) -> float:
    """For a level or a code to stand alone, and to be shown."""
    return min(POOLING_ROWS, POOLING_SHARE * everyone)


def rare_levels(people: Floats, everyone: float, min_level: int | None) -> Integers:
    """The levels to pool, given each one's people. A category of two levels keeps both."""
    limit = enough_people(everyone) if min_level is None else min_level
    present = people > 0
    return (present & (people < limit) & (np.count_nonzero(present) > 2)).nonzero()[0]


def describe_levels(
    name: str,
    levels: list[str],
    codes: Integers,
    counts: Floats | None = None,
    mass: Floats | None = None,
    min_level: int | None = None,
    reference: str | None = None,
) -> tuple[CategoryInput, Integers]:
    """The input, and the codes over the levels that it keeps. A gap comes in as -1."""
    people = np.bincount(codes + 1, counts, len(levels) + 1).astype(float)
    sums = people if mass is None else np.bincount(codes + 1, mass, len(levels) + 1)
    gap_share, *shares = (sums / sums.sum()).tolist()
    pool = set(rare_levels(people[1:], people.sum(), min_level).tolist())
    if pool:
        pool |= {code for code, level in enumerate(levels) if level_key(level) == OTHER}
    kept = [code for code in people[1:].nonzero()[0].tolist() if code not in pool]
    if len(kept) + bool(pool) > MAX_LEVELS:
        raise TooManyLevelsError(len(kept) + bool(pool))
    kept.sort(key=lambda code: levels[code] != reference)
    renumbered = np.full(len(levels) + 1, len(kept) + bool(pool), np.int16)
    renumbered[kept], renumbered[sorted(pool)] = range(len(kept)), len(kept)
    item = CategoryInput(
        name=name,
        optional=bool(people[0]),
        levels=[levels[code] for code in kept] + [OTHER] * bool(pool),
        typical=levels[max(sorted(kept), key=shares.__getitem__)] if kept else OTHER,
        shares=[shares[code] for code in kept]
        + [min(sum(shares[x] for x in pool), 1)] * bool(pool),
        not_given_share=gap_share,
        pooled=bool(pool),
    )
    return item, renumbered[codes]
