"""From cases to the terms of the regression.

Numbers are measured from their typical value, in units of their spread, so that a column near
1e9 loses no digits. A category of many levels stays integer codes. Every other term is a dense
row, and the rows of one kind of factor are filled together, whichever effects they belong to.

Coefficients have two layouts. The *narrow* one has an entry for each fitted term, in the order of
`Encoding.names`. The *wide* one has an entry for each dense row and then for each level of each
coded category, with zeros for what is not fitted, so that a code can index it.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import accumulate, groupby
from itertools import product as every_choice
from typing import Any, NamedTuple

import numpy as np

from logitserve.errors import LogitserveError, quoted
from logitserve.model.cases import Cases
from logitserve.model.factors import Code, Gap, Hat, Level, Product, Value, name_of, powers_of
from logitserve.model.inputs import CategoryInput, Input, NumberInput
from logitserve.model.numerics import Floats, Integers

# Takes the cases, the rows filled so far, and the rows to fill.
Fill = Callable[[Cases, Floats, Floats], object]


class Block(NamedTuple):
    """Some cases of the design matrix X. Its methods take the wide layout."""

    dense: Floats
    slots: Integers  # for each coded category, the wide position of the case's level

    def times(self, weights: Floats) -> Floats:
        """X @ weights."""
        total: Floats = weights[: len(self.dense)] @ self.dense
        if len(self.slots):
            total += np.add.reduce(weights.take(self.slots))
        return total

    def add_sums(self, total: Floats, weights: Floats) -> None:
        """Add X'w to a vector. np.dot lets go of the interpreter lock, where `@` would not."""
        total[: len(self.dense)] += np.dot(self.dense, weights)
        for slots in self.slots:
            total += np.bincount(slots, weights, len(total))

    def quadratic(self, matrix: Floats) -> Floats:
        """x' M x for each case x, for a symmetric M."""
        size = len(self.dense)
        partial = matrix[:size, :size] @ self.dense
        if len(self.slots):
            partial += 2 * np.add.reduce(matrix[self.slots, :size]).T
        partial *= self.dense
        total: Floats = np.add.reduce(partial)
        if len(self.slots):
            pairs = self.slots[:, None] * len(matrix) + self.slots
            total += np.add.reduce(matrix.take(pairs), (0, 1))
        return total


class Term(NamedTuple):
    name: str
    position: int  # in the wide layout
    inputs: tuple[str, ...]
    factors: Product


class Encoding:
    """`left_out` names terms that are encoded but not fitted."""

    def __init__(
        self, inputs: Sequence[Input], products: Sequence[Product], left_out: Collection[str] = ()
    ) -> None:
        self.inputs = list(inputs)
        self.numeric = [item for item in inputs if isinstance(item, NumberInput)]
        self.categories = [item for item in inputs if isinstance(item, CategoryInput)]
        self.level_counts = [len(item.levels) + item.optional for item in self.categories]
        self.by_name = {item.name: item for item in inputs}
        self._number_rows = {item.name: row for row, item in enumerate(self.numeric)}
        self._category_rows = {item.name: row for row, item in enumerate(self.categories)}

        coded = self._choose_coded(products) if self.categories else []
        dense = [x for x in products if not (_is_level(x) and x[0].input in coded)]
        self.dense_size = len(dense)
        self._lay_out_rows(dense)
        self._coded = _index([self._category_rows[name] for name in coded])
        self.coded_counts = [self.level_counts[self._category_rows[name]] for name in coded]
        *offsets, self.width = accumulate(self.coded_counts, initial=self.dense_size)
        self.offsets = np.array(offsets, int)[:, None]
        # About a megabyte of floats at a time, which stays in the processor's cache.
        self.block_size = max(1024, min(32768, 2**17 // (self.work_size + len(coded))))

        starts = dict(zip(coded, offsets, strict=True))
        self.all_terms = [
            Term(
                name_of(x, self.by_name),
                starts[x[0].input] + self._code(x[0])
                if _is_level(x) and x[0].input in coded
                else self._rows[x],
                tuple(dict.fromkeys(factor.input for factor in x)),
                x,
            )
            for x in products
        ]
        if len({term.name for term in self.all_terms}) < len(self.all_terms):
            [(name, _)] = Counter(term.name for term in self.all_terms).most_common(1)
            raise LogitserveError(f"Two terms would be called {quoted(name)}. Rename that column.")
        self._fit_all_but(left_out)

    def __reduce__(self) -> tuple[type["Encoding"], tuple[object, ...]]:
        return Encoding, (self.inputs, [term.factors for term in self.all_terms], self.left_out)

    def _fit_all_but(self, names: Collection[str]) -> None:
        self.left_out = frozenset(names)
        self.terms = [term for term in self.all_terms if term.name not in self.left_out]
        self.names = [term.name for term in self.terms]
        self.positions = np.array([term.position for term in self.terms])

    def without(self, names: Collection[str]) -> "Encoding":
        """Fewer terms in the same wide layout."""
        fewer = object.__new__(Encoding)
        vars(fewer).update(vars(self))
        fewer._fit_all_but({*self.left_out, *names})
        return fewer

    def _choose_coded(self, products: Sequence[Product]) -> list[str]:
        """Codes cost a lookup for each dense row and each other code, so only many levels pay.

        So few are kept that their pairs are no more than the terms.
        """
        counts = dict(Counter(x[0].input for x in products if _is_level(x)).most_common())
        dense = len(products) - sum(counts.values())
        while counts and min(counts.values()) <= 3 + len(counts) + dense // 8:
            dense += counts.popitem()[1]
        return [x.name for x in self.categories if x.name in counts]

    def _lay_out_rows(self, dense: list[Product]) -> None:
        """The terms' rows come first, and then rows that only serve to make others."""
        factors = dict.fromkeys(factor for term in dense for factor in term)
        needed = dict.fromkeys(dense)
        needed.update((term[:length], None) for term in dense for length in range(2, len(term)))
        needed.update(((factor,), None) for factor in factors)
        needed.update(((Value(x.input),), None) for x in factors if isinstance(x, Hat))
        fillers: dict[type, Callable[[list[Any]], Fill]] = {
            Value: self._values,
            Gap: self._gaps,
            Code: self._codes,
            Level: self._levels,
            Hat: self._hats,
        }
        kinds = list(fillers)

        def stage(row: Product) -> tuple[int, int]:
            return len(row), kinds.index(type(row[0])) if len(row) == 1 else 0

        rows = sorted(dense, key=stage) + sorted(list(needed)[len(set(dense)) :], key=stage)
        self._rows = {row: place for place, row in enumerate(rows)}
        self.work_size = len(rows)
        runs = [(key, list(run)) for key, run in groupby(rows[1:], stage)]
        self._steps = [
            (
                slice(self._rows[run[0]], self._rows[run[-1]] + 1),
                fillers[kinds[kind]]([x[0] for x in run]) if length == 1 else self._products(run),
            )
            for (length, kind), run in sorted(runs, key=lambda pair: pair[0])
        ]

    def _values(self, factors: list[Value]) -> Fill:
        rows = [self._number_rows[factor.input] for factor in factors]
        items, which = [self.numeric[row] for row in rows], _index(rows)
        origin, per_unit = (
            _column([x.typical for x in items]),
            1 / _column([x.spread for x in items]),
        )
        optional = any(item.optional for item in items)
        codes = [(n, rows[n], code) for n, item in enumerate(items) for code in item.codes]

        def fill(cases: Cases, _work: Floats, out: Floats) -> None:
            np.subtract(cases.numbers[which], origin, out=out)
            out *= per_unit
            if optional:
                out[np.isnan(out)] = 0.0
            for place, row, code in codes:
                out[place, cases.numbers[row] == code] = 0.0

        return fill

    def _gaps(self, factors: list[Gap]) -> Fill:
        rows = _index([self._number_rows[factor.input] for factor in factors])
        return lambda cases, _, out: np.copyto(out, np.isnan(cases.numbers[rows]))

    def _codes(self, factors: list[Code]) -> Fill:
        rows = _index([self._number_rows[factor.input] for factor in factors])
        values = _column([factor.value for factor in factors])
        return lambda cases, _, out: np.copyto(out, cases.numbers[rows] == values)

    def _code(self, factor: Any) -> int:
        item = self.categories[self._category_rows[factor.input]]
        return [*item.levels, *[None] * item.optional].index(factor.level)

    def _levels(self, factors: list[Level]) -> Fill:
        rows = _index([self._category_rows[factor.input] for factor in factors])
        codes = np.array([self._code(factor) for factor in factors], np.int16)[:, None]
        return lambda cases, _, out: np.copyto(out, cases.codes[rows] == codes)

    def _hats(self, factors: list[Hat]) -> Fill:
        """A hat is the lower of two lines, but at least 0. Matrix products give all the lines."""
        names = list(dict.fromkeys(factor.input for factor in factors))
        rows = np.array([0, *(self._rows[Value(name),] for name in names)])
        lines = np.zeros((2, len(factors), len(rows)))
        for place, factor in enumerate(factors):
            item = self.numeric[self._number_rows[factor.input]]
            knots = (-math.inf, *factor.knots, math.inf)[factor.place : factor.place + 3]
            left, top, right = ((knot - item.typical) / item.spread for knot in knots)
            slopes = 1 / np.array([top - left, top - right])
            lines[:, place, 0], lines[:, place, 1 + names.index(item.name)] = (
                1 - slopes * top,
                slopes,
            )

        def fill(_cases: Cases, work: Floats, out: Floats) -> None:
            values = work[rows]
            np.minimum(np.dot(lines[0], values, out=out), np.dot(lines[1], values), out=out)
            np.maximum(out, 0.0, out=out)

        return fill

    def _products(self, terms: list[Product]) -> Fill:
        """Each is an earlier row times a factor."""
        earlier = np.array([self._rows[term[:-1]] for term in terms])
        last = np.array([self._rows[term[-1:]] for term in terms])
        return lambda _, work, out: np.multiply(work[earlier], work[last], out=out)

    def encode(self, cases: Cases, space: Floats | None = None) -> Block:
        """`space` is room for `work_size` floats a case."""
        shape = self.work_size, len(cases)
        work = np.empty(shape) if space is None else space.reshape(shape)
        work[0] = 1.0
        for rows, fill in self._steps:
            fill(cases, work, work[rows])
        codes = cases.codes[self._coded]
        return Block(work[: self.dense_size], codes + self.offsets if len(codes) else codes)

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
        # Each encoded number is `slope * u + shift` in the new unit u; expand the products.
        units = {
            x.name: np.array([x.sd, x.mean - x.typical] if standardized else [1.0, -x.typical])
            / x.spread
            for x in self.numeric
        }
        positions = {term.factors: term.position for term in self.all_terms}
        wide = np.eye(self.width)
        for term in (x for x in self.terms if Value in map(type, x.factors)):
            powers = powers_of(term.factors)
            kept_powers = (range(n + 1) if isinstance(x, Value) else [n] for x, n in powers.items())
            for kept in every_choice(*kept_powers):
                lower = tuple(x for x, k in zip(powers, kept, strict=True) for _ in range(k))
                wide[positions[lower], term.position] = math.prod(
                    math.comb(n, k) * units[x.input][0] ** k * units[x.input][1] ** (n - k)
                    for (x, n), k in zip(powers.items(), kept, strict=True)
                    if isinstance(x, Value)
                )
        return self.narrow(wide)


def _is_level(product: Product) -> bool:
    return len(product) == 1 and isinstance(product[0], Level)


def _column(values: list[float]) -> Floats:
    return np.array(values, float)[:, None]


def _index(rows: list[int]) -> slice | Integers:
    """A slice where it can be one, as that copies nothing."""
    start = rows[0] if rows else 0
    is_run = rows == list(range(start, start + len(rows)))
    return slice(start, start + len(rows)) if is_run else np.array(rows)
