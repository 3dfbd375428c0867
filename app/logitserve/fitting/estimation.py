"""From a design to an estimate: plain, penalised or Firth's, by the chosen solver."""

import math
from dataclasses import dataclass, replace

import numpy as np

from logitserve.errors import LogitserveError, counted, listed
from logitserve.fitting.design import Design
from logitserve.fitting.linear import inverse
from logitserve.fitting.objective import FirthObjective, Objective, cross_entropy
from logitserve.fitting.options import FitOptions
from logitserve.fitting.separation import find_separation, has_optimum, one_sided_groups, summarise
from logitserve.fitting.solvers import Solution, gradient_descent, newton, slsqp
from logitserve.model.artifact import Method
from logitserve.model.encoding import Block
from logitserve.model.numerics import Floats, logit
from logitserve.progress import progress

_ROUGH = 1e-3
_L2_STEP, _L2_RANGE = 2.0, (1e-3, 1e6)
_WORTHWHILE_GAIN = 0.02  # in log-likelihood


@dataclass(frozen=True)
class Estimate:
    """In the encoding's units."""

    design: Design
    theta: Floats
    covariance: Floats
    method: Method
    l2: float
    converged: bool
    cost_history: list[float]
    separation: str | None

    def in_file_units(self) -> tuple[Floats, Floats]:
        convert = self.design.encoding.conversion()
        theta, covariance = convert @ self.theta, convert @ self.covariance @ convert.T
        if not (np.isfinite(theta).all() and np.isfinite(covariance).all()):
            raise LogitserveError(
                "The coefficients are too large to represent.\n"
                "Rescale columns whose values are huge or tiny, or lower --degree."
            )
        return theta, covariance / 2 + covariance.T / 2

    def notices(self) -> list[str]:
        notices = []
        if self.separation and self.method == "firth":
            notices.append(
                f"Separation: {self.separation}. Plain maximum likelihood has no finite answer "
                "here, so the fit uses Firth's method."
            )
        elif self.separation:
            notices.append(
                f"Separation: {self.separation}. There is no optimum for gradient descent to "
                "reach. --solver newton would use Firth's method."
            )
        if not self.converged:
            notices.append(
                "The fit has not converged: it ended short of the optimum, and its answers carry "
                "a not_converged warning. Use --solver newton, or more --iterations."
            )
        return notices


def estimate(design: Design, options: FitOptions, start: Floats | None = None) -> Estimate:
    """Without a penalty, the design must be free of redundant terms."""
    l2, penalty = 0.0, None
    if options.l2:
        unit_penalty = design.encoding.conversion(options.standardized)[1:]
        l2 = _choose_l2(design, unit_penalty) if options.l2 == "auto" else options.l2
        penalty = math.sqrt(l2) * unit_penalty
    objective = Objective(design, penalty)
    solution, separation = _plain_optimum(objective, start)
    if options.solver == "gd":
        solution = _descend(objective, options)
        solution = replace(solution, distance=math.inf) if separation else solution
    elif solution is None:
        objective = FirthObjective(design)
        solution = _firth_optimum(objective, start, options)
    elif options.solver == "slsqp":
        solution = slsqp(objective, _base_rate(design))
    if options.solver == "newton" and not solution.converged:
        raise LogitserveError(
            "The fit did not reach an optimum: some terms are too nearly alike, or too extreme.\n"
            "Lower --degree, leave out similar columns, or add --l2 auto."
        )
    if firth := isinstance(objective, FirthObjective):
        covariance = inverse(objective.information(solution.theta))
    else:
        covariance = solution.inverse_hessian / design.rows
    return Estimate(
        design=design,
        theta=solution.theta,
        covariance=covariance,
        method="firth" if firth else "l2" if l2 else "mle",
        l2=float(l2),
        converged=solution.converged,
        cost_history=solution.cost_history,
        separation=separation,
    )


def _plain_optimum(
    objective: Objective, start: Floats | None
) -> tuple[Solution | None, str | None]:
    """The optimum, or else the cause of the separation that rules one out."""
    design = objective.design
    if objective.penalty is not None:
        return _optimum(objective, start), None
    if groups := one_sided_groups(design):
        return None, summarise(groups)
    solution = _optimum(objective, start)
    cause = None if has_optimum(design, solution) else find_separation(design, solution.theta)
    return (None, cause) if cause else (solution, None)


def _firth_optimum(
    objective: FirthObjective, start: Floats | None, options: FitOptions
) -> Solution:
    """On few, skewed rows Firth's cost can have several minima, so start both flat and steep."""
    design = objective.design
    starts = [start]
    if start is None and design.sample is None:
        for root in (3.0, 1.0, 0.1):
            ridge = Objective(design, root * np.eye(design.size)[1:])
            starts.append(_optimum(ridge, None, _ROUGH).theta)
    found = [(_optimum(objective, theta), theta) for theta in starts]
    # Rounded, so that among equals the first is kept.
    best, theta = min(found, key=lambda x: (not x[0].converged, round(x[0].cost_history[-1], 9)))
    if options.solver == "newton":
        return best
    own = slsqp(objective, _base_rate(design) if theta is None else theta)
    return (
        own if own.cost_history[-1] < best.cost_history[-1] + 1e-8 else slsqp(objective, best.theta)
    )


def _base_rate(design: Design) -> Floats:
    theta = np.zeros(design.size)
    theta[0] = logit(design.positives / design.rows)
    return theta


def base_rate_loss(design: Design) -> float:
    rate = design.positives / design.rows
    return -(rate * math.log(rate) + (1 - rate) * math.log1p(-rate))


def _optimum(objective: Objective, start: Floats | None, tolerance: float = 1e-13) -> Solution:
    design = objective.design
    start = _warm_start(objective) if start is None else start
    point = None if start is None else objective.at(start, hessian=True)
    if point is None or (objective.hessian_is_exact and not point.cost <= base_rate_loss(design)):
        point = objective.at(_base_rate(design), hessian=True)
    return newton(objective, point, tolerance)


def _warm_start(objective: Objective) -> Floats | None:
    """The fit of a sample. A light ridge keeps it finite, whatever the sample happens to lack."""
    design, sample = objective.design, objective.design.sample
    if sample is None:
        return None
    penalty = 0.5 * np.eye(design.size)[1:]
    if objective.penalty is not None:
        penalty = np.vstack([penalty, objective.penalty * math.sqrt(sample.rows / design.rows)])
    rough = Objective(sample, penalty)
    theta = newton(rough, rough.at(_base_rate(sample), hessian=True), tolerance=30).theta
    return theta + _base_rate(design) - _base_rate(sample)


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


def left_out_logits(
    design: Design, theta: Floats, covariance: Floats, firth: bool = False
) -> Floats:
    """Each row's logit from a fit without that row, by one Newton step from the full fit."""
    wide_theta, wide_covariance = design.encoding.widen(theta), design.encoding.widen(covariance)

    def left_out(block: Block, span: slice) -> Floats:
        fitted, variance = block.times(wide_theta), block.quadratic(wide_covariance)
        _, residuals, weights = cross_entropy(fitted, design.outcomes[span])
        leverage = variance * weights
        # Firth's prior adds a row's own leverage to its weight, which cancels the divisor.
        kept = 1.0 if firth else np.maximum(1 - leverage, 1e-3)
        return fitted + residuals * variance / kept

    return design.per_row(left_out)


def _choose_l2(design: Design, unit_penalty: Floats) -> float:
    """The lambda with the least leave-one-out log loss, by walking downhill from 10."""

    def attempt(l2: float, start: Floats | None) -> tuple[float, float, Floats]:
        solution = _optimum(Objective(design, math.sqrt(l2) * unit_penalty), start, _ROUGH)
        logits = left_out_logits(design, solution.theta, solution.inverse_hessian / design.rows)
        advance(1)
        return cross_entropy(logits, design.outcomes)[0], l2, solution.theta

    with progress("Choosing lambda", "fits") as advance:
        first = best = attempt(10.0, None)
        for factor in (1 / _L2_STEP, _L2_STEP):
            while _L2_RANGE[0] <= best[1] * factor <= _L2_RANGE[1]:
                trial = attempt(best[1] * factor, best[2])
                if not trial[0] < best[0] - _WORTHWHILE_GAIN:
                    break
                best = trial
            if best is not first:
                break
    return best[1]
