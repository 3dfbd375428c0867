"""The tables of an evaluation, for the terminal and the HTML report."""

from logitserve.errors import counted, quoted
from logitserve.evaluation.audit import SMALLEST_GROUP, Groups, Totals
from logitserve.evaluation.cohort import Evaluation
from logitserve.evaluation.shift import FEWEST_STANDARD_ERRORS
from logitserve.model.analysis.forecast import Total
from logitserve.model.artifact import Weighting
from logitserve.model.fitted import FittedModel
from logitserve.report.sections import Section, quality_table, row_account
from logitserve.report.words import class_names, figure

_FEWEST_FOR_A_RATE = 20


def span(total: Total) -> str:
    return f"{total.lower:,.1f} to {total.upper:,.1f}"


def expectation(total: Total) -> str:
    return f"{total.expected:,.1f} (95% range {span(total)})"


def people_account(
    read: int, left_out: dict[str, int], people: int, weighting: Weighting
) -> list[list[str]]:
    rows = row_account(read, read - sum(left_out.values()), left_out)
    if counts := weighting.counts or weighting.trials:
        rows.append(["People", f"{people:,}, by {quoted(counts)}"])
    if weighting.weights:
        rows.append(["Weights", f"{quoted(weighting.weights)}: every figure is weighted"])
    return rows


def size_heading(weighting: Weighting) -> str:
    return "people" if weighting.counts or weighting.trials else "rows"


def _actual(totals: Totals) -> str:
    return format(totals.actual, "," if isinstance(totals.actual, int) else ",.1f")


def cohort_overview(evaluation: Evaluation, model: FittedModel) -> Section:
    totals = evaluation.totals
    verdict = {
        "as_expected": "within that range",
        "fewer": "OUTSIDE that range: fewer than expected",
        "more": "OUTSIDE that range: more than expected",
    }[totals.verdict]
    rows = [
        ["Model", f"{evaluation.model}, version {evaluation.version}"],
        ["File", evaluation.file + " (the training rows)" * evaluation.is_training_data],
        *people_account(
            evaluation.rows_read, evaluation.rows_left_out, evaluation.rows, evaluation.weighting
        ),
        ["Positive", class_names(model.artifact.target)[1]],
        ["Expected", expectation(totals)],
        ["Actual", f"{_actual(totals)}, {verdict}"],
    ]
    note = "The range allows for chance, and for the error in the model's own coefficients."
    if evaluation.is_training_data:
        note = "The model was fitted to these rows, so the two match by construction."
    return Section("What was evaluated", [], rows, note)


def cohort_quality(evaluation: Evaluation, model: FittedModel) -> Section:
    columns, before = {"this cohort": evaluation.metrics}, model.artifact.metrics.out_of_sample
    columns |= {"expected from training": before} if before else {}
    note = "The base rate is the training rate, given to every row of this cohort."
    return quality_table(columns, evaluation.metrics.base_rate, note)


def comparison(evaluation: Evaluation) -> list[Section]:
    if (found := evaluation.against) is None:
        return []
    ours, theirs = evaluation.model, found.model
    if ours == theirs:
        ours, theirs = f"{ours} (--model)", f"{theirs} (--against)"
    verdict = {
        "better": f"{ours} predicts better",
        "worse": f"{theirs} predicts better",
        "unclear": "neither is clearly better",
    }[found.verdict]
    interval = f"{found.lower:+z.4f} to {found.upper:+z.4f}"
    rows = [
        ["Compared on", f"{found.rows:,} {size_heading(evaluation.weighting)} that both score"],
        ["Log loss", f"{found.log_loss:.4f} for {ours}, {found.other_log_loss:.4f} for {theirs}"],
        ["Difference", f"{found.difference:+z.4f} (95% interval {interval})"],
        ["Verdict", verdict],
    ]
    return [Section("Against another model", [], rows, "A lower log loss is better.")]


def shifts(evaluation: Evaluation) -> Section:
    rows = [
        [
            f"{shift.input}: {shift.measure}",
            format(shift.training, form),
            format(shift.now, form),
            "large" if shift.large else "small",
            figure(shift.moves_total, "+z,.1f"),
        ]
        for shift in evaluation.shifted_inputs
        for form in [".1%" if shift.measure.startswith("share") else ".5g"]
    ]
    found = "The expected total already allows for these." if rows else "None was found."
    note = (
        f"{found} Tested, in the rows used: each number's mean, its spread (for a change by half), "
        "and the shares of levels, of gaps and of values outside the training range. A shift is a "
        f"change of over {FEWEST_STANDARD_ERRORS:g} standard errors, or more with many tests."
    )
    header = ["input", "in training", "now", "size", "moves the total by"]
    return Section("Shifted inputs", header, rows, note)


def groups(found: Groups, evaluation: Evaluation) -> list[Section]:
    """The totals with their verdicts, and the rates."""
    rows = [
        [
            group.group,
            f"{group.rows:,}",
            f"{group.unscored:,}",
            f"{group.expected:,.1f}",
            span(group),
            _actual(group),
            group.verdict.replace("_", " "),
        ]
        for group in found.shown
    ]
    size, tested = (
        size_heading(evaluation.weighting),
        sum(len(x.shown) for x in evaluation.all_groups),
    )
    overall, unscored = evaluation.totals.verdict, found.hidden_unscored
    notes = {
        f"The ranges allow for looking at {counted(tested, 'group')}: by chance, about one audit "
        "in twenty has any group outside its range.": rows,
        "This column is an input, so its groups match by construction.": found.is_input,
        f"The whole cohort had {overall} than expected, so {overall} in a group need not be "
        "about that group.": overall != "as_expected",
        f"Hidden for having fewer than {SMALLEST_GROUP} {size} scored: "
        f"{counted(found.hidden_groups, 'group')}, with {found.hidden_rows:,} in all"
        f"{f', and {unscored:,} unscored' * bool(unscored)}.": found.hidden_groups,
    }
    header = ["group", size, "unscored", "expected", "range", "actual", "verdict"]
    totals = Section(f"Groups by {found.by}", header, rows, " ".join(x for x in notes if notes[x]))
    return [totals, _rates(found)] if rows else [totals]


def _rates(found: Groups) -> Section:
    def rate(value: float | None, part: int, whole: int) -> str:
        return f"{part} of {whole}" if 0 < whole < _FEWEST_FOR_A_RATE else figure(value, ".1%")

    rows = []
    for group in found.shown:
        alarms, missed = group.confusion.false_positive, group.confusion.false_negative
        positives = missed + group.confusion.true_positive
        rows.append(
            [
                group.group,
                rate(group.observed_rate, positives, group.rows),
                f"{group.predicted_rate:.1%}",
                rate(group.error_rate, alarms + missed, group.rows),
                rate(group.false_positive_rate, alarms, group.rows - positives),
                rate(group.false_negative_rate, missed, positives),
            ]
        )
    header = ["group", "observed", "predicted", "errors", "false pos.", "false neg."]
    note = (
        f"A rate from fewer than {_FEWEST_FOR_A_RATE} cases is not firm, and is given as a count."
    )
    has_counts = any(" of " in cell for row in rows for cell in row[1:])
    return Section(f"Rates by {found.by}", header, rows, note * has_counts)
