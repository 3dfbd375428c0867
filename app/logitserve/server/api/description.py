"""What the service says about a model."""

from typing import Any

import numpy as np
from pydantic import Field

from logitserve.model.artifact import Method, Target
from logitserve.model.coefficients import Coefficient
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import Input
from logitserve.model.metrics import Influence, Metrics
from logitserve.server.api.schemas import Identity
from logitserve.server.api.served import Served
from logitserve.server.wording import Wording

_ROUND_GOALS = (0.9, 0.75, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05, 0.02, 0.01)
_INPUTS_TRIED = 12


class Description(Identity):
    target: Target
    inputs: list[Input]
    degree: int
    threshold: float
    method: Method
    l2: float
    converged: bool
    terms: list[Coefficient]
    metrics: Metrics
    influence: list[Influence]
    wording: Wording
    reachable_goal: float = Field(
        description="A round probability that a typical case reaches by changing one number."
    )


def describe(served: Served) -> Description:
    model = served.model
    derived: dict[str, Any] = {
        **served.identity,
        "terms": model.terms,
        "degree": model.spec.degree,
        "wording": served.wording,
        "reachable_goal": _reachable_goal(model),
    }
    stored = Description.model_fields.keys() - derived.keys()
    return Description(**derived, **{name: getattr(model.artifact, name) for name in stored})


def _reachable_goal(model: FittedModel) -> float:
    ranks = {entry.input: rank for rank, entry in enumerate(model.artifact.influence)}
    strongest = sorted(model.encoding.numeric, key=lambda item: ranks.get(item.name, len(ranks)))
    typical = model.typical
    rows = [typical] + [
        typical | {item.name: value}
        for item in strongest[:_INPUTS_TRIED]
        for value in np.linspace(*item.training_range, 11).tolist()
    ]
    best = model.scorer.score(model.reader.from_checked(rows), False).probability.max()
    # The margin allows for the calculator's example, whose values are rounded.
    return next((goal for goal in _ROUND_GOALS if goal <= 0.97 * best), _ROUND_GOALS[-1])
