"""A model's answers for a table, and why some rows have none."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from logitserve.errors import InputError, Problem, quoted
from logitserve.model.cases import Cases
from logitserve.model.checks import REQUIRED, Finding, problems_of
from logitserve.model.fitted import FittedModel
from logitserve.model.numerics import Flags, Integers
from logitserve.model.scoring import Predictions
from logitserve.parallel import in_parallel, own_threads
from logitserve.tables.binding import Binding
from logitserve.tables.source import ReadOptions
from logitserve.tables.table import Table, read_every_row

_STRETCH_CELLS = 2**19
_FINDINGS_AT_ONCE = 2**15
_FIGURES = ("probability", "lower", "upper", "prediction")
_NO_COLUMN = "the frame needs this column, even if it is empty"


@dataclass(frozen=True)
class ScoredTable:
    binding: Binding
    predictions: Predictions
    errors: list[Finding]  # the model's, and the table's own
    failed: Flags

    @cached_property
    def cases(self) -> Cases:
        return self.binding.cases(slice(0, len(self.failed)))[0]

    def reason(self, row: int) -> str:
        return "; ".join(describe(error) for error in self.errors if row in error.rows)


def describe(finding: Finding) -> str:
    return f"{finding.field}: {finding.message}" if finding.field else finding.message


def score_table(table: Table, model: FittedModel) -> ScoredTable:
    """A stretch at a time, so that the table's numbers are not held twice."""
    binding = Binding(table, model.encoding)
    size = max(256, _STRETCH_CELLS // len(model.encoding.inputs))
    starts = range(0, max(1, len(table)), size)

    def score(start: int) -> Predictions:
        cases, errors = binding.cases(slice(start, start + size))
        scored = model.scorer.score(cases)
        return replace(scored, errors=errors + scored.errors)

    with own_threads() if len(starts) > 1 else nullcontext():
        parts = list(in_parallel(score, starts))
    figures = {
        key: np.concatenate([getattr(x, key) for x in parts]) for key in ("logit", *_FIGURES)
    }
    errors = _joined([x.errors for x in parts], starts)
    warnings = _joined([x.findings for x in parts], starts)
    failed = np.zeros(len(table), bool)
    for error in errors:
        failed[error.rows] = True
    return ScoredTable(
        binding, Predictions(**figures, errors=errors, findings=warnings), errors, failed
    )


def _joined(parts: list[list[Finding]], starts: range) -> list[Finding]:
    rows: dict[tuple[str, str | None, str], list[Integers]] = {}
    for findings, start in zip(parts, starts, strict=True):
        for finding in findings:
            rows.setdefault(finding[:3], []).append(finding.rows + start)
    return [Finding(*key, np.concatenate(found)) for key, found in rows.items()]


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
    """The answers for a stretch of the table's rows, those that are no cases included.

    They stop short of its end if there are many notes, which can far outgrow the table.
    """
    is_case, predictions = table.is_case[rows], scored.predictions
    first = rows.start - sum(row < rows.start for row in table.skipped)
    cases = slice(first, first + int(is_case.sum()))
    count = sum(len(_among(x, cases)) for x in predictions.findings + scored.errors)
    if count > _FINDINGS_AT_ONCE and len(is_case) > 1:
        return answers_for(table, scored, slice(rows.start, rows.start + len(is_case) // 2))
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


def _among(finding: Finding, cases: slice) -> Integers:
    first, last = finding.rows.searchsorted([cases.start, cases.stop]).tolist()
    return finding.rows[first:last]


def _note(findings: list[Finding], cases: slice, prefix: str) -> pl.Series:
    rows = [_among(finding, cases) - cases.start for finding in findings]
    note = pl.repeat(None, cases.stop - cases.start, dtype=pl.String, eager=True)
    if not any(map(len, rows)):
        return note
    which = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    texts = pl.Series(list(map(describe, findings))).gather(which)
    found = pl.DataFrame({"row": np.concatenate(rows), "text": texts})
    found = found.group_by("row").agg(pl.col("text").str.join("; ")).sort("row")
    return note.scatter(found["row"], prefix + found["text"])
