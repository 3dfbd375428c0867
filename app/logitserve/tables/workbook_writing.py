"""A table as an .xlsx sheet, in which each cell keeps its type."""

import datetime as dt
import io
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from logitserve.errors import LogitserveError, quoted
from logitserve.model.numerics import Floats
from logitserve.tables.column import Column
from logitserve.tables.writing import Widened

_EXCEL_ROWS = 2**20 - 1
_EXCEL_CHARACTERS = 2**15 - 1
_EXCEL_DIGITS = 15
_FIRST_DAY = dt.date(1900, 3, 1)  # before it, Excel's calendar is wrong
_AS_CSV = "Give --out a .csv name."

_BARE_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)([.,][0-9]+)*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_TIME_FORMATS = {
    dt.date: "yyyy-mm-dd",
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}


def write_workbook(widened: Widened, stream: BinaryIO) -> None:
    if len(widened.table.is_case) > _EXCEL_ROWS:
        raise LogitserveError(f"A sheet holds {_EXCEL_ROWS:,} rows. {_AS_CSV}")
    header, packed = widened.header(), io.BytesIO()
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = Workbook(packed, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet = _Sheet(book)
        try:
            sheet.append([(name, None) for name in header], header, "The header")
            for where, cells in _rows(widened):
                sheet.append(cells, header, where)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            sheet.release()
    stream.write(packed.getvalue())


def _rows(widened: Widened) -> Iterator[tuple[str, list[tuple[Any, str | None]]]]:
    """Where each row came from, and each of its cells as a value and a number format."""
    source, columns = widened.table.source, widened.table.columns
    if source.typed_row is None:
        whole = pl.concat(chunk.cells for chunk in source.filled_chunks())
        numbers = iter(np.column_stack([_numbers(x, whole.to_series(x.place)) for x in columns]))
        del whole
    for chunk, added in widened.pieces():
        rows = zip(chunk.lines.tolist(), chunk.cells.iter_rows(), added.iter_rows(), strict=True)
        for line, texts, answers in rows:
            if source.typed_row is None:
                cells = list(map(_from_text, texts, next(numbers).tolist()))
            else:
                values = source.typed_row(line)
                cells = list(map(_from_value, texts, (values[x.place] for x in columns)))
            yield f"{source.label}, {source.unit} {line}", cells + [(x, None) for x in answers]


def _numbers(column: Column, text: pl.Series) -> Floats:
    """With the whole column in view, as that settles its decimal mark."""
    try:
        return replace(column, cells=text, lines=np.arange(len(text))).numbers().values
    except LogitserveError:
        return np.full(len(text), np.nan)


def _from_text(text: str | None, number: float) -> tuple[Any, str | None]:
    """A typed value where that loses nothing: 007 and a 16-digit ID stay text."""
    if text is None:
        return None, None
    if not math.isnan(number) and _BARE_NUMBER.fullmatch(text):
        digits = re.sub(r"\D", "", text)
        if len(digits.strip("0")) <= _EXCEL_DIGITS and abs(number) < 10**_EXCEL_DIGITS:
            decimals = len(digits) - len(str(int(abs(number))))
            return number, "0." + "0" * decimals if decimals > 0 and text.endswith("0") else None
    if _DATE.fullmatch(text):
        with suppress(ValueError):
            return _from_value(text, dt.date.fromisoformat(text))
    return {"TRUE": True, "FALSE": False}.get(text, text), None


def _from_value(text: object, value: object) -> tuple[Any, str | None]:
    """The value if a sheet can hold it, else its text."""
    if isinstance(value, float):
        return value if math.isfinite(value) else text and str(text), None
    if isinstance(value, int | Decimal) and -(10**_EXCEL_DIGITS) < value < 10**_EXCEL_DIGITS:
        return value, None
    too_early = isinstance(value, dt.date) and value.toordinal() < _FIRST_DAY.toordinal()
    if type(value) in _TIME_FORMATS and not (too_early or getattr(value, "tzinfo", None)):
        return value, _TIME_FORMATS[type(value)]
    return None if text is None else str(text), None


class _Sheet:
    def __init__(self, book: Any) -> None:
        self._book, self._sheet, self._row = book, book.add_worksheet("scored"), 0
        self._formats: dict[str | None, Any] = {None: None}
        self._sheet.freeze_panes(1, 0)

    def append(
        self, cells: Sequence[tuple[Any, str | None]], header: list[str], where: str
    ) -> None:
        for place, (value, form) in enumerate(cells):
            if isinstance(value, str):
                if len(value) > _EXCEL_CHARACTERS:
                    raise LogitserveError(
                        f"{where}, column {quoted(header[place])}: a cell has {len(value):,} "
                        f"characters, and Excel holds {_EXCEL_CHARACTERS:,}.\n{_AS_CSV}"
                    )
                self._sheet.write_string(self._row, place, value)
            elif value is not None:
                if form not in self._formats:
                    self._formats[form] = self._book.add_format({"num_format": form})
                if form and not isinstance(value, float):
                    self._sheet.set_column(place, place, len(form) + 1)  # or Excel shows ####
                self._sheet.write(self._row, place, value, self._formats[form])
        self._row += 1

    def release(self) -> None:
        """Close the sheet's temporary file, which a failure leaves open."""
        with suppress(OSError):
            self._sheet.row_data_fh.close()
