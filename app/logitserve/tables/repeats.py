"""Rows that were pasted in again. Without an ID, rows that are alike may be different people."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from logitserve.errors import quoted
from logitserve.model.numerics import Flags
from logitserve.tables.column import Column, lines_of
from logitserve.tables.identifiers import tells_people_apart
from logitserve.tables.table import Table

_HEAD = 2000
_LEAST_DISTINCT = 0.8  # of the rows, as one may apply twice
_MOST_ROWS_TO_A_SHARED_ID = 4


def without_repeats(table: Table, named: Iterable[str]) -> tuple[Table, dict[str, int]]:
    """The table, and the number of rows that it lost, by reason. `named` are inputs, so no IDs."""
    inputs = {column.place for name in named if (column := table.look_up(name))}
    head = _keys(table.columns, _HEAD)
    candidates = [x for x in table.columns if x.place not in inputs and _could_be_an_id(x, head)]
    if not candidates or (first := _keys(table.columns).is_first_distinct().to_numpy()).all():
        return table, {}
    for column in candidates:
        kept = first | column.gaps()
        if not kept.all() and _is_an_id(column, table, kept):
            why = (
                f"the same cells as an earlier row, {quoted(column.name)} and all "
                f"({lines_of(column, (~kept).nonzero()[0])})"
            )
            columns, every = [_only(x, kept) for x in table.columns], np.ones(kept.sum(), bool)
            places = kept.cumsum() - 1
            damaged = {int(places[row]): x for row, x in table.damaged.items() if kept[row]}
            fewer = replace(table, columns=columns, is_case=every, skipped={}, damaged=damaged)
            return fewer, {why: len(table) - len(fewer)}
    return table, {}


def _could_be_an_id(column: Column, keys: pl.Series) -> bool:
    """Judged on the first rows, whose keys are given, to spare comparing all of them."""
    head = column.cells.head(_HEAD)
    if not column.is_text and (head.to_numpy() % 1 > 0).any():
        return False
    ids, rows = head.n_unique(), keys.filter(head.is_not_null())
    return 20 * ids > len(rows) and 2 * _MOST_ROWS_TO_A_SHARED_ID * ids > rows.n_unique()


def _keys(columns: list[Column], rows: int | None = None) -> pl.Series:
    return pl.DataFrame({str(x.place): x.cells[:rows] for x in columns}).hash_rows()


def _is_an_id(column: Column, table: Table, kept: Flags) -> bool:
    """It must look like one, and rows that share it must be alike more often than others are."""
    ids, given = len(column.distinct), len(kept) - column.gap_count()
    repeats = np.count_nonzero(~kept)
    if ids < given - repeats and (
        ids < _LEAST_DISTINCT * (given - repeats) or given > _MOST_ROWS_TO_A_SHARED_ID * ids
    ):
        return False
    others = [x for x in table.columns if x is not column]
    if not (others and tells_people_apart(_only(column, kept))):
        return False
    shares = _keys(others).unique_counts().to_numpy() / len(kept)
    return bool(repeats > 2 * (given - ids) * (shares @ shares))


def _only(column: Column, kept: Flags) -> Column:
    text = column.originals
    return replace(
        column,
        cells=column.cells.filter(kept),
        lines=column.lines[kept],
        originals=None if text is None else lambda place: text(place).filter(kept),
    )
