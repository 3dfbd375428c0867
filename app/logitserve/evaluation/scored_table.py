"""Binding a table's columns to a model's inputs, by name."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from logitserve.errors import quoted
from logitserve.model.checks import Finding, combinations
from logitserve.model.encoding import Cases
from logitserve.model.fitted import FittedModel
from logitserve.model.numerics import Flags
from logitserve.model.scoring import Predictions
from logitserve.tables.table import Table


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
    """Every input needs its column: a misspelt one must not pass as "not given"."""
    encoding = model.encoding
    columns = {name: table.find(name, "the model") for name in model.reader.names}
    cases = Cases.empty(len(encoding.numeric), len(encoding.categories), len(table))
    errors = []
    for row, number in enumerate(encoding.numeric):
        column = columns[number.name]
        numbers = column.numbers()
        cases.numbers[row] = numbers.values
        cases.numbers[row, numbers.wrong] = number.typical  # reported here, not again as a gap
        if len(numbers.wrong):
            message = "is not a number, or is not written like the column's other numbers"
            errors.append(Finding("not_a_number", number.name, message, numbers.wrong))
    for row, item in enumerate(encoding.categories):
        column = columns[item.name]
        codes = [item.code(text) for text in column.spellings()]
        cases.codes[row] = np.array([*codes, item.code(None)])[column.index]
    for fault in sorted(set(table.faults.values())):
        rows = np.array([row for row, text in table.faults.items() if text == fault])
        errors.append(Finding("unreadable_row", None, f"the row has {fault.splitlines()[0]}", rows))
    predictions = model.scorer.score(cases)
    errors += predictions.errors
    failed = np.zeros(len(table), bool)
    for error in errors:
        failed[error.rows] = True
    return ScoredTable(cases, predictions, errors, failed)


def first_failure(table: Table, scored: ScoredTable, among: Flags) -> str:
    row = int(among.argmax())
    where = f"{table.source.unit} {table.columns[0].lines[row]}"
    fields = [error.field for error in scored.errors if row in error.rows and error.field]
    cell = table.find(fields[0], "the model").text(row) if fields else ""
    return f"{where}{f' ({quoted(cell)})' if cell else ''}: {scored.reason(row)}"


def answers_for(table: Table, scored: ScoredTable) -> pl.DataFrame:
    """One row for each of the table's rows, footers included."""
    predictions = scored.predictions
    answers = pl.DataFrame(
        {
            name: getattr(predictions, name)
            for name in ("probability", "lower", "upper", "prediction")
        }
    )
    answers = answers.select(pl.when(pl.Series(~scored.failed)).then(pl.all()))
    notes = _notes(scored.errors, scored.failed, "not scored: ").fill_null(
        _notes(predictions.findings, ~scored.failed, "")
    )
    answers = answers.with_columns(note=notes)
    if not table.footers:
        return answers
    places = pl.Series(table.is_case.cumsum() - 1).set(pl.Series(~table.is_case), None)
    answers = answers.select(pl.all().gather(places))
    rows = sorted(table.footers)
    remarks = [f"not scored: {table.footers[row]}" for row in rows]
    return answers.with_columns(answers["note"].scatter(rows, remarks))


def _notes(findings: list[Finding], wanted: Flags, prefix: str) -> pl.Series:
    sets, places = combinations(findings, len(wanted))
    texts = [prefix + "; ".join(map(describe, found)) for found in sets[1:]]
    return pl.Series([None, *texts], dtype=pl.String).gather(places * wanted)
