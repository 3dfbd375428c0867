"""The design matrix and the outcomes. X is never held whole: it is encoded a block at a time."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import combinations
from typing import TypeVar

import numpy as np

from logitserve.model.encoding import Block, Cases, Encoding
from logitserve.model.numerics import Flags, Floats, Integers
from logitserve.training.parallel import in_parallel

Result = TypeVar("Result")

# Fixed, so that sums are taken in the same order on any number of cores.
_STRIPES = 16
_SAMPLE_ROWS = 12_000


class Design:
    def __init__(self, encoding: Encoding, cases: Cases, outcomes: Flags) -> None:
        self.encoding, self.cases, self.outcomes = encoding, cases, outcomes
        self.rows, self.size = len(outcomes), len(encoding.names)
        self.positives = int(np.count_nonzero(outcomes))
        step = 2 * encoding.block_size
        spans = [slice(start, start + step) for start in range(0, self.rows, step)]
        self._stripes = [spans[first::_STRIPES] for first in range(min(_STRIPES, len(spans)))]
        self._only_block = encoding.encode(cases) if len(spans) == 1 else None

    def take(self, rows: Integers) -> "Design":
        return Design(self.encoding, self.cases[rows], self.outcomes[rows])

    def without(self, terms: list[str]) -> "Design":
        old = self.encoding
        encoding = Encoding(old.inputs, old.degree, [*old.redundant, *terms])
        return Design(encoding, self.cases, self.outcomes)

    def block(self, span: slice) -> Block:
        """The caller may overwrite it."""
        if self._only_block is None:
            return self.encoding.encode(self.cases[span])
        return Block(self._only_block.dense.copy(), self._only_block.slots)

    def stripes(self, work: Callable[[list[slice]], Result]) -> Iterator[Result]:
        return in_parallel(work, self._stripes)

    def per_row(self, compute: Callable[[Block], Floats]) -> Floats:
        values = np.empty(self.rows)

        def fill(spans: list[slice]) -> None:
            for span in spans:
                values[span] = compute(self.block(span))

        list(self.stripes(fill))
        return values

    def logits(self, theta: Floats) -> Floats:
        wide = self.encoding.widen(theta)
        return self.per_row(lambda block: block.times(wide))

    def matrix(self, rows: Integers) -> Floats:
        """Some rows of X, written out, with one row per case."""
        block = self.encoding.encode(self.cases[rows])
        wide = np.zeros((self.encoding.width, len(rows)))
        wide[: len(block.dense)] = block.dense
        wide[block.slots, np.arange(len(rows))] = 1.0
        return wide.take(self.encoding.positions, axis=0).T

    @cached_property
    def reach(self) -> Floats:
        """The largest size that each term takes. NaN where a value is not finite."""

        def largest(spans: list[slice]) -> Floats:
            blocks = (self.block(span).dense for span in spans)
            found: Floats = np.max([np.abs(x, out=x).max(axis=1) for x in blocks], axis=0)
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
        return self.take(np.concatenate(parts))

    def gram(self) -> Floats:
        """X'X."""

        def add_up(spans: list[slice]) -> Floats:
            total = np.zeros((self.encoding.width,) * 2)
            for block in map(self.block, spans):
                self.add_gram(total, block, np.ones(block.dense.shape[1]))
            return total

        return self.finish_gram(sum(self.stripes(add_up), np.zeros(())))

    def add_sums(self, total: Floats, block: Block, weights: Floats) -> None:
        """Add X'w to a wide vector."""
        total[: len(block.dense)] += block.dense @ weights
        for slots in block.slots:
            total += np.bincount(slots, weights, len(total))

    def add_gram(self, total: Floats, block: Block, root_weights: Floats) -> None:
        """Add X'WX to a wide matrix, the levels' part below the diagonal. Overwrites the block."""
        dense, size = block.dense, len(block.dense)
        dense *= root_weights
        total[:size, :size] += dense @ dense.T
        if not len(block.slots):
            return
        dense *= root_weights
        counts, offsets = self.encoding.level_counts, self.encoding.offsets[:, 0]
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
