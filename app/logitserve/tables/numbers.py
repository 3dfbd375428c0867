"""Numbers as people write them: 1,234.5 and 1.234,5, $12, (3), 45%."""

import numpy as np
import polars as pl

from logitserve.model.numerics import Flags, Floats
from logitserve.model.text import GAP_WORDS
from logitserve.tables.marks import WITH_COMMA, WITH_POINT, Marks

_HEAD = 5000
ZERO_PADDED = r"^\s*0[0-9]+\s*$"
_PADDING = r"[\s\x00\u200b\u200e\u200f\ufeff]*"
_GAP = rf"^{_PADDING}(?i-u:{'|'.join(map(pl.escape_regex, sorted(GAP_WORDS)))}){_PADDING}$"


class AmbiguousNumberError(Exception):
    def __init__(self, index: int) -> None:
        self.index = index


def is_gap(text: pl.Series) -> pl.Series:
    """One call, as each costs polars as much as thousands of cells do. A null stays null."""
    return text.str.contains(_GAP)


def plain_numbers(cells: pl.DataFrame, marks: Marks) -> dict[str, pl.Series]:
    """The columns that hold only bare numbers and gaps, as floats, which take far less memory."""
    if len(cells) > 10 * _HEAD:  # the first rows rule out most columns of words
        cells = cells.select(list(plain_numbers(cells.head(_HEAD), marks)))
    text = pl.col(pl.String)
    if marks.beside_point != ".":
        text = text.str.replace(".", "?", literal=True)  # in doubt, so not a bare number
    if marks.beside_point == ",":
        text = text.str.replace(",", ".", literal=True)
    converted = cells.with_columns(text).cast(pl.Float64, strict=False)
    return {x.name: x for x in converted if _loses_nothing(cells[x.name], x)}


def _loses_nothing(cells: pl.Series, numbers: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return True
    first = numbers.head(100)
    if first.has_nulls() and not is_gap(cells.head(100).filter(first.is_null())).all():
        return False
    if first.abs().is_between(2.0**53, 1e40).any():  # long codes, whose last digits a float drops
        return False
    if not (first % 1 > 0).any() and cells.str.contains(ZERO_PADDED).any():
        return False
    failed = numbers.null_count() > cells.null_count()
    return not failed or is_gap(cells.filter(numbers.is_null()).unique()).all()


def parse_numbers(text: pl.Series, marks: Marks) -> Floats:
    """The value of each of a column's distinct texts, or NaN where it is not a number."""
    text = text.str.normalize("NFKC").str.replace_all(r"[\x00\u200b\u200e\u200f\ufeff]", "")
    units = text.str.extract(r"([$€£¥₹%])").fill_null("")
    text = (
        text.str.strip_chars()
        .str.replace(r"^([-+(]?)[$€£¥₹] ?| ?[$€£¥₹%](\)?)$", "${1}${2}")
        .str.replace_all(r"[\u2212\u2013]", "-")
        .str.replace(r"^\(([0-9.,' ]+)\)$|^([0-9.,]+)-$", "-${1}${2}")
    )
    spaced = text.str.contains(r"^[+-]?[0-9]{1,3}([ '\u2019][0-9]{3})+([.,][0-9]+)?$")
    text = text.str.replace_all(r"[ '\u2019]", "").zip_with(spaced, text)
    readings = {".": _read(text, WITH_POINT, ".", ","), ",": _read(text, WITH_COMMA, ",", ".")}
    in_doubt = np.abs(readings["."] - readings[","]) > 0
    mark = _choose_mark(text, readings, in_doubt, marks)
    values = readings[mark]
    if not marks.declared:
        grouped = in_doubt & text.str.contains("," if mark == "." else ".", literal=True).to_numpy()
        others = abs(values[~grouped & ~np.isnan(values)])
        if 0 < grouped.sum() < len(others):  # "3,125" among marks of 2.5 to 4 is a slip
            values[grouped & (abs(values) / 100 > others.max())] = np.nan
    return _in_one_unit(values, units)


def _read(text: pl.Series, pattern: str, decimal: str, thousands: str) -> Floats:
    bare = text.str.replace_all(thousands, "", literal=True).str.replace(decimal, ".", literal=True)
    values = bare.cast(pl.Float64, strict=False).to_numpy()
    return np.where(text.str.contains(pattern).to_numpy() & np.isfinite(values), values, np.nan)


def _choose_mark(
    text: pl.Series, readings: dict[str, Floats], in_doubt: Flags, marks: Marks
) -> str:
    if marks.declared and marks.beside_point:
        return marks.beside_point
    with_point, with_comma = (np.count_nonzero(~np.isnan(x)) for x in readings.values())
    if with_comma > with_point and marks.mixed:
        raise AmbiguousNumberError(
            int((np.isnan(readings["."]) & ~np.isnan(readings[","])).argmax())
        )
    if with_point != with_comma or not in_doubt.any():
        return "," if with_comma > with_point else "."
    first = int(in_doubt.argmax())
    mark = marks.beside_comma if "," in text[first] else marks.beside_point
    if mark is None:
        raise AmbiguousNumberError(first)
    return mark


def _in_one_unit(values: Floats, units: pl.Series) -> Floats:
    """Read 45% as 0.45, as Excel does. Numbers in another unit than the column's are errors."""
    seen = units.filter(pl.Series(~np.isnan(values) & (values != 0))).to_list()
    currencies = [unit for unit in seen if unit not in ("", "%")]
    if 2 * seen.count("%") >= len(seen) > 0:
        return np.where((units == "%").to_numpy() | (values == 0), values / 100, np.nan)
    usual = max(sorted(set(currencies)), key=currencies.count, default="")
    return np.where(units.is_in(["", usual]).to_numpy() | (values == 0), values, np.nan)
