"""What every request passes through: the key, the body limit, errors, metrics and the log.

It calls the handler of every POST itself, as FastAPI's routing costs more than their work.
"""

import asyncio
import hashlib
import hmac
import logging
import os
import re
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from logitserve.errors import InputError
from logitserve.server.api.call import Call, Service, header
from logitserve.server.api.replies import ApiError, Reply, invalid_input, request_timeout
from logitserve.server.api.routes import find_post
from logitserve.server.runtime.connection import TIMED_OUT
from logitserve.server.runtime.logs import logger

OPEN_PATHS = re.compile(
    r"/|/docs|/favicon\.ico|/static/.*|/health|/v2/health/(live|ready)"
    r"|/v2/models/[^/]+(/versions/[^/]+)?/ready"
)
_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")
_access = logging.getLogger("logitserve.access")


class Gateway:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service, settings = app, service, service.settings
        self._root, self._max_body = settings.root_path, settings.max_body_bytes
        self._access_log = settings.access_log
        key = settings.api_key
        self._key_digest = key and hashlib.sha256(key.get_secret_value().encode()).digest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, path, status = perf_counter(), scope["path"], 499  # nginx's "client left"
        if self._root and path.startswith(self._root + "/"):  # a proxy may or may not strip it
            path = path.removeprefix(self._root)
        post, path_values = find_post(path) if scope["method"] == "POST" else (None, {})
        body = None
        routed: Scope = {}
        if self._access_log:
            request_id, send = _with_request_id(scope, send)
        try:
            if self._key_digest:
                self._check_key(scope, path)
            body = await self._read_body(scope, receive)
            if body is None:
                reply = None
            elif post:
                reply = await post.handler(Call(self._service, scope, path_values, body))
            else:
                method = "GET" if scope["method"] == "HEAD" else scope["method"]
                routed = {**scope, "path": path, "method": method}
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
        route = post.path if post else getattr(routed.get("route"), "path", "other")
        status, seconds = reply.status if reply else status, perf_counter() - started
        self._service.meters.count_request(route, status, seconds)
        if self._access_log:
            fields = {"request_id": request_id, "method": scope["method"], "route": route}
            fields |= {"status": status, "ms": round(seconds * 1000, 3)}
            _access.info("Request", extra={"fields": fields})
        if reply:
            if body is None and header(scope, b"expect"):  # no telling whether the body will follow
                reply = reply._replace(headers=[*reply.headers, (b"connection", b"close")])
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
