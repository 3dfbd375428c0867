"""Splitting a table's rows by the columns that `--by` names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logitserve.errors import LogitserveError, quoted
from logitserve.model.factors import NOT_GIVEN
from logitserve.model.inputs import MAX_LEVELS, Input
from logitserve.model.numerics import Flags, Floats, Integers
from logitserve.tables.column import Column
from logitserve.tables.table import Table


@dataclass(frozen=True)
class Grouping:
    by: str
    is_input: bool
    names: list[str]
    codes: Integers  # each row's place in `names`

    def headcounts(self, chosen: Flags, counts: Floats | None) -> list[int]:
        people = None if counts is None else counts[chosen]
        return list(map(round, np.bincount(self.codes[chosen], people, len(self.names)).tolist()))

    def members(self, rows: Integers) -> list[Integers]:
        """For each group, the places in `rows` of those that belong to it."""
        codes = self.codes[rows]
        ends = np.bincount(codes, minlength=len(self.names)).cumsum()
        return np.split(codes.argsort(kind="stable"), ends[:-1])


def find_column(table: Table, name: str, flag: str, inputs: Sequence[Input]) -> tuple[Column, bool]:
    """The column, and whether it is an input. An input has the gaps that training declared."""
    column = table.find(name, flag)
    item = next((x for x in inputs if table.look_up(x.name) is column), None)
    return column.with_gaps(item.gaps if item else ()), item is not None


def find_groupings(table: Table, by: Sequence[str], inputs: Sequence[Input]) -> list[Grouping]:
    """A column that is named twice counts once."""
    groupings = {}
    for column, is_input in (find_column(table, name, "--by", inputs) for name in by):
        if len(column.distinct) > 20 * MAX_LEVELS or len(column.labels.levels) > MAX_LEVELS:
            raise LogitserveError(
                f"{quoted(column.name)} has {len(column.distinct):,} different values, too many to "
                "group by.\nGive --by a column of categories."
            )
        names, codes = [f"({NOT_GIVEN})", *column.labels.levels], column.labels.codes + 1
        groupings[column.place] = Grouping(column.name, is_input, names, codes.astype(np.int16))
    return list(groupings.values())
