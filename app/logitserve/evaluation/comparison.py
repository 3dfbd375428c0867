"""Two models on the same people: the difference in log loss."""

import math
from typing import Literal

import numpy as np

from logitserve.errors import LogitserveError, listed, quoted
from logitserve.evaluation.observed import Observed
from logitserve.evaluation.scored_table import score_table
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import Record
from logitserve.model.numerics import Z_95
from logitserve.tables.outcomes import read_outcome
from logitserve.tables.table import Table
from logitserve.tables.weighting import Population

_FEWEST_PEOPLE = 10


class Comparison(Record):
    """On the people whom both models score. A difference below 0 favours the evaluated model."""

    model: str  # the other one
    version: str
    rows: int
    log_loss: float
    other_log_loss: float
    difference: float
    lower: float
    upper: float
    verdict: Literal["better", "worse", "unclear"]


def compare(
    table: Table, population: Population, observed: Observed, other: FittedModel
) -> Comparison:
    _require_same_outcome(table, population, other)
    for item in other.artifact.inputs:
        table.find(item.name, "the model of --against")
    scored, tally = score_table(table, other), observed.tally
    both = ~scored.failed[observed.rows]
    counts, weights = (
        np.ones(both.sum()) if x is None else x[both] for x in (tally.counts, tally.weights)
    )
    if (people := round(counts.sum())) < _FEWEST_PEOPLE:
        raise LogitserveError(
            f"Both models score only {people} of the rows, and --against needs {_FEWEST_PEOPLE}.\n"
            "Check that the table's labels and units are those of both models."
        )
    against = np.where(observed.outcomes[both], -1.0, 1.0)
    ours = np.logaddexp(0, against * observed.logits[both])
    theirs = np.logaddexp(0, against * scored.predictions.logit[observed.rows[both]])
    each = weights / (counts @ weights)  # one person's share of the mean
    loss, other_loss = (float(counts @ (each * x)) for x in (ours, theirs))
    difference = loss - other_loss
    variance = counts @ np.square(each * (ours - theirs - difference)) * people / (people - 1)
    margin = Z_95 * math.sqrt(variance)
    clear = abs(difference) > max(margin, 1e-9)  # two fits of one model differ by rounding
    return Comparison(
        model=other.name,
        version=other.version,
        rows=people,
        log_loss=loss,
        other_log_loss=other_loss,
        difference=difference,
        lower=difference - margin,
        upper=difference + margin,
        verdict="unclear" if not clear else "better" if difference < 0 else "worse",
    )


def _require_same_outcome(table: Table, population: Population, other: FittedModel) -> None:
    ours, target = population.outcome, other.artifact.target
    column = table.look_up(target.name)
    same = column is not None and column.place == ours.column.place
    if same and population.yeses is None:
        theirs = read_outcome(table, ours.column, target)
        same = bool((ours.positive == theirs.positive)[ours.known].all())
    if not same:
        first, second = (f"{quoted(x.name)} = {listed(x.positive)}" for x in (ours.target, target))
        raise LogitserveError(
            f"The model predicts {first}, and that of --against predicts {second}.\n"
            "Train both with the same --target and --positive."
        )
