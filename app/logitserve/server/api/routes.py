"""The routes, and how the OpenAPI document describes them."""

from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel

from logitserve.errors import InputError, Problem, printable
from logitserve.model.analysis.boundary import Boundary
from logitserve.model.analysis.explain import Explanation
from logitserve.server.api import handlers, schemas
from logitserve.server.api.description import Description, describe
from logitserve.server.api.inference import protocol
from logitserve.server.api.replies import ApiError, Reply
from logitserve.server.api.served import Served
from logitserve.server.registry import Registry
from logitserve.server.runtime.gateway import BODY, Handler
from logitserve.server.runtime.metrics import Metrics
from logitserve.server.settings import Settings

_POSTS: list[tuple[str, Handler, type[BaseModel]]] = [
    ("/predict", handlers.predict, schemas.Answer),
    ("/predict/batch", handlers.predict_batch, schemas.BatchAnswer),
    ("/explain", handlers.explain, Explanation),
    ("/boundary", handlers.boundary, Boundary),
]
_V2_MODEL = ("/v2/models/{name}", "/v2/models/{name}/versions/{version}")


def _respond(reply: Reply) -> Response:
    response = Response(reply.body, reply.status)
    response.raw_headers += reply.headers
    return response


class Routes:
    """Bodies are read by the handlers, so each route notes its schemas for `openapi.py`."""

    def __init__(
        self, app: FastAPI, registry: Registry, metrics: Metrics, settings: Settings
    ) -> None:
        self._app, self._registry, self._metrics, self._settings = app, registry, metrics, settings
        self.direct: dict[str, Handler] = {}
        self.answers: dict[tuple[str, str], type[BaseModel] | None] = {}
        for prefix, tag in (("", "The default model"), ("/models/{name}", "Models by name")):
            for path, handler, answer in _POSTS:
                self._post(prefix + path, handler, answer, tag)
            self._add("GET", prefix + "/boundary", self.boundary_line, Boundary, tag)
            self._add("GET", prefix or "/model", self.describe_model, Description, tag)
        self._add("GET", "/models", self.list_models, schemas.ModelList, "Models by name")
        self._add("GET", "/health", self.health, schemas.Health, "Operation")
        self._add("GET", "/metrics", self.metrics, None, "Operation")
        tag = "Open Inference Protocol"
        self._add("GET", "/v2", self.server_metadata, protocol.ServerMetadata, tag)
        self._add("GET", "/v2/health/live", self.server_live, protocol.ServerLive, tag)
        self._add("GET", "/v2/health/ready", self.server_ready, protocol.ServerReady, tag)
        for prefix in _V2_MODEL:
            self._add("GET", prefix, self.model_metadata, protocol.ModelMetadata, tag)
            self._add("GET", prefix + "/ready", self.model_ready, protocol.ModelReady, tag)
            self._post(prefix + "/infer", protocol.infer, protocol.InferenceResponse, tag)

    def _add(
        self,
        method: str,
        path: str,
        endpoint: Any,
        answer: type[BaseModel] | None,
        tag: str,
        **more: Any,
    ) -> None:
        self.answers[path, method.lower()] = answer
        self._app.add_api_route(
            path, endpoint, methods=[method], tags=[tag], response_model=None, **more
        )

    def _post(self, path: str, handler: Handler, answer: type[BaseModel], tag: str) -> None:
        async def endpoint(request: Request) -> Response:
            scope = request.scope
            return _respond(
                await handler(self._served(request), scope[BODY], scope, self._settings)
            )

        self._add(
            "POST", path, endpoint, answer, tag, name=handler.__name__, description=handler.__doc__
        )
        if "{version}" not in path:
            self.direct[path] = handler

    def _served(self, request: Request) -> Served:
        served = self._registry.get(request.path_params.get("name"))
        if request.path_params.get("version", served.model.version) != served.model.version:
            detail = f"That version is not served. The current one is {served.model.version}."
            raise ApiError(404, "model_not_found", detail)
        return served

    def _entries(self, required: bool) -> list[schemas.ModelEntry]:
        models = self._registry.models
        if required and not models:
            raise ApiError(503, "no_models", "No model is loaded. Put an artifact in the folder.")
        return [{"name": name, "version": served.model.version} for name, served in models.items()]

    async def boundary_line(self, request: Request) -> Response:
        """Where the probability equals the threshold, with the other inputs typical."""
        served, query = self._served(request), request.query_params
        if repeated := [name for name in query if len(query.getlist(name)) > 1]:
            raise InputError([Problem(printable(repeated[0]), "is given more than once")])
        given = {name: value for name, value in query.items() if value}
        asked = schemas.validate(schemas.BoundaryQuery, given, strict=False)
        return _respond(await handlers.boundary_for(served, asked))

    async def describe_model(self, request: Request) -> Response:
        """The model's target, inputs, terms and quality."""
        return _json(describe(self._served(request)))

    async def list_models(self) -> Response:
        """The served models."""
        return _json(schemas.ModelList(models=self._entries(False), default=self._registry.default))

    async def health(self) -> Response:
        """200 while at least one model is served."""
        return _json(schemas.Health(status="ok", models=self._entries(True)))

    def metrics(self) -> Response:
        """Prometheus metrics, summed across workers."""
        return Response(self._metrics.exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def server_metadata(self) -> Response:
        """The server's name, version and extensions."""
        return _json(protocol.ServerMetadata())

    async def server_live(self) -> Response:
        """200 while the process answers."""
        return _json(protocol.ServerLive(live=True))

    async def server_ready(self) -> Response:
        """200 while at least one model is served."""
        return _json(protocol.ServerReady(live=True, ready=bool(self._entries(True))))

    async def model_metadata(self, request: Request) -> Response:
        """The model's input and output tensors."""
        return _json(protocol.model_metadata(self._served(request).model))

    async def model_ready(self, request: Request) -> Response:
        """200 if the model is served."""
        return _json(protocol.ModelReady(name=self._served(request).model.name, ready=True))


def _json(answer: BaseModel) -> Response:
    return _respond(handlers.as_reply(answer))
