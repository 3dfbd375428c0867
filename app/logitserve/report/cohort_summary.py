"""What `evaluate` and `forecast` print."""

from logitserve.evaluation.cohort import Evaluation
from logitserve.evaluation.outlook import Outlook
from logitserve.model.fitted import FittedModel
from logitserve.report import cohort_sections, forecast_sections, sections
from logitserve.report.terminal import section_text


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
    return "\n\n".join(map(section_text, shown))


def forecast_text(outlook: Outlook, model: FittedModel, seats: int | None, rank: str | None) -> str:
    shown = [forecast_sections.overview(outlook, model)]
    if outlook.seats and seats:
        shown.append(forecast_sections.offers(outlook.seats, seats, rank))
    shown += [
        forecast_sections.groups(x, outlook) for x in (outlook.groups, *outlook.more_groups) if x
    ]
    return "\n\n".join(map(section_text, shown))
