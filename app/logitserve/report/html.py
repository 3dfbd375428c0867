"""The report: one HTML file that needs nothing else."""

from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from logitserve import __version__
from logitserve.evaluation.cohort import Cohort
from logitserve.evaluation.quality import by_outcome
from logitserve.model.fitted import FittedModel
from logitserve.parallel import own_threads
from logitserve.report import (
    audit_sections,
    cohort_sections,
    effect_sections,
    fit_plots,
    opening,
    quality_plots,
    sections,
    training_sections,
)
from logitserve.report.drawing import Plot, plot_style
from logitserve.report.effect_plots import Effects
from logitserve.report.sections import Section
from logitserve.report.words import setting
from logitserve.training.pipeline import Training

_MOST_TYPICAL_VALUES = 20


class Chapter(NamedTuple):
    title: str
    parts: Sequence[Section | list[Plot]]
    lead: str = ""


def training_report(training: Training) -> str:
    model, data = training.model, training.fit.design.data
    metrics, worth = model.artifact.metrics, opening.worth_of_a_person(training)
    ranked = by_outcome(training.fit.logits, data.outcomes, data.shares)
    curves = {"training rows": (ranked, metrics.training)}
    if metrics.out_of_sample and (held := training.held_out):
        ranked = by_outcome(held.logits, data.outcomes[held.rows], held.mass)
        curves = {"out of sample": (ranked, metrics.out_of_sample)} | curves
    honest, (_, quality) = next(iter(curves.items()))
    with plot_style(), own_threads():
        boundaries = fit_plots.boundary_plots(training)
        on_sigmoid = quality_plots.sigmoid_plot(
            training.fit.logits, data.outcomes, data.mass, model
        )
        inputs = [effect_sections.influence(model), *effect_sections.misfit(model)]
        predictions: list[Section | list[Plot]] = [
            training_sections.training_quality(model),
            [
                quality_plots.calibration_plot(quality, model, honest, worth),
                *quality_plots.roc_plot(curves, model),
                *boundaries[:1],
                on_sigmoid,
                *boundaries[1:],
            ],
            *sections.classes(metrics.training, model, "the training rows"),
        ]
        details: list[Section | list[Plot]] = [
            training_sections.overview(training),
            *effect_sections.odds_ratios(model),
            effect_sections.coefficients(model),
            training_sections.likelihood(model),
            [fit_plots.cost_plot(training)],
        ]
        chapters = [
            Chapter("The inputs", inputs),
            Chapter("Curves and pairs", Effects(training).parts(), _held_as_typical(model)),
            Chapter("How well it predicts", predictions),
            Chapter("Details of the fit", details),
        ]
    summary = opening.training_opening(training)
    title = f"Training report: {model.name}"
    return _render(title, model, "training rows", summary, model.notices, chapters)


def _held_as_typical(model: FittedModel) -> str:
    values = [f"{x.name} = {setting(x, x.typical)}" for x in model.artifact.inputs]
    listed = f": {'; '.join(values)}" * (2 < len(values) <= _MOST_TYPICAL_VALUES)
    return (
        "Each follows one typical case as an input changes, on a scale of its own. Other cases may "
        "move more or less, which is why the averages above differ. Inputs that are not shown "
        f"stay at their typical values{listed}."
    )


def evaluation_report(cohort: Cohort, model: FittedModel) -> str:
    evaluation = cohort.evaluation
    quality, worth = evaluation.metrics, audit_sections.worth_in_cohort(cohort, model)
    ranked = by_outcome(cohort.logits, cohort.outcomes, cohort.mass)
    with plot_style():
        cohort_parts = [
            cohort_sections.cohort_overview(evaluation, model),
            *(part for x in evaluation.all_groups for part in audit_sections.groups(x, evaluation)),
            *cohort_sections.comparison(evaluation),
            cohort_sections.shifts(evaluation),
        ]
        predictions: list[Section | list[Plot]] = [
            cohort_sections.cohort_quality(evaluation, model),
            [
                quality_plots.calibration_plot(quality, model, "on this cohort", worth),
                *quality_plots.roc_plot({"this cohort": (ranked, quality)}, model),
                quality_plots.sigmoid_plot(cohort.logits, cohort.outcomes, cohort.mass, model),
            ],
            *sections.classes(quality, model, "this cohort"),
        ]
    about_the_model = [
        *([effect_sections.influence(model)] if model.artifact.influence else []),
        *effect_sections.odds_ratios(model),
        effect_sections.coefficients(model),
    ]
    chapters = [
        Chapter("The cohort", cohort_parts),
        Chapter("How well it predicts", predictions),
        Chapter("The model", about_the_model, "These come from training, not from this cohort."),
    ]
    title = f"Evaluation report: {model.name} on {evaluation.file}"
    summary = audit_sections.evaluation_opening(cohort, model)
    return _render(title, model, "rows of the cohort", summary, evaluation.notices, chapters)


def _render(
    title: str,
    model: FittedModel,
    rows_are: str,
    summary: Section,
    notices: list[str],
    chapters: list[Chapter],
) -> str:
    source, style = (
        files(__package__).joinpath(name).read_text("utf-8")
        for name in ("report.html.jinja", "report.css")
    )
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(source).render(
        title=title,
        style=style,
        model=model,
        rows_are=rows_are,
        summary=summary,
        notices=notices,
        chapters=chapters,
        release=__version__,
    )
