"""Scoring predictions against outcomes. `mass` is each row's people; None is 1 for all."""

import math

import numpy as np

from logitserve.fitting.design import Design
from logitserve.fitting.objective import Objective
from logitserve.fitting.observations import Observations
from logitserve.fitting.restricted import Restricted
from logitserve.fitting.solvers import newton
from logitserve.model.cases import Cases
from logitserve.model.encoding import Encoding
from logitserve.model.factors import Value
from logitserve.model.inputs import NumberInput
from logitserve.model.metrics import (
    Calibration,
    CalibrationBin,
    ClassScores,
    Confusion,
    Quality,
    Scores,
)
from logitserve.model.numerics import Flags, Floats, Integers, sigmoid

_CALIBRATION_BINS = 10


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


class Ranked:
    """Logits in order, so that every rank statistic is a binary search."""

    def __init__(self, logits: Floats, mass: Floats | None) -> None:
        logits = logits.round(10)  # equal rows must tie, though their last binary digits may differ
        if mass is None:
            self.logits, self.mass, self._below = np.sort(logits), None, None
        else:
            order = np.argsort(logits)
            self.logits, self.mass = logits[order], mass[order]
            self._below = np.append(0.0, np.cumsum(self.mass))
        self.total = float(self.below(np.array(len(logits))))

    def below(self, places: Integers) -> Floats:
        """The people before each place."""
        return np.asarray(places if self._below is None else self._below[places], float)

    def sum(self, values: Floats, span: slice = slice(None)) -> float:
        return float(values[span].sum() if self.mass is None else values[span] @ self.mass[span])

    def at(self, people: Integers) -> Floats:
        """The logit of the person who has so many before them."""
        places = people if self._below is None else self._below[1:-1].searchsorted(people + 0.5)
        return self.logits[places]


def by_outcome(logits: Floats, outcomes: Flags, mass: Floats | None) -> tuple[Ranked, Ranked]:
    """The negatives and the positives."""
    no, yes = (
        Ranked(logits.compress(side), None if mass is None else mass.compress(side))
        for side in (~outcomes, outcomes)
    )
    return no, yes


def measure(
    logits: Floats, outcomes: Flags, threshold: float, base_rate: float, mass: Floats | None = None
) -> Quality:
    no, yes = by_outcome(logits, outcomes, mass)
    people, p_no, p_yes = no.total + yes.total, sigmoid(no.logits), sigmoid(yes.logits)
    missed = float(yes.below(np.array(p_yes.searchsorted(threshold))))
    rejected = float(no.below(np.array(p_no.searchsorted(threshold))))
    found, rate = yes.total - missed, yes.total / people
    slope, intercept = _calibration_line(logits, outcomes, mass, p_yes, p_no)
    curve = _calibration_curve(Ranked(logits, mass), no, yes, p_no, p_yes)
    return Quality(
        rows=round(people),
        log_loss=(yes.sum(_softplus(-yes.logits)) + no.sum(_softplus(no.logits))) / people,
        brier=(yes.sum(np.square(1 - p_yes)) + no.sum(np.square(p_no))) / people,
        auc=_auc(no, yes),
        accuracy=(found + rejected) / people,
        base_rate=Scores(
            log_loss=-rate * math.log(base_rate) - (1 - rate) * math.log1p(-base_rate),
            brier=rate * (1 - base_rate) ** 2 + (1 - rate) * base_rate**2,
            auc=0.5,
        ),
        confusion=Confusion(
            true_negative=round(rejected),
            false_positive=round(no.total - rejected),
            false_negative=round(missed),
            true_positive=round(found),
        ),
        negative=_class_scores(rejected, no.total, rejected + missed),
        positive=_class_scores(found, yes.total, found + (no.total - rejected)),
        calibration=Calibration(slope=slope, intercept=intercept, curve=curve),
    )


def _softplus(values: Floats) -> Floats:
    result: Floats = np.log1p(np.exp(-np.abs(values)))
    result += np.maximum(values, 0)
    return result


def _auc(no: Ranked, yes: Ranked) -> float | None:
    if not len(no.logits):
        return None
    places = no.logits.searchsorted(yes.logits)
    beaten = no.below(places)
    tied = no.logits[np.minimum(places, len(no.logits) - 1)] == yes.logits
    beaten[tied] = (beaten[tied] + no.below(no.logits.searchsorted(yes.logits[tied], "right"))) / 2
    return ratio(yes.sum(beaten), yes.total * no.total)


def _class_scores(right: float, actual: float, predicted: float) -> ClassScores:
    return ClassScores(
        rows=round(actual),
        precision=ratio(right, predicted),
        recall=ratio(right, actual),
        f1=ratio(2 * right, actual + predicted),
    )


def _calibration_curve(
    everyone: Ranked, no: Ranked, yes: Ranked, p_no: Floats, p_yes: Floats
) -> list[CalibrationBin]:
    people = round(everyone.total)
    bins = max(1, min(_CALIBRATION_BINS, people // 10))
    edges = sigmoid(everyone.at(np.arange(1, bins) * people // bins))
    sizes, sums = [], np.zeros(bins)
    for side, chances in ((no, p_no), (yes, p_yes)):
        cuts = np.concatenate([[0], chances.searchsorted(edges), [len(chances)]])
        sizes.append(np.diff(side.below(cuts)))
        sums += [side.sum(chances, slice(*cuts[band : band + 2])) for band in range(bins)]
    return [
        CalibrationBin(rows=max(1, round(n)), predicted=total / n, observed=positives / n)
        for n, positives, total in np.transpose([sizes[0] + sizes[1], sizes[1], sums]).tolist()
        if n
    ]


def _calibration_line(
    logits: Floats, outcomes: Flags, mass: Floats | None, p_yes: Floats, p_no: Floats
) -> tuple[float | None, float | None]:
    """The slope, and the intercept with the slope held at 1."""
    if not (len(p_yes) and len(p_no)):
        return None, None
    logits = logits.clip(-1e6, 1e6)
    center = float(logits[len(logits) // 2])
    item = NumberInput(
        name="logit",
        training_range=(center, center),
        typical=center,
        spread=1,
        whole=False,
        mean=center,
        sd=1,
    )
    cases = Cases(logits[None], np.empty((0, len(logits)), np.int16))
    encoding = Encoding([item], [(), (Value(item.name),)])
    objective, ideal = Objective(Design(encoding, Observations(cases, outcomes, mass))), [center, 1]
    shifted = Restricted(objective, np.array(ideal, float), np.array([[1.0], [0.0]]))
    level = newton(shifted, shifted.at(np.zeros(1), hessian=True), tolerance=0.1)
    intercept = float(level.theta[0]) if level.distance < 1 else None
    # The slope exists only where the two classes overlap.
    if not (p_yes[0] < p_no[-1] and p_no[0] < p_yes[-1]):
        return None, intercept
    start = np.array([center + (intercept or 0.0), 1.0])
    line = newton(objective, objective.at(start, hessian=True), tolerance=1e-6)
    return float(line.theta[1]) if line.distance < 1 else None, intercept
