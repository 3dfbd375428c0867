"""Training from end to end: file, table, design, estimate, artifact."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from logitserve import sample
from logitserve.errors import counted
from logitserve.evaluation.folds import out_of_sample_logits
from logitserve.evaluation.quality import chi_squared_tail, measure
from logitserve.fitting.estimation import Estimate, base_rate_loss, estimate
from logitserve.library import Model
from logitserve.model.artifact import Artifact, Centered, TrainingFile
from logitserve.model.fitted import FittedModel
from logitserve.model.metrics import LikelihoodRatio, Metrics
from logitserve.model.numerics import Floats
from logitserve.parallel import own_threads
from logitserve.tables.source import ReadOptions
from logitserve.tables.table import read_table
from logitserve.training.options import TrainOptions
from logitserve.training.preparation import Prepared, prepare

EVENTS_PER_TERM = 10
_LIST_OPTIONS = ("positive", "negative", "features", "exclude", "categorical", "names")


@dataclass(frozen=True)
class Training:
    """A model, with what its summary and report need and its artifact must not hold."""

    model: FittedModel
    prepared: Prepared
    fit: Estimate
    logits: Floats
    held_out_logits: Floats | None


def train(data: object = None, **options: Any) -> Model:
    """Fit a model to a file, a pandas or polars frame or, with neither, the bundled sample.

    The options are the flags of `logitserve train`: target="admit", categorical=["rank"],
    bounds={"gpa": (0, 4)}, l2="auto" and so on. See `model.notices` for what was left out.
    """
    return Model(run_training(data, **options).model)


def run_training(data: object = None, **options: Any) -> Training:
    options = {name: value for name, value in options.items() if value is not None}
    options |= {name: str(options[name]) for name in ("target", "sheet") if name in options}
    for name in _LIST_OPTIONS:
        if (value := options.get(name)) is not None:
            items = [value] if np.isscalar(value) else value
            options[name] = ["" if item is None else str(item) for item in items]
    if data is None:
        data = sample.TABLE
        if not options.keys() & {"features", "exclude", "names", "target", "categorical"}:
            options["bounds"] = sample.BOUNDS | dict(options.get("bounds", {}))
    read_keys = options.keys() & {field.name for field in fields(ReadOptions)}
    reading = ReadOptions(**{key: options.pop(key) for key in read_keys})
    settings = TrainOptions(**options)
    path = Path(data) if isinstance(data, str | os.PathLike) else None

    with own_threads(), ThreadPoolExecutor(1) as background:
        table = read_table(data, reading)
        digest = background.submit(_sha256, path)
        prepared = prepare(table, settings)
        del table  # as large as the design
        fit = estimate(prepared.design, settings)
        logits = fit.design.logits(fit.theta)
        held_out, method = out_of_sample_logits(fit, logits, settings)
        metrics = _metrics(fit, logits, held_out, method, settings.threshold, background)
        source = TrainingFile(file=path.name if path else None, sha256=digest.result())
        artifact = _artifact(prepared, fit, settings, metrics, source)
    return Training(
        FittedModel(artifact, path.stem if path else "model"), prepared, fit, logits, held_out
    )


def _sha256(path: Path | None) -> str | None:
    if path is None:
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _metrics(
    fit: Estimate,
    logits: Floats,
    held_out: Floats | None,
    method: str,
    threshold: float,
    background: ThreadPoolExecutor,
) -> Metrics:
    design = fit.design
    against = design.outcomes, threshold, design.positives / design.rows
    quietly = np.errstate(all="ignore")(measure)
    unseen = None if held_out is None else background.submit(quietly, held_out, *against)
    training = measure(logits, *against)
    deviance = 2 * training.log_loss * design.rows
    null_deviance = 2 * base_rate_loss(design) * design.rows
    gain, df = null_deviance - deviance, design.size - 1
    return Metrics(
        rows=design.rows,
        positives=design.positives,
        cost=training.log_loss if fit.method == "firth" else fit.cost_history[-1],
        log_likelihood=-deviance / 2,
        deviance=deviance,
        null_deviance=null_deviance,
        aic=deviance + 2 * design.size,
        likelihood_ratio=LikelihoodRatio(statistic=gain, df=df, p=chi_squared_tail(gain, df)),
        pseudo_r2=gain / null_deviance,
        training=training,
        out_of_sample=unseen.result() if unseen else None,
        out_of_sample_method=method,
    )


def _cautions(fit: Estimate, metrics: Metrics) -> list[str]:
    design, cautions = fit.design, []
    events, terms = min(design.positives, design.rows - design.positives), design.size - 1
    if events < EVENTS_PER_TERM * terms:
        remedy = "" if fit.l2 else " Use fewer inputs, or --l2 auto."
        cautions.append(
            f"Too few events: the rarer outcome has {counted(events, 'row')} for "
            f"{counted(terms, 'term')}, and {EVENTS_PER_TERM} a term is the usual least. "
            f"Trust the out-of-sample figures over the training ones.{remedy}"
        )
    unseen = metrics.out_of_sample
    if unseen and unseen.log_loss >= unseen.base_rate.log_loss:
        cautions.append(
            "Out of sample, this model does no better than always giving the base rate."
        )
    return cautions


def _artifact(
    prepared: Prepared,
    fit: Estimate,
    settings: TrainOptions,
    metrics: Metrics,
    source: TrainingFile,
) -> Artifact:
    encoding = fit.design.encoding
    theta, covariance = fit.in_file_units()
    return Artifact(
        format_version=1,
        target=prepared.target,
        inputs=encoding.inputs,
        degree=encoding.degree,
        threshold=settings.threshold,
        method=fit.method,
        solver=settings.solver,
        l2=fit.l2,
        standardize=settings.standardized,
        converged=fit.converged,
        terms=encoding.names,
        redundant_terms=encoding.redundant,
        theta=theta.tolist(),
        covariance=covariance.tolist(),
        centered=Centered(
            theta=fit.theta.tolist(),
            covariance=fit.covariance.tolist(),
            identities=prepared.identities,
        ),
        metrics=metrics,
        source=source,
        notices=prepared.notices + fit.notices() + _cautions(fit, metrics),
    )
