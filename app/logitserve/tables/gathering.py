"""From a source's chunks to whole columns: floats where that loses nothing, else text."""

import threading
from dataclasses import dataclass

import numpy as np
import polars as pl

from logitserve.errors import LogitserveError
from logitserve.model.inputs import MAX_LEVELS
from logitserve.model.numerics import Flags, Integers
from logitserve.progress import progress
from logitserve.tables.numbers import plain_numbers
from logitserve.tables.source import Damage, Shortcuts, Source


@dataclass(frozen=True)
class Gathered:
    cells: list[pl.Series]
    lines: Integers
    damaged: dict[int, Damage]  # by line


def gather(source: Source) -> Gathered:
    pieces: dict[str, list[pl.Series]] = {str(place): [] for place in range(source.width)}
    damaged: dict[int, Damage] = {}
    bare: list[str] = []
    numeric, lines = list(pieces), []
    with progress(f"Reading {source.label}", "rows") as advance:
        for chunk in source.filled_chunks(Shortcuts(floats=bare)):
            numbers = plain_numbers(chunk.cells.select(numeric), source.marks)
            numeric = list(numbers)
            # After the first chunk, the reader can parse these at once, which is quicker.
            bare[:] = numeric if source.marks.beside_point == "." else []
            for key, column in pieces.items():
                column.append(numbers[key] if key in numbers else chunk.cells[key])
            lines.append(chunk.lines)
            damaged |= chunk.damaged
            advance(len(chunk.lines))
    if not sum(map(len, lines)):
        raise LogitserveError(f"{source.label} has no rows of data. Export the table again.")
    if doubtful := [key for key, parts in pieces.items() if _needs_its_text(parts)]:
        again = _text_of(source, doubtful)
        numbers = plain_numbers(again, source.marks)
        pieces |= {key: [numbers.get(key, again[key])] for key in doubtful}
    return Gathered([pl.concat(x) for x in pieces.values()], np.concatenate(lines), damaged)


def _needs_its_text(parts: list[pl.Series]) -> bool:
    """Text turned up late in the column, or shorter whole numbers did, which may be padded."""
    if parts[0].dtype != parts[-1].dtype:
        return True
    if len(parts) < 2 or parts[0].dtype == pl.String or (parts[0].head(100) % 1 > 0).any():
        return False
    first, least = (x.to_numpy() for x in (parts[0], pl.concat(parts)))
    first, least = (np.fmin.reduce(x, initial=1e18) for x in (first, least))
    return bool(least >= 0 and len(f"{least:.0f}") < len(f"{first:.0f}"))


def _text_of(source: Source, keys: list[str]) -> pl.DataFrame:
    return pl.concat(chunk.cells.select(keys) for chunk in source.filled_chunks())


class Originals:
    """The file's own text for columns that are held as floats, read when it is first needed."""

    def __init__(self, source: Source, cells: list[pl.Series], is_case: Flags) -> None:
        self._source, self._is_case = source, is_case
        self._samples = {
            str(place): x.head(10 * MAX_LEVELS)
            for place, x in enumerate(cells)
            if x.dtype.is_float()
        }
        self._lock = threading.Lock()  # columns are worked on side by side
        self._read: dict[str, pl.Series] = {}

    def __call__(self, place: int) -> pl.Series:
        with self._lock:
            if (key := str(place)) not in self._read:
                # One pass serves every column that could be asked for as a category.
                few = [x for x, sample in self._samples.items() if sample.n_unique() <= MAX_LEVELS]
                cells = _text_of(self._source, list({key, *few} - self._read.keys()))
                self._read |= cells.filter(self._is_case).to_dict()
        return self._read[key]
