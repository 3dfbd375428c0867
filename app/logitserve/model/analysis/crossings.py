"""Finding input values at which a model gives a chosen probability."""

import numpy as np

from logitserve.model.cases import Cases
from logitserve.model.inputs import NumberInput
from logitserve.model.numerics import Floats, logit
from logitserve.model.scoring import Predictor, Scorer
from logitserve.model.spec import Shape

# Aiming this far above the threshold's logit keeps rounding from landing just short of it.
HEADROOM = 1e-9
_AIM = HEADROOM / 2  # a search ends within this of this excess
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
        self._predictor: Predictor = scorer
        self._level = logit(threshold) + HEADROOM

    def hold_all_but(self, *names: str) -> None:
        """From here on only these numbers vary, so the other terms are added up once."""
        self._predictor, whole = self._scorer.part_moving_with(*names), self._predictor
        self._level -= float(whole.logits(self._case)[0] - self._predictor.logits(self._case)[0])

    def excess(self, numbers: Floats) -> Floats:
        """How far the logit lies above the threshold's, for each column of numbers."""
        codes = self._case.codes.repeat(numbers.shape[1], axis=1)
        logits = self._predictor.logits(Cases(numbers, codes))
        return np.fmin(np.fmax(logits - self._level, -1e300), 1e300)

    def varied(self, values: dict[int, Floats]) -> Floats:
        """The case's numbers, once for each of the values given to some numeric inputs."""
        numbers = self._case.numbers.repeat(len(next(iter(values.values()))), axis=1)
        for row, column in values.items():
            numbers[row] = column
        return numbers

    @np.errstate(all="ignore")
    def between(self, one: Floats, other: Floats) -> Floats:
        """On each segment whose ends straddle the threshold, a point that just reaches it."""
        ends = self.excess(np.concatenate([one, other], axis=1)).reshape(2, -1) - _AIM
        swap = abs(ends[0]) < abs(ends[1])
        kept, latest = np.where(swap, other, one), np.where(swap, one, other)
        at_kept, at_latest = np.where(swap, ends[::-1], ends)
        straddles = (at_kept < 0) != (at_latest < 0)
        for step in range(200):
            if not np.count_nonzero(open_ := straddles & (abs(at_latest) > _AIM)):
                break
            # Anderson and Bjorck's secant steps are quick, and later halvings bound the worst case.
            share = 0.5 if step > 4 and step % 2 else at_latest / (at_latest - at_kept)
            point = latest + (kept - latest) * np.where(open_, share, 0.0)
            value = np.where(open_, self.excess(point) - _AIM, at_latest)
            crossed, shrink = (value < 0) != (at_latest < 0), 1 - value / at_latest
            at_kept = np.where(crossed, at_latest, at_kept * np.where(shrink > 0.01, shrink, 0.5))
            kept, latest, at_latest = np.where(crossed, latest, kept), point, value
        return np.where(at_latest >= -_AIM, latest, kept)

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
