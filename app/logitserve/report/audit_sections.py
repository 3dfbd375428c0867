"""What the HTML report adds to an evaluation's tables: its opening, and the groups' gaps drawn."""

from dataclasses import replace

from logitserve.errors import counted, quoted
from logitserve.evaluation.audit import Groups
from logitserve.evaluation.cohort import Cohort, Evaluation
from logitserve.model.fitted import FittedModel
from logitserve.report import cohort_sections
from logitserve.report.bars import Bar, in_points
from logitserve.report.opening import how_often_right, what_is_missing, whether_to_trust
from logitserve.report.sections import Section
from logitserve.report.words import quoted_classes, some_of


def worth_in_cohort(cohort: Cohort, model: FittedModel) -> float:
    """Luck was at work in the training rows too, so a large cohort is less sure than its size."""
    trained_on = model.artifact.metrics.rows
    return cohort.worth * trained_on / (trained_on + cohort.evaluation.rows)


def evaluation_opening(cohort: Cohort, model: FittedModel) -> Section:
    evaluation = cohort.evaluation
    totals, quality = evaluation.totals, evaluation.metrics
    yes = quoted_classes(model)[1]
    size = f"{evaluation.rows:,} {cohort_sections.size_heading(evaluation.weighting)}"
    verdict = (
        "as expected" if totals.verdict == "as_expected" else f"{totals.verdict} than expected"
    )
    total = (
        f"Of {size}, the model expected {totals.expected:,.0f} to turn out "
        f"{yes}, and anything from {totals.lower:,.0f} to {totals.upper:,.0f} "
        f"would be no surprise. The actual number was {totals.actual:,.0f}: {verdict}."
    )
    trust = whether_to_trust(quality, model, worth_in_cohort(cohort, model))
    where = "On this cohort"
    if evaluation.is_training_data:
        total += " But these are the rows that it learned from, so the two are bound to match."
        trust, where = "The rows that it learned from cannot tell.", "On its own training rows"
    total += what_is_missing(evaluation.rows_read, evaluation.rows_left_out)
    rows = [
        ["Did the total come out as expected?", total],
        *(
            ["Did any group fare differently?", _audited(x, totals.verdict, yes)]
            for x in evaluation.all_groups
        ),
        ["How often is it right?", how_often_right(quality, model, where)],
        ["Can its chances be taken at face value?", trust],
    ]
    if moved := list(dict.fromkeys(x.input for x in evaluation.shifted_inputs if x.large)):
        differs = f"It differs in {some_of(moved)}. The expected total allows for that."
        rows.append(["Is this cohort like the one it learned from?", differs])
    for section in cohort_sections.comparison(evaluation):
        rows.append(["Which model is better?", f"On these rows, {section.rows[-1][1]}."])
    return Section("In short", [], rows)


def _audited(found: Groups, overall: str, yes: str) -> str:
    odd = [
        f"{quoted(x.group)} ({x.actual:,.0f} turned out {yes}, against {x.expected:,.0f} expected)"
        for x in found.shown
        if x.verdict != "as_expected"
    ]
    if not found.shown:
        said = "every group is too small to judge."
    elif odd:
        said = f"luck does not explain the group{'s' * (len(odd) > 1)} {some_of(odd)}."
        said += " The whole cohort is off too, which may be why." * (overall != "as_expected")
    else:
        said = f"of {counted(len(found.shown), 'group')}, none is off by more than luck explains."
    if found.shown and found.hidden_groups:
        said += f" Too few were scored to judge {counted(found.hidden_groups, 'other group')}."
    if found.is_input:
        said += " The model has learnt this column, so only a change since training can show."
    return f"By {found.by}: {said}"


def groups(found: Groups, evaluation: Evaluation) -> list[Section]:
    totals, *rest = cohort_sections.groups(found, evaluation)
    if not rest:
        return [totals]
    bars = []
    for x in found.shown:
        size = x.expected / x.predicted_rate if x.predicted_rate else x.rows
        gap, least, most = ((x.actual - total) / size for total in (x.expected, x.upper, x.lower))
        bars.append(Bar(gap, least, most, x.verdict != "as_expected"))
    drawn = (
        "The dot is actual less expected, in percentage points of the group: the nearer 0, the "
        "better the match. A grey bar reaches 0, and could be luck."
    )
    errors = (
        "Errors are wrong predictions, so lower is better. False pos. is the share of actual "
        "negatives predicted positive, and false neg. the share of actual positives missed."
    )
    return [
        replace(totals, note=f"{drawn} {totals.note}", bars=in_points(bars)),
        *(replace(rates, note=f"{errors} {rates.note}") for rates in rest),
    ]
