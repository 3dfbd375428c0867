"""The design matrix and the outcomes, worked on a block at a time.

Products are np.dot, as `@` keeps the interpreter lock when its result is small.
"""

from collections.abc import Callable, Collection, Iterator
from copy import copy
from functools import cached_property
from itertools import combinations
from typing import TypeVar

import numpy as np

from logitserve.fitting.observations import Observations
from logitserve.model.encoding import Block, Encoding
from logitserve.model.numerics import Floats, Integers
from logitserve.parallel import in_parallel

Result = TypeVar("Result")

# Fixed, so that sums are taken in the same order on any number of cores.
_STRIPES = 16
_SAMPLE_ROWS = 12_000
# Encoded blocks are kept up to this many floats. The rest are encoded again on each pass.
_KEPT_FLOATS = 2**25


class Design:
    def __init__(self, encoding: Encoding, data: Observations) -> None:
        self.encoding, self.data = encoding, data
        self.cases, self.outcomes = data.cases, data.outcomes
        self.rows, self.size = len(data), len(encoding.names)
        step = min(4 * encoding.block_size, 2**15)
        spans = [slice(start, start + step) for start in range(0, self.rows, step)]
        self._stripes = [spans[first::_STRIPES] for first in range(min(_STRIPES, len(spans)))]
        self._kept_rows = _KEPT_FLOATS // (encoding.work_size + len(encoding.coded_counts))
        self._kept: dict[int, Block] = {}
        # One allocation, as the system maps a large one much faster than many small ones.
        self._space = np.empty(min(self.rows, self._kept_rows) * encoding.work_size)

    def without(self, terms: Collection[str]) -> "Design":
        """Fewer terms, on the same encoded blocks."""
        if not terms:
            return self
        fewer = copy(self)
        fewer.encoding = self.encoding.without(terms)
        fewer.size = len(fewer.encoding.names)
        for cached in ("reach", "sample", "plain_gram"):
            vars(fewer).pop(cached, None)
        return fewer

    def block(self, span: slice) -> Block:
        if min(span.stop, self.rows) > self._kept_rows:
            return self.encoding.encode(self.cases[span])
        if span.start not in self._kept:
            size = self.encoding.work_size
            space = self._space[span.start * size : span.stop * size]
            self._kept[span.start] = self.encoding.encode(self.cases[span], space)
        return self._kept[span.start]

    def stripes(self, work: Callable[[list[slice]], Result]) -> Iterator[Result]:
        return in_parallel(work, self._stripes)

    def per_row(self, compute: Callable[[Block, slice], Floats]) -> Floats:
        values = np.empty(self.rows)

        def fill(spans: list[slice]) -> None:
            for span in spans:
                values[span] = compute(self.block(span), span)

        list(self.stripes(fill))
        return values

    def logits(self, theta: Floats) -> Floats:
        wide = self.encoding.widen(theta)
        return self.per_row(lambda block, _: block.times(wide))

    def matrix(self, rows: Integers | slice) -> Floats:
        """Some rows of X, written out, with one row per case."""
        block = self.encoding.encode(self.cases[rows])
        count = block.dense.shape[1]
        wide = np.zeros((self.encoding.width, count))
        wide[: len(block.dense)] = block.dense
        wide[block.slots, np.arange(count)] = 1.0
        return wide.take(self.encoding.positions, axis=0).T

    @cached_property
    def reach(self) -> Floats:
        """The largest size that each term takes. NaN where a value is not finite."""

        def largest(spans: list[slice]) -> Floats:
            blocks = (self.block(span).dense for span in spans)
            found: Floats = np.max(
                [np.maximum(x.max(axis=1), -x.min(axis=1)) for x in blocks], axis=0
            )
            return found

        wide = np.ones(self.encoding.width)
        wide[: self.encoding.dense_size] = np.max(list(self.stripes(largest)), axis=0)
        return self.encoding.narrow(wide)

    @cached_property
    def sample(self) -> "Design | None":
        """For a large design, a random part in which a rare outcome keeps all of its rows."""
        count = max(_SAMPLE_ROWS, self.rows // 32, 100 * self.size)
        if self.rows < 4 * count:
            return None
        random, parts = np.random.default_rng(0), []
        for members in (self.outcomes.nonzero()[0], (~self.outcomes).nonzero()[0]):
            # One from each of count / 2 equal runs, so that a sorted file is covered evenly.
            run = max(1, 2 * len(members) // count)
            starts = np.arange(0, len(members) - run + 1, run)
            parts.append(members[starts + random.integers(run, size=len(starts))])
        return Design(self.encoding, self.data.take(np.concatenate(parts)))

    def sums(self, weights: Floats) -> Floats:
        """X'w."""

        def add_up(spans: list[slice]) -> Floats:
            total = np.zeros(self.encoding.width)
            for span in spans:
                self.block(span).add_sums(total, weights[span])
            return total

        return self.encoding.narrow(sum(self.stripes(add_up), np.zeros(())))

    @cached_property
    def plain_gram(self) -> Floats:
        """X'X."""
        return self.gram(np.ones(self.rows))

    def gram(self, weights: Floats) -> Floats:
        """X'WX."""

        def add_up(spans: list[slice]) -> Floats:
            total = np.zeros((self.encoding.width,) * 2)
            for span in spans:
                self.add_gram(total, self.block(span), weights[span])
            return total

        return self.finish_gram(sum(self.stripes(add_up), np.zeros(())))

    def add_gram(self, total: Floats, block: Block, weights: Floats) -> None:
        """Add X'WX to a wide matrix, the levels' part below the diagonal."""
        size = len(block.dense)
        # B B' takes half the work of a general product, but BLAS is slow at it for a few rows.
        halved = size > 8
        scaled = block.dense * (np.sqrt(weights) if halved else weights)
        total[:size, :size] += np.dot(scaled, (scaled if halved else block.dense).T)
        if not len(block.slots):
            return
        dense = block.dense * weights if halved else scaled
        counts, offsets = self.encoding.coded_counts, self.encoding.offsets[:, 0]
        codes = block.slots - self.encoding.offsets
        spans = [slice(start, start + count) for start, count in zip(offsets, counts, strict=True)]
        for span, levels, count in zip(spans, codes, counts, strict=True):
            for row, values in enumerate(dense):
                total[span, row] += np.bincount(levels, values, count)
        for first, second in combinations(range(len(counts)), 2):
            shape = counts[second], counts[first]
            pairs = codes[second] * counts[first] + codes[first]
            together = np.bincount(pairs, dense[0], shape[0] * shape[1])
            total[spans[second], spans[first]] += together.reshape(shape)

    def finish_gram(self, total: Floats) -> Floats:
        """The narrow, symmetric matrix from what `add_gram` added up."""
        levels = np.arange(self.encoding.dense_size, self.encoding.width)
        if len(levels):
            total[levels, levels] = total[levels, 0]
            total = np.tril(total) + np.tril(total, -1).T
        return self.encoding.narrow(total)
