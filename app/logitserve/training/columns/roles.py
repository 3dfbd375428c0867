"""Whether an input is a number or a category."""

import re

import numpy as np

from logitserve.errors import LogitserveError, counted, quoted
from logitserve.model.inputs import MAX_LEVELS
from logitserve.tables.column import Column

_FEW_VALUES = 10

_WITH_UNIT = r"^\s*([^\d\s]{1,4} ?)?[+-]?\d[\d.,]*\s?([^\d]{1,12})?$"


def is_numeric(column: Column, has_bounds: bool = False) -> bool:
    """False for text and codes. A column of numbers with a slip in it stops, naming the cell."""
    if column.is_zero_padded and not has_bounds:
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


def check_level_count(column: Column) -> None:
    if len(column.distinct) > 20 * MAX_LEVELS or len(column.labels.levels) > MAX_LEVELS:
        raise LogitserveError(
            f"The category {quoted(column.name)} has {len(column.distinct):,} different values, "
            f"and the limit is {MAX_LEVELS} levels.\n"
            f"Group its values, or leave it out with --exclude {as_argument(column)}."
        )


def as_argument(column: Column) -> str:
    return as_word(column.name)


def as_word(text: str) -> str:
    return text if re.fullmatch(r"[\w.][\w.=-]*", text) else quoted(text)
