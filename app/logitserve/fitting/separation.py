"""Whether the likelihood has no maximum, and why.

The outcomes are separated when some direction d moves no row's logit the wrong way and some
row's the right way. Each test here is a proof one way or the other.
"""

import math
from collections.abc import Iterator

import numpy as np

from logitserve.errors import LogitserveError, counted, listed, quoted
from logitserve.fitting.design import Design
from logitserve.fitting.solvers import Solution
from logitserve.model.encoding import NOT_GIVEN
from logitserve.model.numerics import Flags, Floats

_ROWS_PER_ROUND = 1000


def one_sided_groups(design: Design) -> list[str]:
    """Levels, and gaps, whose rows all have the same outcome."""
    return [
        f"{'the one row' if rows == 1 else f'all {rows:,} rows'} with {group} "
        f"{'is' if rows == 1 else 'are'} {'positive' if positives else 'negative'}"
        for group, rows, positives in _groups(design)
        if rows and positives in (0, rows)
    ]


def _groups(design: Design) -> Iterator[tuple[str, int, int]]:
    encoding, outcomes = design.encoding, design.outcomes
    dropped = {term.inputs for term in encoding.all_terms} - {
        term.inputs for term in encoding.terms
    }
    for item, codes in zip(encoding.categories, design.cases.codes, strict=True):
        if (item.name,) not in dropped:
            counts = np.bincount(2 * codes + outcomes, minlength=2 * len(item.levels) + 2)
            groups = [f"= {quoted(level)}" for level in item.levels] + [NOT_GIVEN]
            for group, (no, yes) in zip(groups, counts.reshape(-1, 2).tolist(), strict=True):
                yield f"{quoted(item.name)} {group}", no + yes, yes
    for number, values in zip(encoding.numeric, design.cases.numbers, strict=True):
        if number.optional:
            absent = outcomes[np.isnan(values)]
            yield f"{quoted(number.name)} {NOT_GIVEN}", len(absent), int(absent.sum())


def has_optimum(design: Design, solution: Solution) -> bool:
    """True if the next Newton step would move no logit by as much as 1.

    The residuals after such a step keep their signs and sum to zero against every term, which
    rules out a separating direction (Stiemke's lemma). The floor allows for rounding.
    """
    se = np.sqrt(np.abs(solution.inverse_hessian.diagonal()) / design.rows)
    largest_move = float(design.reach @ se) * math.sqrt(max(solution.distance, 1e-9))
    return solution.converged and largest_move < 0.5


def find_separation(design: Design, theta: Floats) -> str | None:
    """The cause of separation, or None, given where Newton's method stopped."""
    if causes := list(_cut_offs(design)):
        return summarise(causes)
    signs = np.where(design.outcomes, 1.0, -1.0)
    margins = signs * design.logits(theta)
    if margins.min() > 0:
        return "the inputs together sort every row into its outcome without error"
    found = _separating_direction(design, signs, margins)
    if found is None:
        return None
    direction, sorted_rows = found
    involved = np.abs(direction) * design.reach > 1e-6 * (np.abs(direction) * design.reach).max()
    names = [name for name, used in zip(design.encoding.names, involved, strict=True) if used]
    return (
        f"a combination of {listed([name for name in names if name != 'intercept'], 6)} settles "
        f"the outcome of {counted(int(sorted_rows.sum()), 'row')} without error"
    )


def summarise(causes: list[str]) -> str:
    return "; ".join(causes[:5]) + (f"; and {len(causes) - 5} more" if len(causes) > 5 else "")


def _cut_offs(design: Design) -> Iterator[str]:
    for item, values in zip(design.encoding.numeric, design.cases.numbers, strict=True):
        given = ~np.isnan(values)
        sides = {
            "negative": values[given & ~design.outcomes],
            "positive": values[given & design.outcomes],
        }
        if item.name in design.encoding.redundant or not all(map(len, sides.values())):
            continue
        for low, high in (("negative", "positive"), ("positive", "negative")):
            top, bottom = sides[low].max(), sides[high].min()
            if top <= bottom and sides[high].max() > top:
                yield f"every row with {quoted(item.name)} above {top:.10g} is {high}"
            if top <= bottom and sides[low].min() < bottom:
                yield f"every row with {quoted(item.name)} below {bottom:.10g} is {low}"


def _separating_direction(
    design: Design, signs: Floats, margins: Floats
) -> tuple[Floats, Flags] | None:
    """Maximise the summed margin with none below zero, adding rows as they are violated."""
    from scipy.optimize import linprog

    # Rows of unit length, so that one outlier does not set the scale of the tolerances.
    lengths = np.sqrt(
        design.per_row(lambda block, _: (block.dense**2).sum(axis=0) + len(block.slots))
    )
    weights = signs / lengths

    def add_up(spans: list[slice]) -> Floats:
        total = np.zeros(design.encoding.width)
        for span in spans:
            design.add_sums(total, design.block(span), weights[span])
        return total

    gain = design.encoding.narrow(sum(design.stripes(add_up), np.zeros(())))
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
