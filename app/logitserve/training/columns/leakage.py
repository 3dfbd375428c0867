"""Columns that restate the outcome."""

import math

import numpy as np

from logitserve.errors import LogitserveError, quoted
from logitserve.fitting.observations import Observations
from logitserve.model.inputs import Input, NumberInput
from logitserve.model.numerics import Flags, Floats, Integers
from logitserve.model.text import number_text
from logitserve.tables.column import GAP, Column
from logitserve.training.columns.wording import as_argument

_BY_CHANCE = math.log(1e-6)
_MOST_NUMBERS_AS_LABELS = 10


def refuse_restated_outcome(
    column: Column,
    item: Input,
    values: Floats | Integers,
    data: Observations,
    labels: Integers | Flags,
) -> None:
    """`values` are numbers, or a category's codes before pooling. `labels` are the outcome's."""
    if how := _how_restated(item, values, data, labels):
        raise LogitserveError(
            f"The column {quoted(column.name)} {how}. It restates the decision, so a model that "
            f"used it would look perfect and be useless.\n"
            f"Leave it out with --exclude {as_argument(column)}."
        )


def _how_restated(
    item: Input, values: Floats | Integers, data: Observations, labels: Integers | Flags
) -> str | None:
    outcomes, numeric = data.outcomes, isinstance(item, NumberInput)
    if _one_to_one(values, outcomes) or _one_to_one(values, labels):
        return "maps one to one onto the outcome"
    if item.optional and _one_to_one(np.isnan(values) if numeric else values == GAP, outcomes):
        return "is filled in for exactly one outcome"
    for code in item.codes if isinstance(item, NumberInput) else ():
        if _one_to_one(values == code, outcomes):
            return f"is {number_text(code)} for exactly one outcome"
    if _settles_every_row(values, data, numeric):
        return "settles every row: each of its values has only one outcome"
    return None


def _one_to_one(values: Floats | Integers | Flags, labels: Integers | Flags) -> bool:
    for step in (len(values) // 200 + 1, 1):  # a few rows settle it for nearly every column
        _, own = np.unique(values[::step], return_inverse=True)
        _, theirs = np.unique(labels[::step], return_inverse=True)
        if not own.max() == theirs.max() == len(np.unique(own * (theirs.max() + 1) + theirs)) - 1:
            return False
    return True


def _settles_every_row(values: Floats | Integers, data: Observations, numeric: bool) -> bool:
    """Beyond chance, as a level of one row has one outcome anyway."""
    for step in (len(values) // 5000 + 1, 1):
        levels, own = np.unique(values[::step], return_inverse=True)
        positive = np.zeros(len(levels), bool)
        positive[own[data.outcomes[::step]]] = True
        too_many = numeric and len(levels) > _MOST_NUMBERS_AS_LABELS
        if too_many or (positive[own] != data.outcomes[::step]).any():
            return False
    if numeric and len(levels) > 3 and np.count_nonzero(np.diff(positive)) == 1:
        return False  # a score with a cut-off, which is separation
    people, rate = np.bincount(own, data.counts), data.positives / data.people
    return bool(np.logaddexp(people * np.log(rate), people * np.log1p(-rate)).sum() < _BY_CHANCE)
