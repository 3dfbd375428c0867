"""What a column is: a number, a category, or something that must not become a term."""

import re
from typing import cast

import numpy as np
import polars as pl

from logitserve.errors import LogitserveError, counted, quoted
from logitserve.model.inputs import MAX_LEVELS
from logitserve.tables.column import Column

_FEW_VALUES = 10

_CODE_WORDS = {"id", "uuid", "guid", "ssn", "zip", "zipcode", "postcode", "postal"}
_SERIAL_WORDS = {"no", "nr", "num", "number", "serial", "index", "row", "obs", "key", "code", "ref"}
_SERIAL_WORDS |= {"phone", "rownames", "rownumber", "rownum", "unnamed", "#"}
_DATE_WORDS = {"date", "dob", "timestamp", "datetime", "birthdate", "birthday"}
_PERSONAL = re.compile(
    r"((first|last|middle|given|family|full|sur|fore|nick|user|applicant|student|candidate"
    r"|customer|patient) ?)?name|e ?mail( address)?|(street |home )?address|comments?|notes|remarks"
)
_ENDS_IN_ID = re.compile(r".*(paid|aid|bid|grid|acid|brid|lipid|valid|fluid|solid|liquid|oid)$")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?i)^\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    rf"|\d\d?[- ]{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}|\d\d?:\d\d)([T: ].*)?\s*$"
)
_WITH_UNIT = r"^\s*([^\d\s]{1,4} ?)?[+-]?\d[\d.,]*\s?([^\d]{1,12})?$"


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return re.findall(r"[^\W_]+|#", spaced) or [""]


def reason_to_skip(column: Column) -> str | None:
    """Why a column that nobody asked for is no input, going by its name and values."""
    given = len(column.cells) - column.gap_count()
    if not given:
        return "it is empty"
    if not column.named:
        return "it has no name, like a row index"
    words = _words(column.name)
    if column.is_text:
        count = len(column.distinct)
        if 2 * column.distinct.head(1000).str.contains(_DATE).sum() > min(count, 1000):
            return "it holds dates or times"
        if count > 2 and _PERSONAL.fullmatch(" ".join(words)):
            return "it holds names or free text"
        if np.isnan(column.distinct_numbers).any():
            return "it is an ID" if count > _FEW_VALUES and _is_code(words) else None
    return _reason_to_skip_numbers(column, words, given)


def _is_code(words: list[str]) -> bool:
    return bool({words[0], words[-1]} & _CODE_WORDS)


def _reason_to_skip_numbers(column: Column, words: list[str], given: int) -> str | None:
    first = column.distinct_numbers if column.is_text else column.cells.head(1000).to_numpy()
    if {words[0], words[-1]} & _DATE_WORDS and np.nanmedian([*first, 0]) > 10_000:
        return "it holds dates or times"
    if (first % 1 > 0).any():
        return None
    values = pl.Series(column.numbers().values).drop_nans()
    count, low, high = values.n_unique(), cast(float, values.min()), cast(float, values.max())
    if count > 2 and _are_day_numbers(low, high):
        return "it seems to hold dates, as Excel's day numbers"
    if _is_code(words) and count > 2:
        return "it is an ID or a code"
    if count < 0.95 * given or given < 5:
        return None
    glued_id = words[-1].endswith("id") and not _ENDS_IN_ID.match(words[-1])
    if glued_id or (words[-1] in _SERIAL_WORDS or words[0] in ("serial", "unnamed", "row")):
        return "it is an ID or a row number"
    if count == given >= 20 and "rank" not in words and high - low == given - 1:
        return "it is a row number"
    return None


def _are_day_numbers(low: float, high: float) -> bool:
    """Amounts near 45,000 would spread much further than a few years' dates do."""
    return 36_526 <= low <= high < min(55_000, low + 1500)


def is_numeric(column: Column) -> bool:
    """False for text. A column of numbers with a slip in it stops here, naming the cell."""
    wrong = column.numbers().wrong
    if not len(wrong):
        return True
    if column.is_text:
        is_word = np.isnan(column.distinct_numbers)
        uses = np.bincount(column.index + 1)[1:]
        numbers, words = int((~is_word).sum()), int(is_word.sum())
        share = len(wrong) / uses.sum()
        # "0, 1, 2, 3+" are levels, and so is a "5" among letter grades. Ticket codes are text.
        are_levels = numbers <= _FEW_VALUES and (share > 0.5 or uses[is_word].min() >= 5)
        if are_levels or (words > _FEW_VALUES and share > 0.1):
            _refuse_units(column)
            return False
    row = int(wrong[0])
    others = f" The column has {counted(len(wrong) - 1, 'more such cell')}." * (len(wrong) > 1)
    if row == 0 and len(wrong) == 1 and not re.search(r"\d", column.text(0)):
        others = " If that row holds units or more headings, delete it."
    raise LogitserveError(
        f"{column.where(row)}: {column.not_a_number(row)}.{others}\n"
        f"Correct the cell, or leave the column out with --exclude {as_argument(column)}."
    )


def _refuse_units(column: Column) -> None:
    texts = column.distinct
    if len(texts) > _FEW_VALUES and texts.str.contains(_WITH_UNIT).all():
        units = texts.str.replace(r"[+-]?\d[\d.,]*", "").str.strip_chars()
        is_code = texts.str.contains(r"^[^\d\s]+\d+$").all()  # like A1001
        if units.n_unique() <= 3 and not is_code:
            row = int(column.numbers().wrong[0])
            raise LogitserveError(
                f"{column.where(row)}: {quoted(column.text(row))} is a number with a unit.\n"
                "Keep only the numbers in this column, or give "
                f"--categorical {as_argument(column)} or --exclude {as_argument(column)}."
            )


def is_free_text(column: Column) -> bool:
    given, count = len(column.cells) - column.gap_count(), len(column.distinct)
    return count == given > 4 or (count > _FEW_VALUES and 2 * count > given)


def check_level_count(column: Column) -> None:
    if len(column.distinct) > 20 * MAX_LEVELS or len(column.labels.levels) > MAX_LEVELS:
        raise LogitserveError(
            f"The category {quoted(column.name)} has {len(column.distinct):,} different values, "
            f"and the limit is {MAX_LEVELS} levels.\n"
            f"Group its values, or leave it out with --exclude {as_argument(column)}."
        )


def as_argument(column: Column) -> str:
    return column.name if re.fullmatch(r"[\w.]+", column.name) else quoted(column.name)
