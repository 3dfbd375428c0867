"""CSV, TSV and space-separated text."""

import codecs
import csv
import io
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import numpy as np
import polars as pl

from logitserve.errors import LogitserveError, counted, quoted
from logitserve.model.numerics import Integers
from logitserve.model.text import GAP_WORDS, fold
from logitserve.parallel import ahead
from logitserve.tables.layout import (
    HEAD_ROWS,
    NUMBER_LIKE,
    HeadRow,
    Layout,
    find_layout,
    usual_width,
)
from logitserve.tables.marks import find_marks
from logitserve.tables.source import (
    WHOLE_LINE,
    Chunk,
    Damage,
    ReadOptions,
    Shortcuts,
    Source,
    text_frame,
    text_schema,
)

if TYPE_CHECKING:
    from _csv import Reader

# On a tie the earlier wins: a comma or a space is more often part of a value.
_SEPARATORS = "\t;|, "
_CHUNK_CHARS = 2**22
_HEAD_CHARS = 2**20
_QUOTED = r'"(?:[^"]++|"")*+"'
_ENCODINGS = {
    "utf-8": "most programs' files",
    "cp1252": "Excel's plain CSV on Western Windows",
    "mac-roman": "Excel's plain CSV on a Mac",
    "utf-16": '"Unicode Text"',
}


def open_delimited(path: Path, options: ReadOptions) -> Source:
    with _text(path, options.encoding) as stream:
        head = list(
            islice(io.StringIO(stream.read(_HEAD_CHARS) + stream.readline(2**20)), HEAD_ROWS)
        )
    if "".join(head).count("\0") > 2 * len(head):
        raise _not_text(path, options.encoding)
    written = list(head)
    if head and re.fullmatch(r'"?sep=."?\s*', head[0]):  # a hint for Excel, not a row
        head[0] = "\n"
    readings = {mark: _head_rows(head, mark) for mark in _SEPARATORS}
    if usual_width(readings["\t"])[1] >= usual_width(readings[" "])[1]:
        del readings[" "]  # which splits at tabs too
    separator = max(readings, key=lambda mark: _plausibility(readings[mark], mark))
    rows = readings[separator]
    first_is_quoted = bool(rows) and head[rows[-1].line - 1].startswith('"')
    layout = find_layout(rows, path.name, options.header, first_is_quoted)
    cells = (cell for row in rows if row.line >= layout.first_line for cell in row.cells)
    marks = find_marks(cells, separator, options.decimal)
    if separator == marks.beside_comma == "," and not marks.declared:
        layout.notices.append('Quoted values like "1,5" are read as decimals.')
    above = written[: layout.first_line - 1]
    return Source(
        label=path.name,
        unit="line",
        header=layout.header,
        width=layout.width,
        marks=marks,
        notices=layout.notices,
        separator=separator,
        chunks=_Body(path, options.encoding, separator, layout, above).chunks,
    )


@contextmanager
def _text(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        stream = path.open(encoding=codec)
    except OSError as error:
        raise LogitserveError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except LookupError:
        raise LogitserveError(
            f"{quoted(encoding)} is not a text encoding. Try --encoding cp1252 or utf-16."
        ) from None
    try:
        with stream:
            yield stream
    except UnicodeError as error:
        raise _not_text(path, encoding) from error


def _not_text(path: Path, encoding: str) -> LogitserveError:
    tried = codecs.lookup(encoding).name
    others = [f"--encoding {name} for {use}" for name, use in _ENCODINGS.items() if name != tried]
    return LogitserveError(
        f"{path.name} is not {encoding} text.\n"
        f'Save it as "CSV UTF-8" or as .xlsx, or name its encoding: {", ".join(others)}.'
    )


def _records(text: str, separator: str, strict: bool) -> "Reader":
    """Padding outside quotes is dropped. What is inside them stays as it is."""
    if separator == " ":
        parts = re.split(rf"(?<!\S)({_QUOTED})", text + "\n" * (not text.endswith("\n")))
        parts[::2] = [re.sub(r"(?<! ) ++\n", "\n", x.replace("\t", " ")) for x in parts[::2]]
        text = "".join(parts)
    elif '" ' in text:
        ends = rf"{separator}\n"
        text = re.sub(rf"(?<![^{ends}]) *+({_QUOTED}) *+(?![^{ends}])", r"\1", text)
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _head_rows(lines: list[str], separator: str) -> list[HeadRow]:
    rows, reader = [], _records("".join(lines), separator, strict=False)
    try:
        line = 1
        for cells in reader:
            if cells:
                rows.append(HeadRow(line, reader.line_num, cells))
            line = reader.line_num + 1
    except csv.Error:
        pass  # a field without end; reading the body reports its line
    return rows


def _plausibility(rows: list[HeadRow], separator: str) -> float:
    """High when the rows split evenly, and the pieces are numbers rather than leftovers."""
    _, agreeing = usual_width(rows)
    if separator == " " and agreeing < 0.6 * len(rows):
        return -1.0  # the spaces are within the values of a single column
    cells = [cell.strip() for row in rows[-20:] for cell in row.cells]
    numbers = sum(1 for cell in cells if NUMBER_LIKE.fullmatch(cell) and not cell.endswith(","))
    leftovers = sum(1 for cell in cells if re.search(r"[;\t|]|,(?!\d)|,.*,", cell))
    if separator == "," and _one_column_of_commas(rows):
        return -1.0
    return agreeing * (2 + (numbers - leftovers) / max(1, len(cells)))


def _one_column_of_commas(rows: list[HeadRow]) -> bool:
    """One word above values like "3,5" and "4". Two columns would have two names."""
    lines = [",".join(row.cells) for row in rows]
    named = bool(lines) and re.fullmatch(r"[^\W\d]\w*", lines[0]) is not None
    return named and all(
        re.fullmatch(r"-?\d+(,\d+)?", line) or fold(line) in GAP_WORDS for line in lines[1:]
    )


class _Body:
    """The rows below the header. They may be read again, and must then be the same."""

    def __init__(
        self, path: Path, encoding: str, separator: str, layout: Layout, head: list[str]
    ) -> None:
        self._path, self._encoding = path, encoding
        self._separator, self._layout = separator, layout
        self._head = head
        self._even_starts: set[int] = set()
        self._checksums: dict[int, int] = {}

    def chunks(self, shortcuts: Shortcuts) -> Iterator[Chunk]:
        line, floats = self._layout.first_line, shortcuts.floats
        for data in ahead(self._stretches()):
            lines = np.arange(line, line + _count(data, "\n"))
            if line in self._even_starts and _all_among(lines, shortcuts.unsplit):
                cells: pl.DataFrame | None = pl.read_lines(data, name=WHOLE_LINE)
            elif (cells := self._even(data, len(lines), floats)) is None and floats:
                floats, cells = (), self._even(data, len(lines), ())
            if cells is None:
                yield self._uneven(data, line)
            else:
                self._even_starts.add(line)
                yield Chunk(cells, lines, self._layout.damaged)
            line += len(lines)

    def _stretches(self) -> Iterator[bytes]:
        with _text(self._path, self._encoding) as stream:
            is_same = [stream.readline() for _ in self._head] == self._head
            for place in count():
                data = _whole_records(stream)
                checksum = zlib.crc32(data)
                if not is_same or self._checksums.setdefault(place, checksum) != checksum:
                    raise LogitserveError(
                        f"{self._path.name} changed while it was being read.\n"
                        "Run the command again when nothing is writing to it."
                    )
                if not data:
                    return
                yield data

    def _even(self, data: bytes, line_count: int, numeric: Collection[str]) -> pl.DataFrame | None:
        """The cells, if each line is exactly one full record. polars pads short rows silently."""
        separator, width = self._separator, self._layout.width
        if (b'"' in data and f'{separator} "'.encode() in data) or (
            separator == " "
            and (b"\t" in data or b"\n " in data or b" \n" in data or b"  " in data)
        ):
            return None
        schema = {**text_schema(width), **dict.fromkeys(numeric, pl.Float64())}
        try:
            cells = pl.read_csv(data, has_header=False, separator=separator, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        spare = _count(data, separator) - line_count * (width - 1)
        if spare:
            within = pl.col(pl.String).str.count_matches(separator, literal=True).sum()
            spare -= sum(column.item() for column in cells.select(within))
        return cells if len(cells) == line_count and not spare else None

    def _uneven(self, data: bytes, first_line: int) -> Chunk:
        """Blank lines, padding, line breaks in quotes, and rows of the wrong length."""
        width, line = self._layout.width, first_line
        rows, lines, damaged = [], [], dict(self._layout.damaged)
        reader = _records(data.decode(), self._separator, strict=True)
        try:
            for cells in reader:
                if first_line + reader.line_num > line + 1:
                    self._refuse_swallowed_rows(cells, line)
                if len(cells) < self._layout.least_width or "".join(cells[width:]).strip():
                    damaged[line] = Damage(
                        f"{counted(len(cells), 'cell')} where the table has {width}",
                        "Add the missing separators, or put quotes around a value that holds one",
                    )
                    cells[width - 1 :] = [self._separator.join(cells[width - 1 :])]
                rows.append(cells if len(cells) == width else (cells + [""] * width)[:width])
                lines.append(line)
                line = first_line + reader.line_num
        except csv.Error as error:
            raise LogitserveError(
                f"{self._path.name}, line {line}: a quoted value is not closed properly, or a "
                f"value is too long ({error}).\nClose the quote; double any inside it."
            ) from error
        return Chunk(text_frame(rows, width), np.array(lines, int), damaged)

    def _refuse_swallowed_rows(self, cells: list[str], line: int) -> None:
        """Two stray quotes, such as ditto marks, make one cell of all the rows between them."""
        texts = self._separator.join(cells).split("\n")
        rows = [text.split(self._separator) for text in texts]
        # As wide as the table, and alike in whether they start and end with a number.
        ends = {tuple(bool(NUMBER_LIKE.fullmatch(row[end])) for end in (0, -1)) for row in rows}
        if len(ends) == 1 and all(1 < len(row) == self._layout.width for row in rows):
            raise LogitserveError(
                f"{self._path.name}, line {line}: a quote opens here and closes on line "
                f"{line + len(texts) - 1}, though each of those lines looks like a row.\n"
                "Remove both quotes, or the line breaks between them."
            )


def _whole_records(stream: TextIO) -> bytes:
    """The next stretch of text, ending at a line break that is outside quotes."""
    parts = [stream.read(_CHUNK_CHARS).encode(), stream.readline().encode()]
    if not parts[0]:
        return b""
    quotes = sum(_count(part, '"') for part in parts if b'"' in part)
    # A value this long is refused anyway, so an odd count by then comes from a quote like 5'10".
    allowance = csv.field_size_limit()
    while quotes % 2 and allowance > 0 and (more := stream.readline()):
        parts.append(more.encode())
        quotes += more.count('"')
        allowance -= len(more)
    if not (parts[-1] or parts[0]).endswith(b"\n"):
        parts.append(b"\n")
    return b"".join(parts)


def _all_among(run: Integers, lines: Integers | None) -> bool:
    return lines is not None and np.ptp(lines.searchsorted([run[0], run[-1] + 1])) == len(run)


def _count(data: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))
