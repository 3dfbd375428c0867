"""From a request's tensors to a model's columns."""

import math
from itertools import chain
from typing import Annotated, Any, Literal, NoReturn

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from logitserve.errors import InputError, Problem, listed, printable
from logitserve.model.fitted import FittedModel
from logitserve.server.api.json_schemas import Schema, or_null

Datatype = Literal[
    "BOOL", "UINT8", "UINT16", "UINT32", "UINT64", "INT8", "INT16", "INT32", "INT64",
    "FP16", "FP32", "FP64", "BYTES",
]  # fmt: skip
_VALUES: list[Schema] = [{"type": kind} for kind in ("number", "string", "boolean", "null")]
_ROW = {"anyOf": [*_VALUES, {"type": "array", "items": {"anyOf": _VALUES}}]}


class Message(BaseModel):
    """Unknown keys are ignored, as clients add their own."""

    model_config = ConfigDict(defer_build=True)


class InputParameters(Message):
    binary_data_size: int | None = Field(None, ge=0)


class InputTensor(Message):
    name: str = Field(min_length=1)
    shape: list[Annotated[int, Field(ge=0, lt=2**53)]] = Field(min_length=1, max_length=2)
    datatype: Datatype
    parameters: InputParameters | None = None
    data: Any = Field(None, json_schema_extra=or_null({"type": "array", "items": _ROW}))


def _refuse(name: str, message: str) -> NoReturn:
    raise InputError([Problem(printable(name), message)])


def read_columns(
    tensors: list[InputTensor], binary: memoryview, model: FittedModel
) -> dict[str, Any]:
    names = model.reader.names
    first = tensors[0]
    is_matrix = len(tensors) == 1 and (first.name not in names or first.shape[1:] > [1])
    if is_matrix and (model.encoding.categories or first.shape[1:] != [len(names)]):
        whole = "" if model.encoding.categories else f", or one tensor of shape [N, {len(names)}]"
        _refuse(first.name, f"send one tensor of shape [N] for each of {listed(names)}{whole}")
    columns: dict[str, Any] = {}
    for tensor in tensors:
        if not is_matrix and tensor.shape[1:] not in ([], [1]):
            _refuse(tensor.name, "must have the shape [N] or [N, 1]")
        if tensor.name in columns:
            _refuse(tensor.name, "is given more than once")
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        if size is None:
            columns[tensor.name] = _from_json(tensor)
            continue
        if size > len(binary) or tensor.data:
            _refuse(tensor.name, "needs binary_data_size bytes after the JSON, and no data beside")
        columns[tensor.name], binary = _from_binary(tensor, binary[:size]), binary[size:]
    if len(binary):
        _refuse("body", f"has {len(binary):,} bytes after the JSON that no input accounts for")
    if not is_matrix:
        return columns
    values = columns[first.name]
    return {name: values[place :: len(names)] for place, name in enumerate(names)}


def _from_json(tensor: InputTensor) -> list[Any]:
    data = tensor.data
    if not isinstance(data, list):
        _refuse(tensor.name, "needs a list in data, or binary_data_size in parameters")
    if data and isinstance(data[0], list):
        even = set(map(type, data)) == {list} and [*set(map(len, data))] == tensor.shape[1:]
        if not even:
            _refuse(tensor.name, f"has data that is not nested like its shape, {tensor.shape}")
        data = list(chain.from_iterable(data))
    if len(data) != math.prod(tensor.shape):
        _refuse(
            tensor.name, f"has {len(data):,} values, which do not fill its shape, {tensor.shape}"
        )
    # Floats are checked with the model's inputs, which saves a pass over the usual case.
    kind = {"BYTES": str, "BOOL": bool}.get(tensor.datatype, int)
    if not tensor.datatype.startswith("FP") and set(map(type, data)) - {kind, type(None)}:
        _refuse(tensor.name, f"has values that are not of its datatype, {tensor.datatype}")
    return data


def _from_binary(tensor: InputTensor, data: memoryview) -> Any:
    count = math.prod(tensor.shape)
    if tensor.datatype != "BYTES":
        dtype = np.dtype(tensor.datatype.lower().replace("fp", "float")).newbyteorder("<")
        if len(data) != count * dtype.itemsize:
            _refuse(
                tensor.name, f"needs {count * dtype.itemsize:,} bytes for its shape and datatype"
            )
        return np.frombuffer(data, dtype)
    # Each string is a 4-byte length and that many bytes.
    strings: list[str] = []
    start = 0
    while start + 4 <= len(data) and len(strings) < count:
        end = start + 4 + int.from_bytes(data[start : start + 4], "little")
        strings.append(str(data[start + 4 : end], "utf-8", "replace"))
        start = end
    if start != len(data) or len(strings) != count:
        _refuse(tensor.name, f"has binary data that is not {count:,} length-prefixed strings")
    return strings
