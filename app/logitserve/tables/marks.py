"""Decimal points and decimal commas."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from logitserve.model.text import number_text


def _pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}([{thousands}][0-9]{{3}})+"
    digits = rf"(([0-9]+|{grouped})([{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return rf"^[+-]?{digits}([eE][+-]?[0-9]+)?$"


WITH_POINT, WITH_COMMA = _pattern(".", ","), _pattern(",", ".")


@dataclass(frozen=True)
class Marks:
    """The decimal mark to assume for "1.234" and for "1,234". None: the file does not tell."""

    beside_point: str | None = "."
    beside_comma: str | None = None
    declared: bool = False
    mixed: bool = False  # where other columns have points, "1,2" may be a list of answers


def find_marks(cells: Iterable[str], separator: str, declared: str | None) -> Marks:
    if declared:
        mark = "." if declared == "point" else ","
        return Marks(mark, mark, declared=True)
    with_point, with_comma = re.compile(WITH_POINT).match, re.compile(WITH_COMMA).match
    fits = {(bool(with_point(cell)), bool(with_comma(cell))) for cell in set(map(str.strip, cells))}
    points, commas = (True, False) in fits, (False, True) in fits
    if points:
        return Marks(".", None if commas else ".", mixed=commas and separator == ",")
    if commas:
        # In a comma-separated file, "1,2" may as well be a list of answers.
        return Marks(None if separator == "," else ",", ",")
    return Marks(None if separator == ";" else ".", None)


def typed_marks(values: Iterable[object], declared: str | None) -> Marks:
    """The marks of a workbook or a frame, where only the cells that hold text can tell."""
    return find_marks((value for value in values if isinstance(value, str)), "\t", declared)


def with_mark(value: object, mark: str | None) -> str:
    """A typed value as text. A number must be written like the text cells around it."""
    return number_text(value).replace(".", mark or ".") if isinstance(value, float) else str(value)
