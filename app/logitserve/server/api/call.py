"""One request, as a handler sees it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from starlette.types import Scope

from logitserve.errors import InputError, Problem
from logitserve.server.api.replies import ApiError, Reply
from logitserve.server.api.served import Served
from logitserve.server.registry import Registry
from logitserve.server.runtime.capacity import Capacity, Result
from logitserve.server.runtime.link import LINK
from logitserve.server.runtime.meters import Meters
from logitserve.server.settings import Settings

LARGE_BODY_BYTES = 2**18


class Service(NamedTuple):
    """What all of a worker's requests share."""

    registry: Registry
    meters: Meters
    settings: Settings
    capacity: Capacity


@dataclass(slots=True)
class Call:
    service: Service
    scope: Scope
    path_values: Mapping[str, str]
    body: bytes = b""
    _swelling: int = 1

    def find_served(self) -> Served:
        """The model that the path names, else the default. Ask once, as a reload may follow."""
        served = self.service.registry.get(self.path_values.get("name"))
        if self.path_values.get("version", served.model.version) != served.model.version:
            detail = f"That version is not served. The current one is {served.model.version}."
            raise ApiError(404, "model_not_found", detail)
        self._swelling = served.swelling
        return served

    async def run(self, work: Callable[[], Result], slow: bool = False) -> Result:
        """Work that parses the body. If that is large, or `slow`, it waits its turn in a thread."""
        capacity = self.service.capacity
        if len(self.body) * self._swelling >= LARGE_BODY_BYTES:
            return await capacity.large_bodies.run(work, self.scope.get(LINK))
        return await capacity.searches.run(work, self.scope.get(LINK)) if slow else work()

    def is_alone(self) -> bool:
        """Whether the worker has no other request in hand."""
        return LINK in self.scope and len(self.scope[LINK].requests) == 1

    def row_limit(self, served: Served) -> int:
        return self.service.settings.row_limit(len(served.model.reader.names))

    def check_row_count(self, served: Served, count: int, field: str) -> None:
        if count > (limit := self.row_limit(served)):
            message = f"has {count:,} rows, and the limit is {limit:,}: split the batch"
            raise InputError([Problem(field, message)])


Handler = Callable[[Call], Awaitable[Reply]]


def header(scope: Scope, wanted: bytes) -> bytes:
    for name, value in scope["headers"]:
        if name == wanted:
            return value  # type: ignore[no-any-return]
    return b""
