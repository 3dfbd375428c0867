"""The protocol's messages, its metadata and inference."""

from typing import Any, Literal, get_args

import orjson
from pydantic import Field

from logitserve import __version__
from logitserve.errors import printable
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import NumberInput
from logitserve.model.scoring import Predictions
from logitserve.model.spec import MAX_TERMS
from logitserve.server.api.bodies import parse_json
from logitserve.server.api.call import Call, header
from logitserve.server.api.inference.tensors import Datatype, InputTensor, Message, read_columns
from logitserve.server.api.replies import ApiError, Reply
from logitserve.server.api.schemas import validate

OutputName = Literal["probability", "lower", "upper", "prediction"]
_JSON_LENGTH = b"inference-header-content-length"


class ServerMetadata(Message):
    name: str = "logitserve"
    version: str = __version__
    extensions: list[str] = Field(default=["binary_tensor_data"])


class ServerLive(Message):
    live: bool


class ServerReady(ServerLive):
    ready: bool


class ModelReady(Message):
    name: str
    ready: bool


class TensorMetadata(Message):
    name: str
    datatype: Datatype
    shape: list[int]


class ModelMetadata(Message):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class OutputParameters(Message):
    binary_data: bool | None = None


class RequestedOutput(Message):
    name: OutputName
    parameters: OutputParameters | None = None


class RequestParameters(Message):
    binary_data_output: bool | None = None


class InferenceRequest(Message):
    id: str | None = Field(None, max_length=1024)
    parameters: RequestParameters | None = None
    inputs: list[InputTensor] = Field(min_length=1, max_length=MAX_TERMS)
    outputs: list[RequestedOutput] | None = Field(None, max_length=len(get_args(OutputName)))


class OutputTensor(TensorMetadata):
    parameters: dict[str, int] | None = None
    data: list[float] | None = None


class InferenceResponse(Message):
    model_name: str
    model_version: str
    id: str | None = None
    parameters: dict[str, str] | None = None
    outputs: list[OutputTensor]


class InferenceError(Message):
    error: str


def _output_type(name: str) -> Datatype:
    return "INT64" if name == "prediction" else "FP64"


def input_tensors(model: FittedModel) -> list[TensorMetadata]:
    return [
        TensorMetadata(
            name=x.name, datatype="FP64" if isinstance(x, NumberInput) else "BYTES", shape=[-1]
        )
        for x in model.encoding.inputs
    ]


def model_metadata(model: FittedModel) -> ModelMetadata:
    return ModelMetadata(
        name=model.name,
        versions=[model.version],
        platform="logitserve_json",
        inputs=input_tensors(model),
        outputs=[
            TensorMetadata(name=name, datatype=_output_type(name), shape=[-1])
            for name in get_args(OutputName)
        ],
    )


async def infer(call: Call) -> Reply:
    """One tensor for each input or, for an all-numeric model, one [N, F] tensor in its order."""
    served, body = call.find_served(), call.body
    declared = header(call.scope, _JSON_LENGTH) or b"%d" % len(body)
    if not (declared.isdigit() and len(declared) < 20 and int(declared) <= len(body)):
        detail = "Inference-Header-Content-Length must be the length of the body's JSON part."
        raise ApiError(400, "invalid_header", detail)
    json_length = int(declared)

    def work() -> Reply:
        request = validate(InferenceRequest, parse_json(body[:json_length]))
        binary = memoryview(body)[json_length:]
        for tensor in request.inputs:
            call.check_row_count(served, tensor.shape[0], printable(tensor.name))
        columns = read_columns(request.inputs, binary, served.model)
        outputs = request.outputs or [RequestedOutput(name=name) for name in get_args(OutputName)]
        interval = any(output.name in ("lower", "upper") for output in outputs)
        scored = served.score(served.model.reader.from_columns(columns), interval)
        return _answer(served.model, request, outputs, scored)

    return await call.run(work)


def _answer(
    model: FittedModel,
    request: InferenceRequest,
    outputs: list[RequestedOutput],
    scored: Predictions,
) -> Reply:
    answer: dict[str, Any] = {"model_name": model.name, "model_version": model.version}
    if request.id is not None:
        answer["id"] = request.id
    if scored.findings:
        remarks = (f"{x.code} ({x.field or 'model'}): {len(x.rows)} rows" for x in scored.findings)
        answer["parameters"] = {"warnings": "; ".join(remarks)}
    answer["outputs"], binary = [], []
    all_binary = request.parameters and request.parameters.binary_data_output
    for output in outputs:
        values = getattr(scored, output.name)
        tensor = {"name": output.name, "datatype": _output_type(output.name), "shape": values.shape}
        own = output.parameters.binary_data if output.parameters else None
        if all_binary if own is None else own:
            binary.append(values.astype(values.dtype.newbyteorder("<"), copy=False))
            tensor["parameters"] = {"binary_data_size": values.nbytes}
        else:
            tensor["data"] = values
        answer["outputs"].append(tensor)
    head = orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)
    if not binary:
        return Reply(head)
    headers = [(b"content-type", b"application/octet-stream"), (_JSON_LENGTH, b"%d" % len(head))]
    return Reply(b"".join([head, *binary]), 200, headers)
