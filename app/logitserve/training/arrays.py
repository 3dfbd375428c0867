"""Fitting arrays, with no table and no artifact."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Never

import numpy as np
from numpy.typing import ArrayLike

from logitserve.errors import LogitserveError, listed
from logitserve.fitting.observations import Observations
from logitserve.fitting.options import refuse_unknown
from logitserve.model.artifact import Method, SolverName
from logitserve.model.cases import Cases
from logitserve.model.numerics import Flags, Floats
from logitserve.parallel import own_threads
from logitserve.training.columns.far_values import HUGE, Strays, find_far_values
from logitserve.training.describing import describe_numbers
from logitserve.training.layout import Layout, TooExtremeError, lay_out
from logitserve.training.modelling import fit_layout
from logitserve.training.options import ModelOptions
from logitserve.training.strays import UNFITTABLE, decided_by_strays

_ROWS_TO_CENTRE_BY = 500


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


def fit(
    X: ArrayLike,
    y: ArrayLike,
    *,
    l2: float | Literal["auto"] = 0.0,
    standardize: bool = False,
    firth: bool = False,
    solver: SolverName = "newton",
    learning_rate: float | None = None,
    iterations: int | None = None,
    init: Sequence[float] | None = None,
    **unknown: Never,
) -> FitResult:
    """Fit outcomes y (0 or 1) to the columns of X. The intercept is added.

    A redundant column is named in `notices`; its coefficient is 0 and its covariances are NaN.
    """
    given = {name: value for name, value in locals().items() if name not in ("X", "y", "unknown")}
    refuse_unknown(unknown, given)
    options = ModelOptions(**given)
    numbers, outcomes = _as_arrays(X, y)
    # Unless the slopes are standardised, a few rows are enough to centre the columns.
    step = 1 if options.standardized else max(1, len(outcomes) // _ROWS_TO_CENTRE_BY)
    with own_threads():
        layout = _lay_out(numbers, outcomes, step, options)
        _check_huge_cells(numbers, layout, options)
        result = fit_layout(layout, options)
        if result.method == "shrunk" and step > 1:
            result = fit_layout(_lay_out(numbers, outcomes, 1, options), options)
        theta, covariance = result.estimate.in_file_units()
    encoding, notices = result.estimate.design.encoding, []
    if redundant := [x.name for x in encoding.all_terms if x.name in encoding.left_out]:
        kept = np.array([x.name not in redundant for x in encoding.all_terms])
        fitted = theta, covariance
        theta, covariance = np.zeros(len(kept)), np.full((len(kept),) * 2, np.nan)
        theta[kept], covariance[np.ix_(kept, kept)] = fitted
        notices.append(f"Left out as redundant: {listed(redundant)}.")
    return FitResult(
        theta,
        covariance,
        result.method,
        result.l2,
        result.estimate.converged,
        result.estimate.cost_history,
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


def _lay_out(numbers: Floats, outcomes: Flags, step: int, options: ModelOptions) -> Layout:
    if np.isfinite(described := numbers[:, ::step]).all():
        cases = Cases(numbers, np.empty((0, len(outcomes)), np.int16))
        try:
            inputs = [describe_numbers(f"x{n}", values) for n, values in enumerate(described, 1)]
            return lay_out(inputs, Observations(cases, outcomes), options)
        except TooExtremeError:
            pass
        except LogitserveError:
            _refuse_unfittable(numbers, _huge_cells(numbers, range(len(numbers))))
            raise
    column, row = np.unravel_index(
        np.argmax(np.nan_to_num(abs(numbers), nan=np.inf)), numbers.shape
    )
    raise LogitserveError(
        f"X[{row}, {column}] is {numbers[column, row]}, which cannot be fitted.\n"
        "Correct it, or use logitserve.train, which handles gaps."
    )


def _check_huge_cells(numbers: Floats, layout: Layout, options: ModelOptions) -> None:
    """Far values are taken as real, as under --bounds. Only huge ones are looked into."""
    design, inputs = layout.design, layout.design.encoding.numeric
    reach = dict(zip(design.encoding.names, design.reach, strict=True))
    # A huge cell can make its column look redundant, or be all of its spread.
    suspects = [
        column
        for column, item in enumerate(inputs)
        if reach.get(item.name, HUGE) >= HUGE or item.spread == item.sd
    ]
    huge = _huge_cells(numbers, suspects)
    _refuse_unfittable(numbers, huge)
    by_name = {inputs[column].name: cells for column, cells in huge.items()}
    deciding = decided_by_strays(inputs, design.data, by_name, options)
    _refuse(numbers, {x: cells for x, cells in huge.items() if inputs[x].name in deciding})


def _huge_cells(numbers: Floats, columns: Iterable[int]) -> dict[int, Strays]:
    found = {x: find_far_values(numbers[x], with_codes=False).strays.beyond(HUGE) for x in columns}
    return {column: cells for column, cells in found.items() if len(cells.rows)}


def _refuse_unfittable(numbers: Floats, huge: dict[int, Strays]) -> None:
    _refuse(numbers, {x: cells for x, cells in huge.items() if cells.reach.max() > UNFITTABLE})


def _refuse(numbers: Floats, huge: dict[int, Strays]) -> None:
    cells = [(row, column) for column, found in huge.items() for row in found.rows.tolist()]
    if cells:
        named = ", ".join(f"X[{row}, {x}] is {numbers[x, row]:g}" for row, x in cells[:10])
        raise LogitserveError(
            f"{named}{', ...' * (len(cells) > 10)}: so far from the column's other values as to "
            "decide the fit.\nCorrect such cells, or leave out their rows."
        )
