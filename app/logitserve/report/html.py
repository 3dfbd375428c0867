"""The report: one HTML file that needs nothing else."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from logitserve import __version__
from logitserve.evaluation.cohort import Cohort
from logitserve.evaluation.quality import by_outcome
from logitserve.model.fitted import FittedModel
from logitserve.parallel import own_threads
from logitserve.report import cohort_sections, fit_plots, quality_plots, sections
from logitserve.report.drawing import Plot, plot_style
from logitserve.report.sections import Section
from logitserve.training.pipeline import Training

Part = Section | list[Plot]


def training_report(training: Training) -> str:
    model, outcomes = training.model, training.fit.design.outcomes
    metrics = model.artifact.metrics
    ranked = by_outcome(training.logits, outcomes, training.fit.design.data.shares)
    curves = {"training rows": (ranked, metrics.training)}
    if metrics.out_of_sample and (held := training.held_out):
        ranked = by_outcome(held.logits, outcomes[held.rows], held.mass)
        curves = {"out of sample": (ranked, metrics.out_of_sample)} | curves
    honest, (_, quality) = next(iter(curves.items()))
    with plot_style(), own_threads():
        boundaries = fit_plots.boundary_plots(training)
        on_sigmoid = quality_plots.sigmoid_plot(training.logits, outcomes, model)
        parts: list[Part] = [
            sections.influence(model),
            *sections.misfit(model),
            sections.overview(training),
            [*boundaries[:1], on_sigmoid, *boundaries[1:]],
            sections.coefficients(model),
            fit_plots.odds_ratio_plot(model),
            sections.training_quality(model),
            [
                *quality_plots.roc_plot(curves),
                quality_plots.calibration_plot(quality, honest),
            ],
            *sections.classes(metrics.training, model, "the training rows"),
            sections.likelihood(model),
            [fit_plots.cost_plot(training)],
        ]
    return _render(f"Training report: {model.name}", model, "training rows", model.notices, parts)


def evaluation_report(cohort: Cohort, model: FittedModel) -> str:
    evaluation = cohort.evaluation
    quality = evaluation.metrics
    ranked = by_outcome(cohort.logits, cohort.outcomes, cohort.mass)
    with plot_style():
        audits: list[Part] = []
        for found in evaluation.all_groups:
            audits += [*cohort_sections.groups(found, evaluation), quality_plots.groups_plot(found)]
        parts: list[Part] = [
            cohort_sections.cohort_overview(evaluation, model),
            cohort_sections.cohort_quality(evaluation, model),
            [
                *quality_plots.roc_plot({"this cohort": (ranked, quality)}),
                quality_plots.calibration_plot(quality, "on this cohort"),
                quality_plots.sigmoid_plot(cohort.logits, cohort.outcomes, model),
            ],
            *sections.classes(quality, model, "this cohort"),
            *audits,
            *cohort_sections.comparison(evaluation),
            cohort_sections.shifts(evaluation),
            sections.coefficients(model),
            fit_plots.odds_ratio_plot(model),
        ]
    title = f"Evaluation report: {model.name} on {evaluation.file}"
    return _render(title, model, "rows of the cohort", evaluation.notices, parts)


def _render(
    title: str, model: FittedModel, rows_are: str, notices: list[str], parts: list[Part]
) -> str:
    source = files(__package__).joinpath("report.html.jinja").read_text("utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(source).render(
        title=title,
        model=model,
        rows_are=rows_are,
        notices=notices,
        parts=parts,
        release=__version__,
    )
