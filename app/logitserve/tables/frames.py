"""pandas and polars frames, and Parquet files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from logitserve.errors import LogitserveError, printable
from logitserve.tables.layout import HEAD_ROWS
from logitserve.tables.marks import typed_marks, with_mark
from logitserve.tables.source import MAX_COLUMNS, Chunk, ReadOptions, Shortcuts, Source

MAX_PARQUET_CELLS = 10**9
_EXACT_WHOLE = 2**53  # beyond it, a float drops a code's last digits


def open_frame(
    frame: Any, options: ReadOptions, wanted: Callable[[str], bool] = lambda _name: True
) -> Source:
    """`wanted` chooses columns by name, so that the others cost nothing."""
    is_polars = isinstance(frame, pl.DataFrame)
    if not (is_polars or (hasattr(frame, "iloc") and hasattr(frame, "columns"))):
        raise LogitserveError("Give the path of a file, or a pandas or polars data frame.")
    names = {place: str(name) for place, name in enumerate(frame.columns) if wanted(str(name))}
    columns = [frame.to_series(place) if is_polars else frame.iloc[:, place] for place in names]
    worded = (x for x in columns if not (x.dtype.is_numeric() if is_polars else _is_numeric(x)))
    marks = typed_marks((y for x in worded for y in x.head(HEAD_ROWS).to_list()), options.decimal)
    typed = columns if is_polars else (_from_pandas(x, marks.beside_point) for x in columns)
    cells = pl.DataFrame({str(place): _as_cells(column) for place, column in enumerate(typed)})
    chunk = Chunk(cells.fill_nan(None), np.arange(len(frame)))
    header = list(names.values())
    source = Source("the data frame", "row", header, len(names), marks, [], lambda _: iter([chunk]))
    return replace(source, categories={at for at, x in enumerate(columns) if _is_categorical(x)})


def open_parquet(path: Path, options: ReadOptions) -> Source:
    try:
        with path.open("rb") as stream:
            scan = pl.scan_parquet(stream)
            width, height = len(scan.collect_schema()), scan.select(pl.len()).collect().item()
            if width > MAX_COLUMNS or width * height > MAX_PARQUET_CELLS:
                raise LogitserveError(
                    f"{path.name} has more than {MAX_COLUMNS:,} columns or {MAX_PARQUET_CELLS:,} "
                    "cells, the limit.\nKeep only the columns you need, or a sample of the rows."
                )
            frame = scan.collect()
            frame = frame.with_columns(_widened(x) for x in frame if x.dtype.is_float())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise LogitserveError(
            f"{path.name} cannot be read as Parquet ({printable(str(error))}).\nExport it again."
        ) from error
    source = open_frame(frame, options)
    chunk = replace(next(source.chunks(Shortcuts())), lines=np.arange(1, height + 1))

    def typed_row(line: int) -> Sequence[object]:
        return frame.row(line - 1)

    return replace(source, label=path.name, chunks=lambda _: iter([chunk]), typed_row=typed_row)


def _is_numeric(series: Any) -> bool:
    return series.dtype.kind in "fiu"


def _is_categorical(series: Any) -> bool:
    if isinstance(series, pl.Series):
        return isinstance(series.dtype, pl.Categorical | pl.Enum)
    return bool(series.dtype.name == "category")


def _widened(numbers: pl.Series) -> pl.Series:
    """A 32-bit 3.9 must be the 3.9 of --bounds, --gaps and other files, and not 3.9000001."""
    if numbers.dtype == pl.Float64:
        return numbers
    return numbers.cast(pl.String).cast(pl.Float64)


def _from_pandas(series: Any, mark: str | None) -> pl.Series:
    if _is_numeric(series):
        if series.dtype.kind == "f" and series.dtype.itemsize == 4:
            return pl.Series(series.to_numpy(dtype=np.float32, na_value=np.nan))
        numbers = series.to_numpy(dtype=float, na_value=np.nan)
        if series.dtype.kind == "f" or not (abs(numbers) >= _EXACT_WHOLE).any():
            return pl.Series(numbers)
    try:
        codes, values = series.factorize()
    except TypeError:  # cells that cannot be compared, like lists
        codes, values = series.map(str, na_action="ignore").factorize()
    texts = [with_mark(value, mark) for value in values]
    return pl.Series([*texts, None], dtype=pl.String).gather(codes)


def _as_cells(column: pl.Series) -> pl.Series:
    """Numbers stay numbers, and all else becomes the text that a file would hold."""
    if column.dtype.is_float():
        return _widened(column)
    if column.dtype.is_numeric() and not (column.cast(pl.Float64).abs() >= _EXACT_WHOLE).any():
        return column
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration, pl.Binary):
        return pl.Series([None if x is None else str(x) for x in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)
