"""pandas and polars frames."""

from typing import Any

import numpy as np
import polars as pl

from logitserve.errors import LogitserveError
from logitserve.tables.marks import Marks
from logitserve.tables.source import Chunk, Source


def open_frame(frame: Any) -> Source:
    if isinstance(frame, pl.DataFrame):
        columns = frame.get_columns()
    elif hasattr(frame, "iloc") and hasattr(frame, "columns"):
        columns = [_from_pandas(frame.iloc[:, place]) for place in range(frame.shape[1])]
    else:
        raise LogitserveError("Give the path of a file, or a pandas or polars data frame.")
    cells = pl.DataFrame({str(place): _as_cells(column) for place, column in enumerate(columns)})
    chunk = Chunk(cells, np.arange(len(cells)))
    header = [str(name) for name in frame.columns]
    return Source(
        "the data frame", "row", header, len(header), Marks(), [], lambda _: iter([chunk])
    )


def _from_pandas(series: Any) -> pl.Series:
    if series.dtype.kind in "fiu":
        return pl.Series(series.to_numpy(dtype=float, na_value=np.nan))
    try:
        codes, values = series.factorize()
    except TypeError:  # cells that cannot be compared, like lists
        codes, values = series.map(str, na_action="ignore").factorize()
    return pl.Series([*map(str, values), None], dtype=pl.String).gather(codes)


def _as_cells(column: pl.Series) -> pl.Series:
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).fill_nan(None)
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration, pl.Binary):
        return pl.Series([None if x is None else str(x) for x in column], dtype=pl.String)
    return column.cast(pl.String)
