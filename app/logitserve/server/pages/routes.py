"""The calculator, the API docs and their files. None of them makes an outside request."""

from importlib.util import find_spec
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from starlette.staticfiles import StaticFiles

from logitserve.server.settings import Settings

_STATIC = Path(__file__).with_name("static")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self'{images}; base-uri 'none'; form-action 'none'; frame-ancestors 'self'{frames}"
)
_HEADERS = {"x-content-type-options": "nosniff", "cache-control": "no-cache"}
# Python would ask the system, and a Windows registry may call a script text/plain.
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


def add_pages(app: FastAPI, settings: Settings) -> None:
    swagger = find_spec("fastapi_offline")
    assert swagger is not None and swagger.origin is not None
    files = StaticFiles(directory=_STATIC)
    swagger_files = StaticFiles(directory=Path(swagger.origin).with_name("static"))
    frames = "".join(f" {origin}" for origin in settings.cors_origins)

    async def send(request: Request, name: str, images: str = "") -> Response:
        source = swagger_files if name.startswith("swagger-ui") else files
        response = await source.get_response(name, request.scope)
        policy = _POLICY.format(images=images, frames=frames)
        response.headers.update(_HEADERS | {"content-security-policy": policy})
        response.headers["content-type"] = _TYPES.get(Path(name).suffix, "application/octet-stream")
        return response

    async def calculator(request: Request) -> Response:
        return await send(request, "index.html")

    async def docs(request: Request) -> Response:
        return await send(request, "docs.html", images=" data:")

    async def static(request: Request) -> Response:
        return await send(request, request.path_params["name"])

    async def add_slash(_request: Request) -> Response:
        return RedirectResponse(f"{settings.root_path}/")

    app.add_route("/", calculator)
    app.add_route("/docs", docs)
    app.add_route("/static/{name}", static)
    if settings.root_path:
        app.add_route(settings.root_path, add_slash)
