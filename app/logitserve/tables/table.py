"""A table of cases, from a file or a frame."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from logitserve.errors import LogitserveError, counted, listed, quoted
from logitserve.model.numerics import Flags, Integers
from logitserve.model.text import fold, tidy
from logitserve.progress import progress
from logitserve.tables.column import Column
from logitserve.tables.delimited import open_delimited
from logitserve.tables.footers import find_footers
from logitserve.tables.frames import open_frame
from logitserve.tables.numbers import plain_numbers
from logitserve.tables.source import Chunk, ReadOptions, Source

MAX_FILE_BYTES = 8 * 2**30
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Table:
    """`columns` hold the cases only. `is_case` places them among the rows that are not blank."""

    source: Source
    columns: list[Column]
    is_case: Flags
    footers: dict[int, str]  # by row of `is_case`
    faults: dict[int, str]  # by case
    notes: list[str]

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    @property
    def label(self) -> str:
        return self.source.label

    def look_up(self, name: str) -> Column | None:
        """By name: exact, else in any letter case, else with any spaces and underscores."""
        for key in (tidy, fold, lambda text: re.sub(r"[ _.-]", "", fold(text))):
            wanted = key(name)
            matches = [column for column in self.columns if key(column.name) == wanted]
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
        for row, fault in self.faults.items():
            cause, remedy = fault.split("\n")
            where = f"{self.label}, {self.source.unit} {self.columns[0].lines[row]}"
            raise LogitserveError(f"{where}: {cause}.\n{remedy}.")

    def as_written(self, column: Column) -> Column:
        """The column with the file's own text, in which a blank differs from an NA."""
        if column.is_text:
            return column
        pieces = [chunk.cells[str(column.place)] for chunk in filled_chunks(self.source)]
        return replace(column, cells=pl.concat(pieces).filter(pl.Series(self.is_case)))


def read_table(data: object, options: ReadOptions) -> Table:
    source = (
        _open_file(Path(data), options) if isinstance(data, str | os.PathLike) else open_frame(data)
    )
    cells, lines, faults = _gather(source)
    columns = _name_columns(source, cells, lines, options)
    footers = find_footers(columns)
    is_case = np.ones(len(lines), bool)
    is_case[list(footers)] = False
    notes = source.notes + [
        f"Skipped {source.unit} {lines[row]}: {what}." for row, what in sorted(footers.items())[:20]
    ]
    if len(footers) > 20:
        notes.append(f"Skipped {counted(len(footers) - 20, 'more totals row')}.")
    if footers:
        lines, keep = lines[is_case], pl.Series(is_case)
        columns = [replace(x, cells=x.cells.filter(keep), lines=lines) for x in columns]
    rows = np.isin(lines, list(faults)).nonzero()[0].tolist() if faults else []
    return Table(source, columns, is_case, footers, {r: faults[lines[r]] for r in rows}, notes)


def _open_file(path: Path, options: ReadOptions) -> Source:
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise LogitserveError(f"{path} is not a file. Give a saved CSV, text or .xlsx file.")
        with path.open("rb") as stream:
            signature = stream.read(4)
    except OSError as error:
        raise LogitserveError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if size > MAX_FILE_BYTES:
        raise LogitserveError(
            f"{path.name} is larger than {MAX_FILE_BYTES >> 30} GiB, the limit.\n"
            "Keep only the columns you need, or a sample of the rows."
        )
    if signature in _WORKBOOK_SIGNATURES:
        from logitserve.tables.workbook import open_workbook

        return open_workbook(path, options)
    if options.sheet is not None:
        raise LogitserveError(f"{path.name} is not a workbook. Leave out --sheet.")
    return open_delimited(path, options)


def filled_chunks(source: Source, numeric: Collection[str] = ()) -> Iterator[Chunk]:
    """The source's rows, without those that are blank."""
    for chunk in source.chunks(numeric):
        blank = np.ones(len(chunk.lines), bool)
        for cells in chunk.cells:
            if not (blank := blank & _is_blank(cells).to_numpy()).any():
                yield chunk
                break
        else:
            yield replace(chunk, cells=chunk.cells.filter(~blank), lines=chunk.lines[~blank])


def _is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.is_null()
    return (cells.str.strip_chars() == "").fill_null(True)


def _gather(source: Source) -> tuple[list[pl.Series], Integers, dict[int, str]]:
    pieces: dict[str, list[pl.Series]] = {str(place): [] for place in range(source.width)}
    faults: dict[int, str] = {}
    bare: list[str] = []
    numeric, lines = list(pieces), []
    with progress(f"Reading {source.label}", "rows") as advance:
        for chunk in filled_chunks(source, bare):
            numbers = plain_numbers(chunk.cells.select(numeric), source.marks)
            numeric = list(numbers)
            # After the first chunk, the reader can parse these at once, which is quicker.
            bare[:] = numeric if source.marks.beside_point == "." else []
            for key, column in pieces.items():
                column.append(numbers.get(key, chunk.cells[key]))
            lines.append(chunk.lines)
            faults |= chunk.faults
            advance(len(chunk.lines))
    if not sum(map(len, lines)):
        raise LogitserveError(f"{source.label} has no rows of data. Export the table again.")
    # Text that turned up late in a column: its earlier cells are needed as they were written.
    if mixed := [key for key, parts in pieces.items() if parts[0].dtype != parts[-1].dtype]:
        again = pl.concat(chunk.cells.select(mixed) for chunk in filled_chunks(source))
        pieces |= {key: [again[key]] for key in mixed}
    return [pl.concat(parts) for parts in pieces.values()], np.concatenate(lines), faults


def _name_columns(
    source: Source, cells: list[pl.Series], lines: Integers, options: ReadOptions
) -> list[Column]:
    header = [tidy(name) for name in source.header or [""] * source.width]
    places = [p for p, name in enumerate(header) if name or not _is_blank(cells[p]).all()]
    if not places:
        raise LogitserveError(f"{source.label} has no values. Export the table again.")
    if options.names is not None:
        if len(options.names) != len(places):
            raise LogitserveError(
                f"--names gives {counted(len(options.names), 'name')}, and {source.label} has "
                f"{counted(len(places), 'column')}.\nGive one name for each column."
            )
        names = [tidy(name) for name in options.names]
    elif source.header is None:
        names = [f"x{number}" for number in range(1, len(places) + 1)]
    else:
        names = [header[place] for place in places]
    return [
        Column(name or f"column {place + 1}", place, bool(name), cells[place], lines, source)
        for name, place in zip(names, places, strict=True)
    ]
