"""Finding input values at which a model gives a chosen probability."""

import numpy as np

from logitserve.model.cases import Cases
from logitserve.model.inputs import NumberInput
from logitserve.model.numerics import Floats, logit
from logitserve.model.scoring import Scorer
from logitserve.model.spec import Shape

# Aiming this far above the threshold's logit keeps rounding from landing just short of it.
HEADROOM = 1e-9
_STEPS_ALONG_A_CURVE = 1024


def grid(item: NumberInput, count: int) -> Floats:
    """Values across an input's span. However wide its bounds, half lie where the data did."""
    (low, high), (first, last) = item.span, item.training_range
    if high - low <= 2 * (last - first):
        return np.linspace(low, high, count)
    return np.sort(np.linspace([low, first], [high, last], count // 2), axis=None)


def _stops(item: NumberInput, shape: Shape) -> Floats:
    """Values so close that the logit crosses a level at most once between neighbours."""
    low, high = item.span
    if shape.power > 1:
        return grid(item, _STEPS_ALONG_A_CURVE)
    return np.array([low, *(knot for knot in shape.knots if low < knot < high), high])


class Crossings:
    """Searches around one case, whose categories stay as they are."""

    def __init__(self, scorer: Scorer, case: Cases, threshold: float) -> None:
        self._scorer, self._case = scorer, case
        self._level = logit(threshold) + HEADROOM

    def excess(self, numbers: Floats) -> Floats:
        """How far the logit lies above the threshold's, for each column of numbers."""
        codes = np.broadcast_to(self._case.codes, (len(self._case.codes), numbers.shape[1]))
        logits = self._scorer.logits(Cases(numbers, codes))
        return np.fmin(np.fmax(logits - self._level, -1e300), 1e300)

    def varied(self, values: dict[int, Floats]) -> Floats:
        """The case's numbers, once for each of the values given to some numeric inputs."""
        numbers = self._case.numbers.repeat(len(next(iter(values.values()))), axis=1)
        for row, column in values.items():
            numbers[row] = column
        return numbers

    def between(self, one: Floats, other: Floats) -> Floats:
        """On each segment whose ends straddle the threshold, a point that just reaches it."""
        at_one, at_other = self.excess(one), self.excess(other)
        rising = at_other >= at_one
        below, above = np.where(rising, one, other), np.where(rising, other, one)
        under, over = np.minimum(at_one, at_other), np.maximum(at_one, at_other)
        for step in range(200):
            if not (open_ := (over > HEADROOM) & (under < 0)).any():
                break
            # Secant steps are quick, and a halving every third step bounds the worst case.
            share = (HEADROOM / 2 - under) / np.where(open_, over - under, 1.0)
            point = below + (above - below) * (0.5 if step % 3 == 2 else share.clip(0, 1))
            value = self.excess(point)
            reached, short = open_ & (value >= 0), open_ & (value < 0)
            above, over = np.where(reached, point, above), np.where(reached, value, over)
            below, under = np.where(short, point, below), np.where(short, value, under)
        return np.where(under >= 0, below, above)

    def along(self, rows: list[int]) -> list[list[float]]:
        """For each numeric input, the values in its span where the threshold is crossed."""
        if not rows:
            return []
        spec, numeric = self._scorer.spec, self._scorer.encoding.numeric
        stops = [_stops(numeric[row], spec.shape(numeric[row].name)) for row in rows]
        moved = np.repeat(rows, list(map(len, stops)))
        numbers = self._case.numbers.repeat(len(moved), axis=1)
        numbers[moved, np.arange(len(moved))] = np.concatenate(stops)
        reached = self.excess(numbers) >= 0
        starts = ((reached[1:] != reached[:-1]) & (moved[1:] == moved[:-1])).nonzero()[0]
        points = self.between(numbers[:, starts], numbers[:, starts + 1])
        return [points[row, moved[starts] == row].tolist() for row in rows]
