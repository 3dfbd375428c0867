"""A fitted model: load it, save it, ask it."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, overload

import numpy as np

from logitserve.errors import InputError, LogitserveError
from logitserve.files import replacing
from logitserve.model.artifact import MAX_ARTIFACT_BYTES, Artifact, parse_artifact
from logitserve.model.checks import problems_of
from logitserve.model.coefficients import Coefficient, coefficient_table
from logitserve.model.encoding import Cases
from logitserve.model.rows import RowReader
from logitserve.model.scoring import Prediction, Predictions, Scorer


class Model:
    def __init__(self, artifact: Artifact, name: str) -> None:
        self.artifact, self.name = artifact, name
        self.version = artifact.version
        self.encoding = artifact.encoding
        self.scorer = Scorer(artifact)
        self.reader = RowReader(self.encoding)

    def __repr__(self) -> str:
        return f"<logitserve.Model {self.name!r} {self.version}: {len(self.artifact.terms)} terms>"

    def __reduce__(self) -> tuple[type["Model"], tuple[Artifact, str]]:
        return Model, (self.artifact, self.name)

    @cached_property
    def terms(self) -> list[Coefficient]:
        """The coefficient table, in the file's own units."""
        return coefficient_table(self.artifact)

    @property
    def theta(self) -> dict[str, float]:
        return dict(zip(self.artifact.terms, self.artifact.theta, strict=True))

    @property
    def notices(self) -> list[str]:
        """What training left out, changed or doubted."""
        return self.artifact.notices

    @property
    def typical(self) -> dict[str, float | str]:
        return {item.name: item.typical for item in self.artifact.inputs}

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(Path(path)) as stream:
            stream.write(self.artifact.to_bytes())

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
                name: value for name, value in rows.dropna().items() if name in self.reader.names
            }
        if hasattr(rows, "columns"):
            rows = {name: _column(rows[name]) for name in self.reader.names if name in rows.columns}
        elif isinstance(rows, Mapping):
            if not rows or not all(_is_column(values) for values in rows.values()):
                return self.score_one(rows)[1][0]
        elif _is_column(rows):
            return self.score_all(self.reader.from_rows(rows))
        else:
            raise LogitserveError("predict takes a dict, a list of dicts or a data frame.")
        return self.score_all(self.reader.from_columns(rows))

    def score_one(self, row: object) -> tuple[Cases, Predictions]:
        case = self.reader.from_checked([self.reader.check_one(row)])
        scored = self.scorer.score(case)
        if scored.errors:
            raise InputError([x._replace(row=None) for x in problems_of(scored.errors)])
        return case, scored

    def score_all(self, cases: Cases, interval: bool = True) -> Predictions:
        scored = self.scorer.score(cases, interval)
        if scored.errors:
            raise InputError(problems_of(scored.errors))
        return scored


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


def read_artifact(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            if os.fstat(stream.fileno()).st_size > MAX_ARTIFACT_BYTES:
                raise LogitserveError(
                    f"{path} is not an artifact: it is over {MAX_ARTIFACT_BYTES >> 20} MiB."
                )
            return stream.read(MAX_ARTIFACT_BYTES)
    except OSError as error:
        raise LogitserveError(
            f"Cannot read {path}: {error.strerror}.\n"
            "Give the path of an artifact that `logitserve train` wrote."
        ) from error


def load(path: str | os.PathLike[str]) -> Model:
    """Read and validate an artifact. The model is named after the file."""
    file = Path(path)
    return Model(parse_artifact(read_artifact(file), str(file)), file.stem)
