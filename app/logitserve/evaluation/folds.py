"""Predictions for rows that the fit has not seen."""

import numpy as np

from logitserve.errors import LogitserveError
from logitserve.fitting.estimation import Estimate, estimate, left_out_logits
from logitserve.fitting.options import FitOptions
from logitserve.fitting.redundancy import find_redundant
from logitserve.model.numerics import Floats
from logitserve.progress import progress

FOLDS = 10
_FEWEST_OF_A_CLASS = 5
# Beyond these, refitting costs much and leaving out one row at a time is as accurate.
_MOST_ROWS_TO_REFIT = 20_000
_MOST_TERMS_TO_REFIT = 150


def out_of_sample_logits(
    fit: Estimate, logits: Floats, options: FitOptions
) -> tuple[Floats | None, str]:
    """The logits, and how they were obtained or why they were not."""
    design = fit.design
    if not fit.converged:
        return None, "not measured, as the fit has not converged"
    if min(design.positives, design.rows - design.positives) < _FEWEST_OF_A_CLASS:
        return None, f"not measured, as one outcome has fewer than {_FEWEST_OF_A_CLASS} rows"
    few_rows_a_term = design.rows < 10 * design.size
    if design.rows > _MOST_ROWS_TO_REFIT or (
        design.size > _MOST_TERMS_TO_REFIT and not few_rows_a_term
    ):
        left_out = left_out_logits(design, fit.theta, fit.covariance, fit.method == "firth")
        return left_out, "approximate leave-one-out"
    try:
        return _cross_validate(fit, logits, options), f"{FOLDS}-fold cross-validation"
    except LogitserveError:
        return None, "not measured, as the model cannot be fitted to part of the rows"


def _cross_validate(fit: Estimate, logits: Floats, options: FitOptions) -> Floats:
    design = fit.design
    # Dealt from an order that is the data's own, so that the file's order does not matter.
    order = np.lexsort((logits.round(6), design.outcomes))
    shuffled = order[np.random.default_rng(0).permutation(design.rows)]
    dealt = shuffled[np.argsort(design.outcomes[shuffled], kind="stable")]
    refit = FitOptions(l2=options.l2, standardize=options.standardize)
    held_out = np.empty(design.rows)
    with progress("Cross-validating", "folds", FOLDS) as advance:
        for fold in range(FOLDS):
            rows = dealt[fold::FOLDS]
            rest = design.take(np.setdiff1d(dealt, rows, assume_unique=True))
            if not options.l2 and (redundant := find_redundant(rest)):
                rest = rest.without(list(redundant))
            start = rest.encoding.narrow(design.encoding.widen(fit.theta))
            theta = rest.encoding.widen(estimate(rest, refit, start).theta)
            held_out[rows] = design.encoding.encode(design.cases[rows]).times(theta)
            advance(1)
    return held_out
