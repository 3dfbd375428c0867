"""What every kind of file or frame is turned into: a header, and rows of cells in chunks."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from logitserve.errors import LogitserveError
from logitserve.model.numerics import Integers
from logitserve.tables.marks import Marks

MAX_COLUMNS = 5000
WHOLE_LINE = "line"

_Gaps: TypeAlias = str | float | Sequence[str | float]
# "VALUE" or "COL=VALUE", a list of them, or the values of each column.
Gaps: TypeAlias = _Gaps | Mapping[str, _Gaps]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    names: Sequence[str] | None = None
    sheet: str | None = None
    header: int | None = None  # the header's line; 0 for none
    encoding: str = "utf-8"
    decimal: Literal["point", "comma"] | None = None
    gaps: Gaps = ()

    def __post_init__(self) -> None:
        if self.decimal not in (None, "point", "comma"):
            raise LogitserveError('--decimal takes "point" or "comma".')


class Damage(NamedTuple):
    """Why a row cannot be read as a case."""

    cause: str
    remedy: str


@dataclass(frozen=True)
class Chunk:
    cells: pl.DataFrame  # columns are called "0", "1", ...; an empty cell is null
    lines: Integers
    damaged: dict[int, Damage] = field(default_factory=dict)  # by line


@dataclass(frozen=True)
class Shortcuts:
    """Work that a reader may spare itself, if it can."""

    floats: Collection[str] = ()  # columns that may come as floats
    unsplit: Integers | None = None  # lines that may come whole, in the one column WHOLE_LINE


@dataclass(frozen=True)
class Source:
    """A file or a frame that has been opened."""

    label: str
    unit: Literal["line", "row"]
    header: list[str] | None
    width: int
    marks: Marks
    notices: list[str]
    chunks: Callable[[Shortcuts], Iterator[Chunk]]
    separator: str | None = None
    # A row's values by its line, where the file gives them types, such as dates.
    typed_row: Callable[[int], Sequence[object]] | None = None
    categories: Collection[int] = ()  # the places of a frame's columns of a categorical type

    def filled_chunks(self, shortcuts: Shortcuts | None = None) -> Iterator[Chunk]:
        """The rows that are not blank."""
        for chunk in self.chunks(shortcuts or Shortcuts()):
            blank = np.ones(len(chunk.lines), bool)
            for cells in chunk.cells:
                if not (blank := blank & is_blank(cells).to_numpy()).any():
                    yield chunk
                    break
            else:
                yield replace(chunk, cells=chunk.cells.filter(~blank), lines=chunk.lines[~blank])


def is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.is_null()
    return ~cells.str.contains(r"\S").fill_null(False)


def text_schema(width: int) -> pl.Schema:
    return pl.Schema({str(index): pl.String() for index in range(width)})


def text_frame(rows: Sequence[Sequence[str]], width: int) -> pl.DataFrame:
    frame = pl.DataFrame(rows, schema=text_schema(width), orient="row")
    return frame.select(pl.all().replace("", None))
