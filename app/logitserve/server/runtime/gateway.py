"""What every request passes through: the key, the body limit, errors, metrics and the log.

The scoring routes are dispatched from here, as FastAPI's routing costs more than their work.
They are the same handlers that FastAPI holds, and it still documents them.
"""

import asyncio
import hashlib
import hmac
import logging
import os
import re
from collections.abc import Awaitable, Callable
from time import perf_counter
from typing import NamedTuple

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from logitserve.errors import InputError
from logitserve.server.api.replies import ApiError, Reply, invalid_input, request_timeout
from logitserve.server.api.served import Served
from logitserve.server.registry import Registry
from logitserve.server.runtime.connection import TIMED_OUT
from logitserve.server.runtime.logs import logger
from logitserve.server.runtime.metrics import Metrics
from logitserve.server.settings import Settings

Handler = Callable[[Served, bytes, Scope, Settings], Awaitable[Reply]]

BODY = "logitserve.body"
OPEN_PATHS = re.compile(
    r"/|/docs|/favicon\.ico|/static/.*|/health|/v2/health/(live|ready)"
    r"|/v2/models/[^/]+(/versions/[^/]+)?/ready"
)
_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")
_access = logging.getLogger("logitserve.access")


class Shortcut(NamedTuple):
    handler: Handler
    model: str | None
    route: str


def header(scope: Scope, wanted: bytes) -> bytes:
    for name, value in scope["headers"]:
        if name == wanted:
            return value  # type: ignore[no-any-return]
    return b""


class Gateway:
    def __init__(
        self,
        app: ASGIApp,
        direct: dict[str, Handler],
        registry: Registry,
        metrics: Metrics,
        settings: Settings,
    ) -> None:
        self._app, self._direct, self._registry = app, direct, registry
        self._metrics, self._settings = metrics, settings
        self._root, self._max_body = settings.root_path, settings.max_body_bytes
        self._access_log = settings.access_log
        key = settings.api_key
        self._key_digest = key and hashlib.sha256(key.get_secret_value().encode()).digest()
        registry.on_change = self._list_shortcuts
        self._list_shortcuts()

    def _list_shortcuts(self) -> None:
        self._shortcuts = {
            route.replace("{name}", name or ""): Shortcut(handler, name, route)
            for route, handler in self._direct.items()
            for name in (self._registry.models if "{name}" in route else [None])
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, path, status = perf_counter(), scope["path"], 499  # nginx's "client left"
        if self._root and path.startswith(self._root + "/"):  # a proxy may or may not strip it
            path = path.removeprefix(self._root)
        shortcut = self._shortcuts.get(path) if scope["method"] == "POST" else None
        routed: Scope = {}
        if self._access_log:
            request_id, send = _with_request_id(scope, send)
        try:
            if self._key_digest:
                self._check_key(scope, path)
            body = await self._read_body(scope, receive)
            if body is None:
                reply = None
            elif shortcut:
                served = self._registry.get(shortcut.model)
                reply = await shortcut.handler(served, body, scope, self._settings)
            else:
                method = "GET" if scope["method"] == "HEAD" else scope["method"]
                routed = {**scope, "path": path, "method": method, BODY: body}
                reply = await self._ask_app(routed, receive)
        except InputError as error:
            reply = invalid_input(error).reply(path)
        except ApiError as error:
            reply = error.reply(path)
        except asyncio.CancelledError:  # the deadline for draining has passed
            detail = "The server stopped before it could answer. Send the request again."
            reply = ApiError(503, "shutting_down", detail).reply(path)
        except Exception:
            logger.exception("A request failed")
            reply = ApiError(500, "internal_error", "The server failed. See its log.").reply(path)
        route = shortcut.route if shortcut else getattr(routed.get("route"), "path", "other")
        status, seconds = reply.status if reply else status, perf_counter() - started
        self._metrics.count_request(route, status, seconds)
        if self._access_log:
            fields = {"request_id": request_id, "method": scope["method"], "route": route}
            fields |= {"status": status, "ms": round(seconds * 1000, 3)}
            _access.info("Request", extra={"fields": fields})
        if reply:
            await reply.send_to(send)
        return None

    def _check_key(self, scope: Scope, path: str) -> None:
        scheme, _, key = header(scope, b"authorization").partition(b" ")
        # Digests have one length, so the comparison does not reveal the key's.
        matches = hmac.compare_digest(hashlib.sha256(key.strip()).digest(), self._key_digest or b"")
        if not (matches and scheme.lower() == b"bearer"):
            if scope["method"] in ("GET", "HEAD") and (
                OPEN_PATHS.fullmatch(path) or path == self._root
            ):
                return
            detail = "Send the API key in the header Authorization: Bearer KEY."
            raise ApiError(401, "unauthorized", detail, [(b"www-authenticate", b"Bearer")])

    async def _read_body(self, scope: Scope, receive: Receive) -> bytes | None:
        """None if the client has gone."""
        size, parts = 0, []
        declared = int(header(scope, b"content-length") or 0)
        while max(size, declared) <= self._max_body:
            message = await receive()
            if message["type"] != "http.request":
                return None
            parts.append(message["body"])
            size += len(parts[-1])
            if not message["more_body"] and size <= self._max_body:
                return b"".join(parts)
            if TIMED_OUT in scope:
                raise request_timeout()
        detail = f"The body is over {self._max_body:,} bytes, the limit. Split the batch."
        raise ApiError(413, "body_too_large", detail)

    async def _ask_app(self, scope: Scope, receive: Receive) -> Reply:
        messages: list[Message] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        await self._app(scope, receive, collect)
        start, *rest = messages
        headers = [pair for pair in start["headers"] if pair[0] != b"content-length"]
        return Reply(b"".join(part.get("body", b"") for part in rest), start["status"], headers)


def _with_request_id(scope: Scope, send: Send) -> tuple[str, Send]:
    given = header(scope, b"x-request-id")
    request_id = given if _REQUEST_ID.fullmatch(given) else os.urandom(8).hex().encode()

    async def send_with_id(message: Message) -> None:
        if "headers" in message:
            message["headers"].append((b"x-request-id", request_id))
        await send(message)

    return request_id.decode(), send_with_id
