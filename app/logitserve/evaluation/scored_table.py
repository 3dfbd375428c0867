"""A model's answers for a table, and why some rows have none."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from logitserve.errors import InputError, Problem, quoted
from logitserve.model.checks import REQUIRED, Finding, combinations, problems_of
from logitserve.model.encoding import Cases
from logitserve.model.fitted import FittedModel
from logitserve.model.numerics import Flags
from logitserve.model.scoring import Predictions
from logitserve.tables.binding import bind
from logitserve.tables.source import ReadOptions
from logitserve.tables.table import Table, read_every_row

_FIGURES = ("probability", "lower", "upper", "prediction")
_NO_COLUMN = "the frame needs this column, even if it is empty"


@dataclass(frozen=True)
class ScoredTable:
    cases: Cases
    predictions: Predictions
    errors: list[Finding]  # the model's, and the table's own
    failed: Flags

    def reason(self, row: int) -> str:
        return "; ".join(describe(error) for error in self.errors if row in error.rows)


def describe(finding: Finding) -> str:
    return f"{finding.field}: {finding.message}" if finding.field else finding.message


def score_table(table: Table, model: FittedModel) -> ScoredTable:
    cases, errors = bind(table, model.encoding)
    predictions = model.scorer.score(cases)
    errors += predictions.errors
    failed = np.zeros(len(table), bool)
    for error in errors:
        failed[error.rows] = True
    return ScoredTable(cases, predictions, errors, failed)


def score_frame(
    frame: object, model: FittedModel, decimal: Literal["point", "comma"] | None
) -> Predictions:
    """One answer for each of a frame's rows, or an InputError."""
    inputs = model.artifact.inputs
    table = read_every_row(frame, [item.name for item in inputs], ReadOptions(decimal=decimal))
    if absent := [item for item in inputs if not table.look_up(item.name)]:
        raise InputError([Problem(x.name, _NO_COLUMN if x.optional else REQUIRED) for x in absent])
    scored = score_table(table, model)
    if scored.errors:
        raise InputError(problems_of(scored.errors))
    return scored.predictions


def first_failure(table: Table, scored: ScoredTable, among: Flags) -> str:
    row = int(among.argmax())
    where = f"{table.source.unit} {table.columns[0].lines[row]}"
    fields = [error.field for error in scored.errors if row in error.rows and error.field]
    cell = table.find(fields[0], "the model").text(row) if fields else ""
    return f"{where}{f' ({quoted(cell)})' if cell else ''}: {scored.reason(row)}"


def answers_for(table: Table, scored: ScoredTable, rows: slice) -> pl.DataFrame:
    """The answers for a stretch of the table's rows, those that are no cases included."""
    is_case, predictions = table.is_case[rows], scored.predictions
    first = rows.start - sum(row < rows.start for row in table.skipped)
    cases = slice(first, first + int(is_case.sum()))
    failed = scored.failed[cases]
    answers = pl.DataFrame({name: getattr(predictions, name)[cases] for name in _FIGURES})
    note = _note(predictions.findings, cases, "")
    if failed.any():
        answers = answers.select(pl.when(pl.Series(~failed)).then(pl.all()))
        note = _note(scored.errors, cases, "not scored: ").fill_null(note)
    answers = answers.with_columns(note=note)
    if is_case.all():
        return answers
    places = pl.Series(is_case.cumsum() - 1).set(pl.Series(~is_case), None)
    answers = answers.select(pl.all().gather(places))
    others = (~is_case).nonzero()[0].tolist()
    reasons = [f"not scored: {table.skipped[rows.start + row]}" for row in others]
    return answers.with_columns(answers["note"].scatter(others, reasons))


def _note(findings: list[Finding], cases: slice, prefix: str) -> pl.Series:
    within = [
        x._replace(rows=x.rows[low:high] - cases.start)
        for x in findings
        for low, high in [x.rows.searchsorted([cases.start, cases.stop])]
        if low < high
    ]
    sets, places = combinations(within, cases.stop - cases.start)
    worded = {id(finding): describe(finding) for finding in within}
    texts = [prefix + "; ".join([worded[id(x)] for x in found]) for found in sets[1:]]
    return pl.Series([None, *texts], dtype=pl.String).gather(places)
