"""What `train` prints."""

from dataclasses import asdict
from typing import Any

from logitserve.report import effect_sections, opening, sections, training_sections
from logitserve.report.terminal import opening_text, section_text
from logitserve.training.pipeline import Training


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
    return "\n\n".join([*map(section_text, leading), in_short, *map(section_text, shown)])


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
