"""How many offers fill some seats, when they are made from the top of a ranking."""

import math
from dataclasses import replace

import numpy as np

from logitserve.errors import LogitserveError, counted, quoted
from logitserve.model.analysis.forecast import Tally, Total
from logitserve.model.numerics import Flags, Floats
from logitserve.model.text import number_text
from logitserve.tables.column import Column

_ROUNDING = 1e-9


class Seats(Total):
    offers: int
    cutoff: float  # the lowest rank, or probability, that gets an offer


def read_ranks(column: Column, used: Flags) -> tuple[Floats, list[str]]:
    """NaN for a row that can get no offer."""
    read, name = column.numbers(), quoted(column.name)
    if len(wrong := read.wrong[used[read.wrong]]):
        row = int(wrong[0])
        raise LogitserveError(
            f"{column.where(row)}: {column.not_a_number(row)}, and --rank needs numbers.\n"
            'Correct the cell or, if it means "not given", name it with --gaps.'
        )
    ranks, notices = np.where(used, read.values, np.nan), []
    gaps = used & np.isnan(ranks)
    if (gaps == used).all():
        raise LogitserveError(f"{name} is blank in every row that is scored.\nGive another --rank.")
    if count := int(gaps.sum()):
        notices.append(
            f"No offer goes to the {counted(count, 'row')} with a gap in {name} (first on "
            f"{column.source.unit} {column.lines[int(gaps.argmax())]})."
        )
    given = read.values[~np.isnan(read.values)]
    if given.min() == 1 and given.max() <= len(ranks) and not (given % 1).any():
        notices.append(
            f"Offers start from the highest {name}, {number_text(given.max())}. If 1 is the best, "
            "rank by a column of its negatives."
        )
    return ranks, notices


def fill_seats(tally: Tally, ranks: Floats, seats: int) -> tuple[Seats, list[str]]:
    """The fewest offers whose expected total reaches the seats, or else all that there are.

    Those who tie at the cut-off draw lots, so the order of the rows changes nothing.
    """
    rows = (~np.isnan(ranks)).nonzero()[0]
    counts = np.ones(len(ranks)) if tally.counts is None else tally.counts
    values, steps = np.unique(-ranks[rows], return_inverse=True)
    yields = np.bincount(steps, counts[rows] * tally.chances[rows])
    reached = yields.cumsum()
    last = min(int(reached.searchsorted(seats - _ROUNDING)), len(values) - 1)
    tied_rows, chosen = rows[steps == last], rows[steps <= last]
    drawn = tied = round(counts[tied_rows].sum())
    mean, notices = yields[last] / tied, []
    if filled := reached[last] >= seats - _ROUNDING:
        short = seats - _ROUNDING - (reached[last - 1] if last else 0.0)
        drawn = min(max(math.ceil(short / mean), 1), tied)
    offered = counts.copy()
    offered[tied_rows] *= drawn / tied
    moments = replace(tally, counts=offered).moments(chosen)
    if drawn < tied:
        # The lot is one more matter of chance, where the tied differ in their probabilities.
        unlike = counts[tied_rows] @ np.square(tally.chances[tied_rows] - mean) / tied
        lot = float(drawn * unlike * (tied - drawn) / (tied - 1))
        moments = moments._replace(variance=moments.variance + lot)
        notices.append(
            f"{tied:,} tie at the cut-off, and the offers take {drawn:,} of them, as if by lot. "
            f"With all of them, {round(counts[chosen].sum()):,} offers would bring "
            f"{reached[last]:,.1f}."
        )
    offers = round(moments.most)
    if not filled:
        notices.append(
            f"The {counted(seats, 'seat')} cannot be filled: an offer to each of the {offers:,} "
            f"would bring {moments.mean:,.1f}."
        )
    return Seats(**dict(moments.total()), offers=offers, cutoff=float(-values[last])), notices
