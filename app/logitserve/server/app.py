"""Putting the application together."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from http import HTTPStatus

import orjson
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from logitserve.server.api.call import Call, Handler, Service
from logitserve.server.api.openapi import build_openapi
from logitserve.server.api.replies import ApiError
from logitserve.server.api.routes import ROUTES, find_post
from logitserve.server.pages.routes import add_pages
from logitserve.server.registry import Registry
from logitserve.server.runtime.capacity import Capacity
from logitserve.server.runtime.gateway import Gateway
from logitserve.server.runtime.meters import Meters
from logitserve.server.settings import Settings


def create_app(registry: Registry, meters: Meters, settings: Settings) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        watcher = asyncio.create_task(registry.watch())
        yield
        watcher.cancel()

    api = FastAPI(
        lifespan=lifespan,
        telemetry={"logs": False},  # they would hold exceptions' messages
        openapi_url=None,
        redirect_slashes=False,
        exception_handlers={HTTPException: _refuse},
    )
    service = Service(registry, meters, settings, Capacity(settings.max_bytes_in_flight))
    for route in ROUTES:
        if route.method == "GET":
            api.add_route(route.path, _endpoint(route.handler, service))
    add_pages(api, settings)

    def openapi(_request: Request) -> Response:
        document = build_openapi(registry, settings)
        return Response(orjson.dumps(document), media_type="application/json")

    api.add_route("/openapi.json", openapi)
    gateway = Gateway(api, service)
    if not settings.cors_origins:
        return gateway
    return CORSMiddleware(
        gateway,
        allow_origins=settings.cors_origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["X-Request-ID", "Retry-After", "Inference-Header-Content-Length"],
    )


def _endpoint(handler: Handler, service: Service) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        reply = await handler(Call(service, request.scope, request.path_params))
        response = Response(reply.body, reply.status)
        response.raw_headers += reply.headers
        return response

    return endpoint


async def _refuse(request: Request, error: HTTPException) -> Response:
    """Hands the router's own refusals to the gateway, which gives every error its shape."""
    status = HTTPStatus(error.status_code)
    methods = ["POST"] if find_post(request.scope["path"])[0] else []
    if status == HTTPStatus.METHOD_NOT_ALLOWED:  # every route that FastAPI holds is a GET
        methods = ["GET", "HEAD", *methods]
    if not methods:
        raise ApiError(status, status.name.lower(), f"{status.phrase}. /docs lists the routes.")
    allowed = ", ".join(methods)
    detail = f"This route takes {allowed}."
    raise ApiError(405, "method_not_allowed", detail, [(b"allow", allowed.encode())])
