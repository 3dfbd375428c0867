"""The cost that every solver minimises, with its gradient and Hessian."""

from dataclasses import dataclass

import numpy as np

from logitserve.fitting.design import Design
from logitserve.fitting.linear import inverse_root
from logitserve.model.numerics import Flags, Floats


@dataclass(frozen=True, slots=True)
class Point:
    theta: Floats
    cost: float
    gradient: Floats
    hessian: Floats | None


def cross_entropy(logits: Floats, outcomes: Flags) -> tuple[float, Floats, Floats]:
    """The summed loss, p - y and p * (1 - p), all finite for any logit."""
    sign = (1 - 2 * outcomes.view(np.int8)).astype(float)
    against = logits * sign  # the logit of the outcome that did not happen
    # Beyond 700 the loss is the logit itself, to the last digit, and exp would overflow.
    beyond = 0.0
    if not against.max() < 700:
        beyond, against = np.maximum(against - 700, 0).sum(), np.minimum(against, 700)
    odds = np.exp(against, out=against)
    total = odds + 1.0
    miss = np.divide(odds, total, out=odds)  # |p - y|
    residuals = np.multiply(miss, sign, out=sign)
    weights = np.divide(miss, total, out=miss)
    return float(np.log(total, out=total).sum() + beyond), residuals, weights


class Objective:
    """Mean cross-entropy + |penalty @ theta|^2 / (2m), for theta in the encoding's units."""

    hessian_is_exact = True

    def __init__(self, design: Design, penalty: Floats | None = None) -> None:
        self.design, self.penalty = design, penalty

    def at(self, theta: Floats, hessian: bool = False) -> Point:
        return self._sum(theta, hessian, None)

    def _sum(self, theta: Floats, hessian: bool, covariance: Floats | None) -> Point:
        """One pass over the rows. With `covariance`, Firth's adjustment enters the derivatives."""
        design, encoding = self.design, self.design.encoding
        wide = encoding.widen(theta)

        def add_up(spans: list[slice]) -> tuple[float, Floats, Floats]:
            total, slope = 0.0, np.zeros(encoding.width)
            curvature = np.zeros((encoding.width * hessian,) * 2)
            for span in spans:
                block = design.block(span)
                logits = block.times(wide)
                loss, residuals, weights = cross_entropy(logits, design.outcomes[span])
                if covariance is not None:
                    leverage = np.clip(weights * block.quadratic(covariance), 0, 1)
                    residuals += leverage * np.tanh(logits / 2) / 2
                    weights *= 1 + leverage
                total += loss
                design.add_sums(slope, block, residuals)
                if hessian:
                    design.add_gram(curvature, block, weights)
            return total, slope, curvature

        parts = design.stripes(add_up)
        total, slope, curvature = next(parts)
        for more in parts:
            total, slope, curvature = total + more[0], slope + more[1], curvature + more[2]
        slope = encoding.narrow(slope)
        if hessian:
            curvature = design.finish_gram(curvature)
        if self.penalty is not None:
            penalised = self.penalty @ theta
            total += float(penalised @ penalised) / 2
            slope += penalised @ self.penalty
            if hessian:
                curvature += self.penalty.T @ self.penalty
        rows = design.rows
        return Point(theta, total / rows, slope / rows, curvature / rows if hessian else None)

    def information(self, theta: Floats) -> Floats:
        """X'WX, plus the penalty."""
        hessian = self._sum(theta, True, None).hessian
        assert hessian is not None
        return hessian * self.design.rows


class FirthObjective(Objective):
    """Adds -log det(X'WX) / (2m), which keeps the optimum finite under separation."""

    hessian_is_exact = False

    def at(self, theta: Floats, hessian: bool = False) -> Point:
        root = inverse_root(self.information(theta))
        point = self._sum(theta, hessian, self.design.encoding.widen(root @ root.T))
        # The root is triangular, so its diagonal gives the determinant.
        prior = float(np.log(np.abs(root.diagonal())).sum()) / self.design.rows
        return Point(theta, point.cost + prior, point.gradient, point.hessian)
