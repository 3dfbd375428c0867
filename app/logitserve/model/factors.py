"""What terms are made of. A term is a product of factors, and each factor reads one input.

They are tuples, which hash quickly. `kind` keeps those of two classes from being equal.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from logitserve.model.inputs import CategoryInput, Input
from logitserve.model.text import number_text

NOT_GIVEN = "not given"


class Value(NamedTuple):
    """A number, measured from its typical value. A gap or a code counts as typical."""

    input: str
    kind: str = "value"

    def label(self, item: Input) -> str:
        return self.input


class Gap(NamedTuple):
    """1 where a number is not given."""

    input: str
    kind: str = "gap"

    def label(self, item: Input) -> str:
        return f"{self.input}[{NOT_GIVEN}]"


class Code(NamedTuple):
    """1 where a number has this value."""

    input: str
    value: float
    kind: str = "code"

    def label(self, item: Input) -> str:
        return f"{self.input}[{number_text(self.value)}]"


class Level(NamedTuple):
    """1 where a category has this level. None is "not given"."""

    input: str
    level: str | None
    kind: str = "level"

    def label(self, item: Input) -> str:
        assert isinstance(item, CategoryInput)
        if self.level is not None:
            return f"{self.input}[{self.level}]"
        return f"{self.input}[{f'({NOT_GIVEN})' if NOT_GIVEN in item.levels else NOT_GIVEN}]"


class Hat(NamedTuple):
    """1 at one knot, falling in a straight line to 0 at its neighbours. Level beyond the ends."""

    input: str
    knots: tuple[float, ...]
    place: int
    kind: str = "hat"

    def label(self, item: Input) -> str:
        return f"{self.input}[at {_short_and_distinct(self.knots)[self.place]}]"


Factor: TypeAlias = Value | Gap | Code | Level | Hat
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
