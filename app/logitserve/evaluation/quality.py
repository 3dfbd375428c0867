"""Scoring predictions against outcomes."""

import math

import numpy as np

from logitserve.fitting.arrays import array_design
from logitserve.fitting.objective import Objective
from logitserve.fitting.solvers import newton
from logitserve.model.metrics import (
    Calibration,
    CalibrationBin,
    ClassScores,
    Confusion,
    Quality,
    Scores,
)
from logitserve.model.numerics import Flags, Floats, sigmoid

_CALIBRATION_BINS = 10


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def measure(logits: Floats, outcomes: Flags, threshold: float, base_rate: float) -> Quality:
    rows = len(logits)
    # Each class's logits in order: every rank statistic is then a binary search.
    yes, no = np.sort(logits.compress(outcomes)), np.sort(logits.compress(~outcomes))
    p_yes, p_no = sigmoid(yes), sigmoid(no)
    missed, rejected = int(p_yes.searchsorted(threshold)), int(p_no.searchsorted(threshold))
    confusion = Confusion(
        true_negative=rejected,
        false_positive=len(no) - rejected,
        false_negative=missed,
        true_positive=len(yes) - missed,
    )
    rate = len(yes) / rows
    return Quality(
        rows=rows,
        log_loss=(_softplus_sum(-yes) + _softplus_sum(no)) / rows,
        brier=float(np.square(1 - p_yes).sum() + np.square(p_no).sum()) / rows,
        auc=_auc(yes, no),
        accuracy=(confusion.true_positive + rejected) / rows,
        base_rate=Scores(
            log_loss=-rate * math.log(base_rate) - (1 - rate) * math.log1p(-base_rate),
            brier=rate * (1 - base_rate) ** 2 + (1 - rate) * base_rate**2,
            auc=0.5,
        ),
        confusion=confusion,
        negative=_class_scores(rejected, len(no), rejected + missed),
        positive=_class_scores(len(yes) - missed, len(yes), rows - rejected - missed),
        calibration=_calibration(logits, outcomes, p_yes, p_no),
    )


def _softplus_sum(values: Floats) -> float:
    return float(np.maximum(values, 0).sum() + np.log1p(np.exp(-np.abs(values))).sum())


def _auc(yes: Floats, no: Floats) -> float | None:
    if not len(no):
        return None
    below = no.searchsorted(yes)
    tied = no[np.minimum(below, len(no) - 1)] == yes
    ties = no.searchsorted(yes[tied], "right") - below[tied]
    return ratio(int(below.sum()) + int(ties.sum()) / 2, len(yes) * len(no))


def _class_scores(right: int, actual: int, predicted: int) -> ClassScores:
    return ClassScores(
        rows=actual,
        precision=ratio(right, predicted),
        recall=ratio(right, actual),
        f1=ratio(2 * right, actual + predicted),
    )


def _calibration(logits: Floats, outcomes: Flags, p_yes: Floats, p_no: Floats) -> Calibration:
    rows = len(logits)
    bins = max(1, min(_CALIBRATION_BINS, rows // 10))
    edges = np.sort(np.concatenate([p_yes, p_no]))[np.arange(1, bins) * rows // bins]
    parts = (np.split(chances, chances.searchsorted(edges)) for chances in (p_yes, p_no))
    curve = [
        CalibrationBin(rows=n, predicted=float(yes.sum() + no.sum()) / n, observed=len(yes) / n)
        for yes, no in zip(*parts, strict=True)
        if (n := len(yes) + len(no))
    ]
    # The line exists only where the two classes overlap.
    if not (len(p_yes) and len(p_no) and p_yes[0] < p_no[-1] and p_no[0] < p_yes[-1]):
        return Calibration(slope=None, intercept=None, curve=curve)
    design = array_design(logits.clip(-1e6, 1e6)[None], outcomes)
    convert, objective = design.encoding.conversion(), Objective(design)
    ideal = np.linalg.solve(convert, [0.0, 1.0]).astype(float)
    solution = newton(objective, objective.at(ideal, hessian=True), tolerance=1e-6)
    intercept, slope = (
        (convert @ solution.theta).tolist() if solution.distance < 1 else (None, None)
    )
    return Calibration(slope=slope, intercept=intercept, curve=curve)


def chi_squared_tail(statistic: float, df: int) -> float:
    """P(X > statistic), by the finite series for a whole df. SciPy takes 0.15 s to import."""
    half = statistic / 2
    if half <= 0 or df == 0:
        return 1.0
    powers = (df / 2 - step for step in range(1, df // 2 + 1))
    series = sum(math.exp(a * math.log(half) - half - math.lgamma(a + 1)) for a in powers)
    return min(1.0, series + df % 2 * math.erfc(math.sqrt(half)))
