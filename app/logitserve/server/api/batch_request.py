"""Parsing a batch straight into columns, with no dictionary for a row."""

from contextlib import suppress
from functools import reduce
from operator import iadd
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from logitserve.model.inputs import CategoryInput, Input

_Whole = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


def _field(place: int, item: Input) -> Any:
    kind: Any = float
    if isinstance(item, CategoryInput):  # listing the levels spares a new string for each row
        kind |= Literal[tuple(item.levels)] | _Whole | bool
    return (f"x{place}", kind | None, None) if item.optional else (f"x{place}", kind)


class BatchParser:
    """It refuses nothing: a body that it cannot parse is for `RowReader` to judge and to word."""

    def __init__(self, inputs: list[Input]) -> None:
        self._names = [item.name for item in inputs]
        self._decoder = None
        with suppress(ValueError):  # msgspec takes no key that has a quote or a backslash
            row: Any = msgspec.defstruct(
                "Row",
                [_field(place, item) for place, item in enumerate(inputs)],
                rename={f"x{place}": name for place, name in enumerate(self._names)},
                kw_only=True,
                forbid_unknown_fields=True,
                gc=False,
            )
            batch = msgspec.defstruct("Batch", [("rows", list[row])], forbid_unknown_fields=True)
            self._decoder = msgspec.json.Decoder(batch)

    def columns(self, body: bytes, most_rows: int) -> dict[str, list[Any]] | None:
        # Two bytes make a row with room for every input, so rows are counted before parsing.
        too_many = len(body) > 2 * most_rows and _objects_in(body) > 1 + most_rows
        if too_many or self._decoder is None:
            return None
        try:
            rows = self._decoder.decode(body).rows  # type: ignore[attr-defined]
        except (msgspec.DecodeError, UnicodeDecodeError):
            return None
        values: list[Any] = reduce(iadd, map(msgspec.structs.astuple, rows), [])
        return {name: values[place :: len(self._names)] for place, name in enumerate(self._names)}


def _objects_in(body: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord("{")))
