"""What uvicorn's HTTP protocol lacks: limits on a request's arrival, and one write an answer."""

import asyncio
from http import HTTPStatus
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from logitserve.server.replies import ApiError, request_timeout

MAX_HEAD_BYTES = 2**16
TIMED_OUT = "logitserve.timed_out"
_GRACE_SECONDS = 2.0


class _Gathered:
    """Stands for the transport while an answer is written, so that it takes one system call."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._parts: list[bytes] = []
        self.write, self.is_closing = self._parts.append, transport.is_closing

    def flush(self) -> None:
        if self._parts and not self._transport.is_closing():
            self._transport.write(b"".join(self._parts))
        self._parts.clear()

    def close(self) -> None:
        self.flush()
        self._transport.close()


class GuardedProtocol(HttpToolsProtocol):
    """A request that arrives in one piece, as most do, costs no timer."""

    def __init__(self, *args: Any, read_timeout: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._read_timeout = read_timeout
        self._timer: asyncio.TimerHandle | None = None
        self._incomplete = self._draining = False
        self._head_bytes = 0

    @property
    def _reading_body(self) -> bool:
        return self.cycle is not None and self.cycle.scope is self.scope and self.cycle.more_body

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._gathered: Any = _Gathered(transport)
        self._start_idle_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        self._unset_keepalive_if_required()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        continued, self._incomplete = self._incomplete, True
        super().data_received(data)
        if self._draining and self.cycle is not None:
            self.cycle.keep_alive = False
        if not self._incomplete or self.transport.is_closing():
            return
        if not self._reading_body:
            self._head_bytes = self._head_bytes * continued + len(data)
            if self._head_bytes > MAX_HEAD_BYTES and continued:
                detail = f"The URL and headers are over {MAX_HEAD_BYTES:,} bytes, the limit."
                self._refuse(ApiError(431, "headers_too_large", detail))
        if self._timer is None:
            self._timer = self.loop.call_later(self._read_timeout, self._time_out)

    def on_message_begin(self) -> None:
        self._incomplete = True
        super().on_message_begin()

    def on_message_complete(self) -> None:
        self._incomplete, self._head_bytes = False, 0
        super().on_message_complete()
        if not self.expect_100_continue:  # which must be answered before the body is read
            self.cycle.transport = self._gathered
        if self._timer is not None:
            self._stop_timer()
        if self.cycle.response_complete and not self.transport.is_closing():
            # Refused before its body ended. The rest of the body cancelled the idle timer.
            self.cycle.more_body = False
            self._start_idle_timer()

    def on_response_complete(self) -> None:
        self._gathered.flush()
        super().on_response_complete()

    def _start_idle_timer(self) -> None:
        self._unset_keepalive_if_required()
        self.timeout_keep_alive_task = self.loop.call_later(
            self.timeout_keep_alive, self.timeout_keep_alive_handler
        )

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _time_out(self) -> None:
        self._timer = None
        if not self._reading_body:
            self._refuse(request_timeout())
        elif self.cycle.response_started:
            self.transport.close()
        else:  # the application answers, so that the 408 has CORS headers and is counted
            self.cycle.scope[TIMED_OUT] = True  # type: ignore[literal-required]
            self.cycle.message_event.set()

    def send_400_response(self, msg: str) -> None:
        self._refuse(ApiError(400, "invalid_http", "The request is not valid HTTP."))

    def _refuse(self, error: ApiError) -> None:
        body, status, [(_, content_type), *_] = error.reply("")
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nconnection: close\r\n"
            f"content-type: {content_type.decode()}\r\ncontent-length: {len(body)}\r\n\r\n"
        )
        if not self.transport.is_closing():
            self.transport.write(head.encode() + body)
            self.transport.close()

    def shutdown(self) -> None:
        """uvicorn would close a connection whose request has not been parsed yet."""
        self._draining = True
        if self.cycle is None or (self._incomplete and not self._reading_body):
            self.loop.call_later(_GRACE_SECONDS, super().shutdown)
        else:
            super().shutdown()
