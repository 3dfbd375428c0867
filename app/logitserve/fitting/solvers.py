"""Three ways to minimise an objective."""

import math
from dataclasses import dataclass

import numpy as np

from logitserve.errors import LogitserveError
from logitserve.fitting.linear import inverse, inverse_root
from logitserve.fitting.objective import Objective, Point
from logitserve.model.numerics import Floats
from logitserve.progress import progress

# Distances to the optimum are Newton decrements: the squared distance, in standard errors.
_CLOSE_ENOUGH = 1e-8
_MOST_NEWTON_STEPS = 500


@dataclass(frozen=True)
class Solution:
    theta: Floats
    cost_history: list[float]
    inverse_hessian: Floats
    distance: float

    @property
    def converged(self) -> bool:
        return self.distance < _CLOSE_ENOUGH


def newton(objective: Objective, point: Point, tolerance: float = 1e-13) -> Solution:
    """Damped Newton from a point with its Hessian.

    Near the optimum a BFGS update stands in for a new Hessian, which costs most of a pass.
    """
    rows, exact = objective.design.rows, objective.hessian_is_exact
    if not exact:
        tolerance *= 1e-5  # there is no last, quadratic step to count on
    history, previous, inverse_hessian = [point.cost], math.inf, np.zeros((0, 0))
    with progress("Fitting", "steps") as advance:
        for count in range(_MOST_NEWTON_STEPS):
            if fresh := point.hessian is not None:
                inverse_hessian = inverse(point.hessian)
            step = -inverse_hessian @ point.gradient
            distance = -float(point.gradient @ step) * rows
            at_rounding_floor = previous <= distance < 1e-14 + exact * 1e-10
            if (fresh or not exact) and (distance < tolerance or at_rounding_floor):
                return Solution(point.theta + step, history, inverse_hessian, distance)
            if exact and objective.penalty is None and point.cost * rows < math.log(2):
                break  # every row is on its right side, so there is no optimum to reach
            shrink = min(1.0, distance / previous) if count else 1.0
            if exact:
                nearly_done = distance * shrink < tolerance
                refresh = nearly_done or distance > 0.02 * rows or (count > 0 and shrink > 0.03)
            else:
                refresh = distance > 1 or count % 50 == 49
            moved = _line_search(objective, point, step, refresh)
            if moved is None and fresh:
                break
            if moved is None:
                moved = objective.at(point.theta, hessian=True)
            elif not refresh:
                inverse_hessian = _bfgs(inverse_hessian, point, moved)
            point, previous = moved, distance
            history.append(point.cost)
            advance(1)
    return Solution(point.theta, history, inverse_hessian, distance)


def _line_search(objective: Objective, point: Point, step: Floats, hessian: bool) -> Point | None:
    slope, length = float(point.gradient @ step), 1.0
    rounding = 1e-13 * (1 + abs(point.cost)) * (1 if objective.hessian_is_exact else 100)
    for _ in range(60):
        trial = objective.at(point.theta + length * step, hessian)
        if trial.cost <= point.cost + 1e-4 * length * slope + rounding:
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

    rows = objective.design.rows
    history = [objective.at(start).cost]
    theta = start
    with progress("Fitting", "steps") as advance:
        # Its test on the cost's change can stop it early; a restart rescales and goes on.
        for _ in range(4):
            origin, root = theta, inverse_root(objective.information(theta) / rows)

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
    distance = float(point.gradient @ inverse_hessian @ point.gradient) * objective.design.rows
    return Solution(theta, history, inverse_hessian, distance)
