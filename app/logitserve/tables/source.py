"""What every kind of file is turned into: a header, and rows of cells in chunks."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from logitserve.errors import LogitserveError
from logitserve.model.numerics import Integers
from logitserve.tables.marks import Marks

MAX_COLUMNS = 5000


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    names: Sequence[str] | None = None
    sheet: str | None = None
    header: int | None = None  # the header's line; 0 for none
    encoding: str = "utf-8"
    decimal: Literal["point", "comma"] | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, "point", "comma"):
            raise LogitserveError('--decimal takes "point" or "comma".')


@dataclass(frozen=True)
class Chunk:
    cells: pl.DataFrame  # columns are called "0", "1", ...; an empty cell is null
    lines: Integers
    faults: dict[int, str] = field(
        default_factory=dict
    )  # by line: the cause, then a line of remedy


@dataclass(frozen=True)
class Source:
    label: str
    unit: Literal["line", "row"]
    header: list[str] | None
    width: int
    marks: Marks
    notes: list[str]
    chunks: Callable[
        [Collection[str]], Iterator[Chunk]
    ]  # takes the columns that may come as floats


def text_schema(width: int) -> pl.Schema:
    return pl.Schema({str(index): pl.String() for index in range(width)})


def text_frame(rows: Sequence[Sequence[str]], width: int) -> pl.DataFrame:
    frame = pl.DataFrame(rows, schema=text_schema(width), orient="row")
    return frame.select(pl.all().replace("", None))
