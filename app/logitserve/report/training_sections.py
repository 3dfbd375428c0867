"""The tables that say what was trained on, and how."""

from logitserve.errors import counted, listed, quoted
from logitserve.model.artifact import Artifact
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import Input, NumberInput
from logitserve.model.spec import Curve, Pair, inputs_of
from logitserve.report.effect_sections import is_against_average
from logitserve.report.sections import Section, quality_table, row_account
from logitserve.report.words import class_names, p_value, step, units
from logitserve.training.effects import shrunk_inputs
from logitserve.training.pipeline import Training

_FIT_MEANS = {
    "Cost": "What the solver made as low as it could.",
    "Log-likelihood": "How likely the model finds what happened. Nearer 0 is better.",
    "Deviance": "What is left unexplained; null is with no inputs. Lower is better.",
    "AIC": "Deviance with a charge for each term. Lower is better, on the same rows.",
    "Likelihood-ratio test": "A small p says that the inputs, together, do better than none.",
    "Pseudo-R2 (McFadden)": "The share of the null deviance explained. Higher is better.",
}


def _describe_input(item: Input, model: FittedModel) -> str:
    if isinstance(item, NumberInput):
        kind = f"number, {step(item, *item.training_range)}"
    else:
        against = (
            "their average" if is_against_average(model, item.name) else quoted(item.levels[0])
        )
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
    unit = units(training.model)
    rows = [
        ["File", artifact.source.file or "a data frame"],
        *row_account(prepared.rows_read, prepared.rows_used, prepared.rows_left_out),
        *_describe_weighting(artifact),
        ["Positive", f"{yes} ({metrics.positives:,} {unit})"],
        ["Negative", f"{no} ({metrics.rows - metrics.positives:,} {unit})"],
        *(["Input", _describe_input(item, training.model)] for item in artifact.inputs),
        *(["Not used", f"{listed(names, len(names))}: {why}"] for why, names in reasons.items()),
        *_describe_method(artifact),
        ["Solver", f"{artifact.solver}, {ending} after {steps}"],
    ]
    return Section("What was fitted", [], rows)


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
            f"{test.statistic:.2f} on {round(test.df, 2):g} df, p {p_value(test.p)}",
        ],
        ["Pseudo-R2 (McFadden)", f"{metrics.pseudo_r2:.4f}"],
    ]
    note = "AIC and the test use effective degrees of freedom, which allow for the penalty."
    penalised = model.artifact.method in ("l2", "shrunk")
    return Section("Fit, on the training rows", [], rows, note * penalised, hints=_FIT_MEANS)


def training_quality(model: FittedModel) -> Section:
    metrics = model.artifact.metrics
    columns = {"out of sample": metrics.out_of_sample} if metrics.out_of_sample else {}
    note = f"Out of sample: {metrics.out_of_sample_method}."
    if metrics.out_of_sample:
        note += " Each row is scored by a fit that left it out, so this is the column to trust."
    note += " The base rate is the mark to beat: the same chance for everyone."
    return quality_table(
        columns | {"training rows": metrics.training}, metrics.training.base_rate, note
    )
