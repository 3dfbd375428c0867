"""From a design and its penalties to an estimate, by the chosen solver."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logitserve.errors import LogitserveError, counted, listed
from logitserve.fitting.design import Design
from logitserve.fitting.doubt import added_covariance
from logitserve.fitting.linear import inverse
from logitserve.fitting.objective import FirthObjective, Objective, cross_entropy
from logitserve.fitting.options import FitOptions
from logitserve.fitting.penalties import Penalty, ridge
from logitserve.fitting.solvers import VERY_CLOSE, Solution, gradient_descent, newton, slsqp
from logitserve.model.numerics import Floats, logit

_ROUGH = 1e-3
_WARM_ENOUGH = 30.0
_MOST_EXPLAINED = 0.8


@dataclass(frozen=True)
class Estimate:
    """In the encoding's units."""

    objective: Objective
    theta: Floats
    inverse_information: Floats
    converged: bool
    cost_history: list[float]

    @property
    def design(self) -> Design:
        return self.objective.design

    @cached_property
    def logits(self) -> Floats:
        return self.design.logits(self.theta)

    @cached_property
    def covariance(self) -> Floats:
        """For strengths taken as known. Under sampling weights, the sandwich."""
        design, bread = self.design, self.inverse_information
        if (weights := design.data.weights) is None:
            return bread
        _, residuals, _ = cross_entropy(self.logits, design.outcomes)
        meat = design.gram(design.data.mass * weights * residuals**2)  # type: ignore[operator]
        sandwich = bread @ (meat + self.objective.penalty_matrix) @ bread
        return sandwich / 2 + sandwich.T / 2

    @cached_property
    def covariance_for_intervals(self) -> Floats:
        doubted = [x for x in self.objective.penalties if x.random_effect]
        added = (added_covariance(x, self.theta, self.inverse_information) for x in doubted)
        return sum(added, self.covariance)

    @cached_property
    def freedom(self) -> Floats:
        """Each term's effective degrees of freedom: 1, less what the penalties take."""
        taken: Floats = (self.inverse_information * self.objective.penalty_matrix).sum(axis=1)
        return 1 - taken

    def in_file_units(self) -> tuple[Floats, Floats]:
        convert = self.design.encoding.conversion()
        theta = convert @ self.theta
        covariance = convert @ self.covariance_for_intervals @ convert.T
        if not (np.isfinite(theta).all() and np.isfinite(covariance).all()):
            raise LogitserveError(
                "The coefficients are too large to represent.\n"
                "Rescale columns whose values are huge or tiny, or lower --degree."
            )
        return theta, covariance / 2 + covariance.T / 2


def estimate(objective: Objective, found: Solution | None, options: FitOptions) -> Estimate:
    """Finish with the user's solver. `found` is Newton's optimum, or None if there is none."""
    if options.solver == "gd":
        solution = _descend(objective, options)
        solution = solution if found else replace(solution, distance=math.inf)
    else:
        assert found
        solution = found if options.solver == "newton" else _by_slsqp(objective, found)
    if options.solver == "newton" and not solution.converged:
        raise LogitserveError(
            "The fit did not reach an optimum: some terms are too nearly alike, or too extreme.\n"
            "Lower --degree, leave out similar columns, or add --l2 auto."
        )
    if objective.hessian_is_exact:
        covariance = solution.inverse_hessian / objective.total
    else:
        covariance = inverse(objective.information(solution.theta))
    return Estimate(
        objective, solution.theta, covariance, solution.converged, solution.cost_history
    )


def optimum(objective: Objective, start: Floats | None, tolerance: float = VERY_CLOSE) -> Solution:
    """By Newton's method. Under separation it is only where the method stopped."""
    design, exact = objective.design, objective.hessian_is_exact
    first = _warm_start(objective) if start is None else start
    point = None if first is None else objective.first_point(first)
    if point is None or (exact and not point.cost <= base_rate_loss(design)):
        return newton(objective, objective.at(_base_rate(design), hessian=True), tolerance)
    found = newton(objective, point, tolerance)
    if exact and start is None:  # the warm start was a first step, from the base rate
        found.cost_history.insert(0, base_rate_loss(design))
    return found


def firth_optimum(objective: FirthObjective, start: Floats | None) -> Solution:
    """On few, skewed rows Firth's cost can have several minima, so start both flat and steep."""
    design, starts = objective.design, [start]
    if start is None and design.sample is None:
        for strength in (9.0, 1.0, 0.01):
            shrunk = Objective(design, [ridge(design.size, strength)])
            starts.append(optimum(shrunk, None, _ROUGH).theta)
    found = [optimum(objective, theta) for theta in starts]
    # Rounded, so that among equals the first is kept.
    return min(found, key=lambda x: (not x.converged, round(x.cost_history[-1], 9)))


def _by_slsqp(objective: Objective, found: Solution) -> Solution:
    """From the base rate, unless that leads to a worse one of Firth's minima."""
    own = slsqp(objective, _base_rate(objective.design))
    as_good = objective.hessian_is_exact or own.cost_history[-1] < found.cost_history[-1] + 1e-8
    return own if as_good else slsqp(objective, found.theta)


def _base_rate(design: Design) -> Floats:
    theta = np.zeros(design.size)
    theta[0] = logit(design.data.rate)
    return theta


def base_rate_loss(design: Design) -> float:
    rate = design.data.rate
    return -(rate * math.log(rate) + (1 - rate) * math.log1p(-rate))


def _warm_start(objective: Objective) -> Floats | None:
    """A large table's is a sample's fit, which a light ridge keeps finite whatever it lacks."""
    design, sample = objective.design, objective.design.sample
    if sample is None:
        is_plain = objective.hessian_is_exact and not objective.penalties
        return _discriminant(design) if is_plain and design.data.mass is None else None
    share = sample.data.total / design.data.total
    rough = Objective(sample, [ridge(design.size, 0.25), *scaled(objective.penalties, share)])
    theta = newton(rough, rough.at(_base_rate(sample), hessian=True), _WARM_ENOUGH).theta
    return theta + _base_rate(design) - _base_rate(sample)


def _discriminant(design: Design) -> Floats:
    """Fisher's, which for normal inputs is near the optimum. The redundancy check has X'X."""
    rate = design.data.rate
    variance, sums = rate * (1 - rate), design.sums(design.outcomes.astype(float) - rate)
    slopes = inverse(design.plain_gram) @ sums / variance
    explained = min(float(slopes @ sums) / design.rows, _MOST_EXPLAINED)
    theta = slopes / (1 - explained)
    theta[0] += logit(rate) + (rate - 0.5) * explained / (1 - explained) / variance
    return theta


def scaled(penalties: Sequence[Penalty], factor: float) -> list[Penalty]:
    return [replace(x, strengths=[factor * each for each in x.strengths]) for x in penalties]


def _descend(objective: Objective, options: FitOptions) -> Solution:
    encoding = objective.design.encoding
    start = np.zeros(len(encoding.names)) if options.init is None else np.array(options.init, float)
    if len(start) != len(encoding.names):
        raise LogitserveError(
            f"--init gives {counted(len(start), 'value')}, and the model has "
            f"{counted(len(encoding.names), 'term')}.\n"
            f"Give one for each of {listed(encoding.names)}."
        )
    assert options.learning_rate is not None and options.iterations is not None
    conversion = encoding.conversion(options.standardized)
    return gradient_descent(objective, conversion, start, options.learning_rate, options.iterations)
