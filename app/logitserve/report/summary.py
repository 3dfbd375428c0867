"""What `train`, `evaluate` and `forecast` print."""

import textwrap
import unicodedata
from dataclasses import asdict
from typing import Any

from logitserve.errors import printable
from logitserve.evaluation.cohort import Evaluation
from logitserve.evaluation.outlook import Outlook
from logitserve.model.fitted import FittedModel
from logitserve.report import (
    cohort_sections,
    effect_sections,
    forecast_sections,
    opening,
    sections,
    training_sections,
)
from logitserve.report.sections import Section
from logitserve.training.pipeline import Training

_LINE = 100


def training_text(training: Training) -> str:
    model = training.model
    metrics = model.artifact.metrics
    leading = [effect_sections.influence(model), *effect_sections.misfit(model)]
    shown = [
        training_sections.overview(training),
        effect_sections.coefficients(model),
        training_sections.likelihood(model),
        training_sections.training_quality(model),
        *sections.classes(metrics.training, model, "the training rows"),
    ]
    if metrics.out_of_sample:
        shown.append(sections.calibration(metrics.out_of_sample, model, "out of sample"))
    in_short = opening_text(opening.training_opening(training))
    return "\n\n".join([*map(_render, leading), in_short, *map(_render, shown)])


def training_json(training: Training) -> dict[str, Any]:
    model, prepared = training.model, training.prepared
    facts = {"method", "solver", "l2", "converged", "threshold", "target", "inputs", "notices"}
    facts |= {"weighting", "flexible", "influence", "misfit", "spec"}
    return {
        "version": model.version,
        **model.artifact.model_dump(include=facts),
        "rows_read": prepared.rows_read,
        "rows_left_out": prepared.rows_left_out,
        "columns_left_out": [asdict(column) for column in prepared.columns_left_out],
        "terms": [term.model_dump() for term in model.terms],
        "accuracy": model.artifact.metrics.training.accuracy,
        **model.artifact.metrics.model_dump(),
        "cost_history": training.fit.cost_history,
    }


def evaluation_text(evaluation: Evaluation, model: FittedModel) -> str:
    shown = [
        cohort_sections.cohort_overview(evaluation, model),
        *(part for x in evaluation.all_groups for part in cohort_sections.groups(x, evaluation)),
        *cohort_sections.comparison(evaluation),
        cohort_sections.shifts(evaluation),
        cohort_sections.cohort_quality(evaluation, model),
        *sections.classes(evaluation.metrics, model, "this cohort"),
        sections.calibration(evaluation.metrics, model, "on this cohort"),
    ]
    return "\n\n".join(map(_render, shown))


def forecast_text(outlook: Outlook, model: FittedModel, seats: int | None, rank: str | None) -> str:
    shown = [forecast_sections.overview(outlook, model)]
    if outlook.seats and seats:
        shown.append(forecast_sections.offers(outlook.seats, seats, rank))
    shown += [
        forecast_sections.groups(x, outlook) for x in (outlook.groups, *outlook.more_groups) if x
    ]
    return "\n\n".join(map(_render, shown))


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _wrapped(text: str, indent: int) -> list[str]:
    lines = textwrap.wrap(text, _LINE - indent, break_long_words=False, break_on_hyphens=False)
    return [" " * indent + line for line in lines]


def opening_text(section: Section) -> str:
    lines, last = [section.title], ""
    for question, answer in section.rows:
        lines += [f"  {question}"] * (question != last) + _wrapped(printable(answer, 10_000), 4)
        last = question
    return "\n".join(lines)


def _render(section: Section) -> str:
    rows = [section.header, *section.rows] if section.header and section.rows else section.rows
    rows = [[printable(cell, 10_000) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = [printable(section.title, 200)]
    for row in rows:
        padding = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [
            space + cell if place and section.header else cell + space
            for place, (cell, space) in enumerate(zip(row, padding, strict=True))
        ]
        lines.append("  " + "  ".join(cells).rstrip())
    return "\n".join(lines + _wrapped(printable(section.note, 10_000), 2))
