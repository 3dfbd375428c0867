"""How messages about columns name flags."""

import re

from logitserve.errors import quoted
from logitserve.tables.column import Column


def as_argument(column: Column) -> str:
    return as_word(column.name)


def as_word(text: str) -> str:
    return text if re.fullmatch(r"[\w.][\w.=:-]*", text) else quoted(text)
