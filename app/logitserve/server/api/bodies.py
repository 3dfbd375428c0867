"""Reading JSON bodies."""

import ctypes
import json
import sys
from typing import Any

import numpy as np
import orjson

from logitserve.server.api.replies import ApiError, compressed_body

# The bytes of memory that parsing takes for each mark. A key's colon refunds its quotes, as rows
# share their keys.
_COSTS = {b",": 56, b"[": 96, b"{": 200, b'"': 32, b":": -16}
_MOST_MEMORY = 320_000_000
# glibc keeps what earlier requests freed, and Python's objects would come on top of that.
_return_free_memory = sys.platform == "linux" and getattr(ctypes.CDLL(None), "malloc_trim", None)


def parse_json(body: bytes) -> Any:
    if len(body) * max(_COSTS.values()) > _MOST_MEMORY:
        _limit_swelling(body)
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


def _limit_swelling(body: bytes) -> None:
    """Two bytes of JSON make a list of a hundred, so the memory is reckoned before parsing."""
    text = np.frombuffer(body, np.uint8)
    amounts = {mark: int(np.count_nonzero(text == ord(mark))) for mark in _COSTS}
    amounts[b":"] = min(amounts[b":"], amounts[b'"'] // 2)
    memory = sum(amounts[mark] * cost for mark, cost in _COSTS.items())
    if memory > max(_MOST_MEMORY, 19 * len(body)):
        detail = "The body has too many values, lists and objects. Flatten it, or split it."
        raise ApiError(400, "too_deep", detail)
    if memory > _MOST_MEMORY / 4 and _return_free_memory:
        _return_free_memory(0)
