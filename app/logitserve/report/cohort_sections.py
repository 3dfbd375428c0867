"""The tables of an evaluation, for the terminal and the HTML report."""

from logitserve.errors import counted
from logitserve.evaluation.cohort import SMALLEST_GROUP, Evaluation, Groups
from logitserve.model.fitted import FittedModel
from logitserve.report.sections import Section, class_names, figure, quality_table, row_account


def cohort_quality(evaluation: Evaluation, model: FittedModel) -> Section:
    columns, before = {"this cohort": evaluation.metrics}, model.artifact.metrics.out_of_sample
    columns |= {"expected from training": before} if before else {}
    note = "The base rate is the training rate, given to every row of this cohort."
    return quality_table(columns, evaluation.metrics.base_rate, note)


def cohort_overview(evaluation: Evaluation, model: FittedModel) -> Section:
    totals = evaluation.totals
    within = "within" if totals.lower <= totals.actual <= totals.upper else "OUTSIDE"
    rows = [
        ["Model", f"{evaluation.model}, version {evaluation.version}"],
        ["File", evaluation.file],
        *row_account(evaluation.rows_read, evaluation.rows, evaluation.rows_left_out),
        ["Positive", class_names(model.artifact.target)[1]],
        [
            "Expected",
            f"{totals.expected:,.1f} (by chance {totals.lower:,.1f} to {totals.upper:,.1f})",
        ],
        ["Actual", f"{totals.actual:,}, {within} that range"],
    ]
    return Section("What was evaluated", [], rows)


def shifts(evaluation: Evaluation) -> Section:
    rows = [
        [f"{shift.input}: {shift.measure}", format(shift.training, form), format(shift.now, form)]
        for shift in evaluation.shifted_inputs
        for form in [".1%" if shift.measure.startswith("share") else ".5g"]
    ]
    note = "" if rows else "No input has shifted by more than chance would explain."
    return Section("Shifted inputs", ["input", "in training", "now"], rows, note)


def groups(found: Groups) -> Section:
    rows = [
        [
            group.group,
            f"{group.rows:,}",
            *(figure(rate, ".1%") for rate in (group.observed_rate, group.predicted_rate)),
            figure(group.error_rate, ".1%"),
            *(figure(x, ".1%") for x in (group.false_positive_rate, group.false_negative_rate)),
        ]
        for group in found.shown
    ]
    header = ["group", "rows", "observed", "predicted", "errors", "false pos.", "false neg."]
    note = (
        f"Hidden for having fewer than {SMALLEST_GROUP} rows: "
        f"{counted(found.hidden_groups, 'group')}, {counted(found.hidden_rows, 'row')} in all."
    )
    return Section(f"Groups by {found.by}", header, rows, note * bool(found.hidden_groups))
