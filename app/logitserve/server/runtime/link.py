"""A connection as its requests see it."""

import asyncio
from collections.abc import Callable, Sized

LINK = "logitserve.link"  # its key in a request's scope
_WORTH_A_CALL = 2**14


class Link:
    """Says what has become of the client, and stands in for the transport of each answer.

    It joins an answer's head and body, as uvicorn's two system calls cost /predict a tenth more.
    """

    def __init__(
        self, transport: asyncio.Transport, close: Callable[[], None], requests: Sized
    ) -> None:
        self._transport, self._close = transport, close
        self.requests = requests  # all that the worker has in hand, on any connection
        self._parts: list[bytes] = []
        self.is_closing = transport.is_closing
        self.hung_up = False  # it will send no more, though it may still be reading
        self.lost = False

    def write(self, data: bytes) -> None:
        self._parts.append(data)
        if len(data) > _WORTH_A_CALL or data == b"HTTP/1.1 100 Continue\r\n\r\n":
            self.flush()

    def flush(self) -> None:
        if self._parts and not self.is_closing():
            self._transport.write(b"".join(self._parts))
        self._parts.clear()

    def close(self) -> None:
        self.flush()
        self._close()
