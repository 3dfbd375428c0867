"""A table's columns as a model's inputs, bound by name."""

import numpy as np

from logitserve.model.checks import Finding
from logitserve.model.encoding import Cases, Encoding
from logitserve.model.inputs import UNKNOWN_LEVEL, CategoryInput
from logitserve.model.numerics import Integers
from logitserve.model.text import GAP_WORDS
from logitserve.tables.column import Column
from logitserve.tables.table import Table

_NOT_A_NUMBER = "is not a number, or is not written like the column's other numbers"


def bind(table: Table, encoding: Encoding) -> tuple[Cases, list[Finding]]:
    """The cases, and what the table itself has wrong with some of them.

    Every input needs its column: a misspelt one must not pass as "not given".
    """
    columns = {x.name: table.find(x.name, "the model").with_gaps(x.gaps) for x in encoding.inputs}
    cases = Cases.empty(len(encoding.numeric), len(encoding.categories), len(table))
    errors = []
    for values, number in zip(cases.numbers, encoding.numeric, strict=True):
        numbers = columns[number.name].numbers()
        values[:] = numbers.values
        if len(numbers.wrong):
            values[numbers.wrong] = number.typical  # reported here, not again as a gap
            errors.append(Finding("not_a_number", number.name, _NOT_A_NUMBER, numbers.wrong))
    for codes, item in zip(cases.codes, encoding.categories, strict=True):
        codes[:] = _codes(columns[item.name], item)
    rows_by_cause: dict[str, list[int]] = {}
    for row, damage in table.damaged.items():
        rows_by_cause.setdefault(damage.cause, []).append(row)
    for cause, rows in sorted(rows_by_cause.items()):
        errors.append(Finding("unreadable_row", None, f"the row has {cause}", np.array(rows)))
    return cases, errors


def _codes(column: Column, item: CategoryInput) -> Integers:
    def look_up(cells: Column) -> Integers:
        return np.array([*map(item.code, cells.spellings()), item.code(None)])[cells.index]

    codes = look_up(spelled := column.as_codes())
    if spelled is not column and (unknown := codes == UNKNOWN_LEVEL).any():
        codes[unknown] = look_up(column)[unknown]  # R writes 100000 as 1e+05
    for level in GAP_WORDS.intersection(item.levels):  # a format-1 model may have the level "."
        codes[column.gaps_written_as([level])] = item.code(level)
    return codes
