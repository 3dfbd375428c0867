"""Checking a model against a later cohort."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from logitserve.errors import LogitserveError, listed, quoted
from logitserve.evaluation.audit import Groups, Totals, audit, blank_notices
from logitserve.evaluation.comparison import Comparison, compare
from logitserve.evaluation.grouping import find_groupings
from logitserve.evaluation.observed import observe
from logitserve.evaluation.people import (
    find_people,
    left_out_notices,
    require_rows,
    unscored_rows,
    warning_notices,
    warnings_among,
)
from logitserve.evaluation.quality import measure
from logitserve.evaluation.scored_table import ScoredTable, score_table
from logitserve.evaluation.shift import Shift, find_shifts
from logitserve.files import sha256_of
from logitserve.model.artifact import Weighting
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import Record
from logitserve.model.metrics import Quality
from logitserve.model.numerics import Flags, Floats
from logitserve.parallel import own_threads
from logitserve.tables.outcomes import Outcome
from logitserve.tables.repeats import without_repeats
from logitserve.tables.table import Table
from logitserve.tables.weighting import Population


class Evaluation(Record):
    model: str
    version: str
    file: str
    is_training_data: bool
    weighting: Weighting  # those of the model's columns that were found, and used
    rows_read: int
    rows: int  # people, where a row stands for several
    rows_left_out: dict[str, int]
    metrics: Quality
    totals: Totals
    shifted_inputs: list[Shift]
    groups: Groups | None
    more_groups: list[Groups]
    against: Comparison | None
    notices: list[str]

    @property
    def all_groups(self) -> list[Groups]:
        return [self.groups, *self.more_groups] if self.groups else []


@dataclass(frozen=True)
class Cohort:
    """An evaluation, with the rows that its report draws."""

    evaluation: Evaluation
    logits: Floats
    outcomes: Flags
    mass: Floats | None  # the people that each counts for; None is 1 for all
    worth: float  # of one person, as evidence: less than 1 under unequal weights


@own_threads()
def evaluate(
    whole: Table,
    model: FittedModel,
    by: Sequence[str] = (),
    against: FittedModel | None = None,
    path: Path | None = None,
) -> Cohort:
    """`path` is the table's file, if it has one."""
    artifact = model.artifact
    table, repeats = without_repeats(whole, [x.name for x in artifact.inputs])
    population, weighting_notices = find_people(table, artifact)
    groupings = find_groupings(table, by, artifact.inputs)
    column = population.outcome.column
    if any(grouping.by == column.name for grouping in groupings):
        raise LogitserveError(
            f"{quoted(column.name)} is the outcome, so its groups would differ whatever the model."
            "\nGive --by a column that was known before the outcome."
        )
    scored, known = score_table(table, model), population.outcome.known
    left_out = repeats | population.outcome.left_out | unscored_rows(table, scored, known)
    used, failed = known & ~scored.failed, known & scored.failed
    require_rows(table, used, left_out, "evaluate")
    observed = observe(model, scored, population, used)
    logits, outcomes, mass = observed.logits, observed.outcomes, observed.mass
    metrics = measure(logits, outcomes, artifact.threshold, artifact.metrics.base_rate, mass)
    total = observed.tally.moments(np.arange(len(logits))).total()
    groups, group_notices = audit(groupings, observed, used, failed, population.counts)
    comparison = compare(table, population, observed, against) if against else None
    is_training_data = _was_trained_on(model, metrics.rows, metrics.log_loss) or (
        # Training may have left out more rows. A workbook's hash would not tell its sheets apart.
        table.source.unit == "line"
        and table.label == artifact.source.file
        and sha256_of(path) == artifact.source.sha256
    )
    notices = [
        *[_TRAINING_DATA] * is_training_data,
        *table.notices,
        *weighting_notices,
        *left_out_notices(left_out),
        *warning_notices(warnings_among(scored, used)),
        *_one_outcome_notices(outcomes, population.outcome),
        *blank_notices(groupings, column.gaps() & ~known),
        *group_notices,
        *(_comparison_notices(comparison, against, metrics.rows) if comparison and against else []),
        *(f"From training: {notice}" for notice in model.notices),
    ]
    evaluation = Evaluation(
        model=model.name,
        version=model.version,
        file=table.label,
        is_training_data=is_training_data,
        weighting=population.weighting,
        rows_read=len(whole),
        rows=observed.people,
        rows_left_out=left_out,
        metrics=metrics,
        totals=Totals.judged(total, observed.total(outcomes)),
        shifted_inputs=find_shifts(model, observed, _new_levels(scored, population)),
        groups=groups[0] if groups else None,
        more_groups=groups[1:],
        against=comparison,
        notices=notices,
    )
    return Cohort(evaluation, logits, outcomes, mass, observed.worth)


_TRAINING_DATA = (
    "This is the training file, or holds the same rows. The total, and the groups of any input, "
    "match by construction, and the quality figures flatter the model. Use a later cohort."
)


def _was_trained_on(model: FittedModel, people: int, log_loss: float) -> bool:
    """By its figures, which a frame or a copy in another format shares, as a hash would not."""
    trained = model.artifact.metrics.training
    return people == trained.rows and math.isclose(log_loss, trained.log_loss, rel_tol=1e-8)


def _one_outcome_notices(outcomes: Flags, read: Outcome) -> list[str]:
    """The missing outcome may be among the rows left out: blank, or under a new name."""
    if outcomes.any() != outcomes.all():
        return []
    target = read.target
    seen, absent = (target.positive, target.negative)[:: 1 if outcomes.all() else -1]
    blank = read.column.gaps()
    doubts = {
        f"is given is {listed(seen)}. If a blank means {listed(absent)}, fill it in": blank,
        f"is used is {listed(seen)}. If another label means {listed(absent)}, rename it": ~blank,
    }
    return [
        f"Every outcome that {doubt}: until then, the totals and verdicts are wrong."
        for doubt, rows in doubts.items()
        if (rows & ~read.known).any()
    ]


def _comparison_notices(found: Comparison, other: FittedModel, people: int) -> list[str]:
    name, notices = quoted(found.model), []
    if found.rows < people:
        notices.append(
            f"{name} cannot score {people - found.rows:,} of the rows, so the two models are "
            f"compared on the other {found.rows:,}."
        )
    if _was_trained_on(other, found.rows, found.other_log_loss):
        notices.append(f"{name} was trained on these rows, so the comparison flatters it.")
    return notices


def _new_levels(scored: ScoredTable, population: Population) -> dict[str, float]:
    """For each category, the share of people who were not scored for a level that it lacks."""
    known, shares = population.outcome.known, {}
    for error in scored.errors:
        if error.code == "unknown_level" and error.field:
            refused = np.zeros(len(known), bool)
            refused[error.rows] = True
            shares[error.field] = population.people(refused & known) / population.people(known)
    return shares
