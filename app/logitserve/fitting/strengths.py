"""Choosing the penalties' strengths by marginal likelihood (REML).

In the log of a strength, twice its gradient is `freedom - spent`: the degrees of freedom that the
penalty leaves, less the penalty's own size. Multiplying the strength by their ratio is the
Fellner-Schall update (Wood and Fasiolo 2017). It alternates here with Newton steps.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from logitserve.fitting.design import Design
from logitserve.fitting.linear import inverse
from logitserve.fitting.objective import Objective, Point
from logitserve.fitting.penalties import Penalty, penalty_at, penalty_matrix
from logitserve.fitting.solvers import line_search
from logitserve.model.numerics import Floats
from logitserve.progress import progress

# Beyond this many terms each update is slow, and a strength may creep for ever towards its limit.
MANY_TERMS, _LEAST_GAIN_WITH_MANY = 500, 0.02

_MOST_STEPS = 60
_UPDATES_PER_STEP = 3
_LARGEST_RATIO = 30.0


def choose_strengths(
    design: Design, penalties: Sequence[Penalty], theta: Floats, tolerance: float
) -> tuple[list[Penalty], Floats]:
    """The penalties at their best strengths, and coefficients near the optimum for them.

    `tolerance` is the gain in log marginal likelihood that is not worth an update.
    """
    if design.size > MANY_TERMS:
        tolerance = max(tolerance, _LEAST_GAIN_WITH_MANY)
    likelihood, total = Objective(design), design.data.total
    chosen, here = list(penalties), likelihood.at(theta, hessian=True)
    with progress("Choosing strengths", "steps") as advance:
        for _ in range(_MOST_STEPS):
            assert here.hessian is not None
            tilt, settled = np.zeros(design.size), False
            for update in range(_UPDATES_PER_STEP + 1):
                point = _shifted(here, chosen, 1 / total)
                assert point.hessian is not None
                covariance = inverse(point.hessian) / total
                step = -covariance @ point.gradient * total
                if update == _UPDATES_PER_STEP:
                    break
                if not update and any(penalty.random_effect for penalty in chosen):
                    tilt = likelihood.log_det_slope(here, covariance)
                ahead, pull = here.theta + step, covariance @ tilt
                proposed = [_updated(x, ahead, covariance, pull) for x in chosen]
                if max(gain for _, gain in proposed) < tolerance:
                    settled = not update
                    break
                chosen = [penalty for penalty, _ in proposed]
            if settled and -float(point.gradient @ step) * total < tolerance:
                return chosen, here.theta + step
            moved = line_search(Objective(design, chosen), point, step, hessian=False)
            if moved is None:
                break
            here = likelihood.at(moved.theta, hessian=True)
            advance(1)
    return chosen, here.theta


def _shifted(point: Point, penalties: Sequence[Penalty], share: float) -> Point:
    """The point with a share of the penalties added."""
    assert point.hessian is not None
    value, gradient = penalty_at(penalties, point.theta)
    hessian = point.hessian + share * penalty_matrix(penalties, len(gradient))
    return Point(
        point.theta, point.cost + share * value, point.gradient + share * gradient, hessian
    )


def _updated(
    penalty: Penalty, theta: Floats, covariance: Floats, pull: Floats
) -> tuple[Penalty, float]:
    """The penalty after one update, and about how much that gains."""
    own, (low, high) = penalty.columns, penalty.limits
    posterior = covariance[own[:, None], own]
    parts = list(zip(penalty.roots, penalty.strengths, strict=True))
    prior = inverse(penalty.matrix) if len(parts) > 1 else None
    strengths, gain = [], 0.0
    for root, strength in parts:
        rank = len(root) if prior is None else strength * float(np.vdot(root @ prior, root))
        freedom = rank - strength * float(np.vdot(root @ posterior, root))
        penalised = root @ theta[own]
        spent = strength * float(penalised @ penalised)
        shift = strength * float(penalised @ (root @ pull[own])) * penalty.random_effect
        # Added to one side, not taken from the other, which would make the updates swing.
        shift += penalty.caution
        freedom, spent = max(freedom + max(shift, 0), 1e-12), max(spent - min(shift, 0), 1e-12)
        ratio = min(max(freedom / spent, 1 / _LARGEST_RATIO), _LARGEST_RATIO)
        strengths.append(min(max(strength * ratio, low), high))
        gain = max(gain, abs((freedom - spent) * math.log(strengths[-1] / strength)))
    return replace(penalty, strengths=strengths), gain
