"""The scored table: the file's own cells, and the answers beside them."""

from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

import polars as pl

from logitserve.errors import LogitserveError
from logitserve.files import replacing
from logitserve.model.text import fold
from logitserve.parallel import ahead
from logitserve.progress import progress
from logitserve.tables.table import Table

_EXCEL_ROWS = 2**20 - 1
_FORMULA = r"^[\t\r]|^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]"
_SIGNED_NUMBER = r"^ *[+-]([0-9.,]*[0-9][.,]?([eE][+-]?[0-9]+)?%?)? *$"


def scored_header(table: Table, answers: pl.DataFrame) -> list[str]:
    """An answer's name gets a number if the file has such a column already."""
    names = [column.name if column.named else "" for column in table.columns]
    taken = set(map(fold, names))
    for name in answers.columns:
        choices = chain([name], (f"{name}_{number}" for number in count(2)))
        names.append(next(choice for choice in choices if choice not in taken))
    return names


def _joined(table: Table, answers: pl.DataFrame) -> Iterator[pl.DataFrame]:
    start = 0
    with progress("Writing", "rows", len(answers)) as advance:
        for chunk in table.source.filled_chunks():
            cells = chunk.cells.select(str(column.place) for column in table.columns)
            yield cells.hstack(answers.slice(start, len(cells)))
            start += len(cells)
            advance(len(cells))


def _as_text(cells: pl.Expr) -> pl.Expr:
    """An apostrophe before what a spreadsheet would run as a formula."""
    runs = cells.str.contains(_FORMULA) & ~cells.str.contains(_SIGNED_NUMBER)
    return pl.when(runs).then("'" + cells).otherwise(cells).name.keep()


def write_delimited(table: Table, answers: pl.DataFrame, stream: BinaryIO, separator: str) -> None:
    header = pl.DataFrame([[name or None for name in scored_header(table, answers)]], orient="row")
    header = header.cast(pl.String).select(_as_text(pl.all()))
    header.write_csv(stream, include_header=False, separator=separator)
    unchecked = [
        str(column.place)
        for column in table.columns
        if column.is_text or not column.cells.is_finite().all()
    ]
    for frame in ahead(_joined(table, answers)):
        frame = frame.with_columns(_as_text(pl.col(*unchecked, "note")))
        frame.write_csv(stream, include_header=False, separator=separator)


def _write_workbook(table: Table, answers: pl.DataFrame, stream: BinaryIO) -> None:
    from xlsxwriter import Workbook

    if len(answers) > _EXCEL_ROWS:
        raise LogitserveError(f"A sheet holds {_EXCEL_ROWS:,} rows. Give --out a .csv name.")
    with Workbook(stream, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet("scored")
        sheet.freeze_panes(1, 0)
        for place, name in enumerate(scored_header(table, answers)):
            sheet.write_string(0, place, name)
        row = 0
        for frame in _joined(table, answers):
            for cells in frame.iter_rows():
                row += 1
                for place, cell in enumerate(map(_workbook_value, cells)):
                    if isinstance(cell, str):
                        sheet.write_string(row, place, cell)
                    elif cell is not None:
                        sheet.write_number(row, place, cell)


def _workbook_value(cell: str | float | None) -> str | float | None:
    """A number where that loses nothing: 007 and a 16-digit ID stay text."""
    if not isinstance(cell, str):
        return cell
    try:
        value = float(cell)
    except ValueError:
        return cell
    digits = cell.rstrip("0").removesuffix(".") if "." in cell else cell
    return value if abs(value) < 1e15 and repr(value).removesuffix(".0") == digits else cell


def write_scored(table: Table, answers: pl.DataFrame, path: Path) -> None:
    suffix = path.suffix.lower()
    with replacing(path) as stream:
        if suffix == ".xlsx":
            _write_workbook(table, answers, stream)
        else:
            write_delimited(table, answers, stream, "\t" if suffix == ".tsv" else ",")
