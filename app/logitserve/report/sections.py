"""The tables that the terminal and the HTML report both show."""

from dataclasses import dataclass

from logitserve.errors import counted, listed, quoted
from logitserve.model.artifact import Artifact, Target
from logitserve.model.factors import NOT_GIVEN, Hat, Level, Value
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import Input, NumberInput
from logitserve.model.metrics import Quality, Scores
from logitserve.model.spec import Curve, Pair, inputs_of
from logitserve.training.effects import shrunk_inputs
from logitserve.training.pipeline import Training

_MOST_CHANGES = 6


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


def row_account(read: int, used: int, left_out: dict[str, int]) -> list[list[str]]:
    return [["Rows", f"{used:,} used, of {read:,} read"]] + [
        ["Left out", f"{counted(count, 'row')} with {why}"] for why, count in left_out.items()
    ]


def _describe_input(item: Input, model: FittedModel) -> str:
    if isinstance(item, NumberInput):
        kind = f"number, {item.training_range[0]:.6g} to {item.training_range[1]:.6g}"
    else:
        every_level = any(
            x.factors == (Level(item.name, item.levels[0]),) for x in model.encoding.terms
        )
        against = "their average" if every_level else quoted(item.levels[0])
        kind = f"category of {len(item.levels)}, against {against}"
    return f"{item.name} ({kind}{f'; not given in {item.not_given_share:.1%}' * item.optional})"


def _describe_method(artifact: Artifact) -> list[list[str]]:
    effects, degree = artifact.spec.effects, artifact.spec.degree
    method = {
        "mle": "maximum likelihood",
        "shrunk": f"maximum likelihood, shrinking {listed(shrunk_inputs(effects))}",
        "firth": "Firth's penalised likelihood",
        "l2": f"L2 penalty, lambda {artifact.l2:.4g}{', standardised' * artifact.standardize}",
    }[artifact.method]
    if artifact.flexible:
        method = "flexible: curves and pairs where they earn their place, and every effect shrunk"
    curves = [effect.input for effect in effects if isinstance(effect, Curve)]
    pairs = [" with ".join(inputs_of(effect)) for effect in effects if isinstance(effect, Pair)]
    rows = [["Method", method + f", degree {degree}" * (degree > 1)]]
    return rows + [
        [title, ", ".join(names) or "none"]
        for title, names in (("Curves", curves), ("Pairs", pairs))
        if names or artifact.flexible
    ]


def _describe_weighting(artifact: Artifact) -> list[list[str]]:
    counts, weights = (
        artifact.weighting.counts or artifact.weighting.trials,
        artifact.weighting.weights,
    )
    rows = [["People", f"{artifact.metrics.rows:,}, by {quoted(counts)}"]] if counts else []
    if weights:
        rows.append(
            ["Weights", f"{quoted(weights)}: every figure is weighted, with sandwich errors"]
        )
    return rows


def overview(training: Training) -> Section:
    artifact, prepared = training.model.artifact, training.prepared
    metrics = artifact.metrics
    ending = "converged" if artifact.converged else "NOT converged"
    steps = counted(len(training.fit.cost_history) - 1, "step")
    no, yes = class_names(artifact.target)
    reasons: dict[str, list[str]] = {}
    for column in prepared.columns_left_out:
        reasons.setdefault(column.reason, []).append(column.name)
    unit = "row" if training.fit.design.data.counts is None else "case"
    rows = [
        ["File", artifact.source.file or "a data frame"],
        *row_account(prepared.rows_read, prepared.rows_used, prepared.rows_left_out),
        *_describe_weighting(artifact),
        ["Positive", f"{yes} ({counted(metrics.positives, unit)})"],
        ["Negative", f"{no} ({counted(metrics.rows - metrics.positives, unit)})"],
        *(["Input", _describe_input(item, training.model)] for item in artifact.inputs),
        *(["Not used", f"{listed(names, len(names))}: {why}"] for why, names in reasons.items()),
        *_describe_method(artifact),
        ["Solver", f"{artifact.solver}, {ending} after {steps}"],
    ]
    return Section("What was fitted", [], rows)


def setting(value: float | str | None) -> str:
    return NOT_GIVEN if value is None else value if isinstance(value, str) else f"{value:.6g}"


def influence(model: FittedModel) -> Section:
    """Of a category's many levels, only those that differ most from the reference."""
    rows = []
    for entry in model.artifact.influence:
        largest = sorted(entry.changes, key=lambda x: -abs(x.change))[:_MOST_CHANGES]
        lead = [entry.input, _p_value(entry.p)]
        for change in (x for x in entry.changes if x in largest):
            step = f"{setting(change.start)} to {setting(change.to)}"
            interval = f"{100 * change.lower:+z.1f} to {100 * change.upper:+z.1f}"
            rows.append([*lead, step, f"{100 * change.change:+z.1f}", interval])
            lead = ["", ""]
        if more := len(entry.changes) - len(largest):
            rows.append(["", "", f"and {counted(more, 'smaller change')}", "", ""])
    note = (
        f"Points are the mean change in the chance of {class_names(model.artifact.target)[1]}, "
        "in percentage points. p tests the whole input."
    )
    return Section(
        "What matters", ["input", "p", "going from", "points", "95% interval"], rows, note
    )


def misfit(model: FittedModel) -> list[Section]:
    if (found := model.artifact.misfit) is None:
        return []
    rows = [["Bends", ", ".join(found.bends)]] * bool(found.bends)
    rows += [["Go together", ", ".join(map(" with ".join, found.pairs))]] * bool(found.pairs)
    note = "--flexible fits curves and pairs, and is likely to predict better here."
    return [Section("The model is the wrong shape", [], rows, note)]


def coefficients(model: FittedModel) -> Section:
    def odds(value: float | None) -> str:
        return "inf" if value is None else f"{value:.5g}"

    artifact, spec = model.artifact, model.spec
    # A knot's value, and the slope beneath a curve, mean nothing by themselves.
    drawn = [
        any(isinstance(x, Value | Hat) and spec.shape(x.input).knots for x in term.factors)
        or (artifact.flexible and len(term.factors) > 1)
        for term in model.encoding.terms
    ]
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
        for term, hidden in zip(model.terms, drawn, strict=True)
        if not hidden
    ]
    header = ["term", "estimate", "std. error", "z", "p", "odds ratio", "95% interval"]
    notes = {
        "Under a penalty, standard errors, p-values and intervals are approximate.": (
            artifact.method in ("l2", "shrunk")
        ),
        "p-values and intervals are from the profile likelihood.": bool(artifact.profiles),
        "Curves and pairs are not listed: --report draws them.": any(drawn),
    }
    return Section("Coefficients", header, rows, " ".join(x for x in notes if notes[x]))


def likelihood(model: FittedModel) -> Section:
    metrics = model.artifact.metrics
    test = metrics.likelihood_ratio
    rows = [
        ["Cost", f"{metrics.cost:.6f}"],
        ["Log-likelihood", f"{metrics.log_likelihood:.3f}"],
        ["Deviance", f"{metrics.deviance:.3f} (null {metrics.null_deviance:.3f})"],
        ["AIC", f"{metrics.aic:.3f}"],
        [
            "Likelihood-ratio test",
            f"{test.statistic:.2f} on {round(test.df, 2):g} df, p {_p_value(test.p)}",
        ],
        ["Pseudo-R2 (McFadden)", f"{metrics.pseudo_r2:.4f}"],
    ]
    note = "AIC and the test use effective degrees of freedom, which allow for the penalty."
    penalised = model.artifact.method in ("l2", "shrunk")
    return Section("Fit, on the training rows", [], rows, note * penalised)


def quality_table(columns: dict[str, Quality], base_rate: Scores, note: str) -> Section:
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
    return quality_table(
        columns | {"training rows": metrics.training}, metrics.training.base_rate, note
    )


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
