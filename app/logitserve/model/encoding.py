"""From input values to the terms of the regression.

Numbers are measured from their typical value, in units of their spread, so that a column near
1e9 loses no digits. A number that is not given counts as typical and sets its own term.
Categories stay integer codes. Arrays hold one input or term per row and one case per column.

Coefficients have two layouts. The *narrow* one has an entry for each fitted term, in the order of
`Encoding.names`. The *wide* one has an entry for each dense row and then for each level of each
category, with zeros for reference levels and redundant terms, so that a code can index it.
"""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np

from logitserve.errors import LogitserveError
from logitserve.model.inputs import CategoryInput, Input, NumberInput
from logitserve.model.numerics import Floats, Integers

MAX_DEGREE = 10
MAX_TERMS = 1000
NOT_GIVEN = "not given"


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
        return Cases(self.numbers[:, which], self.codes[:, which])

    def repeated(self, times: int) -> "Cases":
        return Cases(self.numbers.repeat(times, axis=1), self.codes.repeat(times, axis=1))


class Block(NamedTuple):
    """Some cases of the design matrix X. Its methods take the wide layout."""

    dense: Floats  # the intercept, the monomials and the numbers' "not given" flags
    slots: Integers  # for each category, the wide position of the case's level

    def times(self, weights: Floats) -> Floats:
        """X @ weights."""
        total: Floats = weights[: len(self.dense)] @ self.dense
        if len(self.slots):
            total += weights.take(self.slots).sum(axis=0)
        return total

    def quadratic(self, matrix: Floats) -> Floats:
        """x' M x for each case x, for a symmetric M."""
        size = len(self.dense)
        partial = matrix[:size, :size] @ self.dense
        if len(self.slots):
            partial += 2 * matrix[self.slots, :size].sum(axis=0).T
        partial *= self.dense
        total: Floats = partial.sum(axis=0)
        if len(self.slots):
            pairs = self.slots[:, None] * len(matrix) + self.slots
            total += matrix.take(pairs).sum(axis=(0, 1))
        return total


class Term(NamedTuple):
    name: str
    position: int  # in the wide layout
    inputs: tuple[str, ...]
    factors: tuple[int, ...] = ()  # a monomial's numeric inputs, repeated by power


class Encoding:
    def __init__(
        self, inputs: Sequence[Input], degree: int = 1, redundant: Collection[str] = ()
    ) -> None:
        self.inputs, self.degree, self.redundant = list(inputs), degree, list(redundant)
        self.numeric = [item for item in inputs if isinstance(item, NumberInput)]
        self.categories = [item for item in inputs if isinstance(item, CategoryInput)]
        self.level_counts = [len(item.levels) + item.optional for item in self.categories]
        self._optional = [row for row, item in enumerate(self.numeric) if item.optional]
        self._flags_start = math.comb(len(self.numeric) + degree, degree)
        self.dense_size = self._flags_start + len(self._optional)
        self.width = self.dense_size + sum(self.level_counts)
        if (count := self.width - len(self.categories)) > MAX_TERMS:
            raise LogitserveError(
                f"This model would have {count:,} terms, and the limit is {MAX_TERMS:,}.\n"
                "Lower --degree, or leave out columns, those with many levels first."
            )
        self.offsets = np.cumsum([self.dense_size, *self.level_counts])[:-1, None]
        self._origin = np.array([item.typical for item in self.numeric]).reshape(-1, 1)
        self._per_unit = 1 / np.array([item.spread for item in self.numeric]).reshape(-1, 1)

        by_degree = [
            list(combinations_with_replacement(range(len(self.numeric)), power))
            for power in range(degree + 1)
        ]
        self._monomials = {f: row for row, f in enumerate(f for same in by_degree for f in same)}
        # Each monomial is an earlier one times an input.
        self._products = [
            (
                slice(self._monomials[same[0]], self._monomials[same[-1]] + 1),
                np.array([self._monomials[factors[:-1]] for factors in same]),
                np.array([1 + factors[-1] for factors in same]),
            )
            for same in by_degree[2:]
            if same
        ]
        self.all_terms = self._list_terms()
        self.terms = [term for term in self.all_terms if term.name not in redundant]
        self.names = [term.name for term in self.terms]
        self.positions = np.array([term.position for term in self.terms])
        # About a megabyte of floats at a time, which stays in the processor's cache.
        self.block_size = max(1024, min(32768, 2**17 // (self.dense_size + len(self.categories))))

    def _list_terms(self) -> list[Term]:
        terms = []
        for factors, position in self._monomials.items():
            powers = Counter(self.numeric[factor].name for factor in factors)
            name = "*".join(f"{x}^{power}" if power > 1 else x for x, power in powers.items())
            terms.append(Term(name or "intercept", position, tuple(powers), factors))
        for position, row in enumerate(self._optional, self._flags_start):
            name = self.numeric[row].name
            terms.append(Term(f"{name}[{NOT_GIVEN}]", position, (name,)))
        for item, offset in zip(self.categories, self.offsets[:, 0].tolist(), strict=True):
            gap = f"({NOT_GIVEN})" if NOT_GIVEN in item.levels else NOT_GIVEN
            for code, level in enumerate(item.levels[1:] + [gap] * item.optional, 1):
                terms.append(Term(f"{item.name}[{level}]", offset + code, (item.name,)))
        if self.degree == 1:
            order = {item.name: place for place, item in enumerate(self.inputs)}
            terms[1:] = sorted(terms[1:], key=lambda term: order[term.inputs[0]])
        name, uses = Counter(term.name for term in terms).most_common(1)[0]
        if uses > 1:
            raise LogitserveError(f'Two terms would be called "{name}". Rename that column.')
        return terms

    def encode(self, cases: Cases, space: Floats | None = None) -> Block:
        shape = self.dense_size, len(cases)
        dense = np.empty(shape) if space is None else space.reshape(shape)
        dense[0] = 1.0
        linear = dense[1 : 1 + len(self.numeric)]
        np.subtract(cases.numbers, self._origin, out=linear)
        linear *= self._per_unit
        if self._optional:
            given = linear[self._optional]
            gaps = np.isnan(given)
            dense[self._flags_start :] = gaps
            linear[self._optional] = np.where(gaps, 0.0, given)
        for rows, earlier, factor in self._products:
            np.multiply(dense[earlier], dense[factor], out=dense[rows])
        return Block(dense, cases.codes + self.offsets)

    def widen(self, narrow: Floats) -> Floats:
        """A vector or a square matrix over the terms, in the wide layout."""
        wide = np.zeros((self.width,) * narrow.ndim)
        wide[self._index(narrow.ndim)] = narrow
        return wide

    def narrow(self, wide: Floats) -> Floats:
        return wide[self._index(wide.ndim)]

    def _index(self, dimensions: int) -> tuple[Integers, ...]:
        return (self.positions[:, None], self.positions)[-dimensions:]

    def conversion(self, standardized: bool = False) -> Floats:
        """The matrix that restates coefficients in the file's units, or in standardised ones."""
        # Each encoded input is `slope * u + shift` in the new unit u; expand the products.
        slopes = [(x.sd if standardized else 1.0) / x.spread for x in self.numeric]
        shifts = [((x.mean if standardized else 0.0) - x.typical) / x.spread for x in self.numeric]
        wide = np.eye(self.width)
        for factors, column in self._monomials.items():
            powers = Counter(factors)
            for kept in product(*(range(power + 1) for power in powers.values())):
                lower = tuple(x for x, k in zip(powers, kept, strict=True) for _ in range(k))
                wide[self._monomials[lower], column] = math.prod(
                    math.comb(power, k) * np.power(slopes[x], k) * np.power(shifts[x], power - k)
                    for (x, power), k in zip(powers.items(), kept, strict=True)
                )
        return self.narrow(wide)
