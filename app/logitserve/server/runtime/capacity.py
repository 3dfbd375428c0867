"""What a worker may hold and do at once."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from logitserve.errors import InputError
from logitserve.server.api.replies import SMALL_BYTES, ApiError
from logitserve.server.runtime.link import Link

Result = TypeVar("Result")

# How much of the limit may be in use after each kind is let in. Large bodies leave room for their
# answers, or finished work would be thrown away, and both leave room for small requests.
BODY_SHARE, ANSWER_SHARE = 0.5, 0.9


class Busy(ApiError):
    def __init__(self) -> None:
        detail = "The server has all the work that it can hold. Send the request again shortly."
        super().__init__(503, "busy", detail, [(b"retry-after", b"1")])


class Abandoned(Busy):
    """The client stopped sending while it waited. It has gone, or it can ask again."""


class Lane:
    """Threads beside the event loop, for which requests queue."""

    def __init__(self, name: str, threads: int) -> None:
        self._threads, self._turn = ThreadPoolExecutor(threads, name), asyncio.Semaphore(threads)

    async def run(self, work: Callable[[], Result], link: Link | None) -> Result:
        had_to_wait = self._turn.locked()
        async with self._turn:
            if had_to_wait and link and link.hung_up:
                raise Abandoned
            return await asyncio.get_running_loop().run_in_executor(self._threads, _tidily, work)


def _tidily(work: Callable[[], Result]) -> Result:
    """A refusal's traceback would keep the parsed body in memory while the next is parsed."""
    try:
        return work()
    except (InputError, ApiError) as refusal:
        refusal.__context__ = refusal.__traceback__ = None
        raise


class Capacity:
    def __init__(self, max_bytes: int) -> None:
        self.max_bytes, self.bytes_held = max_bytes, 0
        # One thread: more would only share the interpreter lock, each with a parsed body in memory.
        self.large_bodies = Lane("large-body", 1)
        self.searches = Lane("search", 4)


class Claim:
    """One request's part of the bytes in flight: first its body, then its answer."""

    __slots__ = ("_capacity", "size")

    def __init__(self, capacity: Capacity) -> None:
        self._capacity, self.size = capacity, 0

    def resize(self, size: int, share: float = 1.0) -> None:
        """A request that is alone is never refused, as sending it again could not help."""
        capacity = self._capacity
        others = capacity.bytes_held - self.size
        room = capacity.max_bytes * (share if size > SMALL_BYTES else 1)
        if size > self.size and others and others + size > room:
            raise Busy
        capacity.bytes_held, self.size = others + size, size
