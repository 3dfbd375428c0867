"""Columns that restate the outcome."""

import numpy as np

from logitserve.errors import LogitserveError, quoted
from logitserve.model.inputs import Input, NumberInput
from logitserve.model.numerics import Flags, Floats, Integers
from logitserve.tables.column import Column
from logitserve.training.columns.roles import as_argument


def refuse_restated_outcome(
    column: Column,
    item: Input,
    values: Floats | Integers,
    outcomes: Flags,
    labels: Integers | Flags,
) -> None:
    """Stop if the values, or their gaps, map one to one onto the outcome or onto its labels."""
    how = None
    if _one_to_one(values, outcomes) or _one_to_one(values, labels):
        how = "maps one to one onto the outcome"
    elif item.optional:
        gaps = np.isnan(values) if isinstance(item, NumberInput) else values == len(item.levels)
        how = "is filled in for exactly one outcome" if _one_to_one(gaps, outcomes) else None
    if how:
        raise LogitserveError(
            f"The column {quoted(column.name)} {how}. It restates the decision, so a model that "
            f"used it would look perfect and be useless.\n"
            f"Leave it out with --exclude {as_argument(column)}."
        )


def _one_to_one(values: Floats | Integers | Flags, labels: Integers | Flags) -> bool:
    for step in (len(values) // 200 + 1, 1):  # a few rows settle it for nearly every column
        _, own = np.unique(values[::step], return_inverse=True)
        _, theirs = np.unique(labels[::step], return_inverse=True)
        if not own.max() == theirs.max() == len(np.unique(own * (theirs.max() + 1) + theirs)) - 1:
            return False
    return True
