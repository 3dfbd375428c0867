"""What each input does to one applicant's chance, and what would reach another chance."""

import math

import numpy as np
from pydantic import Field

from logitserve.model.analysis.crossings import Crossings
from logitserve.model.cases import Cases
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import Record
from logitserve.model.numerics import sigmoid


class Explanation(Record):
    model: str
    version: str
    probability: float
    lower: float
    upper: float
    prediction: int
    warnings: list[dict[str, str | None]]
    threshold: float
    reached: bool = Field(description="Whether the probability is at the threshold or above it.")
    effects: dict[str, float] = Field(
        description="The probability, less what it would be with that input at its typical value."
    )
    needed: dict[str, float | None] = Field(
        description="The nearest value at which the threshold is just reached, the others held."
    )


def explain(model: FittedModel, inputs: object, threshold: float | None = None) -> Explanation:
    threshold = model.artifact.threshold if threshold is None else threshold
    case, scored = model.score_one(inputs)
    case = model.scorer.as_scored(case)
    [answer] = scored.as_dicts()
    reached = answer["probability"] >= threshold
    return Explanation(
        model=model.name,
        version=model.version,
        **answer,
        threshold=threshold,
        reached=reached,
        effects=_effects(model, case, answer["probability"]),
        needed=_needed(model, case, threshold, reached),
    )


def _effects(model: FittedModel, case: Cases, probability: float) -> dict[str, float]:
    numeric, categories = model.encoding.numeric, model.encoding.categories
    names = [number.name for number in numeric] + [item.name for item in categories]
    changed = case.repeated(len(names))
    for row, number in enumerate(numeric):
        changed.numbers[row, row] = number.typical
    for row, item in enumerate(categories):
        changed.codes[row, len(numeric) + row] = item.code(item.typical)
    # Rounded, so that a typical value has no effect rather than one of 1e-17.
    changes = np.round(probability - sigmoid(model.scorer.logits(changed)), 14) + 0.0
    effects = dict(zip(names, changes.tolist(), strict=True))
    return {name: effects[name] for name in model.reader.names}


def _needed(
    model: FittedModel, case: Cases, threshold: float, reached: bool
) -> dict[str, float | None]:
    numeric = model.encoding.numeric
    search = Crossings(model.scorer, case, threshold)
    needed: dict[str, float | None] = {}
    for row, crossings in enumerate(search.along(list(range(len(numeric))))):
        item, value = numeric[row], float(case.numbers[row, 0])
        start = item.typical if math.isnan(value) else value
        nearest = min(max(start, item.span[0]), item.span[1])
        # Where no value crosses, either all of them reach the threshold or none does.
        uncertain = not crossings and (reached or nearest != value)
        if uncertain and search.excess(search.varied({row: np.array([nearest])}))[0] >= 0:
            crossings = [nearest]
        needed[item.name] = min(crossings, key=lambda x: abs(x - start), default=None)
    return needed
