"""The cost that every solver minimises, with its gradient and Hessian."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from logitserve.fitting.design import Design
from logitserve.fitting.linear import inverse_root
from logitserve.fitting.penalties import Penalty, penalty_at, penalty_matrix
from logitserve.model.encoding import Block
from logitserve.model.numerics import Flags, Floats
from logitserve.parallel import added_up

_STEERING_ROWS, _STEERING_ROWS_A_TERM = 40_000, 400


@dataclass(frozen=True, slots=True)
class Point:
    theta: Floats
    cost: float
    gradient: Floats
    hessian: Floats | None
    rough: bool = False  # whether the Hessian is good only to steer by


class Cost(Protocol):
    """What a solver needs. The cost is a mean over rows whose mass adds up to `total`."""

    total: float
    hessian_is_exact: bool

    def at(self, theta: Floats, hessian: bool = False) -> Point: ...

    def has_no_optimum(self, point: Point) -> bool: ...


def cross_entropy(
    logits: Floats, outcomes: Flags, mass: Floats | None = None
) -> tuple[float, Floats, Floats]:
    """The loss, summed by mass, and each row's p - y and p * (1 - p). All are finite."""
    sign = (1 - 2 * outcomes.view(np.int8)).astype(float)
    against = logits * sign  # the logit of the outcome that did not happen
    # Beyond 700 the loss is the logit itself, to the last digit, and exp would overflow.
    beyond = None
    if not against.max() < 700:
        beyond, against = np.maximum(against - 700, 0), np.minimum(against, 700)
    odds = np.exp(against, out=against)
    total = odds + 1.0
    miss = np.divide(odds, total, out=odds)  # |p - y|
    residuals = np.multiply(miss, sign, out=sign)
    weights = np.divide(miss, total, out=miss)
    losses = np.log(total, out=total)
    if beyond is not None:
        losses += beyond
    return float(losses.sum() if mass is None else np.dot(losses, mass)), residuals, weights


class Objective:
    """(cross-entropy + penalties) / total mass, for theta in the encoding's units."""

    hessian_is_exact = True

    def __init__(self, design: Design, penalties: Sequence[Penalty] = ()) -> None:
        self.design, self.penalties, self.total = design, penalties, design.data.total

    @cached_property
    def penalty_matrix(self) -> Floats:
        return penalty_matrix(self.penalties, self.design.size)

    def at(self, theta: Floats, hessian: bool = False) -> Point:
        return self._sum(theta, hessian, None)

    def first_point(self, theta: Floats) -> Point:
        """A Hessian costs several gradients, and on a large table some of the rows can steer."""
        size = self.design.size
        every = self.design.rows // max(_STEERING_ROWS, _STEERING_ROWS_A_TERM * size)
        if every < 2 or not self.hessian_is_exact:
            return self.at(theta, hessian=True)
        point = self._sum(theta, True, None, every)
        assert point.hessian is not None
        # As if one more row had been seen, for a rare level that was passed over.
        hessian = point.hessian + np.eye(size) * every / 4 / self.design.rows
        return Point(theta, point.cost, point.gradient, hessian, rough=True)

    def has_no_optimum(self, point: Point) -> bool:
        """True once the loss is so small that every row must be on its right side."""
        if self.penalties or not self.hessian_is_exact or point.cost * self.total >= math.log(2):
            return False
        mass = self.design.data.mass
        return mass is None or point.cost * self.total < math.log(2) * mass.min()

    def _sum(
        self, theta: Floats, hessian: bool, covariance: Floats | None, every: int = 1
    ) -> Point:
        """One pass over the rows. With `covariance`, Firth's adjustment enters the derivatives.

        The Hessian is from one row in `every`.
        """
        design, encoding, masses = self.design, self.design.encoding, self.design.data.mass
        wide = encoding.widen(theta)

        def add_up(spans: list[slice]) -> tuple[float, Floats, Floats]:
            cost, slope = 0.0, np.zeros(encoding.width)
            curvature = np.zeros((encoding.width * hessian,) * 2)
            for span in spans:
                block, mass = design.block(span), None if masses is None else masses[span]
                logits = block.times(wide)
                loss, residuals, weights = cross_entropy(logits, design.outcomes[span], mass)
                if covariance is not None:
                    leverage = np.clip(weights * block.quadratic(covariance), 0, 1)
                    residuals += leverage * np.tanh(logits / 2) / 2
                    weights *= 1 + leverage
                if mass is not None:
                    residuals *= mass
                    weights *= mass
                cost += loss
                block.add_sums(slope, residuals)
                if hessian:
                    some = Block(block.dense[:, ::every], block.slots[:, ::every])
                    design.add_gram(curvature, some, weights[::every])
            return cost, slope, curvature

        cost, slope, curvature = added_up(design.stripes(add_up))
        slope = encoding.narrow(slope)
        if hessian:
            curvature = design.finish_gram(curvature) * every
        if self.penalties:
            value, gradient = penalty_at(self.penalties, theta)
            cost, slope = cost + value, slope + gradient
            if hessian:
                curvature += self.penalty_matrix
        total = self.total
        return Point(theta, cost / total, slope / total, curvature / total if hessian else None)

    def information(self, theta: Floats) -> Floats:
        """X'WX, plus the penalties."""
        hessian = self._sum(theta, True, None).hessian
        assert hessian is not None
        return hessian * self.total

    def log_det_slope(self, point: Point, covariance: Floats) -> Floats:
        """The gradient in theta of log det(information), given the information's inverse."""
        adjusted = self._sum(point.theta, False, self.design.encoding.widen(covariance))
        return 2 * self.total * (point.gradient - adjusted.gradient)


class FirthObjective(Objective):
    """Adds -log det(X'WX) / 2 to the loss, which keeps the optimum finite under separation."""

    hessian_is_exact = False

    def at(self, theta: Floats, hessian: bool = False) -> Point:
        root = inverse_root(self.information(theta))
        point = self._sum(theta, hessian, self.design.encoding.widen(root @ root.T))
        # The root is triangular, so its diagonal gives the determinant.
        prior = float(np.log(np.abs(root.diagonal())).sum()) / self.total
        return Point(theta, point.cost + prior, point.gradient, point.hessian)
