"""Fits with some coefficients held fixed: likelihood-ratio tests and profile intervals."""

import math
from dataclasses import replace

import numpy as np

from logitserve.fitting.estimation import Estimate
from logitserve.fitting.objective import Cost, Point
from logitserve.fitting.solvers import newton
from logitserve.model.numerics import Z_95, Floats

_TOLERANCE = 1e-5
_MOST_PROFILE_STEPS = 40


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


class Holding:
    """Refits in which `combinations @ theta` is held at chosen values."""

    def __init__(self, fit: Estimate, root: Floats, combinations: Floats) -> None:
        """`root @ root.T` is the inverse information, so in u the Hessian is near the identity."""
        held = len(combinations)
        turn, lengths = np.linalg.qr((combinations @ root).T, mode="complete")
        self._fit, self._combinations = fit, combinations
        self._basis = root @ turn[:, held:]
        self._moves = np.linalg.solve(lengths[:held], (root @ turn[:, :held]).T).T
        self._u = np.zeros(len(root) - held)

    def deviance_lost(self, values: Floats) -> float:
        """Twice the rise in the summed cost, penalties and all. Each refit starts from the last."""
        fit, total = self._fit, self._fit.objective.total
        origin = fit.theta + self._moves @ (values - self._combinations @ fit.theta)
        plane = Restricted(fit.objective, origin, self._basis)
        start = replace(plane.at(self._u), hessian=np.eye(len(self._u)) / total)
        solution = newton(plane, start, _TOLERANCE)
        self._u = solution.theta
        return max(2 * total * (solution.cost_history[-1] - fit.cost_history[-1]), 0.0)


def profile_limit(fit: Estimate, root: Floats, combination: Floats, side: int) -> float:
    """One end of the 95% interval: where holding the combination there loses 3.84 of deviance."""
    holding = Holding(fit, root, combination[None])
    center, se = float(combination @ fit.theta), float(np.linalg.norm(combination @ root))
    # The deviance's square root is nearly straight in the distance, so secant steps are quick.
    inside, outside, last, distance = 0.0, math.inf, (0.0, 0.0), Z_95
    for _ in range(_MOST_PROFILE_STEPS):
        z = math.sqrt(holding.deviance_lost(np.array([center + side * distance * se])))
        if abs(z - Z_95) < 1e-6:
            break
        inside, outside = (distance, outside) if z < Z_95 else (inside, distance)
        slope, last = (z - last[1]) / (distance - last[0]), (distance, z)
        guess = distance + (Z_95 - z) / slope if slope > 0 else math.inf
        furthest = min(outside, 4 * distance)
        distance = guess if inside < guess < furthest else (inside + furthest) / 2
        if distance == last[0]:
            break
    return center + side * distance * se
