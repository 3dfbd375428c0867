"""Whether the likelihood has no maximum.

The outcomes are separated when some direction d moves no row's logit the wrong way and some
row's the right way. Each test here is a proof one way or the other.
"""

import math
from typing import NamedTuple

import numpy as np

from logitserve.errors import LogitserveError
from logitserve.fitting.design import Design
from logitserve.fitting.solvers import Solution
from logitserve.model.numerics import Flags, Floats

_ROWS_PER_ROUND = 1000


class Separation(NamedTuple):
    terms: list[str]  # those that the direction moves
    rows: Flags  # those whose outcome it settles


def has_optimum(design: Design, solution: Solution) -> bool:
    """True if the next Newton step would move no logit by as much as 1.

    The residuals after such a step keep their signs and sum to zero against every term, which
    rules out a separating direction (Stiemke's lemma). The floor allows for rounding.
    """
    se = np.sqrt(np.abs(solution.inverse_hessian.diagonal()) / design.data.total)
    largest_move = float(design.reach @ se) * math.sqrt(max(solution.distance, 1e-9))
    return solution.converged and largest_move < 0.5


def find_separation(design: Design, theta: Floats) -> Separation | None:
    """`theta` is where Newton's method stopped."""
    signs = np.where(design.outcomes, 1.0, -1.0)
    margins = signs * design.logits(theta)
    found = (theta, margins > 0) if margins.min() > 0 else _direction(design, signs, margins)
    if found is None:
        return None
    moves = np.abs(found[0]) * design.reach
    involved = (moves[1:] > 1e-6 * moves.max()).nonzero()[0] + 1
    return Separation([design.encoding.names[index] for index in involved], found[1])


def _direction(design: Design, signs: Floats, margins: Floats) -> tuple[Floats, Flags] | None:
    """Maximise the summed margin with none below zero, adding rows as they are violated."""
    from scipy.optimize import linprog

    # Rows of unit length, so that one outlier does not set the scale of the tolerances.
    lengths = np.sqrt(
        design.per_row(lambda block, _: (block.dense**2).sum(axis=0) + len(block.slots))
    )
    weights = signs / lengths
    gain = design.sums(weights)
    rows = np.argsort(margins)[:_ROWS_PER_ROUND]
    while True:
        result = linprog(
            -gain,
            A_ub=-design.matrix(rows) * weights[rows, None],
            b_ub=np.zeros(len(rows)),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": 1e-10},
        )
        if result.x is None:
            raise LogitserveError(
                "The terms are too nearly alike to tell whether the fit has an optimum.\n"
                "Lower --degree, leave out similar columns, or add --l2 auto."
            )
        direction = np.asarray(result.x, float)
        moves = weights * design.logits(direction)
        violated = np.setdiff1d((moves < -1e-10).nonzero()[0], rows)
        if not len(violated):
            return (direction, moves > 1e-7) if moves.max() > 1e-6 else None
        rows = np.append(rows, violated[np.argsort(moves[violated])[:_ROWS_PER_ROUND]])
