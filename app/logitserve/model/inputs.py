"""The inputs of a model: what each accepts, and what it looked like in training."""

from functools import cached_property
from typing import Annotated, Literal, Self, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from logitserve.model.numerics import Flags, Floats
from logitserve.model.text import GAP_WORDS, level_key, spelling_key

MAX_LEVELS = 500
OTHER = "(other)"

# A category's code is its level's position. "Not given" comes after the last level.
UNKNOWN_LEVEL = -1

Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
Bounds: TypeAlias = tuple[float | None, float | None]


class Record(BaseModel):
    """A part of an artifact: immutable, finite, and with no stray keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class NumberInput(Record):
    name: str = Field(min_length=1)
    type: Literal["number"] = "number"
    optional: bool = False
    bounds: Bounds | None = Field(default=None, description="Declared limits. Null is an open end.")
    training_range: tuple[float, float]
    typical: float = Field(description="The median in training.")
    spread: float = Field(gt=0, description="The unit in which the value is scored.")
    whole: bool = Field(description="Whether every training value was a whole number.")
    mean: float
    sd: float = Field(ge=0)
    not_given_share: Share = 0.0
    gaps: list[str] = Field(default=[], description='More spellings of "not given".')
    codes: list[float] = Field(
        default=[], description="Values apart from the training range, each with a term of its own."
    )
    contrast: tuple[float, float] | None = Field(
        default=None,
        description="The quartiles or, where they are equal, that value and a typical other.",
    )

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        low, high = self._limits
        if not low <= self.training_range[0] <= self.typical <= self.training_range[1] <= high:
            raise ValueError("bounds, training_range and typical must lie within one another")
        return self

    @cached_property
    def span(self) -> tuple[float, float]:
        """Where curves are traced and searched: the bounds, else the training range."""
        (low, high), (first, last) = self._limits, self.training_range
        # A code is no point on the line, so the span stops short of it.
        return (
            first if any(low <= code < first for code in self.codes) else low,
            last if any(last < code <= high for code in self.codes) else high,
        )

    def on_the_line(self, values: Floats) -> Flags:
        """Which values are neither gaps nor codes."""
        return ~(np.isnan(values) | np.isin(values, self.codes))

    @property
    def _limits(self) -> tuple[float, float]:
        low, high = self.bounds or (None, None)
        return (
            self.training_range[0] if low is None else low,
            self.training_range[1] if high is None else high,
        )


class CategoryInput(Record):
    name: str = Field(min_length=1)
    type: Literal["category"] = "category"
    optional: bool = False
    levels: list[str] = Field(min_length=1, max_length=MAX_LEVELS)
    typical: str = Field(description="The most common level in training.")
    shares: list[Share] = Field(description="Each level's share of the training rows.")
    not_given_share: Share = 0.0
    gaps: list[str] = Field(default=[], description='More spellings of "not given".')
    pooled: bool = Field(
        default=False, description=f'Whether the last level, "{OTHER}", takes every unlisted value.'
    )

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        if not len(self.levels) == len(self.shares) == len(set(map(spelling_key, self.levels))):
            raise ValueError("levels must be distinct, with one share each")
        if self.typical not in self.levels:
            raise ValueError("typical must be one of the levels")
        if self.pooled and self.levels[-1] != OTHER:
            raise ValueError(f"the last level of a pooled category must be {OTHER}")
        return self

    @cached_property
    def _codes(self) -> dict[str | None, int]:
        codes: dict[str | None, int] = dict.fromkeys(
            [None, *GAP_WORDS, *map(level_key, self.gaps)], len(self.levels)
        )
        keys = [level_key(level) for level in self.levels]
        for code, key in enumerate(keys):  # 1 stands for "01", unless there is a "001" too
            codes[key] = code if keys.count(key) == 1 else UNKNOWN_LEVEL
        for code, level in enumerate(self.levels):
            codes[level] = codes[spelling_key(level)] = code
        return codes

    def code(self, value: str | float | bool | None) -> int:
        codes = self._codes
        if value in codes:
            return codes[value]
        assert value is not None
        if (key := spelling_key(value)) in codes:
            return codes[key]
        return codes.get(level_key(value), UNKNOWN_LEVEL)


Input: TypeAlias = Annotated[NumberInput | CategoryInput, Field(discriminator="type")]
