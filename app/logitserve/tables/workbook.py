"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, count, product
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from logitserve.errors import LogitserveError, counted, listed, quoted
from logitserve.model.text import GAP_WORDS, fold
from logitserve.tables.layout import HEAD_ROWS, HeadRow, find_layout
from logitserve.tables.marks import typed_marks, with_mark
from logitserve.tables.sheet_xml import Unseen, column_number, look_into
from logitserve.tables.source import Chunk, Damage, ReadOptions, Shortcuts, Source

MAX_UNPACKED_BYTES = 2 * 2**30
MAX_SHEET_CELLS = 50_000_000
_CHUNK_ROWS = 5000

Rows: TypeAlias = list[list[Any]]

_UNWORKED = Damage(
    "a formula whose value the workbook has not saved",
    "Open the workbook in Excel or LibreOffice, and save it",
)


def open_workbook(path: Path, options: ReadOptions) -> Source:
    try:
        with path.open("rb") as stream:
            sheet, unseen, notices = _read_sheet(stream, path, options.sheet)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise LogitserveError(
            f"{path.name} cannot be read as a workbook ({error}).\n"
            "Save it again as .xlsx, with no password, or as CSV UTF-8."
        ) from error
    values: Rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    _show_formulas(values, unseen.formulas)
    blocks = _merged_blocks(sheet, values)
    for rows, columns in blocks:  # only down, for now: a heading over two columns names neither
        _fill(values, rows, columns[:1])
    first_rows = (list(map(_cell_text, row)) for row in values[:HEAD_ROWS])
    head = [HeadRow(number, number, cells) for number, cells in enumerate(first_rows, 1)]
    layout = find_layout(head, path.name, options.header)
    start = layout.first_line - 1
    for rows, columns in blocks:
        if rows[0] >= start:
            _fill(values, rows, columns)
    marks = typed_marks(chain.from_iterable(values[start : start + HEAD_ROWS]), options.decimal)
    damaged = layout.damaged | {row + 1: _UNWORKED for row, _ in unseen.formulas}
    hidden = sum(
        start <= row < len(values) and values[row].count("") < len(values[row])
        for row in unseen.hidden_rows
    )
    if hidden:
        notices.append(
            f"Used {counted(hidden, 'hidden row')}. To leave out what a filter hides, copy the "
            "visible rows to a new sheet."
        )
    return Source(
        label=path.name,
        unit="row",
        header=layout.header,
        width=layout.width,
        marks=marks,
        notices=notices + layout.notices,
        chunks=_Body(values, start, marks.beside_point, damaged).chunks,
        typed_row=lambda line: values[line - 1],
    )


class _Body:
    """The rows below the header. A number is written as text only if that is asked for."""

    def __init__(
        self, values: Rows, start: int, mark: str | None, damaged: dict[int, Damage]
    ) -> None:
        self._values, self._start, self._mark, self._damaged = values, start, mark, damaged
        self._texts: dict[tuple[int, str], pl.Series] = {}

    def chunks(self, shortcuts: Shortcuts) -> Iterator[Chunk]:
        for first in range(self._start, len(self._values), _CHUNK_ROWS):
            rows = self._values[first : first + _CHUNK_ROWS]
            cells = {
                key: self._column(first, key, column, key in shortcuts.floats)
                for key, column in zip(map(str, count()), zip(*rows, strict=True), strict=False)
            }
            yield Chunk(pl.DataFrame(cells), np.arange(len(rows)) + first + 1, self._damaged)

    def _column(self, first: int, key: str, cells: Sequence[Any], as_floats: bool) -> pl.Series:
        if as_floats and all(type(cell) is float or cell == "" for cell in cells):
            return pl.Series([None if cell == "" else cell for cell in cells], dtype=pl.Float64)
        if (first, key) not in self._texts:
            texts = [x if type(x) is str else _cell_text(x, self._mark) for x in cells]
            self._texts[first, key] = pl.Series([x or None for x in texts], dtype=pl.String)
        return self._texts[first, key]


def _read_sheet(
    stream: BinaryIO, path: Path, wanted: str | None
) -> tuple[CalamineSheet, Unseen, list[str]]:
    archive = zipfile.ZipFile(stream) if zipfile.is_zipfile(stream) else None
    if archive:
        _check_size(archive, path)
    stream.seek(0)
    sheet, notices = _choose_sheet(CalamineWorkbook.from_filelike(stream), path, wanted)
    return sheet, look_into(archive, sheet.name) if archive else Unseen(), notices


def _show_formulas(values: Rows, formulas: dict[tuple[int, int], str]) -> None:
    """Put each formula's text in its cell, which would pass for a gap if it stayed empty."""
    if not formulas:
        return
    height, width = (max(places) + 1 for places in zip(*formulas, strict=True))
    height, width = max(height, len(values)), max(width, len(values[0]) if values else 0)
    if height * width > MAX_SHEET_CELLS:
        raise LogitserveError(f"The sheet has {_UNWORKED.cause}.\n{_UNWORKED.remedy}.")
    values += [[] for _ in range(height - len(values))]
    for cells in values:
        cells += [""] * (width - len(cells))
    for (row, place), formula in formulas.items():
        values[row][place] = formula


def _merged_blocks(sheet: CalamineSheet, values: Rows) -> list[tuple[range, range]]:
    """The rows and columns of merged cells, apart from titles and footnotes, which stand alone."""
    try:
        corners = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []
    blocks = []
    for (top, left), (bottom, right) in corners:
        rows = range(len(values))[top : bottom + 1]
        if rows and left < len(first := values[top]) and first.count("") < len(first) - 1:
            blocks.append((rows, range(len(first))[left : right + 1]))
    return blocks


def _fill(values: Rows, rows: range, columns: range) -> None:
    for row, place in product(rows, columns):
        values[row][place] = values[rows[0]][columns[0]]


def _cell_text(value: object, mark: str | None = ".") -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, CellError):
        return value.value if value.value.casefold() in GAP_WORDS else "#N/A"
    return with_mark(value, mark)


def _check_size(archive: zipfile.ZipFile, path: Path) -> None:
    """A sheet is read whole, up to its last used cell, so look at its size first."""
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise LogitserveError(
            f"{path.name} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB, the limit for a "
            "workbook.\nSave the sheet as CSV UTF-8."
        )
    for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/s")):
        with archive.open(name) as sheet:
            corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', sheet.read(4096))
        if corner and column_number(corner[1]) * int(corner[2]) > MAX_SHEET_CELLS:
            raise LogitserveError(
                f"{path.name} has a sheet that reaches {(corner[1] + corner[2]).decode()}, "
                f"beyond the limit of {MAX_SHEET_CELLS:,} cells.\n"
                "Delete the unused rows and columns, or save the sheet as CSV UTF-8."
            )


def _choose_sheet(
    workbook: CalamineWorkbook, path: Path, wanted: str | None
) -> tuple[CalamineSheet, list[str]]:
    read = partial(workbook.get_sheet_by_name, load_merged_cells=True)
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        for sheet in sheets:
            if fold(sheet.name) == fold(wanted):
                return read(sheet.name), []
        raise LogitserveError(
            f"{path.name} has no sheet {quoted(wanted)}.\n"
            f"Give --sheet one of {listed(sheet.name for sheet in sheets)}."
        )
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    filled = [sheet for sheet in map(read, visible) if sheet.height]
    tables = [sheet for sheet in filled if sheet.height > 2 and sheet.width > 1] or filled
    if not tables:
        raise LogitserveError(f"{path.name} is empty. Export the table again.")
    if len(tables) > 1:
        raise LogitserveError(
            f"{path.name} has a table on several sheets: {listed(sheet.name for sheet in tables)}."
            "\nChoose one with --sheet."
        )
    return tables[0], [f"Read the sheet {quoted(tables[0].name)}."] * (len(filled) > 1)
