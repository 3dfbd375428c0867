"""What terms are made of. A term is a product of factors, and each factor reads one input."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from logitserve.model.inputs import CategoryInput, Input
from logitserve.model.text import number_text

NOT_GIVEN = "not given"


@dataclass(frozen=True, slots=True)
class Factor:
    input: str

    def label(self, item: Input) -> str:
        return self.input


@dataclass(frozen=True, slots=True)
class Value(Factor):
    """A number, measured from its typical value. A gap or a code counts as typical."""


@dataclass(frozen=True, slots=True)
class Gap(Factor):
    """1 where a number is not given."""

    def label(self, item: Input) -> str:
        return f"{self.input}[{NOT_GIVEN}]"


@dataclass(frozen=True, slots=True)
class Code(Factor):
    """1 where a number has this value."""

    value: float

    def label(self, item: Input) -> str:
        return f"{self.input}[{number_text(self.value)}]"


@dataclass(frozen=True, slots=True)
class Level(Factor):
    """1 where a category has this level. None is "not given"."""

    level: str | None

    def label(self, item: Input) -> str:
        assert isinstance(item, CategoryInput)
        if self.level is not None:
            return f"{self.input}[{self.level}]"
        return f"{self.input}[{f'({NOT_GIVEN})' if NOT_GIVEN in item.levels else NOT_GIVEN}]"


@dataclass(frozen=True, slots=True)
class Hat(Factor):
    """1 at one knot, falling in a straight line to 0 at its neighbours. Level beyond the ends."""

    knots: tuple[float, ...]
    index: int

    def label(self, item: Input) -> str:
        return f"{self.input}[at {_short_and_distinct(self.knots)[self.index]}]"


Product: TypeAlias = tuple[Factor, ...]


@lru_cache(256)
def _short_and_distinct(values: tuple[float, ...]) -> list[str]:
    for digits in range(3, 18):
        texts = [number_text(float(f"{value:.{digits}g}")) for value in values]
        if len(set(texts)) == len(texts):
            break
    return texts


def name_of(product: Product, inputs: Mapping[str, Input]) -> str:
    parts = [
        factor.label(inputs[factor.input]) + f"^{power}" * (power > 1)
        for factor, power in powers_of(product).items()
    ]
    return "*".join(parts) or "intercept"


def powers_of(product: Product) -> dict[Factor, int]:
    return {factor: product.count(factor) for factor in product}
