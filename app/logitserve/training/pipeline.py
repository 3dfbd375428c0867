"""Training from end to end: file, table, design, estimate, artifact."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal, Never

import numpy as np

from logitserve import sample
from logitserve.errors import LogitserveError
from logitserve.evaluation.folds import HeldOut
from logitserve.evaluation.influence import measure_influence
from logitserve.files import sha256_of
from logitserve.fitting.estimation import Estimate
from logitserve.fitting.options import refuse_unknown
from logitserve.library import Model
from logitserve.model.artifact import Artifact, Centered, SolverName, TrainingFile
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import Bounds
from logitserve.model.numerics import Floats
from logitserve.parallel import own_threads
from logitserve.tables.source import Gaps, ReadOptions
from logitserve.tables.table import read_table
from logitserve.training.assessment import cautions, measure_fit, profile_terms
from logitserve.training.choosing import choose_model, hold_out
from logitserve.training.keywords import as_flags
from logitserve.training.misfit import find_misfit
from logitserve.training.modelling import Fit, fit_layout
from logitserve.training.options import TrainOptions
from logitserve.training.preparation import Prepared, prepare
from logitserve.training.redundant import identities_of, redundancy_notices

_OTHER_PENALTIES = (0.01, 100.0)

Label = str | int | float | bool | None


@dataclass(frozen=True)
class Training:
    """A model, with what its summary and report need and its artifact must not hold."""

    model: FittedModel
    prepared: Prepared
    fit: Estimate
    held_out: HeldOut | None
    other_penalties: dict[float, Floats]  # theta under a weaker and a stronger --l2, on request


def train(
    data: object = None,
    *,
    target: str | int | None = None,
    positive: Label | Sequence[Label] = None,
    negative: Label | Sequence[Label] = None,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
    missing: Literal["indicator", "drop"] = "indicator",
    bounds: Mapping[str, Bounds] | None = None,
    counts: str | None = None,
    trials: str | None = None,
    weights: str | None = None,
    min_level: int | None = None,
    reference: Mapping[str, Label] | Sequence[str] | None = None,
    interact: Sequence[str | tuple[str, str]] | None = None,
    flexible: bool = False,
    degree: int = 1,
    l2: float | Literal["auto"] = 0.0,
    standardize: bool = False,
    firth: bool = False,
    threshold: float = 0.5,
    solver: SolverName = "newton",
    learning_rate: float | None = None,
    iterations: int | None = None,
    init: Sequence[float] | None = None,
    names: Sequence[str] | None = None,
    sheet: str | None = None,
    header: int | None = None,
    encoding: str = "utf-8",
    decimal: Literal["point", "comma"] | None = None,
    gaps: Gaps = (),
    **unknown: Never,
) -> Model:
    """Fit a model to a file, a pandas or polars frame or, with neither, the bundled sample.

    The keywords are the flags of `logitserve train`: target="admit", categorical=["rank"],
    bounds={"gpa": (0, 4)}, interact=["gpa:rank"], reference={"rank": 4} and so on. See
    `model.notices` for what was left out.
    """
    options = {name: value for name, value in locals().items() if name not in ("data", "unknown")}
    refuse_unknown(unknown, options)
    return Model(run_training(data, **options).model)


def run_training(data: object = None, other_penalties: bool = False, **options: Any) -> Training:
    options = as_flags(options)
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
        digest = background.submit(sha256_of, path)
        prepared = prepare(table, settings)
        del table  # as large as the design
        settings = prepared.options
        chosen = choose_model(prepared.layout, settings)
        fit, found = chosen.fit, chosen.fit.estimate
        order = found.design.data.in_own_order(found.logits)
        quietly = np.errstate(all="ignore")
        influence = background.submit(quietly(measure_influence), found, order)
        looks_for_misfit = found.converged and not settings.flexible
        misfit = background.submit(quietly(find_misfit), fit, order) if looks_for_misfit else None
        held_out, method = hold_out(chosen, order, settings)
        metrics = measure_fit(fit, held_out, method, settings.threshold, background)
        profiles = profile_terms(found) if settings.firth else {}
        artifact = Artifact(
            format_version=2,
            target=prepared.target,
            weighting=prepared.weighting,
            inputs=found.design.encoding.inputs,
            spec=fit.spec,
            threshold=settings.threshold,
            method=fit.method,
            solver=settings.solver,
            l2=fit.l2,
            standardize=settings.standardized,
            flexible=settings.flexible,
            converged=found.converged,
            terms=found.design.encoding.names,
            theta=found.in_file_units()[0].tolist(),
            profiles=profiles,
            centered=Centered(
                theta=found.theta.tolist(),
                covariance=found.covariance_for_intervals.tolist(),
                identities=identities_of(fit.layout),
            ),
            metrics=metrics,
            influence=influence.result(),
            misfit=misfit.result() if misfit else None,
            source=TrainingFile(file=path.name if path else None, sha256=digest.result()),
            notices=[
                *prepared.notices,
                *redundancy_notices(fit.layout.redundant, penalised=bool(settings.l2)),
                *fit.notices(),
                *cautions(fit, metrics, len(profiles)),
            ],
        )
        others = _under_other_penalties(fit, settings) if other_penalties and fit.l2 else {}
    model = FittedModel(artifact, path.stem if path else "model")
    return Training(model, prepared, found, held_out, others)


def _under_other_penalties(fit: Fit, options: TrainOptions) -> dict[float, Floats]:
    """They only illustrate, so one that cannot be fitted is passed over."""
    found = {}
    for l2 in (fit.l2 * factor for factor in _OTHER_PENALTIES):
        other = replace(options.by_newton(), l2=l2, standardize=options.standardized)
        with suppress(LogitserveError):
            found[l2] = fit_layout(fit.layout, other, fit).estimate.theta
    return found
