"""How messages about columns name lines and flags."""

import re

from logitserve.errors import quoted
from logitserve.model.numerics import Integers
from logitserve.tables.column import Column


def lines_of(column: Column, rows: Integers, most: int = 10) -> str:
    lines = ", ".join(map(str, column.lines[rows[:most]])) + ", ..." * (len(rows) > most)
    return f"{column.source.unit}{'s' * (len(rows) > 1)} {lines}"


def as_argument(column: Column) -> str:
    return as_word(column.name)


def as_word(text: str) -> str:
    return text if re.fullmatch(r"[\w.][\w.=:-]*", text) else quoted(text)
