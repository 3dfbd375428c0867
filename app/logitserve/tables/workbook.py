"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from logitserve.errors import LogitserveError, listed, quoted
from logitserve.model.text import GAP_WORDS, fold, number_text
from logitserve.tables.layout import HEAD_ROWS, HeadRow, find_layout
from logitserve.tables.marks import Marks, find_marks
from logitserve.tables.source import Chunk, ReadOptions, Source, text_frame

MAX_UNPACKED_BYTES = 2 * 2**30
MAX_SHEET_CELLS = 50_000_000


def open_workbook(path: Path, options: ReadOptions) -> Source:
    try:
        _check_size(path)
        with path.open("rb") as stream:
            sheet, notes = _choose_sheet(
                CalamineWorkbook.from_filelike(stream), path, options.sheet
            )
    except (CalamineError, zipfile.BadZipFile) as error:
        raise LogitserveError(
            f"{path.name} cannot be read as a workbook ({error}).\n"
            "Save it again as .xlsx, with no password, or as CSV UTF-8."
        ) from error
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    first_rows = (list(map(_cell_text, row)) for row in values[:HEAD_ROWS])
    head = [HeadRow(number, number, cells) for number, cells in enumerate(first_rows, 1)]
    layout = find_layout(head, path.name, options.header)
    start = layout.first_line - 1
    first_cells = chain.from_iterable(values[start : start + HEAD_ROWS])
    marks = find_marks((x for x in first_cells if isinstance(x, str)), "\t", options.decimal)
    decimal = "." if marks.beside_point == "." else ","
    if decimal == ",":
        # Text cells have decimal commas, so the cells held as numbers must be written alike.
        marks = Marks(",", ",", marks.declared)
    rows = [[_cell_text(cell, decimal) for cell in row] for row in values[start:]]
    chunk = Chunk(text_frame(rows, layout.width), np.arange(start, len(values)) + 1, layout.faults)
    return Source(
        label=path.name,
        unit="row",
        header=layout.header,
        width=layout.width,
        marks=marks,
        notes=notes + layout.notes,
        chunks=lambda _: iter([chunk]),
    )


def _cell_text(value: object, decimal: str = ".") -> str:
    if isinstance(value, float):
        return number_text(value).replace(".", decimal)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, CellError):
        return value.value if value.value.casefold() in GAP_WORDS else "#N/A"
    return str(value)


def _check_size(path: Path) -> None:
    """A sheet is read whole, up to its last used cell, so look at its size first."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise LogitserveError(
                f"{path.name} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB, the limit for a "
                "workbook.\nSave the sheet as CSV UTF-8."
            )
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/s")):
            with archive.open(name) as sheet:
                corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', sheet.read(4096))
            if corner and _column_number(corner[1]) * int(corner[2]) > MAX_SHEET_CELLS:
                raise LogitserveError(
                    f"{path.name} has a sheet that reaches {(corner[1] + corner[2]).decode()}"
                    f", beyond the limit of {MAX_SHEET_CELLS:,} cells.\n"
                    "Delete the unused rows and columns, or save the sheet as CSV UTF-8."
                )


def _column_number(letters: Iterable[int]) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(list(letters))))


def _choose_sheet(
    workbook: CalamineWorkbook, path: Path, wanted: str | None
) -> tuple[CalamineSheet, list[str]]:
    read = partial(workbook.get_sheet_by_name, load_merged_cells=False)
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
