"""Fitting a layout, and shrinking whatever turns out to leave it without an optimum."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from logitserve.errors import listed
from logitserve.fitting.design import Design
from logitserve.fitting.estimation import Estimate, estimate, firth_optimum, optimum
from logitserve.fitting.objective import FirthObjective, Objective
from logitserve.fitting.penalties import Penalty
from logitserve.fitting.separation import find_separation, has_optimum
from logitserve.fitting.solvers import CLOSE_ENOUGH, VERY_CLOSE, Solution
from logitserve.fitting.strengths import choose_strengths
from logitserve.model.artifact import Method
from logitserve.model.numerics import Floats, logit
from logitserve.model.spec import Effect, Spec
from logitserve.training.causes import summarise
from logitserve.training.effects import Plan, shrink_flags, shrink_separating, shrunk, shrunk_inputs
from logitserve.training.layout import Layout, lay_out
from logitserve.training.options import ModelOptions

_NEAR = 10.0
_FIRST_L2, _L2_LIMITS = 10.0, (1e-3, 1e6)


@dataclass(frozen=True)
class Fit:
    layout: Layout  # with the strengths as they were fitted
    estimate: Estimate
    method: Method
    l2: float = 0.0

    @property
    def spec(self) -> Spec:
        effects, encoding = self.layout.plan.effects, self.estimate.design.encoding
        return Spec(
            effects=[shrunk(effect, self.l2) for effect in effects] if self.l2 else effects,
            redundant_terms=[x.name for x in encoding.all_terms if x.name in encoding.left_out],
        )

    def with_rate(self, rate: float) -> "Fit":
        """With the intercept moved for rows in which the outcome is this common."""
        theta = self.estimate.theta.copy()
        theta[0] += logit(rate) - logit(self.estimate.design.data.rate)
        return replace(self, estimate=replace(self.estimate, theta=theta))

    def notices(self) -> list[str]:
        notices, plan = [], self.layout.plan
        if plan.separated and self.method == "shrunk":
            notices.append(
                f"Separation: {summarise(plan.separated)}. Plain maximum likelihood has no finite "
                f"answer here, so the fit shrinks {listed(shrunk_inputs(plan.effects))}."
            )
        elif plan.separated and self.method == "mle":
            notices.append(
                f"Separation: {summarise(plan.separated)}. There is no optimum for gradient "
                "descent to reach. --solver newton would shrink the terms concerned."
            )
        if not self.estimate.converged:
            notices.append(
                "The fit has not converged: it ended short of the optimum, and its answers carry "
                "a not_converged warning. Use --solver newton, or more --iterations."
            )
        return notices


def fit_layout(
    layout: Layout, options: ModelOptions, near: Fit | None = None, tolerance: float = 1e-5
) -> Fit:
    """`near` is a fit to much the same rows, from which to start.

    `tolerance` is for the choice of strengths. If it is infinite, they stay as they are.
    """
    design = layout.design
    if options.firth:
        firth = FirthObjective(design)
        return Fit(
            layout, estimate(firth, firth_optimum(firth, _start(design, near)), options), "firth"
        )
    if options.l2:
        return _with_l2(layout, options, near, tolerance)
    # A flexible fit has no separation to rule out, so it need only be near when strengths follow.
    closeness = _NEAR if tolerance < math.inf else CLOSE_ENOUGH
    layout, found = _with_an_optimum(
        layout, options, near, closeness if options.flexible else VERY_CLOSE
    )
    objective = Objective(layout.design, layout.penalties)
    if found and layout.penalties and tolerance < math.inf:
        objective, found = _at_best_strengths(objective, found, tolerance)
        effects = _with_strengths(layout.plan.effects, objective.penalties)
        plan = replace(layout.plan, effects=effects)
        layout = replace(layout, plan=plan, penalties=list(objective.penalties))
    return Fit(layout, estimate(objective, found, options), "shrunk" if layout.penalties else "mle")


def _start(design: Design, near: Fit | None) -> Floats | None:
    if near is None:
        return None
    known = dict(zip(near.estimate.design.encoding.names, near.estimate.theta, strict=True))
    return np.array([known.get(name, 0.0) for name in design.encoding.names])


def _with_an_optimum(
    layout: Layout, options: ModelOptions, near: Fit | None, closeness: float
) -> tuple[Layout, Solution | None]:
    """Gradient descent shrinks nothing, so for it there may be no optimum."""
    while options.shrinks or not layout.plan.separated:
        design, plan = layout.design, layout.plan
        found = optimum(Objective(design, layout.penalties), _start(design, near), closeness)
        if (free := layout.unpenalised).size == 1 or has_optimum(design, found):
            return layout, found
        mended = shrink_flags(plan, design, design.encoding.by_name)
        if mended is None:
            separation = find_separation(
                free, free.encoding.narrow(design.encoding.widen(found.theta))
            )
            if separation is None:
                return layout, found
            mended = shrink_separating(plan, free, separation)
        if options.shrinks:
            layout = lay_out(design.encoding.inputs, design.data, options, mended)
        else:
            layout = replace(layout, plan=Plan(plan.effects, mended.separated))
    return layout, None


def _with_l2(layout: Layout, options: ModelOptions, near: Fit | None, tolerance: float) -> Fit:
    design = layout.design
    root = design.encoding.conversion(options.standardized)[1:, 1:]
    first = (near.l2 if near else _FIRST_L2) if options.l2 == "auto" else options.l2
    objective = Objective(design, [Penalty(np.arange(1, design.size), [root], [first], _L2_LIMITS)])
    found = optimum(objective, _start(design, near))
    if options.l2 == "auto":
        objective, found = _at_best_strengths(objective, found, tolerance)
    l2 = float(objective.penalties[0].strengths[0])
    return Fit(layout, estimate(objective, found, options), "l2", l2)


def _at_best_strengths(
    objective: Objective, found: Solution, tolerance: float
) -> tuple[Objective, Solution]:
    penalties, theta = choose_strengths(
        objective.design, objective.penalties, found.theta, tolerance
    )
    best = Objective(objective.design, penalties)
    last = optimum(best, theta)
    return best, replace(last, cost_history=found.cost_history + last.cost_history)


def _with_strengths(effects: Sequence[Effect], penalties: Sequence[Penalty]) -> list[Effect]:
    each = iter(penalties)
    return [shrunk(x, *next(each).strengths) if x.strengths else x for x in effects]
