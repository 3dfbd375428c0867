"""Values that lie far from the rest of their column: shared codes, and scattered strays.

Only distances between values are compared, so the units do not matter.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from logitserve.model.numerics import Flags, Floats, Integers
from logitserve.training.describing import enough_people

HUGE = 1e6  # times as far out as the rest of the column

_SAMPLE = 2000
_FEWEST_FOR_A_CODE = 5
_FEW_CODES, _LEAST_SHARE_OF_A_SIDE = 5, 0.12
_FEWEST_STEPS = 3.5  # 0, 1, 2 and 5 are all on one scale
_LEAST_JUMP, _LIGHTEST_TAIL, _SURPRISE = 3.0, 0.25, 12.0
_CROWDED, _FEW_VALUES = 8, 40
_ROUNDING = 1 - 1e-5  # so that a tie falls the same way in any units


class Strays(NamedTuple):
    rows: Integers
    reach: Floats  # how many times as far out as the rest of the column each is

    def beyond(self, reach: float) -> "Strays":
        return Strays(self.rows[self.reach > reach], self.reach[self.reach > reach])


@dataclass(frozen=True)
class FarValues:
    codes: list[float] = field(default_factory=list)
    strays: Strays = Strays(np.empty(0, np.intp), np.empty(0))  # noqa: RUF009


class _Tally:
    """A column's different values in order, and the people who have each."""

    def __init__(self, values: Floats, people: Floats) -> None:
        self.values, self.people = values, people
        # Most rows may hold a code, so the commonest values count no more than the next.
        place = -1 - min(3, (len(values) - 1) // 2)
        cap = max(np.partition(people, place)[place], enough_people(people.sum()))
        self.weights = np.minimum(people, cap)
        self._ends = np.cumsum(self.weights)

    def quantile(self, share: float, first: int = 0, last: int = -1) -> float:
        """Among the values from one place to another. Above a half, counted from the top."""
        start, end = self._ends[first] - self.weights[first], self._ends[last]
        nudge = 1e-6 if share > 0.5 else -1e-6
        return float(self.values[self._ends.searchsorted(start + (end - start) * share + nudge)])

    def core(self) -> tuple[int, int]:
        """The places of the shortest run of values that holds most of the weight."""
        firsts = np.arange(0, len(self.values) - 1, len(self.values) // _SAMPLE + 1)
        wanted = self._ends[firsts] - self.weights[firsts] + self._ends[-1] / 2
        lasts = np.maximum(self._ends.searchsorted(wanted, "right"), firsts + 1)
        firsts, lasts = firsts[lasts < len(self.values)], lasts[lasts < len(self.values)]
        best = np.argmin(self.values[lasts] - self.values[firsts])
        return int(firsts[best]), int(lasts[best])


def find_far_values(
    values: Floats, counts: Floats | None = None, with_codes: bool = True
) -> FarValues:
    """`values` may have gaps, and `counts` are the people in each row."""
    if (counts is None and _is_unbroken(values)) or (tally := _tally(values, counts)) is None:
        return FarValues()
    is_code = _are_codes(tally) & with_codes
    codes = tally.values[is_code].tolist()
    rest = _Tally(tally.values[~is_code], tally.people[~is_code]) if codes else tally
    centre = (rest.quantile(0.5) + rest.quantile(0.5 + 1e-12)) / 2
    if (edge := _edge_before_strays(rest, centre)) is None:
        return FarValues(codes)
    reach = np.abs(values - centre) / edge
    rows = ((reach > 2) & ~np.isin(values, codes)).nonzero()[0]
    return FarValues(codes, Strays(rows, reach[rows]))


def _tally(values: Floats, counts: Floats | None) -> _Tally | None:
    if counts is None:
        distinct, people = np.unique(values, return_counts=True)
    else:
        distinct, places = np.unique(values, return_inverse=True)
        people = np.bincount(places, counts)
    given = int(distinct.searchsorted(np.nan))
    return _Tally(distinct[:given], people[:given].astype(float)) if given > 2 else None


def _is_unbroken(values: Floats) -> bool:
    """Whether a sample and the column's tails rule out far values, which saves sorting it all."""
    step = len(values) // _SAMPLE
    if step < 2 or (sample := _tally(values[::step], None)) is None:
        return False
    low, high = sample.values[list(sample.core())]
    cut = len(sample.values) // 50
    middle = sample.values[cut : len(sample.values) - cut]
    if np.diff(middle).max() >= (high - low) / 2:
        return False
    tails = np.sort(values[(values < middle[0]) | (values > middle[-1])])
    below, above = np.split(tails, [tails.searchsorted(middle[0])])
    for start, side in ((middle[0], below[::-1]), (middle[-1], above)):
        distances = np.abs(np.append(start, side) - (low + high) / 2)
        if len(wide := (np.diff(distances) >= (high - low) / 2).nonzero()[0]):
            shared = np.unique(side[wide[0] :], return_counts=True)[1].max() >= _FEWEST_FOR_A_CODE
            if shared or (distances[wide + 1] > 2 * distances[wide]).any():
                return False
    return True


def _body(tally: _Tally) -> tuple[int, int]:
    """The core, grown over each empty stretch that is narrower than its own middle 90%."""
    values, spaces, (first, last) = tally.values, np.diff(tally.values), tally.core()
    width = max(values[last] - values[first], _FEWEST_STEPS * spaces[first:last].min())
    while True:
        breaks = (spaces >= width * _ROUNDING).nonzero()[0]
        first = int(breaks[breaks < first].max(initial=-1)) + 1
        last = int(breaks[breaks >= last].min(initial=len(spaces)))
        middle = tally.quantile(0.95, first, last) - tally.quantile(0.05, first, last)
        if middle <= width:
            return first, last
        width = middle


def _are_codes(tally: _Tally) -> Flags:
    """Beyond the body and shared by many, but not one of a crowd, like marks out of 100."""
    first, last = _body(tally)
    many = max(enough_people(tally.people.sum()), _FEWEST_FOR_A_CODE)
    is_code = np.zeros(len(tally.values), bool)
    for side in (slice(first), slice(last + 1, None)):
        people = tally.people[side]
        crowd = people.sum() * (len(people) > _FEW_CODES)
        is_code[side] = people >= max(many, _LEAST_SHARE_OF_A_SIDE * crowd)
    return is_code


def _edge_before_strays(tally: _Tally, centre: float) -> float | None:
    """The distance from the centre after which comes a jump that the tail does not explain.

    In a tail of index t, the log of the jump before the last m values is exponential, with mean
    t / m. So a heavy tail may jump far, and several values together prove more than one.
    """
    distances = np.abs(tally.values - centre)
    order = np.argsort(distances, kind="stable")
    distances, people, inside = distances[order], tally.people[order], tally.weights[order].cumsum()
    jumps = (distances[1:] >= _LEAST_JUMP * _ROUNDING * distances[:-1]).nonzero()[0]
    for last in jumps[(jumps > 0) & (2 * inside[jumps] > inside[-1])].tolist():
        tail = slice(last - min(max(10, last // 10), (last + 1) // 2), last + 1)
        far, far_people = distances[last + 1 :], people[last + 1 :]
        index = max(math.log2(far[(len(far) - 1) // 2] / far[0]), _LIGHTEST_TAIL)
        jump = far[0] / distances[last]
        # A scale whose last point is crowded, as 1 to 5 is, has no tail.
        if people[tail].min() < max(_CROWDED, 2 * far_people.max()):
            if jump < _LEAST_JUMP * (1 + _FEW_VALUES / last) * _ROUNDING:
                continue  # few values tell little of their tail
            # One step is added, or small whole numbers would pass for a heavy tail.
            index = max(index, _tail_index(distances[tail] + np.diff(tally.values).min()))
        count = max(len(far), far_people.sum() / people[tail].mean())
        if jump > HUGE or count * math.log(jump) > _SURPRISE * index:
            return float(distances[last])
    return None


def _tail_index(distances: Floats) -> float:
    """Hill's estimate, plus its standard error."""
    logs = np.log(distances[1:] / distances[0])
    return float(logs.mean()) * (1 + 1 / math.sqrt(len(logs)))
