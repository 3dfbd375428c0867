"""Whether an input is a number or a category."""

import re

import numpy as np

from logitserve.errors import LogitserveError, counted, quoted
from logitserve.tables.column import Column
from logitserve.tables.identifiers import is_named_as_code
from logitserve.training.columns.wording import as_argument, as_word

_FEW_VALUES = 10

_WITH_UNIT = r"^\s*([^\d\s]{1,4} ?)?[+-]?\d[\d.,]*\s?([^\d]{1,12})?$"
_CODE = r"^([^\d\s]+|\p{L}\p{Ll}{2,} )\d+$|^\p{L}+\d+\p{L}+$"  # A1001, Year 7, B12C
_PLACE = r"(?i)^\s*\d+((st|nd|rd|th)\b|\. \p{L}| ?[ap]\.?m\.?\s*$)"  # 5th, 2. Semester, 9am
_MAGNITUDE = r"^\p{Sc}?(k|m|mm|mn|b|bn)?\p{Sc}?$"


def is_numeric(column: Column, has_bounds: bool = False) -> bool:
    """False for text and codes. A column of numbers with a slip in it stops, naming the cell."""
    typed = column.place in column.source.categories
    if not has_bounds and (typed or column.is_zero_padded or is_named_as_code(column)):
        return False
    wrong = column.numbers().wrong
    if not len(wrong):
        return True
    # With --decimal naming the other mark, every cell is wrong, yet the column is not text.
    if column.is_text and not column.distinct.str.contains(r"^-?\d+([.,]\d+)?$").all():
        is_word = np.isnan(column.distinct_numbers)
        uses = np.bincount(column.index + 1)[1:]
        numbers, words = int((~is_word).sum()), int(is_word.sum())
        share = len(wrong) / uses.sum()
        # "0, 1, 2, 3+" are levels, and so is a "5" among letter grades. Ticket codes are text.
        open_ended = column.distinct.filter(is_word).str.contains(r"\d").all()
        repeated = open_ended and uses[is_word].min() >= 5
        are_levels = numbers <= _FEW_VALUES and (share > 0.5 or repeated)
        if are_levels or (words > _FEW_VALUES and share > 0.1):
            _refuse_units(column)
            return False
    row = int(wrong[0])
    others = f" The column has {counted(len(wrong) - 1, 'more such cell')}." * (len(wrong) > 1)
    if len(wrong) > 1 and len(column.distinct) <= 2 * _FEW_VALUES:
        others += f" If its values are categories, give --categorical {as_argument(column)}."
    if row == 0 and len(wrong) == 1 and not re.search(r"\d", column.text(0)):
        others = " If that row holds units or more headings, delete it."
    if len(cell := column.text(row).strip()) < 40 and not re.search(r"\d", cell):
        others += f' If it means "not given", give --gaps {as_word(f"{column.name}={cell}")}.'
    raise LogitserveError(
        f"{column.where(row)}: {column.not_a_number(row)}.{others}\n"
        f"Correct the cell, or leave the column out with --exclude {as_argument(column)}."
    )


def _refuse_units(column: Column) -> None:
    """A few cells may be something else, such as "-" or "unknown"."""
    has_unit = column.distinct.str.contains(_WITH_UNIT)
    texts = column.distinct.filter(has_unit)
    if len(texts) <= max(_FEW_VALUES, 0.8 * len(has_unit)) or texts.str.contains(_CODE).all():
        return
    units = texts.str.replace(r"[+-]?\d[\d.,]*\s?", "").str.strip_chars().str.to_lowercase()
    is_lettered = {"a", "b"} <= set(units)  # 7A, 7B
    if is_lettered or texts.str.contains(_PLACE).all():
        return
    wrong = column.numbers().wrong
    wrong = wrong[has_unit.to_numpy()[column.index[wrong]]]
    if len(wrong) and (units.n_unique() <= 3 or units.str.contains(_MAGNITUDE).all()):
        row = int(wrong[0])
        raise LogitserveError(
            f"{column.where(row)}: {quoted(column.text(row))} is a number with a unit.\n"
            "Keep only the numbers in this column, or give "
            f"--categorical {as_argument(column)} or --exclude {as_argument(column)}."
        )
