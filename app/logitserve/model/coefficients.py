"""The coefficient table: Wald tests and odds ratios."""

import math

from pydantic import Field

from logitserve.model.artifact import Artifact
from logitserve.model.inputs import Record
from logitserve.model.numerics import Z_95


class Coefficient(Record):
    name: str
    coefficient: float
    se: float
    z: float
    p: float
    odds_ratio: float | None = Field(description="Null where it is too large for a float.")
    odds_ratio_lower: float | None
    odds_ratio_upper: float | None


def _odds(log_odds: float) -> float | None:
    return math.exp(log_odds) if log_odds < 709 else None


def coefficient_table(artifact: Artifact) -> list[Coefficient]:
    table = []
    for index, (name, estimate) in enumerate(zip(artifact.terms, artifact.theta, strict=True)):
        se = math.sqrt(abs(artifact.covariance[index][index]))
        z = estimate / se if se else 0.0
        table.append(
            Coefficient(
                name=name,
                coefficient=estimate,
                se=se,
                z=z,
                p=math.erfc(abs(z) / math.sqrt(2)),
                odds_ratio=_odds(estimate),
                odds_ratio_lower=_odds(estimate - Z_95 * se),
                odds_ratio_upper=_odds(estimate + Z_95 * se),
            )
        )
    return table
