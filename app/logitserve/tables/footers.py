"""Rows that are not cases: totals, averages, footnotes and repeated headers."""

import math
import re
from typing import Any

import numpy as np
import polars as pl

from logitserve.errors import LogitserveError
from logitserve.model.text import GAP_WORDS, fold
from logitserve.tables.column import Column
from logitserve.tables.layout import NUMBER_LIKE

_TOTAL = re.compile(
    r"(grand |column )?(totals?|totale|totaux|totaal|gesamt(summe|ergebnis)?|summe|итого|всего"
    r"|合计|总计|合計|합계)( général| general| \(.*\))?:?"
)
# These are also names and grades, so the row's numbers must bear them out.
_STATISTIC = re.compile(
    r"(sum|average|avg|mean|median|count|min(imum)?|max(imum)?|all|overall|moyenne|mittelwert"
    r"|promedio|total .*|.* total):?"
)
_SUBTOTAL = r"(?i)^\s*(sub[- ]?total|grand total|zwischensumme):?( \S+)?\s*$"
_NOTE = re.compile(r"[^\d:=]+[:=].*|[*#(].*|\W+|(\S+ ){3,}.*|end of .*")
_FEWEST_ROWS_FOR_A_STATISTIC = 10
_MOST_FOOTER_ROWS = 10


def find_repeated_headers(columns: list[Column]) -> dict[int, str]:
    """As when two exports are joined. What each such row is, by row."""
    header = columns[0].source.header or []
    named = [(x, fold(header[x.place])) for x in columns if header and fold(header[x.place])]
    worded = [(x, name) for x, name in named if not NUMBER_LIKE.fullmatch(name)]
    if not worded or not all(column.is_text for column, _ in worded):
        return {}
    column = worded[-1][0]
    if len(named) == 1 and np.isnan(column.distinct_numbers).sum() > 1:
        return {}  # a lone column's name may be one of its levels
    rows = column.cells.str.contains_any(
        [header[column.place].strip()], ascii_case_insensitive=True
    )
    repeats = rows.arg_true().to_list()
    for column, name in named:
        repeats = [row for row in repeats if fold(column.text(row)).strip('"') == name]
    return dict.fromkeys(repeats, "a repeat of the header")


@np.errstate(all="ignore")
def find_footers(columns: list[Column], skipped: dict[int, str]) -> dict[int, str]:
    """What each such row is, by row, with those that are `skipped` already."""
    found = dict(skipped)
    count = len(columns[0].cells)
    texts = pl.DataFrame({str(x.place): x.cells for x in columns if x.is_text})
    for is_subtotal in texts.select(pl.all().str.contains(_SUBTOTAL)):
        if 5 * len(subtotals := is_subtotal.arg_true()) < count:  # else it is a level
            found |= dict.fromkeys(subtotals, "a totals row")
    tail = range(count - 1, max(count - 1 - _MOST_FOOTER_ROWS, 0), -1)
    cells = {row: [fold(column.text(row)) for column in columns] for row in tail}
    # Several statistics may follow one another, and none of them counts in the others.
    labelled = [row for row in tail if any(map(_is_label, cells[row]))]
    for row in tail:
        if row in found:
            continue
        if _is_footnote(columns, cells[row]):
            found[row] = "a note below the table"
        elif _is_total(columns, row, cells[row], {row, min([row, *labelled])}, list(found)):
            found[row] = "a totals row"
        else:
            break
    # Some exports put the total first.
    first = [fold(column.text(0)) for column in columns] if count > 2 else []
    if _has_total_label(columns, first) and any(map(_first_is_sum, columns)):
        found[0] = "a totals row"
    return found


def _is_label(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(cell) or _STATISTIC.fullmatch(cell))


def _occurs_once(column: Column, cell: str) -> bool:
    same = column.cells.str.strip_chars().str.to_lowercase() == cell if column.is_text else None
    return same is not None and same.sum() <= 1


def _has_total_label(columns: list[Column], cells: list[str]) -> bool:
    pairs = zip(columns, cells, strict=False)
    return any(_TOTAL.fullmatch(cell) and _occurs_once(column, cell) for column, cell in pairs)


def _is_footnote(columns: list[Column], cells: list[str]) -> bool:
    first = cells[0]
    # "Source: the registry, 2024" spills into a second cell.
    rest = cells[1 + (":" in first and len(cells) > 2) :]
    if len(cells) < 2 or any(rest) or first in GAP_WORDS or not _NOTE.fullmatch(first):
        return False
    return not (_is_label(first) or NUMBER_LIKE.fullmatch(first)) and _occurs_once(
        columns[0], first
    )


def _is_total(
    columns: list[Column], row: int, cells: list[str], ends: set[int], skipped: list[int]
) -> bool:
    labelled = any(map(_is_label, cells))
    numeric = [x for x, cell in zip(columns, cells, strict=True) if NUMBER_LIKE.fullmatch(cell)]
    matches = (any(_matches(x, row, end, labelled, skipped) for end in ends) for x in numeric)
    if _has_total_label(columns, cells):  # unless it is a full row whose numbers say otherwise
        return _is_label(cells[0]) or not all(cells) or any(matches)
    if len(numeric) < 2 - labelled or row < (_FEWEST_ROWS_FOR_A_STATISTIC if labelled else 3):
        return False
    if not labelled:  # every number must be a sum, and the first that is not ends the search
        return all(matches) and any(_exceeds_all(column, row) for column in numeric)
    # A real row has a value in the other text columns too.
    texts = sum(1 for cell in cells if cell and not NUMBER_LIKE.fullmatch(cell))
    pairs = zip(columns, cells, strict=True)
    is_new = any(_is_label(cell) and _occurs_once(column, cell) for column, cell in pairs)
    return is_new and texts == 1 and all(matches)


def _values(column: Column) -> pl.Series:
    try:
        return pl.Series(column.numbers().values).fill_nan(None) if column.is_text else column.cells
    except LogitserveError:  # ambiguous numbers are reported if the column is used
        return pl.Series([None] * len(column.cells), dtype=pl.Float64)


def _first_is_sum(column: Column) -> bool:
    values = _values(column)
    return bool(values[0]) and math.isclose(values[0], values[1:].sum(), rel_tol=1e-3)


def _exceeds_all(column: Column, row: int) -> bool:
    values = _values(column).abs()
    return values[row] is not None and bool((values[:row] < values[row]).all())


def _matches(column: Column, row: int, end: int, any_statistic: bool, skipped: list[int]) -> bool:
    values = _values(column)
    above = values[:end].scatter([other for other in skipped if other < end], None)
    above = above.filter(above.is_finite())
    if values[row] is None or not len(above):
        return False
    figures: list[Any] = [above.sum()]
    if any_statistic:
        figures += [above.mean(), above.median(), above.min(), above.max(), len(above)]
    decimals = len(re.split(r"[.,]", column.text(row) + ".")[1].strip())
    return bool(np.isclose(figures, values[row], rtol=1e-4, atol=0.51 * 10.0**-decimals).any())
