"""One request, as a handler sees it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from starlette.types import Scope

from logitserve.server.api.replies import ApiError, Reply
from logitserve.server.api.served import Served
from logitserve.server.registry import Registry
from logitserve.server.runtime.meters import Meters
from logitserve.server.settings import Settings


class Service(NamedTuple):
    """What all of a worker's requests share."""

    registry: Registry
    meters: Meters
    settings: Settings


@dataclass(slots=True)
class Call:
    service: Service
    scope: Scope
    path_values: Mapping[str, str]
    body: bytes = b""

    def find_served(self) -> Served:
        """The model that the path names, else the default. Ask once, as a reload may follow."""
        served = self.service.registry.get(self.path_values.get("name"))
        if self.path_values.get("version", served.model.version) != served.model.version:
            detail = f"That version is not served. The current one is {served.model.version}."
            raise ApiError(404, "model_not_found", detail)
        return served


Handler = Callable[[Call], Awaitable[Reply]]


def header(scope: Scope, wanted: bytes) -> bytes:
    for name, value in scope["headers"]:
        if name == wanted:
            return value  # type: ignore[no-any-return]
    return b""
