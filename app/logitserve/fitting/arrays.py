"""Fitting arrays, with no table and no artifact."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from logitserve.errors import LogitserveError, listed
from logitserve.fitting.describing import describe_numbers
from logitserve.fitting.design import Design
from logitserve.fitting.estimation import estimate
from logitserve.fitting.options import FitOptions
from logitserve.fitting.redundancy import find_redundant
from logitserve.model.artifact import Method
from logitserve.model.encoding import Cases, Encoding
from logitserve.model.numerics import Flags, Floats
from logitserve.parallel import own_threads


@dataclass(frozen=True)
class FitResult:
    theta: Floats  # the intercept first
    covariance: Floats
    method: Method
    l2: float
    converged: bool
    cost_history: list[float]
    notices: list[str]

    @property
    def se(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    @property
    def cost(self) -> float:
        return self.cost_history[-1]


def fit(X: ArrayLike, y: ArrayLike, **options: Any) -> FitResult:
    """Fit outcomes y (0 or 1) to the columns of X. The intercept is added.

    The options are l2, standardize, solver, learning_rate, iterations and init. A redundant
    column is named in `notices`; its coefficient is 0 and its covariances are NaN.
    """
    settings = FitOptions(**options)
    numbers, outcomes = _as_arrays(X, y)
    with own_threads():
        design = array_design(numbers, outcomes, settings.standardized)
        names = design.encoding.names
        redundant = [] if settings.l2 else list(find_redundant(design))
        result = estimate(design.without(redundant) if redundant else design, settings)
        kept_theta, kept_covariance = result.in_file_units()
    kept = [index for index, name in enumerate(names) if name not in redundant]
    theta, covariance = np.zeros(len(names)), np.full((len(names),) * 2, np.nan)
    theta[kept], covariance[np.ix_(kept, kept)] = kept_theta, kept_covariance
    notices = [f"Left out as redundant: {listed(redundant)}."] if redundant else []
    return FitResult(
        theta,
        covariance,
        result.method,
        result.l2,
        result.converged,
        result.cost_history,
        notices + result.notices(),
    )


def _as_arrays(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Flags]:
    try:
        matrix, labels = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    except (TypeError, ValueError) as error:
        raise LogitserveError(
            "X and y must be arrays of numbers. For text and gaps, use logitserve.train."
        ) from error
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    if matrix.ndim != 2 or labels.shape != matrix.shape[:1]:
        raise LogitserveError(
            f"X has shape {matrix.shape} and y {labels.shape}. Give one row of X for each outcome."
        )
    outcomes = labels == 1
    positives = np.count_nonzero(outcomes)
    if not 0 < positives < len(labels) or positives + np.count_nonzero(labels == 0) < len(labels):
        raise LogitserveError("y must hold only 0 and 1, and some of each.")
    return matrix.T, outcomes


def array_design(numbers: Floats, outcomes: Flags, exact_moments: bool = False) -> Design:
    """Unless they are to be standardised, a few rows are enough to centre the columns."""
    described = numbers if exact_moments else numbers[:, :: max(1, len(outcomes) // 500)]
    if np.isfinite(described).all():
        inputs = [describe_numbers(f"x{n}", values) for n, values in enumerate(described, 1)]
        cases = Cases(numbers, np.empty((0, len(outcomes)), np.int16))
        design = Design(Encoding(inputs), cases, outcomes)
        if (design.reach < 1e120).all():
            return design
    column, row = np.unravel_index(
        np.argmax(np.nan_to_num(abs(numbers), nan=np.inf)), numbers.shape
    )
    raise LogitserveError(
        f"X[{row}, {column}] is {numbers[column, row]}, which cannot be fitted.\n"
        "Correct it, or use logitserve.train, which handles gaps."
    )
