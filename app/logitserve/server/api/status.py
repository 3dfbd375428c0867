"""The routes that say what is served, and how the service is doing."""

import asyncio

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from logitserve.server.api import schemas
from logitserve.server.api.call import Call
from logitserve.server.api.description import describe
from logitserve.server.api.inference import protocol
from logitserve.server.api.replies import ApiError, Reply, as_reply


def _entries(call: Call, required: bool) -> list[schemas.ModelEntry]:
    models = call.service.registry.models
    if required and not models:
        raise ApiError(503, "no_models", "No model is loaded. Put an artifact in the folder.")
    return [{"name": name, "version": served.model.version} for name, served in models.items()]


async def describe_model(call: Call) -> Reply:
    """The model's target, inputs, terms and quality."""
    served = call.find_served()
    served.description = served.description or as_reply(describe(served))
    return served.description


async def list_models(call: Call) -> Reply:
    """The served models."""
    default = call.service.registry.default
    return as_reply(schemas.ModelList(models=_entries(call, False), default=default))


async def health(call: Call) -> Reply:
    """200 while at least one model is served."""
    return as_reply(schemas.Health(status="ok", models=_entries(call, True)))


async def metrics(call: Call) -> Reply:
    """Prometheus metrics, summed across workers."""
    text = await asyncio.to_thread(call.service.meters.exposition)
    return Reply(text, headers=[(b"content-type", CONTENT_TYPE_PLAIN_0_0_4.encode())])


async def server_metadata(_call: Call) -> Reply:
    """The server's name, version and extensions."""
    return as_reply(protocol.ServerMetadata())


async def server_live(_call: Call) -> Reply:
    """200 while the process answers."""
    return as_reply(protocol.ServerLive(live=True))


async def server_ready(call: Call) -> Reply:
    """200 while at least one model is served."""
    return as_reply(protocol.ServerReady(live=True, ready=bool(_entries(call, True))))


async def model_metadata(call: Call) -> Reply:
    """The model's input and output tensors."""
    return as_reply(protocol.model_metadata(call.find_served().model))


async def model_ready(call: Call) -> Reply:
    """200 if the model is served."""
    return as_reply(protocol.ModelReady(name=call.find_served().model.name, ready=True))
