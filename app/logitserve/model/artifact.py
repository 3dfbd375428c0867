"""The JSON file that holds a model, and its validation."""

from functools import cached_property
from typing import Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, ValidationError, model_validator
from pydantic_core import from_json, to_json

from logitserve.errors import LogitserveError, printable
from logitserve.model.encoding import Encoding
from logitserve.model.inputs import Input, Record
from logitserve.model.metrics import Influence, Metrics, Misfit
from logitserve.model.migration import from_format_1
from logitserve.model.numerics import Floats
from logitserve.model.spec import MAX_TERMS, Spec
from logitserve.model.versions import version_of

FORMAT_VERSION = 2
MAX_ARTIFACT_BYTES = 128 * 2**20

Method: TypeAlias = Literal["mle", "shrunk", "l2", "firth"]
SolverName: TypeAlias = Literal["newton", "slsqp", "gd"]


class Target(Record):
    name: str
    positive: list[str] = Field(min_length=1, description='Labels read as 1. "" is a blank cell.')
    negative: list[str] = Field(min_length=1)
    gaps: list[str] = Field(default=[], description='More spellings of "not given".')


class Weighting(Record):
    """The columns that said how many people each training row stood for."""

    counts: str | None = None
    trials: str | None = None
    weights: str | None = None


class TrainingFile(Record):
    file: str | None
    sha256: str | None


class Profile(Record):
    """A coefficient's test and 95% interval, from its profile of the penalised likelihood."""

    p: float
    lower: float
    upper: float


class Centered(Record):
    """The fit in the units of `Encoding`. Answers come from it, as it keeps every digit."""

    theta: list[float]
    covariance: list[list[float]]
    # For a redundant term, the sum of other terms that it equalled in every training row.
    identities: dict[str, dict[str, float]]


class Artifact(Record):
    format_version: Literal[2]
    trained_format: Literal[1, 2] = Field(default=2, description="The format that training wrote.")
    target: Target
    weighting: Weighting = Weighting()
    inputs: list[Input] = Field(min_length=1, max_length=MAX_TERMS)
    spec: Spec
    threshold: float = Field(gt=0, lt=1)
    method: Method
    solver: SolverName
    l2: float = Field(ge=0)
    standardize: bool
    flexible: bool = False
    converged: bool
    terms: list[str]
    theta: list[float]
    profiles: dict[str, Profile] = Field(default={})
    centered: Centered
    metrics: Metrics
    influence: list[Influence] = Field(default=[])
    misfit: Misfit | None = None
    source: TrainingFile
    notices: list[str]

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding(self.inputs, self.spec.products(self.inputs), self.spec.redundant_terms)

    @cached_property
    def version(self) -> str:
        return version_of(self)

    @property
    def covariance(self) -> Floats:
        """In the file's units, like `theta`."""
        convert = self.encoding.conversion()
        covariance = convert @ np.array(self.centered.covariance) @ convert.T
        return np.asarray(covariance / 2 + covariance.T / 2, float)

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if len({item.name for item in self.inputs}) < len(self.inputs):
            raise ValueError("two inputs have the same name")
        if self.metrics.positives >= self.metrics.rows:
            raise ValueError("metrics.positives must be fewer than metrics.rows")
        try:
            with np.errstate(all="ignore"):
                self._check_terms()
                self._check_numbers()
        except (KeyError, AssertionError):
            raise ValueError("the spec needs an input or a term that is not there") from None
        return self

    def _check_terms(self) -> None:
        if self.terms != self.encoding.names or self.terms[:1] != ["intercept"]:
            raise ValueError("terms do not follow from the inputs and the spec")
        known = {term.name for term in self.encoding.all_terms}
        if any({term, *others} - known for term, others in self.centered.identities.items()):
            raise ValueError("centered.identities names a term that the model does not have")
        fit = self.centered
        sizes = {len(self.theta), len(fit.theta), len(fit.covariance), *map(len, fit.covariance)}
        if sizes != {len(self.terms)}:
            raise ValueError("theta and covariance need one entry for each term")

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
        if not (abs(convert @ theta - self.theta) <= 1e-9 * (abs(convert) @ abs(theta))).all():
            raise ValueError("theta disagrees with centered.theta")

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
    if version == 1:
        try:
            content = to_json(from_format_1(document))
        except (KeyError, TypeError) as error:
            raise LogitserveError(
                f"{origin} is not a valid artifact: a part is missing or of the wrong type "
                f"({printable(str(error))}).\n{remedy}"
            ) from error
    del document
    try:
        return Artifact.model_validate_json(content, strict=True)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = printable(".".join(map(str, first["loc"])))
        cause = printable(first["msg"].removeprefix("Value error, "), 200)
        raise LogitserveError(
            f"{origin} is not a valid artifact: {where + ': ' if where else ''}{cause}.\n{remedy}"
        ) from error
