"""Reading JSON bodies."""

import json
from typing import Any

import orjson

from logitserve.server.api.replies import ApiError, compressed_body

_MOST_CONTAINERS = 2**21


def parse_json(body: bytes) -> Any:
    if len(body) > _MOST_CONTAINERS:
        _limit_containers(body)
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        too_deep = "depth limit" in error.msg
    # NaN, 1e999 and broken Unicode are not JSON. Reading them leniently lets validation, which
    # refuses them too, name their field.
    try:
        if not too_deep:
            return json.loads(body.decode("utf-8-sig", "replace"))
    except RecursionError:
        too_deep = True
    except ValueError:
        pass
    if too_deep:
        raise ApiError(400, "too_deep", "The body is nested too deeply: the limit is 1,024 levels.")
    if body.startswith((b"\x1f\x8b", b"x\x9c")):
        raise compressed_body()
    raise ApiError(400, "invalid_json", f"The body is not valid JSON, at {where}.")


def _limit_containers(body: bytes) -> None:
    """Two bytes of JSON make a list of sixty, so their number is limited before parsing."""
    limit = max(_MOST_CONTAINERS, len(body) // 16)
    if body.count(b"[") + body.count(b"{") > limit:
        detail = f"The body has more than {limit:,} lists and objects. Flatten it, or split it."
        raise ApiError(400, "too_deep", detail)
