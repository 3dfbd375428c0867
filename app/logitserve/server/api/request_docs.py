"""JSON Schemas and working examples of requests, with a model's real fields."""

from collections.abc import Callable
from typing import Any

from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import Input, NumberInput
from logitserve.server.api import schemas
from logitserve.server.api.inference.protocol import input_tensors

Schema = dict[str, Any]
# A body's schema and an example, given a model and the most rows allowed.
BodyDocs = Callable[[FittedModel, int], tuple[Schema, object]]


def _input_schema(item: Input) -> Schema:
    gap = ["null"] * item.optional
    if isinstance(item, NumberInput):
        low, high = item.training_range
        ends = zip(("minimum", "maximum"), item.bounds or (), strict=False)
        return {
            "type": ["number", *gap] if gap else "number",
            "description": f"From {low:.6g} to {high:.6g} in training.",
            **{key: end for key, end in ends if end is not None},
        }
    return {
        "description": "One of the levels, in any letter case. 2 and true match their text.",
        "anyOf": [
            {"type": "string", "enum": item.levels},
            {"type": ["string", "number", "boolean", *gap]},
        ],
    }


def row_schema(model: FittedModel, complete: bool = True) -> Schema:
    inputs = model.encoding.inputs
    return {
        "title": f"Inputs of {model.name}",
        "type": "object",
        "properties": {item.name: _input_schema(item) for item in inputs},
        "required": [item.name for item in inputs if complete and not item.optional],
        "additionalProperties": False,
    }


def _example_row(model: FittedModel) -> dict[str, float | str]:
    row = model.typical
    for item in model.encoding.numeric:
        low, high = item.training_range
        if low <= (rounded := float(f"{item.typical:.3g}")) <= high:
            row[item.name] = rounded
    return row


def axis_schema(models: list[FittedModel]) -> Schema:
    names = sorted({item.name for model in models for item in model.encoding.numeric})
    return {"type": "string", **({"enum": names} if names else {})}


def row(model: FittedModel, _max_rows: int) -> tuple[Schema, object]:
    return row_schema(model), _example_row(model)


def batch(model: FittedModel, max_rows: int) -> tuple[Schema, object]:
    rows = {"type": "array", "items": row_schema(model), "maxItems": max_rows}
    return _with(schemas.BatchRequest, rows=rows), {"rows": [_example_row(model)]}


def explain(model: FittedModel, _max_rows: int) -> tuple[Schema, object]:
    example = {"inputs": _example_row(model), "threshold": 0.9}
    return _with(schemas.ExplainRequest, inputs=row_schema(model)), example


def boundary(model: FittedModel, _max_rows: int) -> tuple[Schema, object]:
    axis, at = (
        {"anyOf": [schema, {"type": "null"}]}
        for schema in (axis_schema([model]), row_schema(model, complete=False))
    )
    return _with(schemas.BoundaryRequest, x=axis, y=axis, at=at), {"threshold": 0.5, "points": 10}


def infer(model: FittedModel, _max_rows: int) -> tuple[Schema, object]:
    example = _example_row(model)
    tensors = [
        tensor.model_dump() | {"shape": [1], "data": [example[tensor.name]]}
        for tensor in input_tensors(model)
    ]
    return {"$ref": "#/components/schemas/InferenceRequest"}, {"inputs": tensors}


def _with(body: type[schemas.Body], **fields: Schema) -> Schema:
    schema = body.model_json_schema()
    schema["properties"] |= fields
    return schema
