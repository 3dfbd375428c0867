"""JSON Schemas and working examples of requests, with a model's real fields."""

from collections.abc import Callable

from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import Input, NumberInput
from logitserve.server.api import schemas
from logitserve.server.api.inference.protocol import input_tensors
from logitserve.server.api.json_schemas import NoDefaults, Schema, identifiers, one_of, or_null

# A body's schema and an example, given a model and the most rows allowed.
BodyDocs = Callable[[FittedModel, int], tuple[Schema, object]]


def _input_schema(item: Input, title: str) -> Schema:
    if isinstance(item, NumberInput):
        low, high = item.training_range
        ends = zip(("minimum", "maximum"), item.bounds or (), strict=False)
        return {
            "type": ["number", "null"] if item.optional else "number",
            "description": f"From {low:.6g} to {high:.6g} in training.",
            **{key: end for key, end in ends if end is not None},
        }
    if item.pooled:
        about = f"Any text. One that is not among the examples is scored as {item.levels[-1]}."
        level: Schema = {"type": "string", "description": about, "examples": item.levels[:-1]}
    else:  # the service is more lenient, but a generated client should catch a misspelt level
        level = one_of(item.levels) | {"title": title}
    return or_null(level) if item.optional else level


def row_schema(model: FittedModel) -> Schema:
    inputs = model.encoding.inputs
    titles = identifiers(item.name for item in inputs)
    return {
        "title": "Inputs",
        "type": "object",
        "properties": {
            x.name: _input_schema(x, title) for x, title in zip(inputs, titles, strict=True)
        },
        "required": [item.name for item in inputs if not item.optional],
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
    return one_of(sorted({item.name for model in models for item in model.encoding.numeric}))


def has_axis(model: FittedModel) -> bool:
    return bool(model.encoding.numeric)


def row(model: FittedModel, _max_rows: int) -> tuple[Schema, object]:
    return row_schema(model), _example_row(model)


def batch(model: FittedModel, max_rows: int) -> tuple[Schema, object]:
    rows = {"type": "array", "items": row_schema(model), "maxItems": max_rows}
    return _with(schemas.BatchRequest, rows=rows), {"rows": [_example_row(model)]}


def explain(model: FittedModel, _max_rows: int) -> tuple[Schema, object]:
    example = {"inputs": _example_row(model), "threshold": 0.9}
    return _with(schemas.ExplainRequest, inputs=row_schema(model)), example


def boundary(model: FittedModel, _max_rows: int) -> tuple[Schema, object]:
    axis = or_null(axis_schema([model]))
    at: Schema = row_schema(model) | {"required": []}
    for item in model.encoding.numeric:
        at["properties"][item.name] = {"description": "A number. For an axis, anything is ignored."}
    schema = _with(schemas.BoundaryRequest, x=axis, y=axis, at=or_null(at))
    return schema, {"threshold": 0.5, "points": 10}


def infer(model: FittedModel, _max_rows: int) -> tuple[Schema, object]:
    example = _example_row(model)
    tensors = [
        tensor.model_dump() | {"shape": [1], "data": [example[tensor.name]]}
        for tensor in input_tensors(model)
    ]
    return {"$ref": "#/components/schemas/InferenceRequest"}, {"inputs": tensors}


def _with(body: type[schemas.Body], **fields: Schema) -> Schema:
    schema = body.model_json_schema(schema_generator=NoDefaults)
    schema["properties"] |= fields
    return schema
