"""The bodies of the API. A row's own schema comes from its model."""

from typing import Annotated, Any, Literal, NotRequired, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from typing_extensions import TypedDict

from logitserve.errors import InputError
from logitserve.model.analysis.boundary import DEFAULT_POINTS, MAX_POINTS
from logitserve.model.analysis.forecast import Forecast
from logitserve.model.inputs import Record
from logitserve.model.rows import describe_errors, refuse_crowded

Threshold = Annotated[
    float | None, Field(gt=0, lt=1, description="A probability. The default is the model's own.")
]
Axis = Annotated[str | None, Field(min_length=1, description="The name of a numeric input.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


BodyType = TypeVar("BodyType", bound=BaseModel)


def validate(schema: type[BodyType], document: object, strict: bool = True) -> BodyType:
    known = list(schema.model_fields)
    refuse_crowded(document, known)
    try:
        return schema.model_validate(document, strict=strict)
    except ValidationError as error:
        raise InputError(describe_errors(error, known)) from None


class BatchRequest(Body):
    rows: list[Any]


class BoundaryQuery(Body):
    threshold: Threshold = None
    x: Axis = None
    y: Axis = None
    points: int = Field(
        DEFAULT_POINTS,
        ge=2,
        le=MAX_POINTS,
        description=f"The most for a curve. The default is {DEFAULT_POINTS}.",
    )


class BoundaryRequest(BoundaryQuery):
    at: dict[str, Any] | None = Field(None, description="Values for the other inputs.")


class ExplainRequest(Body):
    inputs: dict[str, Any]
    threshold: Threshold = None


class Identity(Record):
    model: str
    version: str = Field(description="A short hash of what determines the model's answers.")


class InputWarning(Record):
    code: Literal["outside_training_range", "other_level", "unseen_combination", "not_converged"]
    field: str | None
    message: str


class RowAnswer(Record):
    probability: float = Field(ge=0, le=1)
    lower: float = Field(ge=0, le=1, description="The 95% interval's lower end.")
    upper: float = Field(ge=0, le=1)
    prediction: Literal[0, 1] = Field(description="1 when the probability reaches the threshold.")
    warnings: list[InputWarning]


class Answer(Identity, RowAnswer):
    pass


class BatchAnswer(Identity):
    predictions: list[RowAnswer]


class ForecastAnswer(Identity, Forecast):
    pass


class ModelEntry(TypedDict):
    name: str
    version: str


class ModelList(Record):
    models: list[ModelEntry]
    default: str | None


class Health(Record):
    status: Literal["ok"]
    models: list[ModelEntry]


class FieldError(TypedDict):
    field: str
    row: NotRequired[int]
    message: str


class ProblemDetails(TypedDict):
    type: str
    title: str
    status: int
    code: str
    detail: str
    errors: NotRequired[list[FieldError]]
    models: NotRequired[list[str]]
