"""What uvicorn's HTTP protocol lacks: deadlines for reading and writing, and limits."""

import asyncio
from http import HTTPStatus
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from logitserve.server.api.replies import ApiError, request_timeout
from logitserve.server.runtime.link import LINK, Link

MAX_HEAD_BYTES = 2**16
MAX_PIPELINED = 64
TIMED_OUT = "logitserve.timed_out"
_GRACE_SECONDS = 3.0


class GuardedProtocol(HttpToolsProtocol):
    """A request that arrives in one piece, as most do, costs no timer."""

    def __init__(
        self, *args: Any, read_timeout: float, write_timeout: float, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self._read_timeout, self._write_timeout = read_timeout, write_timeout
        self._write_timer: asyncio.TimerHandle | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._last_whole = self.scope
        self._head_bytes = 0

    @property
    def _incomplete(self) -> bool:
        return self.scope is not self._last_whole

    @property
    def _reading_body(self) -> bool:
        return self._incomplete and self.cycle is not None and self.cycle.scope is self.scope

    @property
    def _answering(self) -> bool:
        """Whether a request has arrived whole and awaits its answer."""
        return not (self.cycle is None or self.cycle.response_complete or self.cycle.more_body)

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        transport.set_write_buffer_limits(0)  # so that any unsent byte starts the write deadline
        self._link: Any = Link(transport, self._close_after_answer, self.tasks)
        self._start_idle_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._link.hung_up = self._link.lost = True
        self.resume_writing()
        self._stop_timer()
        self._unset_keepalive_if_required()
        super().connection_lost(exc)

    def eof_received(self) -> bool:  # type: ignore[override]
        self._link.hung_up = True
        if answering := self._answering:
            self.cycle.keep_alive = False
        return answering

    def pause_writing(self) -> None:
        super().pause_writing()
        self._write_timer = self.loop.call_later(self._write_timeout, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._write_timer is not None:
            self._write_timer.cancel()

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._head_bytes += len(data)  # since the last request ended; read only within a head
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            return self._decline_upgrade(data[upgrade.args[0] :])
        except httptools.HttpParserError:
            return self._refuse(ApiError(400, "invalid_http", "The request is not valid HTTP."))
        if not self._incomplete:
            if self.cycle is None or self.cycle.response_complete:
                self._start_idle_timer()
        elif self._head_bytes > MAX_HEAD_BYTES and not self._reading_body:
            detail = f"The URL and headers are over {MAX_HEAD_BYTES:,} bytes, the limit."
            self._refuse(ApiError(431, "headers_too_large", detail))
        elif self._timer is None:
            self._timer = self.loop.call_later(self._read_timeout, self._time_out)
        return None

    def _decline_upgrade(self, rest: bytes) -> None:
        """curl --http2 and Java offer HTTP/2, and the parser then skips the body. Start again."""
        method = self.parser.get_method()
        if method == b"CONNECT":
            return self._refuse(ApiError(400, "invalid_http", "This service is not a proxy."))
        lines = [b"%b %b HTTP/1.1" % (method, self.url)]
        lines += [b"%b: %b" % pair for pair in self.headers if pair[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        return self.data_received(b"\r\n".join([*lines, b"", rest]))

    def on_headers_complete(self) -> None:
        if len(self.pipeline) >= MAX_PIPELINED:
            # The parser stops. Those before it are answered, and HTTP has the rest sent again.
            self.scope = self._last_whole
            raise OverflowError
        if not self.parser.should_upgrade():
            self.scope[LINK] = self._link  # type: ignore[literal-required]
            super().on_headers_complete()
            self.cycle.transport = self._link

    def on_message_complete(self) -> None:
        if self.parser.should_upgrade():
            return
        self._last_whole, self._head_bytes = self.scope, 0
        super().on_message_complete()
        if self.flow.read_paused and not self.pipeline:
            self.flow.resume_reading()  # or a client's leaving would go unseen
        if self._timer is not None:
            self._stop_timer()
        if self.cycle.response_complete and not self.cycle.keep_alive:
            self.transport.close()

    def on_response_complete(self) -> None:
        self._link.flush()
        if self.cycle.body and self.cycle.response_complete:
            self.cycle.body.clear()  # the start of a refused body
        super().on_response_complete()

    def _close_after_answer(self) -> None:
        # Closing on an unread body would reset the connection before the client read the refusal.
        if not (self._reading_body and self._timer):
            self.transport.close()

    def _start_idle_timer(self) -> None:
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

    def _refuse(self, error: ApiError) -> None:
        if self._answering:  # an earlier request gets its answer, and then the connection ends
            self.cycle.keep_alive = False
            return
        body, status, [(_, content_type), *_] = error.reply("")
        assert isinstance(body, bytes)
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nconnection: close\r\n"
            f"content-type: {content_type.decode()}\r\ncontent-length: {len(body)}\r\n\r\n"
        )
        if not self.transport.is_closing():
            self.transport.write(head.encode() + body)
            self.transport.close()

    def shutdown(self) -> None:
        """uvicorn would close a connection whose request has not been parsed yet."""
        self.retire(within=0)
        if self.cycle is None or (self._incomplete and not self._reading_body):
            self.loop.call_later(_GRACE_SECONDS, super().shutdown)
        else:
            super().shutdown()
