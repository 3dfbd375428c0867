"""Columns that must not become terms: IDs, row numbers, names, dates and free text."""

import re

import numpy as np
import polars as pl

from logitserve.model.numerics import Floats
from logitserve.tables.column import Column

ROW_NUMBER = "it is a row number"
_ID, _ID_OR_CODE, _SERIAL = "it is an ID", "it is an ID or a code", "it is an ID or a row number"
_NAMES, _UNNAMED = "it holds names or free text", "it has no name, like a row index"
_FEW_VALUES = 10

_CODE = re.compile(r"(.* )?(id|uuid|guid|ssn|zip|zipcode|postcode|postal)( (code|no|nr|number))?")
_SERIAL_WORDS = {"no", "nr", "num", "number", "serial", "index", "row", "obs", "key", "code", "ref"}
_SERIAL_WORDS |= {"phone", "roll", "rownames", "rownumber", "rownum", "unnamed", "#"}
_DATE_WORDS = {"date", "dob", "timestamp", "datetime", "birthdate", "birthday"}
_PERSONAL = re.compile(
    r"((first|last|middle|given|family|full|sur|fore|nick|user|applicant|student|candidate"
    r"|customer|patient) ?)?name|e ?mail( address)?|(street |home )?address|comments?|notes|remarks"
)
_ENDS_IN_ID = re.compile(r".*(aid|bid|grid|acid|brid|lipid|valid|fluid|solid|quid|oid|vid|humid)$")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?i)^\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    rf"|\d\d?[- ]{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}|\d\d?:\d\d)([T: ].*)?\s*$"
)


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return re.findall(r"[^\W_]+|#", spaced) or [""]


def reason_to_skip(column: Column) -> str | None:
    """Why a column that nobody asked for is no input, going by its name and values."""
    given = len(column.cells) - column.gap_count()
    if not given:
        return "it is empty"
    if not column.named:
        return _UNNAMED
    words = words_of(column.name)
    if column.is_text:
        count = len(column.distinct)
        if 2 * column.distinct.head(1000).str.contains(_DATE).sum() > min(count, 1000):
            return "it holds dates or times"
        if count > 2 and _PERSONAL.fullmatch(" ".join(words)):
            return _NAMES
        if np.isnan(column.distinct_numbers).any():
            is_code = "id" in words or _CODE.fullmatch(" ".join(words))
            return _ID if is_code and count > _FEW_VALUES else None
    return _reason_to_skip_numbers(column, words)


def _reason_to_skip_numbers(column: Column, words: list[str]) -> str | None:
    first = column.distinct_numbers if column.is_text else column.cells.head(1000).to_numpy()
    named_date = bool({words[0], words[-1]} & _DATE_WORDS) and words[-2:] != ["to", "date"]
    if named_date and np.nanmedian([*first, 0]) > 10_000:
        return "it holds dates or times"
    if (first % 1 > 0).any():
        return None
    numbers = pl.Series(column.numbers().values).drop_nans()
    given, values = len(numbers), numbers.unique().sort().to_numpy()
    count = len(values)
    if count > 4 and _are_dates(values):
        return "it seems to hold dates, written as numbers"
    if count > 2 and _CODE.fullmatch(" ".join(words)):
        return _ID_OR_CODE
    glued_id = words[-1].endswith("id") and not _ENDS_IN_ID.match(words[-1])
    # However often each comes back. "ID checks" is a small count.
    if ("id" in words or glued_id) and (count > _FEW_VALUES or count == given > 4):
        return _ID
    named_serial = words[-1] in _SERIAL_WORDS or words[0] in ("serial", "unnamed", "row")
    numbered = words[-1] in ("no", "nr", "number") and len(words) > 1  # one may apply twice
    if named_serial and count >= max(5, given * (0.5 if numbered else 0.95)):
        return _SERIAL
    if count == given >= 20 and "rank" not in words and values[-1] - values[0] < 1.2 * given:
        return ROW_NUMBER
    return None


def _are_dates(values: Floats) -> bool:
    """Excel's day numbers, or yyyymmdd. Amounts near 45,000 would spread further, or be round."""
    low, high = values[0], values[-1]
    if 36_526 <= low <= high < min(55_000, low + 1500):
        return bool((values % 5).any())
    month, day = values // 100 % 100, values % 100
    in_calendar = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return bool(19_000_000 < low <= high < 21_000_000 and in_calendar.all())


def may_be_an_id(column: Column) -> bool:
    """Whole numbers that all differ. They could be amounts, so this only earns a notice."""
    if column.is_text or len(column.cells) < 50 or (column.cells.head(1000) % 1 != 0).any():
        return False
    return column.cells.n_unique() == len(column.cells)


def is_free_text(column: Column, counts: Floats | None = None) -> bool:
    """`counts` are the people in each row."""
    rows, count = len(column.cells) - column.gap_count(), len(column.distinct)
    given = rows if counts is None else counts[~column.gaps()].sum()
    return bool(count == given > 4 or (count > _FEW_VALUES and 2 * count > given))


def is_named_as_code(column: Column) -> bool:
    """As "major_code" is, and "lines of code" is not."""
    words = words_of(column.name)
    named = words[-1] in ("code", "cd") and "of" not in words
    return named and len(column.as_codes().distinct) > 2


def tells_people_apart(column: Column) -> bool:
    """Whether it holds IDs, row numbers or names."""
    if reason := reason_to_skip(column):
        return reason in (_ID, _ID_OR_CODE, _SERIAL, _NAMES, ROW_NUMBER, _UNNAMED)
    return column.is_text and is_free_text(column) and bool(np.isnan(column.distinct_numbers).all())
