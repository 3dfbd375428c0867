"""A table of cases, from a file or a frame."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from logitserve.errors import LogitserveError, counted, listed, quoted
from logitserve.model.numerics import Flags, Integers
from logitserve.model.text import fold, tidy
from logitserve.tables.column import Column
from logitserve.tables.footers import find_footers, find_repeated_headers
from logitserve.tables.formats import open_file
from logitserve.tables.frames import open_frame
from logitserve.tables.gathering import Originals, gather
from logitserve.tables.numbers import plain_numbers
from logitserve.tables.source import Damage, Gaps, ReadOptions, Shortcuts, Source, is_blank

_MOST_SKIPS_NAMED = 20


@dataclass(frozen=True)
class Table:
    """`columns` hold the cases only. `is_case` places them among the rows that are not blank."""

    source: Source
    columns: list[Column]
    is_case: Flags
    skipped: dict[int, str]  # what each other row is, by row of `is_case`
    damaged: dict[int, Damage]  # by case
    notices: list[str]

    def __len__(self) -> int:
        return len(self.is_case) - len(self.skipped)

    @property
    def label(self) -> str:
        return self.source.label

    @cached_property
    def _by_name(self) -> dict[Callable[[str], str], dict[str, list[Column]]]:
        found: dict[Callable[[str], str], dict[str, list[Column]]] = {}
        for key, column in product((tidy, fold, _loosely), self.columns):
            found.setdefault(key, {}).setdefault(key(column.name), []).append(column)
        return found

    def look_up(self, name: str) -> Column | None:
        """By name: exact, else in any letter case, else with any spaces and underscores."""
        for key, columns in self._by_name.items():
            matches = columns.get(key(name), [])
            if len(matches) > 1:
                raise LogitserveError(
                    f"{self.label} has {len(matches)} columns called {quoted(name)}.\n"
                    "Rename or remove all but one."
                )
            if matches:
                return matches[0]
        return None

    def find(self, name: str, asked_by: str) -> Column:
        if column := self.look_up(name):
            return column
        if self.source.header is None:
            remedy = "No header was found: give the names with --names, or its line with --header."
        else:
            remedy = "Correct the name, or give the header's line with --header."
        raise LogitserveError(
            f"{self.label} has no column {quoted(name)}, which {asked_by} names.\n"
            f"Its columns are {listed((column.name for column in self.columns), 40)}.\n{remedy}"
        )

    def require_whole_rows(self) -> None:
        for row, (cause, remedy) in self.damaged.items():
            where = f"{self.label}, {self.source.unit} {self.columns[0].lines[row]}"
            raise LogitserveError(f"{where}: {cause}.\n{remedy}.")


def read_table(data: object, options: ReadOptions) -> Table:
    is_path = isinstance(data, str | os.PathLike)
    source = open_file(Path(data), options) if is_path else open_frame(data, options)  # type: ignore[arg-type]
    gathered = gather(source)
    lines = gathered.lines
    columns = _name_columns(source, gathered.cells, lines, options)
    if not columns:
        raise LogitserveError(f"{source.label} has no values. Export the table again.")
    skipped = find_footers(columns, find_repeated_headers(columns))
    is_case = np.ones(len(lines), bool)
    is_case[list(skipped)] = False
    notices = source.notices + [
        f"Skipped {source.unit} {lines[row]}: {what}."
        for row, what in sorted(skipped.items())[:_MOST_SKIPS_NAMED]
    ]
    if len(skipped) > _MOST_SKIPS_NAMED:
        notices.append(f"Skipped {counted(len(skipped) - _MOST_SKIPS_NAMED, 'more such row')}.")
    cells = gathered.cells
    if skipped:
        lines, kept = lines[is_case], pl.DataFrame(cells).filter(is_case)
        if not len(lines):
            raise LogitserveError(f"{source.label} has no rows of data. Export the table again.")
        cells = kept.with_columns(plain_numbers(kept, source.marks).values()).get_columns()
    originals = Originals(source, cells, is_case)
    columns = [replace(x, cells=cells[x.place], lines=lines, originals=originals) for x in columns]
    rows = np.isin(lines, list(gathered.damaged)).nonzero()[0].tolist() if gathered.damaged else []
    damaged = {row: gathered.damaged[lines[row]] for row in rows}
    return _with_gaps(Table(source, columns, is_case, skipped, damaged, notices), options.gaps)


def read_every_row(frame: object, names: Collection[str], options: ReadOptions) -> Table:
    """A frame's columns of these names, with no row skipped, so that answers line up with it."""
    keys = set(map(_loosely, names))
    source = open_frame(frame, options, lambda name: _loosely(name) in keys)
    [chunk] = source.chunks(Shortcuts())
    numbers = plain_numbers(chunk.cells, source.marks)
    cells = [numbers.get(column.name, column) for column in chunk.cells]
    columns = [
        replace(column, originals=chunk.cells.to_series)
        for column in _name_columns(source, cells, chunk.lines, options)
    ]
    return Table(source, columns, np.ones(len(chunk.lines), bool), {}, {}, [])


def _loosely(name: str) -> str:
    return re.sub(r"[ _.'-]", "", fold(name))


def _name_columns(
    source: Source, cells: list[pl.Series], lines: Integers, options: ReadOptions
) -> list[Column]:
    header = [re.sub(r"^'(.*)'$", r"\1", tidy(x)) for x in source.header or [""] * source.width]
    places = [p for p, name in enumerate(header) if name or not is_blank(cells[p]).all()]
    if options.names is not None:
        if len(options.names) != len(places):
            raise LogitserveError(
                f"--names gives {counted(len(options.names), 'name')}, and {source.label} has "
                f"{counted(len(places), 'column')}.\nGive one name for each column."
            )
        names = headings = [tidy(name) for name in options.names]
    elif source.header is None:
        names = headings = [f"x{number}" for number in range(1, len(places) + 1)]
    else:
        names = [header[place] for place in places]
        headings = [source.header[place] if header[place] else "" for place in places]
    return [
        Column(name or f"column {place + 1}", place, heading, cells[place], lines, source)
        for name, heading, place in zip(names, headings, places, strict=True)
    ]


def _with_gaps(table: Table, gaps: Gaps) -> Table:
    if isinstance(gaps, Mapping):
        pairs = [(str(name), word) for name, words in gaps.items() for word in _texts(words)]
    else:
        pairs = [item.rpartition("=")[::2] for item in _texts(gaps)]
    places = [(table.find(name, "--gaps").place if name else None, word) for name, word in pairs]
    columns = [
        column.with_gaps([word for place, word in places if place in (None, column.place)])
        for column in table.columns
    ]
    return replace(table, columns=columns)


def _texts(values: object) -> list[str]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return list(map(str, values))
    return [str(values)]
