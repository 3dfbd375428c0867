"""The tables that the terminal and the HTML report both show."""

from dataclasses import dataclass

from logitserve.errors import counted, listed, quoted
from logitserve.evaluation.cohort import SMALLEST_GROUP, Evaluation, Groups
from logitserve.model.artifact import Target
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import Input, NumberInput
from logitserve.model.metrics import Quality, Scores
from logitserve.training.pipeline import Training


@dataclass(frozen=True)
class Section:
    """Without a header, the rows are pairs of a name and a sentence."""

    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


def figure(value: float | None, form: str = ".4f") -> str:
    return "-" if value is None else format(value, form)


def _p_value(p: float) -> str:
    return f"{p:.4f}" if p >= 1e-4 else "<0.0001"


def class_names(target: Target) -> tuple[str, str]:
    """The negative class and the positive one."""
    no, yes = (
        f"{target.name} = {', '.join(label or '(blank)' for label in side)}"
        for side in (target.negative, target.positive)
    )
    return no, yes


def _row_account(read: int, used: int, left_out: dict[str, int]) -> list[list[str]]:
    return [["Rows", f"{used:,} used, of {read:,} read"]] + [
        ["Left out", f"{counted(count, 'row')} with {why}"] for why, count in left_out.items()
    ]


def _describe_input(item: Input) -> str:
    if isinstance(item, NumberInput):
        kind = f"number, {item.training_range[0]:.6g} to {item.training_range[1]:.6g}"
    else:
        kind = f"category of {len(item.levels)}, against {quoted(item.levels[0])}"
    return f"{item.name} ({kind}{f'; not given in {item.not_given_share:.1%}' * item.optional})"


def overview(training: Training) -> Section:
    artifact, prepared = training.model.artifact, training.prepared
    metrics = artifact.metrics
    method = {
        "mle": "maximum likelihood",
        "firth": "Firth's penalised likelihood",
        "l2": f"L2 penalty, lambda {artifact.l2:.4g}{', standardised' * artifact.standardize}",
    }[artifact.method]
    ending = "converged" if artifact.converged else "NOT converged"
    steps = counted(len(training.fit.cost_history) - 1, "step")
    no, yes = class_names(artifact.target)
    reasons: dict[str, list[str]] = {}
    for column in prepared.columns_left_out:
        reasons.setdefault(column.reason, []).append(column.name)
    rows = [
        ["File", artifact.source.file or "a data frame"],
        *_row_account(prepared.rows_read, metrics.rows, prepared.rows_left_out),
        ["Positive", f"{yes} ({counted(metrics.positives, 'row')})"],
        ["Negative", f"{no} ({counted(metrics.rows - metrics.positives, 'row')})"],
        *(["Input", _describe_input(item)] for item in artifact.inputs),
        *(["Not used", f"{listed(names, len(names))}: {why}"] for why, names in reasons.items()),
        ["Method", method + f", degree {artifact.degree}" * (artifact.degree > 1)],
        ["Solver", f"{artifact.solver}, {ending} after {steps}"],
    ]
    return Section("What was fitted", [], rows)


def coefficients(model: FittedModel) -> Section:
    def odds(value: float | None) -> str:
        return "inf" if value is None else f"{value:.5g}"

    rows = [
        [
            term.name,
            f"{term.coefficient:.6g}",
            f"{term.se:.6g}",
            f"{term.z:.2f}",
            _p_value(term.p),
            odds(term.odds_ratio),
            f"{odds(term.odds_ratio_lower)} to {odds(term.odds_ratio_upper)}",
        ]
        for term in model.terms
    ]
    header = ["term", "estimate", "std. error", "z", "p", "odds ratio", "95% interval"]
    note = "Under a penalty, standard errors, p-values and intervals are approximate."
    return Section("Coefficients", header, rows, note * (model.artifact.method == "l2"))


def likelihood(model: FittedModel) -> Section:
    metrics = model.artifact.metrics
    test = metrics.likelihood_ratio
    rows = [
        ["Cost", f"{metrics.cost:.6f}"],
        ["Log-likelihood", f"{metrics.log_likelihood:.3f}"],
        ["Deviance", f"{metrics.deviance:.3f} (null {metrics.null_deviance:.3f})"],
        ["AIC", f"{metrics.aic:.3f}"],
        ["Likelihood-ratio test", f"{test.statistic:.2f} on {test.df} df, p {_p_value(test.p)}"],
        ["Pseudo-R2 (McFadden)", f"{metrics.pseudo_r2:.4f}"],
    ]
    note = "AIC and the test assume plain maximum likelihood, so here they are approximate."
    return Section("Fit, on the training rows", [], rows, note * (model.artifact.method != "mle"))


def _quality(columns: dict[str, Quality], base_rate: Scores, note: str) -> Section:
    sets = list(columns.values())
    scores: list[Scores] = [*sets, base_rate]
    rows = [
        ["log loss", *(figure(x.log_loss) for x in scores)],
        ["Brier score", *(figure(x.brier) for x in scores)],
        ["AUC", *(figure(x.auc) for x in scores)],
        ["accuracy", *(figure(x.accuracy, ".1%") for x in sets), ""],
        ["calibration slope", *(figure(x.calibration.slope, "z.3f") for x in sets), ""],
        ["calibration intercept", *(figure(x.calibration.intercept, "z.3f") for x in sets), ""],
    ]
    return Section("Quality", ["", *columns, "base rate"], rows, note)


def training_quality(model: FittedModel) -> Section:
    metrics = model.artifact.metrics
    columns = {"out of sample": metrics.out_of_sample} if metrics.out_of_sample else {}
    note = f"Out of sample: {metrics.out_of_sample_method}."
    return _quality(columns | {"training rows": metrics.training}, metrics.training.base_rate, note)


def cohort_quality(evaluation: Evaluation, model: FittedModel) -> Section:
    columns, before = {"this cohort": evaluation.metrics}, model.artifact.metrics.out_of_sample
    columns |= {"expected from training": before} if before else {}
    note = "The base rate is the training rate, given to every row of this cohort."
    return _quality(columns, evaluation.metrics.base_rate, note)


def classes(quality: Quality, model: FittedModel, rows_are: str) -> list[Section]:
    counts, (no, yes) = quality.confusion, class_names(model.artifact.target)
    confusion = [
        [no, f"{counts.true_negative:,}", f"{counts.false_positive:,}"],
        [yes, f"{counts.false_negative:,}", f"{counts.true_positive:,}"],
    ]
    per_class = [
        [name, f"{scores.rows:,}", *map(figure, (scores.precision, scores.recall, scores.f1))]
        for name, scores in ((no, quality.negative), (yes, quality.positive))
    ]
    return [
        Section(
            f"Confusion matrix, on {rows_are}, at threshold {model.artifact.threshold:g}",
            ["actual", "predicted 0", "predicted 1"],
            confusion,
        ),
        Section(
            f"Per class, on {rows_are}", ["class", "rows", "precision", "recall", "F1"], per_class
        ),
    ]


def calibration(quality: Quality, rows_are: str) -> Section:
    rows = [
        [str(number), f"{part.rows:,}", f"{part.predicted:.1%}", f"{part.observed:.1%}"]
        for number, part in enumerate(quality.calibration.curve, 1)
    ]
    return Section(f"Calibration, {rows_are}", ["band", "rows", "predicted", "observed"], rows)


def cohort_overview(evaluation: Evaluation, model: FittedModel) -> Section:
    totals = evaluation.totals
    within = "within" if totals.lower <= totals.actual <= totals.upper else "OUTSIDE"
    rows = [
        ["Model", f"{evaluation.model}, version {evaluation.version}"],
        ["File", evaluation.file],
        *_row_account(evaluation.rows_read, evaluation.rows, evaluation.rows_left_out),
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
