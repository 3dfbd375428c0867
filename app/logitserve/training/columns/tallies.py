"""Columns that say how many people a row stands for, and must not be taken for inputs."""

import math
import re

import numpy as np
import polars as pl

from logitserve.errors import LogitserveError, quoted
from logitserve.tables.column import Column
from logitserve.tables.identifiers import words_of
from logitserve.tables.table import Table
from logitserve.tables.weighting import Population
from logitserve.training.columns.features import Feature
from logitserve.training.columns.wording import as_argument
from logitserve.training.options import TrainOptions

_COUNT = re.compile(
    r"(.* )?(counts?|cnt|freq|frequency|headcount|tally|total|n)|(count|number|num|no|n|#)( .*)?"
    r"|people|persons|cases|applicants|students|patients|customers|weights?|wt"
)
_WEIGHT = r"(weights?|wt|wgt|wght)"
_SAMPLING_WEIGHT = re.compile(
    rf"(.* )?(sampl(e|ing)|survey|design|svy|raking|post ?strat\w*) ?{_WEIGHT}( .*)?"
    r"|pweight|perwt|hhwt|fnlwgt|finalwt|pspwght|dweight|anweight"
)
_HEAD = 5000
_FEWEST_UNNAMED_ROWS, _MOST_UNNAMED_COLUMNS = 12, 12


def find_tally(
    table: Table, outcome: Column, features: list[Feature], options: TrainOptions
) -> tuple[Column, LogitserveError] | None:
    """Such a column, and why it stops training. One that the user has placed is not judged."""
    named = [*(options.features or ()), *options.exclude, *options.categorical, *options.bounds]
    named += [x for x in (options.counts, options.trials, options.weights) if x is not None]
    placed = {outcome.place, *(column.place for x in named if (column := table.look_up(x)))}
    numeric = {feature.column.place for feature in features if feature.numeric}
    uncounted = options.counts is None and options.trials is None and options.weights is None
    free = [column for column in table.columns if column.place not in placed]
    for column in sorted(free, key=lambda x: not _is_called(x, _COUNT)):
        is_input = column.place in numeric
        if uncounted and _counts_people(column, table, outcome, is_input):
            return column, _refusal(column, "say how many people each row stands for", "--counts")
        if options.weights is None and is_input and _weighs_rows(column):
            return column, _refusal(column, "hold sampling weights", "--weights")
    return None


def weights_notices(table: Table, population: Population) -> list[str]:
    """R's glm takes counts as `weights`. They could be sampling weights, so this does not stop."""
    if population.weights is None or population.counts is not None:
        return []
    [column] = population.columns
    if not _counts_people(column, table, population.outcome.column, is_input=True):
        return []
    return [
        f"{quoted(column.name)} seems to count people, but with --weights each row is one person, "
        f"so the intervals may be far too wide. For counts, give --counts {as_argument(column)}."
    ]


def _refusal(column: Column, purpose: str, flag: str) -> LogitserveError:
    name = as_argument(column)
    return LogitserveError(
        f"The column {quoted(column.name)} seems to {purpose}.\nGive {flag} {name}. If that is not "
        f"so, name it among --features, or give --exclude {name}."
    )


def _is_called(column: Column, names: re.Pattern[str]) -> bool:
    return bool(names.fullmatch(" ".join(words_of(column.name))))


def _weighs_rows(column: Column) -> bool:
    """A plain "weight" is a body's or a parcel's, unless it was scaled to a mean of 1."""
    named = _is_called(column, _SAMPLING_WEIGHT)
    if not (named or re.fullmatch(_WEIGHT, words_of(column.name)[-1])):
        return False
    values = column.numbers().values
    low, high = np.nanmin(values), np.nanmax(values)
    return bool(0 <= low < high and (named or abs(np.nanmean(values) - 1) < 0.002))


def _counts_people(column: Column, table: Table, outcome: Column, is_input: bool) -> bool:
    """A table of counts lists each group once for each outcome. People would repeat by chance.

    Without a telling name, it must also list most of the groups that there could be.
    """
    rows, named = len(table), _is_called(column, _COUNT)
    small = _FEWEST_UNNAMED_ROWS <= rows <= _HEAD and len(table.columns) <= _MOST_UNNAMED_COLUMNS
    if not (named or (small and is_input)):
        return False
    others = [x for x in table.columns if x.place not in (column.place, outcome.place)]
    levels = {x.place: x.cells.head(_HEAD).n_unique() for x in others}
    # A row number, or a share beside the count, is no part of the group.
    groups = {str(x.place): x.cells for x in others if 1 < levels[x.place] <= min(rows, _HEAD) / 2}
    crossed = len(groups) > 1 and math.prod(levels[int(place)] for place in groups) <= rows
    if not (groups and (named or crossed)):
        return False
    cells = pl.DataFrame(groups | {"outcome": outcome.cells})
    if cells.head(_HEAD).is_duplicated().any() or cells.is_duplicated().any():
        return False
    if np.mean(cells.drop("outcome").is_duplicated().to_numpy()) < (0.5 if named else 0.8):
        return False
    values = column.distinct_numbers
    values = values[~np.isnan(values)]
    return len(values) > 1 and bool(((values >= 0) & (values % 1 == 0)).all())
