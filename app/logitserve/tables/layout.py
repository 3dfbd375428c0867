"""Where the header and the data start, judged from the first rows of a file."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from logitserve.errors import LogitserveError, counted, listed
from logitserve.model.text import GAP_WORDS
from logitserve.tables.source import MAX_COLUMNS, Damage

HEAD_ROWS = 300
_MOST_TITLE_ROWS = 100

NUMBER_LIKE = re.compile(r"[(+\-\u2212$€£]{0,2}[.,]?\d[\d.,'\u00a0\u202f]*([eE][+-]?\d+)? ?[%€)-]?")
_UNIT = re.compile(r"\(.*\)|\[.*\]")
_YEAR = re.compile(r"(19|20)\d\d")


class HeadRow(NamedTuple):
    line: int
    last_line: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    first_line: int  # of the data
    width: int
    least_width: int  # a row may stop here: only unnamed, empty columns follow
    notices: list[str]
    damaged: dict[int, Damage] = field(default_factory=dict)  # by line


def usual_width(rows: list[HeadRow]) -> tuple[int, int]:
    """The commonest number of cells in a row that is not a title, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths.items(), key=lambda pair: pair[::-1], default=(1, 0))


def find_layout(
    rows: list[HeadRow], label: str, header_line: int | None, first_is_quoted: bool = False
) -> Layout:
    as_written = {row.line: row.cells for row in rows}
    rows = [row._replace(cells=[cell.strip() for cell in row.cells]) for row in rows]
    rows = [row for row in rows if any(row.cells)]
    if not rows:
        raise LogitserveError(f"{label} is empty. Export the table again.")
    width, _ = usual_width(rows[-HEAD_ROWS // 2 :])
    if max(len(row.cells) for row in rows) > MAX_COLUMNS:
        raise LogitserveError(
            f"{label} has more than {MAX_COLUMNS:,} columns, the limit. Keep only those you need."
        )
    survey = _Survey(rows, width)
    if header_line is None:
        start, has_header = survey.find_start()
    elif header_line == 0:
        start, has_header = 0, False
    elif header_line in (lines := [row.line for row in rows]):
        start, has_header = lines.index(header_line), True
    else:
        raise LogitserveError(f"{label} has no header on line {header_line}. Correct --header.")

    notices = [f"Skipped {counted(start, 'title row')} above the table."] if start else []
    data = [row.cells for row in rows[start + has_header :]]
    if not has_header:
        filled = max(map(_filled_width, data))
        return Layout(None, rows[start].line, width, min(filled, width), notices)
    header = as_written[rows[start].line]
    one_short = width == len(header) + 1 == max(map(_filled_width, data), default=0)
    firsts = [cells[0] for cells in data]
    numbered = firsts == [str(number) for number in range(1, len(data) + 1)]
    if one_short and (numbered or first_is_quoted) and len(set(firsts)) == len(data):
        header = ["", *header]
        notices.append("The header is one name short, as R writes it: the first column names rows.")
    damaged = {}
    words = survey.stray_words(start + 1) if len(data) > 3 else []
    if 2 * sum(1 for word in words if _UNIT.fullmatch(word)) > len(words):
        start += 1
        notices.append(f"Skipped line {rows[start].line}: it holds units.")
    elif words:
        line = rows[start + 1].line
        damaged[line] = Damage(
            f"words ({listed(words, 3)}) where the rows below have numbers",
            f"If they are the column names, give --header {line}. If units, delete the row",
        )
    first_line = rows[start].last_line + 1
    return Layout(header, first_line, len(header), _filled_width(header), notices, damaged)


def _filled_width(cells: list[str]) -> int:
    return max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _has_value(cell: str) -> bool:
    return cell.casefold() not in GAP_WORDS


class _Survey:
    """Tells a header from titles and data by how it differs from the rows further down."""

    def __init__(self, rows: list[HeadRow], width: int) -> None:
        self._rows, self._width = rows, width
        self._cells = [(row.cells + [""] * width)[:width] for row in rows]
        lower = zip(*self._cells[len(rows) // 2 :], strict=True)
        values = [list(filter(_has_value, column)) for column in lower]
        self._used = max(1, sum(map(bool, values)))
        self._numeric = [
            place
            for place, column in enumerate(values)
            if 2 * sum(1 for cell in column if NUMBER_LIKE.fullmatch(cell)) > len(column)
        ]
        self._counts = [Counter(column) for column in zip(*self._cells, strict=True)]

    def find_start(self) -> tuple[int, bool]:
        """The index of the table's first row, and whether that row is a header."""
        candidates = []
        for index in range(min(len(self._rows), _MOST_TITLE_ROWS)):
            if self._could_be_header(index):
                candidates.append(index)
            elif self._is_data(index):
                break
        if not candidates:
            rows = range(len(self._rows))
            return next((index for index in rows if self._could_be_data(index)), 0), False
        most = max(map(self._distinct_names, candidates))
        best = [index for index in candidates if self._distinct_names(index) == most]
        # Of equals, take the first of the last unbroken run: above it is a title, below it units.
        chosen = best[-1] if self._numeric else best[0]
        while (
            chosen - 1 in best and self._rows[chosen - 1].last_line + 1 == self._rows[chosen].line
        ):
            chosen -= 1
        return chosen, True

    def stray_words(self, index: int) -> list[str]:
        """A row's words over the numbers, if it has nothing that a row of data also has."""
        numbers, words = self._split(index)
        is_new = self._new_values(index) == self._filled(index)
        return words if len(words) > 1 and is_new and not numbers else []

    def _split(self, index: int) -> tuple[list[str], list[str]]:
        """A row's numbers and words, among the columns that hold numbers further down."""
        cells = [cell for place in self._numeric if _has_value(cell := self._cells[index][place])]
        numbers = [cell for cell in cells if NUMBER_LIKE.fullmatch(cell)]
        return numbers, [cell for cell in cells if not NUMBER_LIKE.fullmatch(cell)]

    def _filled(self, index: int) -> int:
        return sum(map(bool, self._cells[index]))

    def _distinct_names(self, index: int) -> int:
        return len(set(self._cells[index]) - {""})

    def _new_values(self, index: int) -> int:
        pairs = zip(self._cells[index], self._counts, strict=True)
        return sum(1 for cell, counts in pairs if cell and counts[cell] == 1)

    def _could_be_header(self, index: int) -> bool:
        cells = self._rows[index].cells
        if 2 * self._filled(index) < self._used or self._filled(index) < min(2, self._used):
            return False
        if not self._numeric:
            return 2 * self._new_values(index) >= self._used
        if cells == [str(place) for place in range(max(3, self._width))]:  # as pandas numbers them
            return self._counts[-1][cells[-1]] == 1
        numbers, words = self._split(index)
        if len(cells) > self._width and any(cells[self._width :]) and len(self._rows) > 3:
            # A title in a space-separated file, unless rows that are all too short follow it.
            return bool(words) and not numbers and index == 0 and not self._could_be_header(1)
        years = all(map(_YEAR.fullmatch, numbers))
        if years and not words and len(numbers) > 1 and len(self._numeric) < self._used:
            return self._new_values(index) == self._filled(index) and len(self._rows) > 10
        return len(words) > len(numbers) or (bool(words) and years)

    def _could_be_data(self, index: int) -> bool:
        numbers, words = self._split(index)
        fits = not any(self._rows[index].cells[self._width :])
        return len(numbers) > len(words) or (fits and 2 * self._filled(index) > self._used)

    def _is_data(self, index: int) -> bool:
        is_label = self._rows[index].cells[0].endswith(":")
        full = 4 * self._filled(index) >= 3 * self._used
        return full and not is_label and self._could_be_data(index)
