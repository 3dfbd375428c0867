"""A table's columns as a model's inputs, bound by name."""

from bisect import bisect_left

import numpy as np

from logitserve.model.cases import Cases
from logitserve.model.checks import Finding
from logitserve.model.encoding import Encoding
from logitserve.model.inputs import UNKNOWN_LEVEL, CategoryInput
from logitserve.model.numerics import Integers
from logitserve.model.text import GAP_WORDS
from logitserve.tables.column import Column
from logitserve.tables.table import Table

_NOT_A_NUMBER = "is not a number, or is not written like the column's other numbers"


class Binding:
    """Every input needs its column: a misspelt one must not pass as "not given"."""

    def __init__(self, table: Table, encoding: Encoding) -> None:
        found = {x.name: table.find(x.name, "the model").with_gaps(x.gaps) for x in encoding.inputs}
        self._numbers = [(item, found[item.name]) for item in encoding.numeric]
        self._codes = np.empty((len(encoding.categories), len(table)), np.int16)
        for codes, item in zip(self._codes, encoding.categories, strict=True):
            codes[:] = _codes(found[item.name], item)
        self._damaged: dict[str, list[int]] = {}
        for row, damage in table.damaged.items():
            self._damaged.setdefault(damage.cause, []).append(row)

    def cases(self, rows: slice) -> tuple[Cases, list[Finding]]:
        """A stretch of the cases, and what the table itself has wrong with some of them."""
        codes, errors = self._codes[:, rows], []
        numbers = np.empty((len(self._numbers), codes.shape[1]))
        for values, (item, column) in zip(numbers, self._numbers, strict=True):
            read = column.numbers(rows)
            values[:] = read.values
            if len(read.wrong):
                values[read.wrong] = item.typical  # reported here, not again as a gap
                errors.append(Finding("not_a_number", item.name, _NOT_A_NUMBER, read.wrong))
        for cause, all_rows in sorted(self._damaged.items()):
            if own := all_rows[
                bisect_left(all_rows, rows.start) : bisect_left(all_rows, rows.stop)
            ]:
                places = np.array(own) - rows.start
                errors.append(Finding("unreadable_row", None, f"the row has {cause}", places))
        return Cases(numbers, codes), errors


def _codes(column: Column, item: CategoryInput) -> Integers:
    def look_up(cells: Column) -> Integers:
        return np.array([*map(item.code, cells.spellings()), item.code(None)])[cells.index]

    codes = look_up(spelled := column.as_codes())
    if spelled is not column and (unknown := codes == UNKNOWN_LEVEL).any():
        codes[unknown] = look_up(column)[unknown]  # R writes 100000 as 1e+05
    for level in GAP_WORDS.intersection(item.levels):  # a format-1 model may have the level "."
        codes[column.gaps_written_as([level])] = item.code(level)
    return codes
