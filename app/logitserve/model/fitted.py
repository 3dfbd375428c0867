"""A model as the rest of the code holds it: its artifact, and what scores with it."""

import os
from functools import cached_property
from pathlib import Path

from logitserve.errors import InputError, LogitserveError
from logitserve.files import replacing
from logitserve.model.artifact import MAX_ARTIFACT_BYTES, Artifact, parse_artifact
from logitserve.model.cases import Cases
from logitserve.model.checks import problems_of
from logitserve.model.coefficients import Coefficient, coefficient_table
from logitserve.model.rows import RowReader
from logitserve.model.scoring import Predictions, Scorer


class FittedModel:
    def __init__(self, artifact: Artifact, name: str) -> None:
        self.artifact, self.name = artifact, name
        self.version = artifact.version
        self.spec, self.encoding = artifact.spec, artifact.encoding
        self.scorer = Scorer(artifact)
        self.reader = RowReader(self.encoding)

    def __reduce__(self) -> tuple[type["FittedModel"], tuple[Artifact, str]]:
        return FittedModel, (self.artifact, self.name)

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


def load_fitted(path: str | os.PathLike[str]) -> FittedModel:
    """Read and validate an artifact. The model is named after the file."""
    file = Path(path)
    return FittedModel(parse_artifact(read_artifact(file), str(file)), file.stem)
