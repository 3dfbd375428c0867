"""From a table to a design, with an account of every row and column that was left out."""

from dataclasses import dataclass, replace

import numpy as np

from logitserve.errors import LogitserveError, counted, quoted
from logitserve.model.artifact import Target, Weighting
from logitserve.tables.repeats import without_repeats
from logitserve.tables.table import Table
from logitserve.training.columns.blockers import Blockers
from logitserve.training.columns.features import LeftOut, choose_features
from logitserve.training.columns.gaps import choose_rows
from logitserve.training.columns.naming import find_pairs, require_inputs
from logitserve.training.columns.notices import input_notices
from logitserve.training.columns.outcome import find_population
from logitserve.training.columns.shares import find_shares
from logitserve.training.columns.tallies import find_tally, weights_notices
from logitserve.training.inputs import read_inputs
from logitserve.training.layout import Layout, lay_out
from logitserve.training.options import TrainOptions
from logitserve.training.redundant import wholly_redundant


@dataclass(frozen=True)
class Prepared:
    layout: Layout
    options: TrainOptions  # with its pairs
    target: Target
    weighting: Weighting
    rows_read: int
    rows_used: int
    rows_left_out: dict[str, int]
    columns_left_out: list[LeftOut]
    notices: list[str]


def prepare(table: Table, options: TrainOptions) -> Prepared:
    table.require_whole_rows()
    blockers, prepared = Blockers(), None
    with blockers.noting():
        prepared = _prepare(table, options, blockers)
    blockers.stop_if_any()
    assert prepared is not None
    return prepared


def _prepare(whole: Table, options: TrainOptions, blockers: Blockers) -> Prepared | None:
    """A column that stops training is set aside, so that the others can still be judged."""
    named = [*(options.features or ()), *options.categorical, *options.bounds]
    table, repeats = without_repeats(whole, named)
    try:
        population = find_population(table, options)
    except LogitserveError as error:
        blockers.add(error)
        if options.target is not None and (target := table.look_up(options.target)):
            choose_features(table, [target], None, options, blockers)
        return None
    outcome, taken = population.outcome, [population.outcome.column, *population.columns]
    features, left_out = choose_features(table, taken, population.counts, options, blockers)
    if tally := find_tally(table, outcome.column, features, options):
        features = [feature for feature in features if feature.column is not tally[0]]
        blockers.add(tally[1])
    for name, refusal in find_shares(features, population).items():
        features = [feature for feature in features if feature.column.name != name]
        blockers.add(refusal)
    options = replace(options, pairs=find_pairs(table, options.interact))
    # A column that turns out to be useless must not cost the rows in which it has gaps.
    while features:
        if blockers:
            options = replace(options, pairs=(), degree=1)  # they may need what was set aside
        require_inputs(options.pairs, features, left_out)
        used, rows_left_out = choose_rows(features, population, options)
        inputs, data, useless = read_inputs(features, population, used, options, blockers)
        kept = {item.name for item in inputs}
        if len(kept) == len(features):
            if blockers:
                return None
            layout = lay_out(inputs, data, options)
            useless = [] if options.l2 else wholly_redundant(layout)
            if not useless:
                break
        left_out += useless
        kept -= {column.name for column in useless}
        features = [feature for feature in features if feature.column.name in kept]
    if not features:
        if blockers:
            return None
        raise LogitserveError(
            f"{table.label} has no column left to predict from"
            + "".join(f"\n  {quoted(x.name)}: {x.reason}" for x in left_out[:20])
            + ".\nName the inputs with --features."
        )

    rows_left_out = repeats | rows_left_out
    notices = [
        *table.notices,
        *(f"Left out {counted(n, 'row')} with {why}." for why, n in rows_left_out.items()),
        *(f"Left out the column {quoted(x.name)}: {x.reason}." for x in left_out if not x.asked),
        *weights_notices(table, population),
        *input_notices(features, inputs, used, options),
    ]
    return Prepared(
        layout,
        options,
        outcome.target,
        population.weighting,
        len(whole),
        int(np.count_nonzero(used)),
        rows_left_out,
        left_out,
        notices,
    )
