"""Three ways to minimise an objective."""

import math
from dataclasses import dataclass

import numpy as np

from logitserve.errors import LogitserveError
from logitserve.fitting.linear import inverse, inverse_root
from logitserve.fitting.objective import Cost, Objective, Point
from logitserve.model.numerics import Floats
from logitserve.progress import progress

# Distances to the optimum are Newton decrements: the squared distance, in standard errors.
CLOSE_ENOUGH = 1e-8  # for a fit to have converged
VERY_CLOSE = 1e-13  # for its covariance to have six digits
# A fit that need only converge takes its covariance from this near, which gives it three digits.
_NEAR_FOR_A_COVARIANCE = 1e-2
_MOST_NEWTON_STEPS = 500
# Below this, a distance that no longer falls is rounding: with an exact Hessian, and without.
_ROUNDING_FLOOR = {True: 1e-10, False: 1e-14}
# An inexact Hessian gives no last, quadratic step to count on, so it must come this much closer.
_EXTRA_CARE = 1e-5
# A new Hessian costs most of a pass. It is taken while far from the optimum, or when steps slow.
_FAR_PER_ROW = 0.02
_SLOW_PROGRESS = 0.03
_STEPS_BETWEEN_INEXACT_HESSIANS = 50
_SUFFICIENT_DECREASE = 1e-4
_MOST_HALVINGS, _FEW_HALVINGS = 60, 8
_TOO_SMALL_TO_SEE = 1e-3  # a distance


@dataclass(frozen=True)
class Solution:
    theta: Floats
    cost_history: list[float]
    inverse_hessian: Floats
    distance: float

    @property
    def converged(self) -> bool:
        return self.distance < CLOSE_ENOUGH


def newton(
    objective: Cost,
    point: Point,
    tolerance: float = VERY_CLOSE,
    most_steps: int = _MOST_NEWTON_STEPS,
) -> Solution:
    """Damped Newton from a point with its Hessian. Near the optimum, BFGS updates that Hessian."""
    exact = objective.hessian_is_exact
    tolerance *= 1.0 if exact else _EXTRA_CARE
    near = max(tolerance, _NEAR_FOR_A_COVARIANCE) if tolerance >= CLOSE_ENOUGH else tolerance
    history, inverse_hessian, has_covariance = [point.cost], np.zeros((0, 0)), not exact
    distances: list[float] = []
    with progress("Fitting", "steps") as advance:
        while len(distances) < most_steps:
            if point.hessian is not None:
                inverse_hessian = inverse(point.hessian)
            fresh = point.hessian is not None and not point.rough
            step = -inverse_hessian @ point.gradient
            distances.append(-float(point.gradient @ step) * objective.total)
            # An exact Hessian becomes the covariance, so it must be taken near the optimum.
            has_covariance |= fresh and distances[-1] < near
            if (fresh or has_covariance) and _has_arrived(distances, tolerance, exact):
                return Solution(point.theta + step, history, inverse_hessian, distances[-1])
            if objective.has_no_optimum(point):
                break
            refresh = _needs_new_hessian(objective, distances, 0.0 if has_covariance else near)
            moved = line_search(objective, point, step, refresh)
            if moved is None and fresh:
                break
            if moved is None:
                moved = objective.at(point.theta, hessian=True)
            elif not refresh:
                inverse_hessian = _bfgs(inverse_hessian, point, moved)
            point = moved
            history.append(point.cost)
            advance(1)
    return Solution(point.theta, history, inverse_hessian, distances[-1])


def _has_arrived(distances: list[float], tolerance: float, exact: bool) -> bool:
    stalled = len(distances) > 1 and distances[-2] <= distances[-1] < _ROUNDING_FLOOR[exact]
    return distances[-1] < tolerance or stalled


def _needs_new_hessian(objective: Cost, distances: list[float], near: float) -> bool:
    distance, first = distances[-1], len(distances) == 1
    kept = 1.0 if first or distance >= distances[-2] else distance / distances[-2]
    stale = distance > _FAR_PER_ROW * objective.total or (not first and kept > _SLOW_PROGRESS)
    if not objective.hessian_is_exact:
        return (stale and distance > 1) or len(distances) % _STEPS_BETWEEN_INEXACT_HESSIANS == 0
    return stale or distance * kept < near


def line_search(objective: Cost, point: Point, step: Floats, hessian: bool) -> Point | None:
    """The first point along a shrinking step at which the cost has fallen enough."""
    slope, length = float(point.gradient @ step), 1.0
    rounding = 1e-13 * (1 + abs(point.cost)) * (1 if objective.hessian_is_exact else 100)
    # Where terms are nearly alike, rounding hides a small fall in Firth's cost. Its slope tells.
    by_slope = not objective.hessian_is_exact and -slope * objective.total < _TOO_SMALL_TO_SEE
    for _ in range(_FEW_HALVINGS if by_slope else _MOST_HALVINGS):
        trial = objective.at(point.theta + length * step, hessian)
        fell = trial.cost <= point.cost + _SUFFICIENT_DECREASE * length * slope + rounding
        if fell or (by_slope and abs(trial.gradient @ step) < -slope / 2):
            return trial
        length /= 2 if trial.cost < 2 * abs(point.cost) else 8
    return None


def _bfgs(inverse_hessian: Floats, before: Point, after: Point) -> Floats:
    moved, turned = after.theta - before.theta, after.gradient - before.gradient
    curvature = float(moved @ turned)
    if not curvature > 0:
        return inverse_hessian
    predicted = inverse_hessian @ turned
    half = np.outer(moved, (1 + turned @ predicted / curvature) * moved / 2 - predicted) / curvature
    updated: Floats = inverse_hessian + half + half.T
    return updated


def slsqp(objective: Objective, start: Floats) -> Solution:
    """SciPy's SLSQP, in coordinates that make the Hessian at the start the identity."""
    from scipy.optimize import OptimizeResult, minimize

    history = [objective.at(start).cost]
    theta = start
    with progress("Fitting", "steps") as advance:
        # Its test on the cost's change can stop it early; a restart rescales and goes on.
        for _ in range(4):
            origin, root = theta, inverse_root(objective.information(theta) / objective.total)

            def cost(
                u: Floats, origin: Floats = origin, root: Floats = root
            ) -> tuple[float, Floats]:
                point = objective.at(origin + root @ u)
                return point.cost, point.gradient @ root

            def record(intermediate_result: OptimizeResult) -> None:
                history.append(float(intermediate_result.fun))
                advance(1)

            options = {"ftol": 1e-16, "maxiter": 1000}
            result = minimize(  # type: ignore[call-overload]
                cost, 0 * start, jac=True, method="SLSQP", callback=record, options=options
            )
            theta = origin + root @ result.x
            if (solution := _finish(objective, theta, history)).distance < 1e-12:
                break
    return solution


def gradient_descent(
    objective: Objective, conversion: Floats, start: Floats, rate: float, iterations: int
) -> Solution:
    """theta -= rate * gradient, with theta in the units that `conversion` leads to."""
    to_encoded = np.linalg.inv(conversion)
    theta, history = start, []
    with progress("Gradient descent", "steps", iterations) as advance:
        for done in range(iterations + 1):
            point = objective.at(to_encoded @ theta)
            history.append(point.cost)
            if done == iterations or not math.isfinite(point.cost):
                break
            theta = theta - rate * (point.gradient @ to_encoded)
            advance(1)
    # With a small enough rate the cost never rises. One that ends above the start, or bounces
    # about above a coin toss's, has diverged, though logistic gradients keep it from overflowing.
    bouncing = bool((np.diff(history[-10:]) > 1e-9).any())
    if not point.cost <= history[0] + 1e-9 or (bouncing and max(history[-10:]) > math.log(2)):
        raise LogitserveError(
            f"Gradient descent diverged: the cost went from {history[0]:.6g} to {point.cost:.6g} "
            "and did not settle.\nLower --learning-rate, add --standardize, or use --solver newton."
        )
    return _finish(objective, point.theta, history)


def _finish(objective: Objective, theta: Floats, history: list[float]) -> Solution:
    point = objective.at(theta, hessian=True)
    assert point.hessian is not None
    inverse_hessian = inverse(point.hessian)
    distance = float(point.gradient @ inverse_hessian @ point.gradient) * objective.total
    return Solution(theta, history, inverse_hessian, distance)
