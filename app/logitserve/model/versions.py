"""A model's version: a short hash of the values that determine its answers.

The values are listed one by one, so that a new field of the artifact changes no version. To cover
a new one, add it only where it differs from its default.
"""

import hashlib
from typing import TYPE_CHECKING

import numpy as np
from pydantic_core import to_json

from logitserve.model.inputs import Input, NumberInput

if TYPE_CHECKING:
    from logitserve.model.artifact import Artifact


def version_of(artifact: "Artifact") -> str:
    content = _format_1(artifact) if artifact.trained_format == 1 else _format_2(artifact)
    return hashlib.sha256(content).hexdigest()[:12]


def _values(item: Input, of_a_number: str, of_a_category: str) -> dict[str, object]:
    own = of_a_number if isinstance(item, NumberInput) else of_a_category
    return {key: getattr(item, key) for key in ("name", "type", "optional", *own.split())}


def _format_2(artifact: "Artifact") -> bytes:
    target, fit = artifact.target, artifact.centered
    fields = "gaps bounds training_range typical spread codes", "gaps levels typical pooled"
    described = [
        [target.name, target.positive, target.negative],
        [_values(item, *fields) for item in artifact.inputs],
        artifact.terms,
        [getattr(x, "knots", ()) for term in artifact.encoding.terms for x in term.factors],
        [artifact.threshold, artifact.converged, fit.identities],
    ]
    return to_json(described) + np.array([fit.theta, *fit.covariance], "<f8").tobytes()


def _format_1(artifact: "Artifact") -> bytes:
    fit = artifact.centered
    fields = (
        "bounds training_range typical spread whole mean sd not_given_share",
        "levels typical shares not_given_share",
    )
    centered = {"theta": fit.theta, "covariance": fit.covariance, "identities": fit.identities}
    return to_json(
        {
            "inputs": [_values(item, *fields) for item in artifact.inputs],
            "degree": artifact.spec.degree,
            "threshold": artifact.threshold,
            "converged": artifact.converged,
            "terms": artifact.terms,
            "centered": centered,
        }
    )
