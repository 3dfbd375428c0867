"""A table written out again: the file's own cells, and new columns beside them."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

import polars as pl

from logitserve.files import replacing
from logitserve.model.text import fold
from logitserve.parallel import ahead
from logitserve.progress import progress
from logitserve.tables.source import Chunk
from logitserve.tables.table import Table

_PIECE_CELLS = 2**19
# Our separator, and the others at which a spreadsheet may split such a file.
_DIALECTS = {".csv": (",", ";"), ".tsv": ("\t", ",;"), ".txt": (",", "\t;")}
_SIGN, _RUNS = r"+\-\uff0b\uff0d", r"=@\uff1d\uff20"
_FORMULA = rf"^[\t\r]|^\s*[{_SIGN}{_RUNS}]"
_SIGNED_NUMBER = r"^ *[+-]([0-9.,]*[0-9][.,]?([eE][+-]?[0-9]+)?%?)? *$"


@dataclass(frozen=True)
class Widened:
    table: Table
    # The new columns for a stretch of the rows that are not blank. They are made a stretch at a
    # time, as notes can take far more memory than the table.
    added: Callable[[slice], pl.DataFrame]

    def new_names(self) -> dict[str, str]:
        """A new column's name gets a number if the file has such a column already."""
        taken, names = {fold(column.name) for column in self.table.columns}, {}
        for name in self.added(slice(0, 0)).columns:
            choices = chain([name], (f"{name}_{number}" for number in count(2)))
            names[name] = next(choice for choice in choices if choice not in taken)
        return names

    def header(self) -> list[str]:
        return [*(column.heading for column in self.table.columns), *self.new_names().values()]

    def pieces(self) -> Iterator[tuple[Chunk, pl.DataFrame]]:
        """The file's cells, and the new ones for the same rows."""
        table, done = self.table, 0
        keys = [str(column.place) for column in table.columns]
        size = _PIECE_CELLS // len(keys)
        with progress("Writing", "rows", len(table.is_case)) as advance:
            for chunk in table.source.filled_chunks():
                for start in range(0, len(chunk.lines), size):
                    rows = slice(start, start + size)
                    cells = chunk.cells[rows].select(keys)
                    yield (
                        Chunk(cells, chunk.lines[rows]),
                        self.added(slice(done, done + len(cells))),
                    )
                    done += len(cells)
                    advance(len(cells))


def _as_text(cells: pl.Expr, splits: str) -> pl.Expr:
    """An apostrophe before what a spreadsheet would run as a formula."""
    runs = cells.str.contains(_FORMULA) & ~cells.str.contains(_SIGNED_NUMBER)
    # One that splits lines at another mark than ours takes no notice of our quotes.
    ends = rf"{splits}\r\n"
    formula = rf"[{_RUNS}]|[{_SIGN}][0-9., %]*[^0-9., %{ends}]"
    within = rf'([{ends}])(["\s--[{ends}]]*(?:{formula}))'
    guarded = pl.when(runs).then("'" + cells).otherwise(cells)
    return guarded.str.replace_all(within, "${1}'${2}").name.keep()


def write_delimited(widened: Widened, stream: BinaryIO, suffix: str = ".csv") -> None:
    separator, splits = _DIALECTS[suffix]

    def as_lines(frame: pl.DataFrame, unchecked: list[str]) -> memoryview:
        text = io.BytesIO()  # so that a failure to write is Python's own error
        frame = frame.with_columns(_as_text(pl.col(unchecked), splits))
        frame.write_csv(text, include_header=False, separator=separator)
        return text.getbuffer()

    header = pl.DataFrame([[name or None for name in widened.header()]], orient="row")
    unchecked = [
        str(column.place)
        for column in widened.table.columns
        if column.is_text or not column.cells.is_finite().all()
    ]
    body = (
        as_lines(chunk.cells.hstack(added), [*unchecked, "note"])
        for chunk, added in ahead(widened.pieces())
    )
    for text in chain([as_lines(header.cast(pl.String), header.columns)], ahead(body)):
        while text:  # unbuffered standard output may take only a part
            text = text[stream.write(text) :]


def write_file(widened: Widened, path: Path) -> None:
    suffix = path.suffix.lower()
    with replacing(path) as stream:
        if suffix == ".xlsx":
            from logitserve.tables.workbook_writing import write_workbook

            write_workbook(widened, stream)
        else:
            write_delimited(widened, stream, suffix)
