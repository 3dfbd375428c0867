"""Fits with some coefficients held fixed: likelihood-ratio tests and profile intervals."""

import math
from dataclasses import replace

import numpy as np

from logitserve.fitting.estimation import Estimate
from logitserve.fitting.objective import Cost, Point
from logitserve.fitting.solvers import newton
from logitserve.model.numerics import Z_95, Floats

# By whether the cost is convex. A loose refit of Firth's could stop on a saddle.
_TOLERANCE = {True: 0.1, False: 1e-5}
_MOST_PROFILE_STEPS = 60
_MOST_REFIT_STEPS = 80  # more are taken only so far out that rounding leads them astray
_MORE_STARTS, _SPREAD_OF_STARTS = 10, 3.0  # in standard errors
_FEW_EVENTS_A_TERM, _MOST_WORK_TO_START_AGAIN = 10, 5e4


class Restricted:
    """An objective on the plane `origin + basis @ u`, as a function of u."""

    # Nothing needs the Hessian at its optimum, so the solver may steer by an old one.
    hessian_is_exact = False

    def __init__(self, whole: Cost, origin: Floats, basis: Floats) -> None:
        self._whole, self._origin, self._basis, self.total = whole, origin, basis, whole.total

    def at(self, theta: Floats, hessian: bool = False) -> Point:
        basis = self._basis
        point = self._whole.at(self._origin + basis @ theta, hessian)
        curvature = None if point.hessian is None else basis.T @ point.hessian @ basis
        return Point(theta, point.cost, point.gradient @ basis, curvature)

    def has_no_optimum(self, point: Point) -> bool:
        return False


def _may_have_several_minima(fit: Estimate) -> bool:
    """Firth's cost can, on few rows. A refit that ends in the wrong one narrows an interval."""
    design = fit.design
    few = design.data.events < _FEW_EVENTS_A_TERM * design.size
    small = design.size**2 * (design.rows + 100) <= _MOST_WORK_TO_START_AGAIN
    return few and small and not fit.objective.hessian_is_exact


class Holding:
    """Refits in which `combinations @ theta` is held at chosen values."""

    def __init__(self, fit: Estimate, root: Floats, combinations: Floats) -> None:
        """`root @ root.T` is the inverse information, so in u the Hessian is near the identity."""
        held = len(combinations)
        turn, lengths = np.linalg.qr((combinations @ root).T, mode="complete")
        self._fit, self._combinations = fit, combinations
        self._basis = root @ turn[:, held:]
        self._moves = np.linalg.solve(lengths[:held], (root @ turn[:, :held]).T).T
        self.start = np.zeros(len(root) - held)  # of the next refit: where the last one ended
        others = _MORE_STARTS if _may_have_several_minima(fit) else 0
        self._other_starts = [
            np.random.default_rng(seed).normal(0, _SPREAD_OF_STARTS, len(self.start))
            for seed in range(others)
        ]

    def deviance_lost(self, values: Floats, quickly: bool = False) -> float:
        """Twice the rise in the summed cost, penalties and all. `quickly` tries only one start."""
        fit, total = self._fit, self._fit.objective.total
        origin = fit.theta + self._moves @ (values - self._combinations @ fit.theta)
        plane = Restricted(fit.objective, origin, self._basis)
        hessian = np.eye(len(self.start)) / total
        tolerance = _TOLERANCE[fit.objective.hessian_is_exact]
        refits = [
            newton(plane, replace(plane.at(u), hessian=hessian), tolerance, _MOST_REFIT_STEPS)
            for u in [self.start, *(() if quickly else self._other_starts)]
        ]
        best = min(refits, key=lambda refit: refit.cost_history[-1])
        self.start = best.theta
        lost = 2 * total * (best.cost_history[-1] - fit.cost_history[-1])
        # The last step's cost is not computed, but it regains the distance that was left.
        return max(lost - best.distance * (abs(best.distance) < tolerance), 0.0)


def profile_limit(fit: Estimate, root: Floats, combination: Floats, side: int) -> float:
    """One end of the 95% interval: where holding the combination there loses 3.84 of deviance."""
    holding = Holding(fit, root, combination[None])
    center, se = float(combination @ fit.theta), float(np.linalg.norm(combination @ root))

    def z_at(distance: float, quickly: bool) -> float:
        return math.sqrt(holding.deviance_lost(np.array([center + side * distance * se]), quickly))

    # The deviance's square root is nearly straight in the distance, so secant steps are quick.
    inside, outside, last, distance = 0.0, math.inf, (0.0, 0.0), Z_95
    for _ in range(_MOST_PROFILE_STEPS):
        start, z = holding.start, z_at(distance, quickly=True)
        if abs(z - Z_95) < 1e-6 or outside - inside < 1e-4:
            if (z := z_at(distance, quickly=False)) > Z_95 - 1e-6:
                break
            outside = math.inf  # another start did better, so the end lies further out
        if z > Z_95 + 0.5:
            holding.start = start  # a refit from so far out could not find its way back
        inside, outside = (distance, outside) if z < Z_95 else (inside, distance)
        slope, last = (z - last[1]) / (distance - last[0]), (distance, z)
        guess = distance + (Z_95 - z) / slope if slope > 0 else math.inf
        furthest = min(outside, 4 * distance)
        distance = guess if inside < guess < furthest else (inside + furthest) / 2
        if distance == last[0]:
            break
    return center + side * distance * se
