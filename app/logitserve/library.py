"""A model as Python programs see it."""

import os
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, Unpack, overload

from logitserve.errors import LogitserveError
from logitserve.model.analysis.boundary import DEFAULT_POINTS, MAX_POINTS, Boundary, trace_boundary
from logitserve.model.analysis.explain import Explanation, explain
from logitserve.model.analysis.forecast import Forecast, forecast_cases
from logitserve.model.artifact import Artifact
from logitserve.model.cases import Cases
from logitserve.model.coefficients import Coefficient
from logitserve.model.fitted import FittedModel, load_fitted
from logitserve.model.scoring import Prediction, Predictions

if TYPE_CHECKING:
    from logitserve.evaluation.cohort import Evaluation
    from logitserve.evaluation.outlook import Outlook
    from logitserve.tables.source import Gaps
    from logitserve.tables.table import Table

_Decimal: TypeAlias = Literal["point", "comma"] | None
_Row: TypeAlias = Mapping[str, float | str | None]
_Names: TypeAlias = str | Sequence[str] | None
_Path: TypeAlias = str | os.PathLike[str]


class Reading(TypedDict, total=False):
    """The flags for reading a file, as keywords."""

    names: Sequence[str] | None
    sheet: str | None
    header: int | None
    encoding: str
    decimal: _Decimal
    gaps: "Gaps"


class Model:
    """Comes from `train` or `load`."""

    def __init__(self, fitted: FittedModel) -> None:
        self._fitted = fitted

    def __repr__(self) -> str:
        return f"<logitserve.Model {self.name!r} {self.version}: {len(self.artifact.terms)} terms>"

    @property
    def name(self) -> str:
        return self._fitted.name

    @property
    def version(self) -> str:
        """A short hash of what determines the answers."""
        return self._fitted.version

    @property
    def artifact(self) -> Artifact:
        return self._fitted.artifact

    @property
    def terms(self) -> list[Coefficient]:
        """The coefficient table, in the file's own units."""
        return self._fitted.terms

    @property
    def theta(self) -> dict[str, float]:
        return self._fitted.theta

    @property
    def notices(self) -> list[str]:
        """What training left out, changed or doubted."""
        return self._fitted.notices

    @property
    def typical(self) -> dict[str, float | str]:
        return self._fitted.typical

    def save(self, path: str | os.PathLike[str]) -> None:
        self._fitted.save(path)

    @overload
    def predict(  # type: ignore[overload-overlap]
        self, rows: _Row
    ) -> Prediction: ...
    @overload
    def predict(self, rows: object, *, decimal: _Decimal = None) -> Predictions: ...
    def predict(self, rows: Any, *, decimal: _Decimal = None) -> Prediction | Predictions:
        """Score one row (a dict), or many: a list of dicts, a dict of columns, or a data frame.

        A frame is read as in training, with `decimal` for numbers that it holds as text. It needs
        a column for every input, and its others are ignored. A wrong value raises InputError.
        """
        fitted = self._fitted
        if hasattr(type(rows), "columns"):
            return self._score_frame(rows, decimal)
        if hasattr(rows, "iloc"):  # one row of a pandas frame
            return self._score_frame(rows.to_frame().T, decimal)[0]
        if decimal:
            raise LogitserveError("decimal= is for a data frame. Elsewhere, give numbers.")
        if (cases := self._read_many(rows)) is not None:
            return fitted.score_all(cases)
        if isinstance(rows, Mapping):
            return fitted.score_one(rows)[1][0]
        raise LogitserveError("predict takes a dict, a list of dicts or a data frame.")

    def _read_many(self, rows: Any) -> Cases | None:
        """A list of dicts or a dict of columns. None for anything else."""
        reader = self._fitted.reader
        if isinstance(rows, Mapping):
            are_columns = rows and all(_is_column(values) for values in rows.values())
            return reader.from_columns(rows) if are_columns else None
        return reader.from_rows(rows) if _is_column(rows) else None

    def _score_frame(self, frame: object, decimal: _Decimal) -> Predictions:
        from logitserve.evaluation.scored_table import score_frame  # which loads polars

        return score_frame(frame, self._fitted, decimal)

    @overload
    def forecast(  # type: ignore[overload-overlap]
        self, rows: Sequence[_Row] | Mapping[str, Any]
    ) -> Forecast: ...
    @overload
    def forecast(
        self,
        rows: object,
        *,
        by: _Names = (),
        seats: int | None = None,
        rank: str | None = None,
        **reading: Unpack[Reading],
    ) -> "Outlook": ...
    def forecast(
        self,
        rows: object,
        *,
        by: _Names = (),
        seats: int | None = None,
        rank: str | None = None,
        **reading: Unpack[Reading],
    ) -> Forecast:
        """The expected number of positives, with its 95% range.

        A list of dicts or a dict of columns is checked as by `predict`. A file or a frame is read
        as by `logitserve forecast`, whose flags are the keywords: see the result's `unscored`.
        """
        fitted = self._fitted
        if isinstance(rows, str | os.PathLike) or hasattr(type(rows), "columns"):
            from logitserve.evaluation.outlook import forecast_table  # which loads polars

            table = _read(rows, reading, "by", "seats", "rank")
            return forecast_table(table, fitted, _names(by), seats, rank)
        if by or reading or seats is not None or rank is not None:
            raise LogitserveError("forecast's keywords are for a file or a data frame.")
        if (cases := self._read_many(rows)) is None:
            raise LogitserveError("forecast takes a list of dicts, a data frame or a file's path.")
        return forecast_cases(fitted.scorer, cases, fitted.score_all(cases, interval=False))

    def explain(self, row: _Row, threshold: float | None = None) -> Explanation:
        """What each input does to this chance, and what value of each would reach a threshold."""
        if not isinstance(row, Mapping):
            raise LogitserveError("explain takes one row, as a dict of the model's inputs.")
        return explain(self._fitted, row, _checked(threshold))

    def boundary(
        self,
        threshold: float | None = None,
        *,
        x: str | None = None,
        y: str | None = None,
        at: _Row | None = None,
        points: int = DEFAULT_POINTS,
    ) -> Boundary:
        """Where the probability equals the threshold, with the other inputs held at `at`."""
        if not (isinstance(points, Integral) and 2 <= int(points) <= MAX_POINTS):
            raise LogitserveError(f"points takes a whole number from 2 to {MAX_POINTS:,}.")
        return trace_boundary(self._fitted, _checked(threshold), x, y, at, points)


def _checked(threshold: object) -> float | None:
    if threshold is None:
        return None
    if not (isinstance(threshold, Real) and 0 < float(threshold) < 1):
        raise LogitserveError("threshold must lie between 0 and 1.")
    return float(threshold)


def _is_column(values: object) -> bool:
    if isinstance(values, str | bytes):
        return False
    return isinstance(values, Sequence) or bool(getattr(values, "shape", ()))


def _names(given: _Names) -> list[str]:
    return [given] if isinstance(given, str) else list(map(str, given or ()))


def _read(data: object, reading: Reading, *keywords: str) -> "Table":
    from logitserve.fitting.options import refuse_unknown
    from logitserve.tables.source import ReadOptions
    from logitserve.tables.table import read_table

    refuse_unknown(reading, [*keywords, *Reading.__annotations__])
    return read_table(data, ReadOptions(**reading))


def evaluate(
    data: object,
    model: Model | _Path,
    *,
    by: _Names = (),
    against: Model | _Path | None = None,
    **reading: Unpack[Reading],
) -> "Evaluation":
    """Check a model against a file, or a pandas or polars frame, whose outcomes are known.

    The keywords are the flags of `logitserve evaluate`, and the result has the keys of its JSON.
    """
    from logitserve.evaluation import cohort  # which loads polars

    fitted, other = _as_fitted(model), None if against is None else _as_fitted(against)
    table = _read(data, reading, "by", "against")
    path = Path(data) if isinstance(data, str | os.PathLike) else None
    return cohort.evaluate(table, fitted, _names(by), other, path).evaluation


def _as_fitted(model: object) -> FittedModel:
    if isinstance(model, str | os.PathLike):
        return load_fitted(model)
    if not isinstance(model, Model):
        raise LogitserveError("Give the table first, and then a model or its artifact's path.")
    return model._fitted


def load(path: str | os.PathLike[str]) -> Model:
    """Read and validate an artifact. The model is named after the file."""
    return Model(load_fitted(path))
