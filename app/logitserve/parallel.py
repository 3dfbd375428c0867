"""One thread per core. numpy and polars let go of the interpreter lock while they work."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, cached_property, reduce
from operator import iadd
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One for each process, as a forked child has none of its parent's threads."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return ThreadPoolExecutor(min(cores or 1, 16), "logitserve")


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Results in order. Overflow is silent: callers check that what they keep is finite."""
    if len(items) > 1:
        return _pool(os.getpid()).map(np.errstate(all="ignore")(work), items)
    with np.errstate(all="ignore"):
        return iter([work(item) for item in items])


def added_up(parts: Iterator[Sequence[Any]]) -> Sequence[Any]:
    """Each place's sum over the parts, taken in their order."""
    return reduce(lambda totals, part: list(map(iadd, totals, part)), parts)


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made in another thread while the one before it is being used."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


class _BlasLimit:
    """The limit is the whole process's: the first caller in sets it, and the last out lifts it."""

    def __init__(self) -> None:
        self._lock, self._holders = threading.Lock(), 0
        self._before: list[int] = []

    @cached_property
    def _libraries(self) -> list[Any]:
        return list(ThreadpoolController().select(user_api="blas").lib_controllers)

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._before = [library.get_num_threads() for library in self._libraries]
                for library in self._libraries:
                    library.set_num_threads(1)
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                for library, threads in zip(self._libraries, self._before, strict=True):
                    library.set_num_threads(threads)


_BLAS_LIMIT = _BlasLimit()


@contextmanager
def own_threads() -> Iterator[None]:
    """Keep BLAS from starting threads beneath ours."""
    with _BLAS_LIMIT, np.errstate(all="ignore"):
        yield
