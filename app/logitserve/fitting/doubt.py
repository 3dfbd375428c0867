"""How much less sure the coefficients are because a strength was chosen from the data.

On thin data the best strength is often "shrink to nothing", where the plain covariance is zero
although much weaker strengths fit nearly as well. So the error is averaged over all strengths, by
their marginal likelihood and a half-Cauchy prior of one logit for the terms' standard deviation.
"""

import numpy as np

from logitserve.fitting.penalties import Penalty
from logitserve.model.numerics import Floats

_DEVIATIONS = np.geomspace(1e-3, 10, 200)[:, None]


def added_covariance(penalty: Penalty, theta: Floats, inverse_information: Floats) -> Floats:
    """For a penalty with one root. The likelihood is taken to be quadratic around `theta`."""
    (root,), (strength,), own = penalty.roots, penalty.strengths, penalty.columns
    across = inverse_information[:, own] @ root.T
    variances, axes = np.linalg.eigh(root @ across[own])
    # Along these axes the terms are independent, each with its own information and score.
    variances = np.maximum(variances, np.finfo(float).eps * variances.max())
    estimates = axes.T @ (root @ theta[own])
    information, scores = np.maximum(1 / variances - strength, 0), estimates / variances
    others = 1 / (information + _DEVIATIONS**-2)
    evidence = (np.log(others / _DEVIATIONS**2) + scores**2 * others).sum(axis=1, keepdims=True) / 2
    weights = np.exp(evidence - evidence.max()) * _DEVIATIONS / (1 + _DEVIATIONS**2)
    weights /= weights.sum()
    wider = np.sqrt(np.maximum((weights * others).sum(axis=0) - variances, 0))
    moved = np.sqrt(weights) * (scores * others - estimates)
    carried = across @ axes / variances
    spread: Floats = np.hstack([carried * wider, carried @ moved.T])
    return spread @ spread.T
