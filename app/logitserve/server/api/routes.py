"""The table of routes, from which requests are dispatched and the OpenAPI document is written."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from pydantic import BaseModel
from starlette.routing import compile_path

from logitserve.model.analysis.boundary import Boundary
from logitserve.model.analysis.explain import Explanation
from logitserve.model.fitted import FittedModel
from logitserve.server.api import handlers, request_docs, schemas, status
from logitserve.server.api.call import Handler
from logitserve.server.api.description import Description
from logitserve.server.api.inference import protocol
from logitserve.server.api.request_docs import has_axis


class Route(NamedTuple):
    method: str
    path: str
    handler: Handler
    answer: type[BaseModel] | None  # None for plain text
    body: request_docs.BodyDocs | None = None
    suits: Callable[[FittedModel], bool] = lambda _: True  # else it is not documented for the model


def _under(prefixes: tuple[str, ...], *routes: Route) -> list[Route]:
    return [route._replace(path=prefix + route.path) for prefix in prefixes for route in routes]


ROUTES = [
    *_under(
        ("", "/models/{name}"),
        Route("POST", "/predict", handlers.predict, schemas.Answer, request_docs.row),
        Route(
            "POST",
            "/predict/batch",
            handlers.predict_batch,
            schemas.BatchAnswer,
            request_docs.batch,
        ),
        Route("POST", "/forecast", handlers.forecast, schemas.ForecastAnswer, request_docs.batch),
        Route("POST", "/explain", handlers.explain, Explanation, request_docs.explain),
        Route("POST", "/boundary", handlers.boundary, Boundary, request_docs.boundary, has_axis),
        Route("GET", "/boundary", handlers.boundary_line, Boundary, None, has_axis),
    ),
    Route("GET", "/model", status.describe_model, Description),
    Route("GET", "/models/{name}", status.describe_model, Description),
    Route("GET", "/models", status.list_models, schemas.ModelList),
    Route("GET", "/health", status.health, schemas.Health),
    Route("GET", "/metrics", status.metrics, None),
    Route("GET", "/v2", status.server_metadata, protocol.ServerMetadata),
    Route("GET", "/v2/", status.server_metadata, protocol.ServerMetadata),
    Route("GET", "/v2/health/live", status.server_live, protocol.ServerLive),
    Route("GET", "/v2/health/ready", status.server_ready, protocol.ServerReady),
    *_under(
        ("/v2/models/{name}", "/v2/models/{name}/versions/{version}"),
        Route("GET", "", status.model_metadata, protocol.ModelMetadata),
        Route("GET", "/ready", status.model_ready, protocol.ModelReady),
        Route("POST", "/infer", protocol.infer, protocol.InferenceResponse, request_docs.infer),
    ),
]

_POSTS = [(compile_path(x.path)[0].fullmatch, x) for x in ROUTES if x.method == "POST"]


@lru_cache(maxsize=64)
def find_post(path: str) -> tuple[Route | None, Mapping[str, str]]:
    """The route that takes a POST to this path, and the values of its parameters."""
    for matches, route in _POSTS:
        if found := matches(path):
            return route, found.groupdict()
    return None, {}
