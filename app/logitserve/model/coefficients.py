"""The coefficient table: tests and odds ratios, by Wald unless the fit has profiles."""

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
    variances = artifact.covariance.diagonal().tolist()
    for name, estimate, variance in zip(artifact.terms, artifact.theta, variances, strict=True):
        se = math.sqrt(abs(variance))
        z = estimate / se if se else 0.0
        p, lower, upper = (
            math.erfc(abs(z) / math.sqrt(2)),
            estimate - Z_95 * se,
            estimate + Z_95 * se,
        )
        if profile := artifact.profiles.get(name):
            p, lower, upper = profile.p, profile.lower, profile.upper
        table.append(
            Coefficient(
                name=name,
                coefficient=estimate,
                se=se,
                z=z,
                p=p,
                odds_ratio=_odds(estimate),
                odds_ratio_lower=_odds(lower),
                odds_ratio_upper=_odds(upper),
            )
        )
    return table
