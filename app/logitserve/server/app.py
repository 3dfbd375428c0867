"""Putting the application together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus

import orjson
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Match, Route
from starlette.types import ASGIApp

from logitserve import __version__
from logitserve.server.api.openapi import build_openapi
from logitserve.server.api.replies import ApiError
from logitserve.server.api.routes import Routes
from logitserve.server.pages.routes import add_pages
from logitserve.server.registry import Registry
from logitserve.server.runtime.gateway import Gateway
from logitserve.server.runtime.metrics import Metrics
from logitserve.server.settings import Settings


def create_app(registry: Registry, metrics: Metrics, settings: Settings) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        watcher = asyncio.create_task(registry.watch())
        yield
        watcher.cancel()

    api = FastAPI(
        title="logitserve",
        version=__version__,
        description="Probabilities from a logistic regression fitted to past decisions.",
        lifespan=lifespan,
        telemetry={"logs": False},  # they would hold exceptions' messages
        openapi_url=None,
        redirect_slashes=False,
        exception_handlers={HTTPException: _refuse},
    )
    routes = Routes(api, registry, metrics, settings)
    add_pages(api, settings)

    def openapi(_request: Request) -> Response:
        document = build_openapi(api, routes, registry, settings)
        return Response(orjson.dumps(document), media_type="application/json")

    api.add_route("/openapi.json", openapi)
    gateway = Gateway(api, routes.direct, registry, metrics, settings)
    if not settings.cors_origins:
        return gateway
    return CORSMiddleware(
        gateway,
        allow_origins=settings.cors_origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["X-Request-ID", "Inference-Header-Content-Length"],
    )


async def _refuse(request: Request, error: HTTPException) -> Response:
    """Hands the router's own refusals to the gateway, which gives every error its shape."""
    status = HTTPStatus(error.status_code)
    if status != HTTPStatus.METHOD_NOT_ALLOWED:
        raise ApiError(status, status.name.lower(), f"{status.phrase}. /docs lists the routes.")
    routes = [route for route in request.app.routes if isinstance(route, Route)]
    matching = [route for route in routes if route.matches(request.scope)[0] != Match.NONE]
    allowed = ", ".join(sorted({method for route in matching for method in route.methods or ()}))
    detail = f"This route takes {allowed}."
    raise ApiError(status, "method_not_allowed", detail, [(b"allow", allowed.encode())])
