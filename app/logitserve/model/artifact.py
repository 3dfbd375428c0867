"""The JSON file that holds a model, and its validation."""

import hashlib
from functools import cached_property
from typing import Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, ValidationError, model_validator
from pydantic_core import from_json, to_json

from logitserve.errors import LogitserveError, printable
from logitserve.model.encoding import MAX_DEGREE, MAX_TERMS, Encoding
from logitserve.model.inputs import GapWords, Input, Record
from logitserve.model.metrics import Metrics

FORMAT_VERSION = 1
MAX_ARTIFACT_BYTES = 128 * 2**20

Method: TypeAlias = Literal["mle", "l2", "firth"]
SolverName: TypeAlias = Literal["newton", "slsqp", "gd"]


class Target(Record):
    name: str
    positive: list[str] = Field(min_length=1, description='Labels read as 1. "" is a blank cell.')
    negative: list[str] = Field(min_length=1)
    gaps: GapWords = Field(default=[])


class TrainingFile(Record):
    file: str | None
    sha256: str | None


class Centered(Record):
    """The fit in the units of `Encoding`. Answers come from it, as it keeps every digit."""

    theta: list[float]
    covariance: list[list[float]]
    # For a redundant term, the sum of other terms that it equalled in every training row.
    identities: dict[str, dict[str, float]]


class Artifact(Record):
    format_version: Literal[1]
    target: Target
    inputs: list[Input] = Field(min_length=1, max_length=MAX_TERMS)
    degree: int = Field(ge=1, le=MAX_DEGREE)
    threshold: float = Field(gt=0, lt=1)
    method: Method
    solver: SolverName
    l2: float = Field(ge=0)
    standardize: bool
    converged: bool
    terms: list[str]
    redundant_terms: list[str]
    theta: list[float]
    covariance: list[list[float]]
    centered: Centered
    metrics: Metrics
    source: TrainingFile
    notices: list[str]

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding(self.inputs, self.degree, self.redundant_terms)

    @cached_property
    def version(self) -> str:
        """A short hash of what determines the answers."""
        deciding = {"inputs", "degree", "threshold", "converged", "terms", "centered"}
        return hashlib.sha256(self.model_dump_json(include=deciding).encode()).hexdigest()[:12]

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if len({item.name for item in self.inputs}) < len(self.inputs):
            raise ValueError("two inputs have the same name")
        if self.terms != self.encoding.names or self.terms[:1] != ["intercept"]:
            raise ValueError("terms do not follow from the inputs and the degree")
        if self.metrics.positives >= self.metrics.rows:
            raise ValueError("metrics.positives must be fewer than metrics.rows")
        known = {term.name for term in self.encoding.all_terms}
        if any({term, *others} - known for term, others in self.centered.identities.items()):
            raise ValueError("centered.identities names a term that the model does not have")
        for fit in (self, self.centered):
            if {len(fit.theta), len(fit.covariance), *map(len, fit.covariance)} != {
                len(self.terms)
            }:
                raise ValueError("theta and covariance need one entry for each term")
        with np.errstate(all="ignore"):
            self._check_numbers()
        return self

    def _check_numbers(self) -> None:
        theta, covariance = np.array(self.centered.theta), np.array(self.centered.covariance)
        se = np.sqrt(covariance.diagonal())
        correlation = covariance / np.outer(se, se)
        if (
            not np.allclose(correlation, correlation.T)
            or np.linalg.eigvalsh(correlation)[0] < -1e-8
        ):
            raise ValueError("covariance is not symmetric and positive definite")
        convert = self.encoding.conversion()
        size, se_size = abs(convert) @ abs(theta), abs(convert) @ se
        if not (abs(convert @ theta - self.theta) <= 1e-9 * size).all():
            raise ValueError("theta disagrees with centered.theta")
        drift = abs(convert @ covariance @ convert.T - self.covariance)
        if not (drift <= 1e-9 * np.outer(se_size, se_size)).all():
            raise ValueError("covariance disagrees with centered.covariance")

    def to_bytes(self) -> bytes:
        return to_json(self, indent=1) + b"\n"


def parse_artifact(content: bytes, origin: str) -> Artifact:
    remedy = "Write it again with `logitserve train`."
    try:
        document = from_json(content)
    except ValueError as error:
        raise LogitserveError(f"{origin} is not valid JSON: {error}.\n{remedy}") from error
    version = document.get("format_version") if isinstance(document, dict) else None
    if type(version) is not int:
        raise LogitserveError(f"{origin} is not an artifact: it has no format_version.\n{remedy}")
    if version > FORMAT_VERSION:
        raise LogitserveError(
            f"{origin} has format_version {version}, and this release reads up to "
            f"{FORMAT_VERSION}.\nUpgrade logitserve."
        )
    try:
        return Artifact.model_validate_json(content, strict=True)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = printable(".".join(map(str, first["loc"])))
        cause = printable(first["msg"].removeprefix("Value error, "), 200)
        raise LogitserveError(
            f"{origin} is not a valid artifact: {where + ': ' if where else ''}{cause}.\n{remedy}"
        ) from error
