"""Whether far, scattered values decide a fit: it is made with their rows, and without."""

from collections.abc import Mapping, Sequence

import numpy as np

from logitserve.errors import LogitserveError
from logitserve.fitting.estimation import Estimate
from logitserve.fitting.observations import Observations
from logitserve.model.inputs import Input
from logitserve.training.columns.far_values import HUGE, Strays
from logitserve.training.layout import lay_out
from logitserve.training.modelling import fit_layout
from logitserve.training.options import ModelOptions

UNFITTABLE = 1e10  # beyond this reach, the other values are lost in rounding

_LEAST_CHANGE = 0.1  # of a coefficient, which must also move by its standard error
_NO_CHANGE = 0.01  # standard errors
_ROUGH = 0.01


def decided_by_strays(
    inputs: Sequence[Input], data: Observations, strays: Mapping[str, Strays], options: ModelOptions
) -> list[str]:
    """The inputs whose coefficients hang on their strays. Huge ones may move nothing at all."""
    if not strays:
        return []
    usual = np.ones(len(data), bool)
    usual[np.concatenate([found.rows for found in strays.values()])] = False
    rest = data.take(usual.nonzero()[0])
    if not rest.events:
        return list(strays)
    plain = ModelOptions(degree=options.degree, pairs=options.pairs)
    without = _fit(inputs, rest, plain)
    try:
        whole = _fit(inputs, data, plain)
    except LogitserveError:
        return list(strays)
    return [x for x, found in strays.items() if _moves(x, without, whole, found.reach.max() > HUGE)]


def _fit(inputs: Sequence[Input], data: Observations, options: ModelOptions) -> Estimate:
    return fit_layout(lay_out(inputs, data, options), options, tolerance=_ROUGH).estimate


def _moves(name: str, without: Estimate, whole: Estimate, huge: bool) -> bool:
    before, after = (
        {x.name: place for place, x in enumerate(fit.design.encoding.terms) if name in x.inputs}
        for fit in (without, whole)
    )
    if before.keys() != after.keys():  # they hide a redundancy, or feign one
        return True
    places = list(before.values())
    theta, se = without.theta[places], np.sqrt(without.covariance.diagonal()[places])
    allowed = _NO_CHANGE * se if huge else np.maximum(se, _LEAST_CHANGE * np.abs(theta))
    return bool((np.abs(whole.theta[[after[term] for term in before]] - theta) > allowed).any())
