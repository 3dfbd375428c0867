"""A model as Python programs see it."""

import os
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias, overload

from logitserve.errors import LogitserveError
from logitserve.model.analysis.boundary import DEFAULT_POINTS, MAX_POINTS, Boundary, trace_boundary
from logitserve.model.analysis.explain import Explanation, explain
from logitserve.model.artifact import Artifact
from logitserve.model.coefficients import Coefficient
from logitserve.model.fitted import FittedModel, load_fitted
from logitserve.model.scoring import Prediction, Predictions

_Decimal: TypeAlias = Literal["point", "comma"] | None
_Row: TypeAlias = Mapping[str, float | str | None]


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
        if isinstance(rows, Mapping):
            if rows and all(_is_column(values) for values in rows.values()):
                return fitted.score_all(fitted.reader.from_columns(rows))
            return fitted.score_one(rows)[1][0]
        if _is_column(rows):
            return fitted.score_all(fitted.reader.from_rows(rows))
        raise LogitserveError("predict takes a dict, a list of dicts or a data frame.")

    def _score_frame(self, frame: object, decimal: _Decimal) -> Predictions:
        from logitserve.evaluation.scored_table import score_frame  # which loads polars

        return score_frame(frame, self._fitted, decimal)

    def explain(self, row: _Row, threshold: float | None = None) -> Explanation:
        """What each input does to this chance, and what value of each would reach a threshold."""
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


def load(path: str | os.PathLike[str]) -> Model:
    """Read and validate an artifact. The model is named after the file."""
    return Model(load_fitted(path))
