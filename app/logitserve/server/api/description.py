"""What the service says about a model."""

from logitserve.model.artifact import Method, Target
from logitserve.model.coefficients import Coefficient
from logitserve.model.inputs import Input
from logitserve.model.metrics import Metrics
from logitserve.server.api.schemas import Identity
from logitserve.server.api.served import Served
from logitserve.server.wording import Wording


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
    wording: Wording


def describe(served: Served) -> Description:
    artifact = served.model.artifact
    facts = Description.model_fields.keys() - {"model", "version", "terms", "wording"}
    return Description(
        model=served.model.name,
        version=served.model.version,
        terms=served.model.terms,
        wording=served.wording,
        **{name: getattr(artifact, name) for name in facts},
    )
