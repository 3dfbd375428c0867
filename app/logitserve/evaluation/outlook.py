"""Forecasting a table whose outcomes are not known: in all, by group, and for some seats."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from logitserve.errors import LogitserveError, counted, quoted
from logitserve.evaluation.grouping import Grouping, find_column, find_groupings
from logitserve.evaluation.people import (
    find_weighting,
    headcount,
    left_out_notices,
    require_rows,
    unscored_rows,
    warning_notices,
    warnings_among,
)
from logitserve.evaluation.scored_table import score_table
from logitserve.evaluation.seats import Seats, fill_seats, read_ranks
from logitserve.model.analysis.forecast import Forecast, Tally, Total
from logitserve.model.artifact import Weighting
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import Record
from logitserve.model.numerics import Flags, Floats
from logitserve.parallel import own_threads
from logitserve.tables.repeats import without_repeats
from logitserve.tables.table import Table
from logitserve.tables.weighting import read_amounts

_MOST_SEATS = 10**15


class GroupForecast(Total):
    group: str
    rows: int
    unscored: int


class GroupForecasts(Record):
    by: str
    shown: list[GroupForecast]


class Outlook(Forecast):
    """`rows` is people, where a row stands for several."""

    model: str
    version: str
    file: str
    weighting: Weighting  # the column of counts or trials, if it was found
    rows_read: int
    rows_left_out: dict[str, int]
    unscored: int
    groups: GroupForecasts | None
    more_groups: list[GroupForecasts]
    seats: Seats | None
    notices: list[str]


@own_threads()
def forecast_table(
    whole: Table,
    model: FittedModel,
    by: Sequence[str] = (),
    seats: int | None = None,
    rank: str | None = None,
) -> Outlook:
    if seats is not None and not (isinstance(seats, Integral) and 0 < seats < _MOST_SEATS):
        raise LogitserveError("--seats takes a whole number of 1 or more.")
    if rank is not None and seats is None:
        raise LogitserveError("--rank orders the offers for --seats.\nGive --seats too.")
    inputs = model.artifact.inputs
    table, repeats = without_repeats(whole, [x.name for x in inputs])
    groupings = find_groupings(table, by, inputs)
    ranking = None if rank is None else find_column(table, rank, "--rank", inputs)[0]
    weighting, counts, left_out, notices = _read_counts(table, model.artifact.weighting)
    scored = score_table(table, model)
    present = np.ones(len(table), bool) if counts is None else counts > 0
    used, failed = present & ~scored.failed, present & scored.failed
    left_out = repeats | left_out | unscored_rows(table, scored, present)
    require_rows(table, used, left_out, "forecast")
    chances, warnings = scored.predictions.probability, warnings_among(scored, used)
    tally = Tally(model.scorer, scored.cases, chances, counts)
    notices += left_out_notices(left_out) + warning_notices(warnings)
    plan = None
    if seats is not None:
        # Rounded, so that equal rows tie whatever the order of their sums.
        ranks, on_ranks = np.where(used, chances.round(12), np.nan), list[str]()
        if ranking:
            ranks, on_ranks = read_ranks(ranking, used)
        plan, on_seats = fill_seats(tally, ranks, int(seats))
        notices += on_ranks + on_seats
        if count := int(failed.sum()):
            notices.append(
                f"No offer goes to the {counted(count, 'row')} that could not be scored, however "
                "high they rank."
            )
    groups = [_by_group(grouping, tally, used, failed) for grouping in groupings]
    return Outlook(
        **dict(tally.moments(used.nonzero()[0]).total()),
        rows=headcount(counts, used),
        warnings=warnings,
        model=model.name,
        version=model.version,
        file=table.label,
        weighting=weighting,
        rows_read=len(whole),
        rows_left_out=left_out,
        unscored=headcount(counts, failed),
        groups=groups[0] if groups else None,
        more_groups=groups[1:],
        seats=plan,
        notices=table.notices + notices,
    )


def _read_counts(
    table: Table, trained: Weighting
) -> tuple[Weighting, Floats | None, dict[str, int], list[str]]:
    """The column that was found, each row's people, the rows with none, and notices."""
    weighting, notices = find_weighting(table, trained.model_copy(update={"weights": None}))
    if trained.weights and table.look_up(trained.weights):
        notices.append(
            f"The sampling weights in {quoted(trained.weights)} are not used: a forecast counts "
            "the table's own people."
        )
    if (name := weighting.counts or weighting.trials) is None:
        return weighting, None, {}, notices
    column, flag = table.find(name, "the model"), "--counts" if weighting.counts else "--trials"
    counts = read_amounts(column, np.ones(len(table), bool), flag, whole=True)
    empty = int(np.count_nonzero(counts == 0))
    return weighting, counts, {f"0 in {quoted(column.name)}": empty} if empty else {}, notices


def _by_group(grouping: Grouping, tally: Tally, used: Flags, failed: Flags) -> GroupForecasts:
    rows = used.nonzero()[0]
    sizes, lost = (grouping.headcounts(chosen, tally.counts) for chosen in (used, failed))
    shown = [
        GroupForecast(
            **dict(tally.moments(rows[places]).total()), group=name, rows=size, unscored=unscored
        )
        for name, places, size, unscored in zip(
            grouping.names, grouping.members(rows), sizes, lost, strict=True
        )
        if size or unscored
    ]
    return GroupForecasts(by=grouping.by, shown=shown)
