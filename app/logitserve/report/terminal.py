"""Sections as plain text."""

import textwrap
import unicodedata

from logitserve.errors import printable
from logitserve.report.sections import Section

_LINE = 100


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _wrapped(text: str, indent: int) -> list[str]:
    lines = textwrap.wrap(text, _LINE - indent, break_long_words=False, break_on_hyphens=False)
    return [" " * indent + line for line in lines]


def opening_text(section: Section) -> str:
    lines, last = [section.title], ""
    for question, answer in section.rows:
        lines += [f"  {question}"] * (question != last) + _wrapped(printable(answer, 10_000), 4)
        last = question
    return "\n".join(lines)


def section_text(section: Section) -> str:
    rows = [section.header, *section.rows] if section.header and section.rows else section.rows
    rows = [[printable(cell, 10_000) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = [printable(section.title, 200)]
    for row in rows:
        padding = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [
            space + cell if place and section.header else cell + space
            for place, (cell, space) in enumerate(zip(row, padding, strict=True))
        ]
        lines.append("  " + "  ".join(cells).rstrip())
    return "\n".join(lines + _wrapped(printable(section.note, 10_000), 2))
