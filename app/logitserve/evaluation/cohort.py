"""Checking a model against a later cohort."""

import math
from dataclasses import dataclass

import numpy as np

from logitserve.errors import LogitserveError, counted, quoted
from logitserve.evaluation.quality import measure, ratio
from logitserve.evaluation.scored_table import first_failure, score_table
from logitserve.evaluation.shift import Shift, find_shifts
from logitserve.model.factors import NOT_GIVEN
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import MAX_LEVELS, Record
from logitserve.model.metrics import Quality
from logitserve.model.numerics import Z_95, Flags, Floats, Integers
from logitserve.parallel import own_threads
from logitserve.tables.column import Column
from logitserve.tables.outcomes import read_outcome
from logitserve.tables.table import Table

SMALLEST_GROUP = 10


class Totals(Record):
    """The interval is that of chance alone, if the model's probabilities are right."""

    expected: float
    lower: float
    upper: float
    actual: int


class Group(Record):
    group: str
    rows: int
    observed_rate: float
    predicted_rate: float
    error_rate: float
    false_positive_rate: float | None
    false_negative_rate: float | None


class Groups(Record):
    by: str
    shown: list[Group]
    hidden_groups: int
    hidden_rows: int


class Evaluation(Record):
    model: str
    version: str
    file: str
    rows_read: int
    rows: int
    rows_left_out: dict[str, int]
    metrics: Quality
    totals: Totals
    shifted_inputs: list[Shift]
    groups: Groups | None
    notices: list[str]


@dataclass(frozen=True)
class Cohort:
    """An evaluation, with the rows that its report draws."""

    evaluation: Evaluation
    logits: Floats
    outcomes: Flags


@own_threads()
def evaluate(table: Table, model: FittedModel, by: str | None = None) -> Cohort:
    artifact = model.artifact
    outcome = read_outcome(table, table.find(artifact.target.name, "the model"), artifact.target)
    grouping = None if by is None else table.find(by, "--by")
    for item in artifact.inputs:
        if grouping and grouping is table.look_up(item.name):
            grouping = grouping.with_gaps(item.gaps)
    scored = score_table(table, model)
    left_out = dict(outcome.left_out)
    if (failed := scored.failed & outcome.known).any():
        first = first_failure(table, scored, failed)
        left_out[f"values that cannot be scored (first on {first})"] = int(failed.sum())
    notices = [f"Left out {counted(n, 'row')} with {why}." for why, n in left_out.items()]
    used = outcome.known & ~scored.failed
    if not used.any():
        raise LogitserveError(
            "\n".join([f"{table.label} has no row to evaluate.", *notices])
            + "\nCheck that its labels and units are those that the model was trained on."
        )
    predictions, outcomes = scored.predictions, outcome.positive[used]
    logits, chances = predictions.logit[used], predictions.probability[used]
    expected = float(chances.sum())
    margin = Z_95 * math.sqrt(chances @ (1 - chances))
    groups = None
    if grouping:
        groups = _groups(grouping, used, outcomes, chances, predictions.prediction[used])
    if not artifact.converged:
        notices.append("The model's fit has not converged.")
    evaluation = Evaluation(
        model=model.name,
        version=model.version,
        file=table.label,
        rows_read=len(table),
        rows=len(logits),
        rows_left_out=left_out,
        metrics=measure(logits, outcomes, artifact.threshold, artifact.metrics.base_rate),
        totals=Totals(
            expected=expected,
            lower=max(0.0, expected - margin),
            upper=min(len(logits), expected + margin),
            actual=int(outcomes.sum()),
        ),
        shifted_inputs=find_shifts(model, scored.cases),
        groups=groups,
        notices=table.notices + notices,
    )
    return Cohort(evaluation, logits, outcomes)


def _groups(
    column: Column, used: Flags, outcomes: Flags, chances: Floats, predictions: Integers
) -> Groups:
    if len(column.distinct) > 20 * MAX_LEVELS or len(column.labels.levels) > MAX_LEVELS:
        raise LogitserveError(
            f"{quoted(column.name)} has {len(column.distinct):,} different values, too many to "
            "group by.\nGive --by a column of categories."
        )
    names = [f"({NOT_GIVEN})", *column.labels.levels]
    codes = column.labels.codes[used] + 1
    cells = np.bincount(4 * codes + 2 * outcomes + predictions, minlength=4 * len(names))
    expected = np.bincount(codes, chances, len(names)).tolist()
    groups = [
        Group(
            group=name,
            rows=rows,
            observed_rate=(missed + found) / rows,
            predicted_rate=total / rows,
            error_rate=(false_alarms + missed) / rows,
            false_positive_rate=ratio(false_alarms, rejected + false_alarms),
            false_negative_rate=ratio(missed, missed + found),
        )
        for name, total, (rejected, false_alarms, missed, found) in zip(
            names, expected, cells.reshape(-1, 4).tolist(), strict=True
        )
        if (rows := rejected + false_alarms + missed + found)
    ]
    hidden = [group.rows for group in groups if group.rows < SMALLEST_GROUP]
    return Groups(
        by=column.name,
        shown=[group for group in groups if group.rows >= SMALLEST_GROUP],
        hidden_groups=len(hidden),
        hidden_rows=sum(hidden),
    )
