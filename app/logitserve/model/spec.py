"""A model's shape: its effects. Each brings its own terms and its own penalty.

A penalty is `strength * |root @ theta|^2 / 2`, over the effect's terms in the encoding's units.
An effect has one strength for each of its roots, or none if it is not penalised.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations_with_replacement, pairwise
from typing import Annotated, Literal, NamedTuple, Self, TypeAlias

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from logitserve.errors import LogitserveError
from logitserve.model.factors import Code, Gap, Hat, Level, Product, Value
from logitserve.model.inputs import Input, NumberInput, Record
from logitserve.model.numerics import Floats

MAX_DEGREE = 10
MAX_TERMS = 1000


class _Effect(Record):
    strengths: list[PositiveFloat] = Field(default=[], max_length=2)

    def products(self) -> list[Product]:
        raise NotImplementedError

    @property
    def size(self) -> int:
        return len(self.products())

    def roots(self, inputs: Mapping[str, Input]) -> list[Floats]:
        """The first is square and invertible."""
        return [np.eye(self.size)]


class _Monomials(_Effect):
    inputs: list[str] = Field(min_length=1)

    def roots(self, inputs: Mapping[str, Input]) -> list[Floats]:
        """Slopes for a standard deviation, so that units do not matter."""
        units = {x.name: x.sd / x.spread for x in inputs.values() if isinstance(x, NumberInput)}
        return [np.diag([math.prod(units[x.input] for x in term) for term in self.products()])]


class Line(_Monomials):
    """A slope for each of some numbers."""

    kind: Literal["line"] = "line"

    def products(self) -> list[Product]:
        return [(Value(name),) for name in self.inputs]


class Polynomial(_Monomials):
    kind: Literal["polynomial"] = "polynomial"
    degree: int = Field(ge=2, le=MAX_DEGREE)

    @property
    def size(self) -> int:
        return math.comb(len(self.inputs) + self.degree, self.degree) - 1

    def products(self) -> list[Product]:
        values = [Value(name) for name in self.inputs]
        powers = range(1, self.degree + 1)
        return [term for power in powers for term in combinations_with_replacement(values, power)]


class Levels(_Effect):
    """A term for each listed level. Null is "not given"."""

    kind: Literal["levels"] = "levels"
    input: str
    levels: list[str | None] = Field(min_length=1)

    def products(self) -> list[Product]:
        return [(Level(self.input, level),) for level in self.levels]


class Flag(_Effect):
    """A term for one value of a number. Null is "not given"."""

    kind: Literal["flag"] = "flag"
    input: str
    value: float | None = None

    def products(self) -> list[Product]:
        return [(Gap(self.input) if self.value is None else Code(self.input, self.value),)]


class Curve(_Effect):
    """Values at knots, joined by straight lines. At the anchor, a knot's index, the value is 0."""

    kind: Literal["curve"] = "curve"
    input: str
    knots: tuple[float, ...] = Field(min_length=2)
    anchor: int = Field(ge=0)

    @model_validator(mode="after")
    def _check_knots(self) -> Self:
        if self.anchor >= len(self.knots) or any(a >= b for a, b in pairwise(self.knots)):
            raise ValueError("knots must rise, and anchor must be the index of one")
        return self

    def products(self) -> list[Product]:
        others = (index for index in range(len(self.knots)) if index != self.anchor)
        return [(Hat(self.input, self.knots, index),) for index in others]

    def roots(self, inputs: Mapping[str, Input]) -> list[Floats]:
        """First and second differences, scaled so that more knots mean no more freedom."""
        values, steps = np.delete(np.eye(len(self.knots)), self.anchor, 1), len(self.knots) - 1
        return [
            np.diff(values, axis=0) * steps**0.5,
            np.diff(values, 2, axis=0) * steps**1.5 / 10,
        ][:steps]


Side: TypeAlias = Annotated[Line | Levels | Curve, Field(discriminator="kind")]


class Pair(_Effect):
    """The products of two effects' terms."""

    kind: Literal["pair"] = "pair"
    first: Side
    second: Side

    @property
    def size(self) -> int:
        return self.first.size * self.second.size

    def products(self) -> list[Product]:
        firsts = self.first.products()
        return [one + other for other in self.second.products() for one in firsts]

    def roots(self, inputs: Mapping[str, Input]) -> list[Floats]:
        first, second = self.first.roots(inputs)[0], self.second.roots(inputs)[0]
        return [np.asarray(np.kron(second, first), float)]


Effect: TypeAlias = Annotated[
    Line | Polynomial | Levels | Flag | Curve | Pair, Field(discriminator="kind")
]


def inputs_of(effect: Effect) -> list[str]:
    return list(dict.fromkeys(x.input for product in effect.products() for x in product))


class Shape(NamedTuple):
    """How the logit runs along one number: between knots, it is a polynomial of this power."""

    knots: tuple[float, ...] = ()
    power: int = 1


class Spec(Record):
    effects: list[Effect] = Field(max_length=MAX_TERMS)
    redundant_terms: list[str] = Field(
        default=[], description="Terms of the effects that are left out."
    )

    @property
    def size(self) -> int:
        return 1 + sum(effect.size for effect in self.effects)

    def products(self, inputs: Sequence[Input]) -> list[Product]:
        """The terms, in the order of the coefficient table. The first is the intercept."""
        if self.size > MAX_TERMS:
            raise LogitserveError(
                f"This model would have {self.size:,} terms, and the limit is {MAX_TERMS:,}.\n"
                "Lower --degree, or leave out columns, those with many levels first."
            )
        products = list(self._products())
        if not any(isinstance(effect, Polynomial) for effect in self.effects):
            place = {item.name: index for index, item in enumerate(inputs)}
            products.sort(key=lambda x: place.get(x[0].input, 0) if len(x) == 1 else len(place))
        return [(), *products]

    def _products(self) -> Iterator[Product]:
        return (product for effect in self.effects for product in effect.products())

    @property
    def degree(self) -> int:
        """As `--degree` gave it, for display."""
        return max((x.degree for x in self.effects if isinstance(x, Polynomial)), default=1)

    @cached_property
    def _shapes(self) -> dict[str, Shape]:
        knots: dict[str, set[float]] = {}
        powers: dict[str, int] = {}
        for product in self._products():
            moving = [x for x in product if isinstance(x, Value | Hat)]
            for factor in moving:
                name = factor.input
                knots.setdefault(name, set()).update(getattr(factor, "knots", ()))
                powers[name] = max(powers.get(name, 1), sum(x.input == name for x in moving))
        return {name: Shape(tuple(sorted(knots[name])), powers[name]) for name in knots}

    @cached_property
    def _joined(self) -> set[frozenset[str]]:
        return {frozenset(x.input for x in product) for product in self._products()}

    def shape(self, name: str) -> Shape:
        return self._shapes.get(name, Shape())

    @cached_property
    def is_straight(self) -> bool:
        return self.is_flat(*self._shapes)

    def is_flat(self, *names: str) -> bool:
        """Whether the logit is a plane in these numbers, whatever the others are held at."""
        straight = all(self.shape(name) == Shape() for name in names)
        return straight and all(len(x.intersection(names)) < 2 for x in self._joined)
