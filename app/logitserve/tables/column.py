"""One column of a table, read as numbers or as labels."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from logitserve.errors import LogitserveError, quoted
from logitserve.model.numerics import Flags, Floats, Integers
from logitserve.model.text import GAP_WORDS, level_key, number_text, spelling_key, tidy
from logitserve.tables.marks import Marks
from logitserve.tables.numbers import ZERO_PADDED, AmbiguousNumberError, is_gap, parse_numbers
from logitserve.tables.source import Source

GAP = -1
_ALL = slice(None)


@dataclass(frozen=True)
class Numbers:
    values: Floats  # NaN for a gap or a wrong cell
    wrong: Integers  # the rows that hold something other than a finite number or a gap


@dataclass(frozen=True)
class Labels:
    levels: list[str]  # sorted; spellings of one level are merged
    codes: Integers  # GAP for a gap


@dataclass(frozen=True)
class Column:
    name: str
    place: int  # in the source
    heading: str  # the name as the file or --names spells it
    cells: pl.Series  # text, or floats where the file has only bare numbers and gaps
    lines: Integers
    source: Source
    originals: Callable[[int], pl.Series] | None = None  # the text behind floats, by place
    declared_gaps: tuple[str, ...] = ()  # more spellings of "not given"
    gap_cells: tuple[str, ...] = ()  # the text cells that are spelled so

    @property
    def named(self) -> bool:
        return bool(tidy(self.heading))

    @property
    def is_text(self) -> bool:
        return self.cells.dtype == pl.String

    def text(self, row: int) -> str:
        cell = self.cells[row]
        return number_text(cell) if isinstance(cell, float) else cell or ""

    def where(self, row: int) -> str:
        source = self.source
        return f"{source.label}, {source.unit} {self.lines[row]}, column {quoted(self.name)}"

    @cached_property
    def distinct(self) -> pl.Series:
        """The different cells that are not gaps."""
        values = self.cells.drop_nulls().unique(maintain_order=True)
        if not self.is_text:
            return values.filter(values.is_not_nan())
        values = values.filter(~is_gap(values))
        return values.filter(~values.is_in(self.gap_cells)) if self.gap_cells else values

    @cached_property
    def is_zero_padded(self) -> bool:
        """Whether it holds codes like 01, 04 and 11. A lone 04 among 5 and 12 is a slip."""
        if not (self.is_text and self.distinct.str.contains(r"^\s*[0-9]+\s*$").all()):
            return False
        padded = self.distinct.str.contains(ZERO_PADDED).sum()
        one_width = self.distinct.str.strip_chars().str.len_bytes().n_unique() == 1
        return padded + one_width > 1

    def with_gaps(self, spellings: Iterable[str]) -> "Column":
        """The column in which these values mean "not given" too. -99 covers -99.0."""
        known = GAP_WORDS.union(map(level_key, self.declared_gaps))
        words = {level_key(x): tidy(x) for x in spellings if level_key(x) not in known}
        if not words:
            return self
        column = replace(self, declared_gaps=(*self.declared_gaps, *words.values()))
        numbers = pl.Series(list(words)).cast(pl.Float64, strict=False).drop_nulls().to_list()
        if not self.is_text:
            return replace(column, cells=self.cells.set(self.cells.is_in(numbers), None))
        found = [cell for cell in self.distinct if level_key(cell) in words]
        column = replace(column, gap_cells=(*self.gap_cells, *found))
        with suppress(LogitserveError):  # ambiguous numbers are reported if they are used
            found = column.distinct.filter(np.isin(column.distinct_numbers, numbers)).to_list()
        return replace(column, gap_cells=(*column.gap_cells, *found))

    def _written(self) -> pl.Series:
        return self.cells if self.is_text or not self.originals else self.originals(self.place)

    def gaps_written_as(self, words: Collection[str]) -> Flags:
        """Tells a blank from an NA. The words are in lower case."""
        text = self._written().cast(pl.String).fill_null("").str.strip_chars().str.to_lowercase()
        return (pl.Series(self.gaps()) & text.is_in(list(words))).to_numpy()

    def as_codes(self) -> "Column":
        """The column with its numbers as they were spelled, as 1.1 and 1.10 are two categories."""
        # Outcomes, flags and ranks are not worth reading a file again for.
        if self.is_text or self.distinct.is_in([float(digit) for digit in range(10)]).all():
            return self
        if (text := self._written()).dtype != pl.String:
            return self
        text = text.set(pl.Series(self.gaps()), None).str.replace(",", ".", literal=True)
        return replace(self, cells=text)

    @cached_property
    def index(self) -> Integers:
        """For each row, its place in `distinct`, or GAP."""
        if self.distinct.is_empty():
            return np.full(len(self.cells), GAP, np.int32)
        places = pl.int_range(len(self.distinct), dtype=pl.Int32, eager=True)
        found = self.cells.replace_strict(self.distinct, places, default=GAP, return_dtype=pl.Int32)
        return found.to_numpy()

    def gaps(self) -> Flags:
        return np.equal(self.index, GAP) if self.is_text else np.isnan(self.cells.to_numpy())

    def gap_count(self) -> int:
        if self.is_text:
            return int(np.count_nonzero(self.index == GAP))
        return self.cells.null_count() + int(self.cells.is_nan().sum())

    @cached_property
    def distinct_numbers(self) -> Floats:
        if not self.is_text:
            return self.distinct.to_numpy()
        values = np.full(len(self.distinct), np.nan)
        possible = self.distinct.str.contains(r"^\W*\d[\d\WeE]*$")
        candidates = self.distinct.filter(possible)
        try:
            values[possible.to_numpy()] = parse_numbers(candidates, self.source.marks)
        except AmbiguousNumberError as doubt:
            row = int((self.cells == candidates[doubt.index]).arg_true()[0])
            raise LogitserveError(
                f"{self.where(row)}: {quoted(self.text(row))} may or may not have a decimal mark, "
                "and the rest of the file does not tell which.\n"
                "Name the file's decimal mark with --decimal point or --decimal comma, or give "
                "--categorical if these are codes."
            ) from None
        return values

    def numbers(self, rows: slice = _ALL) -> Numbers:
        if not self.is_text:
            values = self.cells[rows].to_numpy()
            wrong = np.isinf(values)
            if wrong.any():
                values = np.where(wrong, np.nan, values)
            return Numbers(values, wrong.nonzero()[0])
        index = self.index[rows]
        values = np.append(self.distinct_numbers, np.nan)[index]
        return Numbers(values, (np.isnan(values) & (index != GAP)).nonzero()[0])

    def not_a_number(self, row: int) -> str:
        text = self.text(row)
        if self.is_text and not np.isnan(_alone(text)):
            return f"{quoted(text)} is not written like the column's other numbers"
        return f"{quoted(text)} is not a {'' if self.is_text else 'finite '}number"

    def spellings(self) -> list[str]:
        """`distinct`, as text that names a level."""
        if not self.is_text:
            return [number_text(value) for value in self.distinct]
        return [tidy(text) for text in self.distinct]

    @cached_property
    def labels(self) -> Labels:
        if (spelled_out := self.as_codes()) is not self:
            return spelled_out.labels
        uses = np.bincount(self.index + 1, minlength=len(self.distinct) + 1)[1:].tolist()
        texts = self.spellings()
        keys = [spelling_key(text) for text in texts]
        if all(key.lstrip("-").isdecimal() for key in keys):
            texts = keys  # pandas writes 2.0 for 2 in a column with gaps
        spelled: dict[str, Counter[str]] = {}
        for key, text, count in zip(keys, texts, uses, strict=True):
            spelled.setdefault(key, Counter())[text] += count
        shown = {
            key: max(sorted(ways), key=ways.__getitem__) or "(invisible)"
            for key, ways in spelled.items()
        }
        try:
            order = sorted(sorted(shown), key=float)
        except ValueError:
            order = sorted(shown, key=shown.__getitem__)
        code = {key: place for place, key in enumerate(order)}
        codes = np.array([code[key] for key in keys] + [GAP], np.int32)[self.index]
        return Labels([shown[key] for key in order], codes)


def _alone(text: str) -> float:
    return float(parse_numbers(pl.Series([text]), Marks(".", "."))[0])


def lines_of(column: Column, rows: Integers, most: int = 10) -> str:
    lines = ", ".join(map(str, column.lines[rows[:most]])) + ", ..." * (len(rows) > most)
    return f"{column.source.unit}{'s' * (len(rows) > 1)} {lines}"
