"""A table written out again: the file's own cells, and new columns beside them."""

import io
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO, Literal

import polars as pl

from logitserve.files import replacing
from logitserve.model.text import fold
from logitserve.parallel import ahead
from logitserve.progress import progress
from logitserve.tables.column import Column
from logitserve.tables.source import WHOLE_LINE, Chunk, Shortcuts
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
    # The new columns for a stretch of the rows that are not blank, or for as much of its start as
    # is worth holding at once.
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

    def pieces(self, shortcuts: Shortcuts | None = None) -> Iterator[tuple[Chunk, pl.DataFrame]]:
        """The file's cells, and the new ones for the same rows."""
        table, done = self.table, 0
        size = _PIECE_CELLS // len(table.columns)
        unused = set(map(str, range(table.source.width))) - {str(x.place) for x in table.columns}
        with progress("Writing", "rows", len(table.is_case)) as advance:
            for chunk in table.source.filled_chunks(shortcuts):
                cells, lines = chunk.cells.drop(unused), chunk.lines
                while len(lines):
                    added = self.added(slice(done, done + min(size, len(lines))))
                    taken = len(added)
                    yield Chunk(cells[:taken], lines[:taken]), added
                    cells, lines, done = cells[taken:], lines[taken:], done + taken
                    advance(taken)


def _as_text(cells: pl.Expr, splits: str) -> pl.Expr:
    """An apostrophe before what a spreadsheet would run as a formula."""
    runs = cells.str.contains(_FORMULA) & ~cells.str.contains(_SIGNED_NUMBER)
    # One that splits lines at another mark than ours takes no notice of our quotes.
    ends = rf"{splits}\r\n"
    formula = rf"[{_RUNS}]|[{_SIGN}][0-9., %]*[^0-9., %{ends}]"
    within = rf'([{ends}])(["\s--[{ends}]]*(?:{formula}))'
    guarded = pl.when(runs).then("'" + cells).otherwise(cells)
    return guarded.str.replace_all(within, "${1}'${2}").name.keep()


def _is_harmless(column: Column, splits: str) -> bool:
    if not column.is_text:
        return math.isfinite(column.cells.sum())  # "-inf" would run
    cells = pl.DataFrame({"cell": [*column.gap_cells]}, {"cell": pl.String})
    cells = cells.vstack(column.distinct.to_frame("cell"))
    return cells.equals(cells.select(_as_text(pl.all(), splits)))


def write_delimited(widened: Widened, stream: BinaryIO, suffix: str = ".csv") -> None:
    table, (separator, splits) = widened.table, _DIALECTS[suffix]
    risky = [str(x.place) for x in table.columns if not _is_harmless(x, splits)]
    # Lines that need no change are not taken apart only to be joined again.
    same_form = table.source.separator == separator and table.source.width == len(table.columns)
    shortcuts = Shortcuts(unsplit=table.columns[0].lines if same_form and not risky else None)

    def as_lines(cells: pl.DataFrame, added: pl.DataFrame) -> memoryview:
        unsplit = WHOLE_LINE in cells.columns
        checked = [] if unsplit else cells.columns if table.skipped else risky
        frame = cells.hstack(added).with_columns(_as_text(pl.col([*checked, "note"]), splits))
        if unsplit:
            frame = frame.with_columns(_in_quotes(pl.col("note"), separator))
        return _as_bytes(frame, separator, "never" if unsplit else "necessary")

    names = pl.DataFrame([[name or None for name in widened.header()]], orient="row")
    header = _as_bytes(names.select(_as_text(pl.all().cast(pl.String), splits)), separator)
    body = (as_lines(chunk.cells, added) for chunk, added in ahead(widened.pieces(shortcuts)))
    for text in chain([header], ahead(body)):
        while text:  # unbuffered standard output may take only a part
            text = text[stream.write(text) :]


def _in_quotes(cells: pl.Expr, separator: str) -> pl.Expr:
    quoted = '"' + cells.str.replace_all('"', '""', literal=True) + '"'
    needed = cells.str.contains(f'["\r\n{separator}]')
    return pl.when(needed).then(quoted).otherwise(cells).name.keep()


def _as_bytes(
    frame: pl.DataFrame, separator: str, quotes: Literal["necessary", "never"] = "necessary"
) -> memoryview:
    text = io.BytesIO()  # so that a failure to write is Python's own error
    frame.write_csv(text, include_header=False, separator=separator, quote_style=quotes)
    return text.getbuffer()


def write_file(widened: Widened, path: Path) -> None:
    suffix = path.suffix.lower()
    with replacing(path) as stream:
        if suffix == ".xlsx":
            from logitserve.tables.workbook_writing import write_workbook

            write_workbook(widened, stream)
        else:
            write_delimited(widened, stream, suffix)
