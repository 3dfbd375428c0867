"""Input values as arrays, with one input per row and one case per column."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from logitserve.model.numerics import Floats, Integers


@dataclass(frozen=True, slots=True)
class Cases:
    numbers: Floats  # (numeric inputs, cases); NaN is "not given"
    codes: Integers  # (category inputs, cases)

    @classmethod
    def empty(cls, numeric: int, categories: int, count: int) -> "Cases":
        return cls(np.empty((numeric, count)), np.empty((categories, count), np.int16))

    def __len__(self) -> int:
        return int(self.numbers.shape[1])

    def __getitem__(self, which: slice | Integers | list[int]) -> "Cases":
        if isinstance(which, slice):
            return Cases(self.numbers[:, which], self.codes[:, which])
        return Cases(_columns(self.numbers, which), _columns(self.codes, which))

    def repeated(self, times: int) -> "Cases":
        return Cases(self.numbers.repeat(times, axis=1), self.codes.repeat(times, axis=1))


def _columns(values: Any, which: Integers | list[int]) -> Any:
    """`take` is the quicker, but would first copy the whole of a transposed array."""
    return values.take(which, axis=1) if values.flags.c_contiguous else values[:, which]
