"""Reading the columns that say how many people a row stands for."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from logitserve.errors import LogitserveError, quoted
from logitserve.model.artifact import Target, Weighting
from logitserve.model.numerics import Flags, Floats, Integers
from logitserve.tables.column import Column
from logitserve.tables.outcomes import Outcome
from logitserve.tables.table import Table

_LARGEST_COUNT = 1e12


class Entries(NamedTuple):
    """People who share a row of the table and an outcome. A row of trials gives up to two."""

    rows: Integers | slice
    outcomes: Flags
    counts: Floats | None
    weights: Floats | None


@dataclass(frozen=True)
class Population:
    """The people behind a table's rows. In `outcome`, a row with no people is not known."""

    outcome: Outcome
    weighting: Weighting
    columns: list[Column]  # those that `weighting` names
    counts: Floats | None
    weights: Floats | None
    yeses: Floats | None  # with trials, which are then the counts

    def people(self, chosen: Flags) -> int:
        if self.counts is None:
            return int(np.count_nonzero(chosen))
        return round(float(self.counts[chosen].sum()))

    def entries(self, used: Flags) -> Entries:
        rows: Integers | slice = slice(None) if used.all() else used.nonzero()[0]
        outcomes = self.outcome.positive[rows]
        counts = None if self.counts is None else self.counts[rows]
        if self.yeses is not None and counts is not None:
            both = np.column_stack([counts - self.yeses[rows], self.yeses[rows]])
            places, side = both.nonzero()
            rows, outcomes, counts = used.nonzero()[0][places], side == 1, both[places, side]
        return Entries(rows, outcomes, counts, None if self.weights is None else self.weights[rows])


def trials_outcome(column: Column) -> Outcome:
    """An outcome that is a number of yeses. `read_population` reads the numbers."""
    target = Target(
        name=column.name, positive=["yes"], negative=["no"], gaps=list(column.declared_gaps)
    )
    known = ~column.gaps()
    gaps = column.gap_count()
    left_out = {f"no outcome in {quoted(column.name)}": gaps} if gaps else {}
    return Outcome(column, target, np.zeros(len(known), bool), known, left_out)


def read_population(table: Table, outcome: Outcome, weighting: Weighting) -> Population:
    """With `weighting.trials`, the outcome must come from `trials_outcome`."""
    named = {flag: name for flag, name in weighting if name is not None}
    columns = {flag: table.find(name, f"--{flag}") for flag, name in named.items()}
    places = [outcome.column.place, *(column.place for column in columns.values())]
    if len(set(places)) < len(places):
        raise LogitserveError(
            "--target, --counts, --trials and --weights must each name a column of its own."
        )
    values = {}
    for flag, column in columns.items():
        values[flag] = read_amounts(column, outcome.known, f"--{flag}", whole=flag != "weights")
        if empty := int(np.count_nonzero(outcome.known & (values[flag] == 0))):
            left_out = outcome.left_out | {f"0 in {quoted(column.name)}": empty}
            outcome = replace(outcome, known=outcome.known & (values[flag] > 0), left_out=left_out)
    yeses = None
    if "trials" in values:
        yeses = _read_yeses(outcome.column, columns["trials"], values["trials"])
    return Population(
        outcome,
        Weighting(**{flag: column.name for flag, column in columns.items()}),
        list(columns.values()),
        values.get("counts", values.get("trials")),
        values.get("weights"),
        yeses,
    )


def read_amounts(column: Column, needed: Flags, flag: str, whole: bool) -> Floats:
    """The column's numbers, which must be there and not negative in the rows that are needed."""
    values = column.numbers().values
    with np.errstate(invalid="ignore"):
        valid = (values >= 0) & ((values % 1 == 0) & (values <= _LARGEST_COUNT) if whole else True)
    if (wrong := needed & ~valid).any():
        row = int(wrong.argmax())
        cell = quoted(column.text(row)) if column.text(row).strip() else "an empty cell"
        fraction = whole and flag == "--counts" and 0 < values[row] < _LARGEST_COUNT
        hint = ", or give --weights if these are sampling weights" if fraction else ""
        raise LogitserveError(
            f"{column.where(row)}: {flag} needs a {'whole ' * whole}number of 0 or more"
            f"{', up to a trillion' * bool(whole and values[row] > _LARGEST_COUNT)}, not {cell}.\n"
            f"Correct the cell{hint}."
        )
    return np.where(needed, values, 0.0)


def _read_yeses(column: Column, trials: Column, counts: Floats) -> Floats:
    yeses = read_amounts(column, ~column.gaps(), "with --trials, the outcome", whole=True)
    if (wrong := yeses > counts).any():
        row = int(wrong.argmax())
        raise LogitserveError(
            f"{column.where(row)}: {quoted(column.text(row))} is more than the row's "
            f"{quoted(trials.text(row))} in {quoted(trials.name)}.\nCorrect one of them. --target "
            "names the number of yeses, and --trials the number that they are out of."
        )
    return yeses
