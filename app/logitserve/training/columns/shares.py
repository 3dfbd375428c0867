"""Columns of a grouped table that are worked out from its counts, and so from the outcome."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from logitserve.errors import LogitserveError, quoted
from logitserve.model.numerics import Floats
from logitserve.tables.column import Column
from logitserve.tables.weighting import Population
from logitserve.training.columns.features import Feature
from logitserve.training.columns.wording import as_argument

_HEAD, _FEWEST_ROWS = 1000, 4
_MOST_DECIMALS = 6
_FEWEST_STEPS = 5  # of its rounding, or any flag would pass for a rounded share


def find_shares(features: list[Feature], population: Population) -> dict[str, LogitserveError]:
    """Each such column's name, and why it stops training. One that was asked for is not judged."""
    numbers = [x.column for x in features if x.numeric and not x.asked]
    if population.counts is None or not numbers:
        return {}
    rows = population.outcome.known.nonzero()[0][:_HEAD]
    figures = dict(_figures(features, population, population.counts))
    found = {}
    for column in numbers:
        values = column.numbers().values[rows]
        for what, figure in figures.items():
            if any(_rounds_to(figure[rows] * scale, values) for scale in (1, 100)):
                found[column.name] = _refusal(column, what)
    return found


def _figures(
    features: list[Feature], population: Population, counts: Floats
) -> Iterator[tuple[str, Floats]]:
    if (yeses := population.yeses) is not None:
        rate = yeses / np.maximum(counts, 1)
        yield "number of yeses", yeses
        yield "number of noes", counts - yeses
        yield "share of yeses", rate
        yield "share of noes", 1 - rate
        return
    yield "share of the people", counts / max(counts.sum(), 1)
    if not (keys := [x.column.cells for x in features if _makes_groups(x.column)]):
        return
    table = pl.DataFrame({str(place): cells for place, cells in enumerate(keys)})
    groups = np.unique(table.hash_rows().to_numpy(), return_inverse=True)[1]
    yield "share of its group", counts / np.maximum(np.bincount(groups, counts), 1)[groups]


def _makes_groups(column: Column) -> bool:
    head = column.cells.head(_HEAD)
    return 2 * head.n_unique() <= len(head)


def _rounds_to(figure: Floats, values: Floats) -> bool:
    figure, values = figure[~np.isnan(values)], values[~np.isnan(values)]
    if len(values) < _FEWEST_ROWS:
        return False
    exact = (x for x in range(_MOST_DECIMALS) if (abs(values - values.round(x)) < 1e-9).all())
    step = 10.0 ** -next(exact, _MOST_DECIMALS)
    return bool(np.ptp(figure) >= _FEWEST_STEPS * step and abs(figure - values).max() < 0.51 * step)


def _refusal(column: Column, what: str) -> LogitserveError:
    return LogitserveError(
        f"The column {quoted(column.name)} is each row's {what}, which is known only once the "
        f"outcomes are.\nLeave it out with --exclude {as_argument(column)}. If that is not so, "
        "name it among --features."
    )
