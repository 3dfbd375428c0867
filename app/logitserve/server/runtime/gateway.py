"""What every request passes through: the key, the limits, errors, metrics and the log.

It calls the handler of every POST itself, as FastAPI's routing costs more than their work.
"""

import asyncio
import hashlib
import hmac
import logging
import os
import re
from contextlib import suppress
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from logitserve.errors import InputError
from logitserve.server.api.call import Call, Service, header
from logitserve.server.api.replies import (
    SMALL_BYTES,
    ApiError,
    Pieces,
    Reply,
    compressed_body,
    invalid_input,
    request_timeout,
)
from logitserve.server.api.routes import find_post
from logitserve.server.runtime.capacity import ANSWER_SHARE, BODY_SHARE, Abandoned, Claim
from logitserve.server.runtime.connection import TIMED_OUT
from logitserve.server.runtime.link import LINK
from logitserve.server.runtime.logs import logger

OPEN_PATHS = re.compile(
    r"/|/docs|/favicon\.ico|/static/.*|/health|/v2/health/(live|ready)"
    r"|/v2/models/[^/]+(/versions/[^/]+)?/ready"
)
_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")
_COMPRESSION = re.compile(rb"gzip|deflate|compress|zstd|\bbr\b", re.IGNORECASE)
_CLIENT_LEFT = 499  # as nginx counts it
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
        started, claim = perf_counter(), Claim(self._service.capacity)
        if self._access_log:
            request_id, send = _with_request_id(scope, send)
        try:
            route, status, reply = await self._answer(scope, receive, claim)
            if reply and not isinstance(reply.body, bytes):
                status = status if await _send_pieces(scope, send, reply) else _CLIENT_LEFT
                reply = None
        finally:
            if claim.size:
                claim.resize(0)
        seconds = perf_counter() - started
        self._service.meters.count_request(route, status, seconds)
        if self._access_log:
            fields = {"request_id": request_id, "method": scope["method"], "route": route}
            fields |= {"status": status, "ms": round(seconds * 1000, 3)}
            _access.info("Request", extra={"fields": fields})
        if reply:
            await send(_head(reply, len(reply.body)))
            await send({"type": "http.response.body", "body": reply.body})
        return None

    async def _answer(
        self, scope: Scope, receive: Receive, claim: Claim
    ) -> tuple[str, int, Reply | None]:
        """The route and the status to count, and the reply, unless the client has gone."""
        path, body, status = scope["path"], None, None
        if self._root and path.startswith(self._root + "/"):  # a proxy may or may not strip it
            path = path.removeprefix(self._root)
        post, path_values = find_post(path) if scope["method"] == "POST" else (None, {})
        routed: Scope = {}
        try:
            if self._key_digest:
                self._check_key(scope, path)
            if (body := await self._read_body(scope, receive, claim)) is None:
                return post.path if post else "other", _CLIENT_LEFT, None
            if post:
                reply = await post.handler(Call(self._service, scope, path_values, body))
            else:
                method = "GET" if scope["method"] == "HEAD" else scope["method"]
                routed = {**scope, "path": path, "method": method}
                reply = await self._ask_app(routed, receive)
            content = reply.body
            if not isinstance(content, bytes) or len(content) > SMALL_BYTES:
                content = Pieces.of(content) if isinstance(content, bytes) else content
                claim.resize(content.held, ANSWER_SHARE)
                reply = Reply(content, reply.status, reply.headers)
        except InputError as error:
            reply = invalid_input(error).reply(path)
        except Abandoned as error:
            reply, status = error.reply(path), _CLIENT_LEFT
        except ApiError as error:
            reply = error.reply(path)
        except asyncio.CancelledError:  # the deadline for draining has passed
            detail = "The server stopped before it could answer. Send the request again."
            reply = ApiError(503, "shutting_down", detail).reply(path)
        except Exception:
            logger.exception("A request failed")
            reply = ApiError(500, "internal_error", "The server failed. See its log.").reply(path)
        if body is None and header(scope, b"expect"):  # no telling whether the body will follow
            reply = reply._replace(headers=[*reply.headers, (b"connection", b"close")])
        route = post.path if post else getattr(routed.get("route"), "path", "other")
        return route, status or reply.status, reply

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

    async def _read_body(self, scope: Scope, receive: Receive, claim: Claim) -> bytes | None:
        """None if the client has gone."""
        headers = dict(scope["headers"])
        if b"content-encoding" in headers and _COMPRESSION.search(headers[b"content-encoding"]):
            raise compressed_body()
        parts: list[bytes] = []
        size, more = 0, True
        declared = int(headers.get(b"content-length", 0))
        while (expected := size if size > declared else declared) <= self._max_body:
            if expected > SMALL_BYTES or (more and parts):  # most are small and come whole
                claim.resize(expected, BODY_SHARE)
            if not more:
                return b"".join(parts)
            if TIMED_OUT in scope:
                raise request_timeout()
            message = await receive()
            if message["type"] != "http.request":
                return None
            parts.append(message["body"])
            size, more = size + len(parts[-1]), message["more_body"]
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


def _head(reply: Reply, length: int) -> Message:
    headers = [*reply.headers, (b"content-length", b"%d" % length)]
    return {"type": "http.response.start", "status": reply.status, "headers": headers}


async def _send_pieces(scope: Scope, send: Send, reply: Reply) -> bool:
    """Whether the client took it all. `send` waits until the piece before has left."""
    assert isinstance(reply.body, Pieces)
    link, left = scope.get(LINK), reply.body.length
    with suppress(asyncio.CancelledError):  # the deadline for draining has passed
        await send(_head(reply, left))
        for piece in reply.body.source:
            await send({"type": "http.response.body", "body": piece, "more_body": True})
            if left := left - len(piece):
                await asyncio.sleep(0)  # a quick reader must not keep the loop from the others
                if link and link.lost:
                    return False
        await send({"type": "http.response.body", "body": b""})
        return not (link and link.lost)
    return False


def _with_request_id(scope: Scope, send: Send) -> tuple[str, Send]:
    given = header(scope, b"x-request-id")
    request_id = given if _REQUEST_ID.fullmatch(given) else os.urandom(8).hex().encode()

    async def send_with_id(message: Message) -> None:
        if "headers" in message:
            message["headers"].append((b"x-request-id", request_id))
        await send(message)

    return request_id.decode(), send_with_id
