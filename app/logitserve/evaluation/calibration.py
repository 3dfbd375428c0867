"""Whether chances can be taken at face value, allowing for luck."""

import math
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from logitserve.model.metrics import Calibration, CalibrationBin
from logitserve.model.numerics import Z_95, Floats, chi_squared_tail

# Three tests share a false alarm rate of one in twenty.
_LEVEL = 0.05 / 3
_SLIGHT_GAP, _SLIGHT_RATIO = 0.03, 1.5

Fault: TypeAlias = Literal["high", "low", "bold", "timid", "uneven"]


class FaceValue(NamedTuple):
    fault: Fault | None  # the first that luck does not explain
    slight: bool  # every band is close, as a difference and as a ratio
    worst: CalibrationBin
    margin: float  # how far luck alone may move the least sure band


def band_intervals(calibration: Calibration, worth: float) -> tuple[Floats, Floats]:
    """Wilson's, which stay sensible at rates of 0 and 1."""
    rows, _, observed = _columns(calibration, worth)
    extra = Z_95**2 / rows
    middle = (observed + extra / 2) / (1 + extra)
    margin = np.sqrt(extra * observed * (1 - observed) + extra**2 / 4) / (1 + extra)
    return middle - margin, middle + margin


def face_value(calibration: Calibration, worth: float = 1.0) -> FaceValue:
    """Tests the bands, the slope and the level. Under weights, a person is `worth` less than 1."""
    rows, predicted, observed = _columns(calibration, worth)
    predicted = predicted.clip(1e-12, 1 - 1e-12)
    deviances = 2 * rows * (_surprise(observed, predicted) + _surprise(1 - observed, 1 - predicted))
    logits, information = np.log(predicted / (1 - predicted)), rows * predicted * (1 - predicted)
    tests: dict[Fault, tuple[float, int]] = {}
    if (level := calibration.intercept) is not None:
        tests["low" if level > 0 else "high"] = level**2 * float(information.sum()), 1
    if (slope := calibration.slope) is not None:
        spread = float(information @ (logits - np.average(logits, weights=information)) ** 2)
        distance = math.log(slope) if slope > 1 else 1 - slope  # a steep slope is less sure
        tests["timid" if slope > 1 else "bold"] = distance**2 * spread, 1
    tests["uneven"] = float(deviances.sum()), len(rows)
    gaps, rarer = abs(observed - predicted), np.minimum(predicted, 1 - predicted)
    close = gaps < np.minimum(_SLIGHT_GAP, (_SLIGHT_RATIO - 1) * rarer + 0.005)
    lower, upper = band_intervals(calibration, worth)
    return FaceValue(
        fault=next((x for x, test in tests.items() if chi_squared_tail(*test) < _LEVEL), None),
        slight=bool(close.all()),
        worst=calibration.curve[int((deviances * gaps).argmax())],
        margin=float((upper - lower).max() / 2),
    )


def _columns(calibration: Calibration, worth: float) -> Floats:
    return np.array([(x.rows * worth, x.predicted, x.observed) for x in calibration.curve]).T


def _surprise(observed: Floats, predicted: Floats) -> Floats:
    return np.asarray(observed * np.log(np.maximum(observed, 1e-300) / predicted), float)
