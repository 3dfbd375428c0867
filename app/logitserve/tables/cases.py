"""Binding a table's columns to a model's inputs, by name."""

from dataclasses import dataclass

import numpy as np

from logitserve.errors import quoted
from logitserve.model.checks import Finding
from logitserve.model.encoding import Cases
from logitserve.model.model import Model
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


def score_table(table: Table, model: Model) -> ScoredTable:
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
