"""A model as Python programs see it."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, overload

import numpy as np

from logitserve.errors import LogitserveError
from logitserve.model.analysis.boundary import DEFAULT_POINTS, Boundary, trace_boundary
from logitserve.model.analysis.explain import Explanation, explain
from logitserve.model.artifact import Artifact
from logitserve.model.coefficients import Coefficient
from logitserve.model.fitted import FittedModel, load_fitted
from logitserve.model.scoring import Prediction, Predictions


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
        self, rows: Mapping[str, float | str | None]
    ) -> Prediction: ...
    @overload
    def predict(self, rows: object) -> Predictions: ...
    def predict(self, rows: Any) -> Prediction | Predictions:
        """Score one row (a dict), or many: a list of dicts, a dict of columns, or a data frame.

        A frame's other columns are ignored. A wrong value raises InputError.
        """
        if hasattr(rows, "iloc") and not hasattr(rows, "columns"):  # one row of a pandas frame
            rows = {
                name: value
                for name, value in rows.dropna().items()
                if name in self._fitted.reader.names
            }
        if hasattr(rows, "columns"):
            rows = {
                name: _column(rows[name])
                for name in self._fitted.reader.names
                if name in rows.columns
            }
        elif isinstance(rows, Mapping):
            if not rows or not all(_is_column(values) for values in rows.values()):
                return self._fitted.score_one(rows)[1][0]
        elif _is_column(rows):
            return self._fitted.score_all(self._fitted.reader.from_rows(rows))
        else:
            raise LogitserveError("predict takes a dict, a list of dicts or a data frame.")
        return self._fitted.score_all(self._fitted.reader.from_columns(rows))

    def explain(self, row: Mapping[str, Any], threshold: float | None = None) -> Explanation:
        """What each input does to this chance, and what value of each would reach a threshold."""
        return explain(self._fitted, row, threshold)

    def boundary(
        self,
        threshold: float | None = None,
        *,
        x: str | None = None,
        y: str | None = None,
        at: Mapping[str, Any] | None = None,
        points: int = DEFAULT_POINTS,
    ) -> Boundary:
        """Where the probability equals the threshold, with the other inputs held at `at`."""
        return trace_boundary(self._fitted, threshold, x, y, at, points)


def _is_column(values: object) -> bool:
    if isinstance(values, str | bytes):
        return False
    return isinstance(values, Sequence) or bool(getattr(values, "shape", ()))


def _column(series: Any) -> Any:
    values = series.to_numpy()
    if values.dtype == object and hasattr(series, "isna"):  # pandas has a missing value of its own
        plain = (str, int, float, np.generic)
        cells = [
            x if isinstance(x, plain) else str(x) for x in values
        ]  # such as pd.cut's intervals
        return [None if gap else cell for cell, gap in zip(cells, series.isna(), strict=True)]
    return values


def load(path: str | os.PathLike[str]) -> Model:
    """Read and validate an artifact. The model is named after the file."""
    return Model(load_fitted(path))
