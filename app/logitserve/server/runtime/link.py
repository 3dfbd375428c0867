"""The transport through which an answer is written."""

import asyncio
from collections.abc import Callable

_WORTH_A_CALL = 2**14


class Gathering:
    """Joins an answer's head and body. uvicorn's two system calls cost /predict a tenth more."""

    def __init__(self, transport: asyncio.Transport, close: Callable[[], None]) -> None:
        self._transport, self._close = transport, close
        self._parts: list[bytes] = []
        self.is_closing = transport.is_closing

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
