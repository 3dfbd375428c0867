"""Array types and the logistic function."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.signedinteger[Any]]
Flags: TypeAlias = NDArray[np.bool_]

Z_95 = 1.959963984540054


def sigmoid(logits: Floats) -> Floats:
    """1 / (1 + exp(-z)), accurate in both tails. The floor keeps exp from overflowing."""
    odds_against: Floats = np.exp(-np.maximum(logits, -709.0))
    odds_against += 1.0
    return 1.0 / odds_against


def logit(probability: float) -> float:
    return math.log(probability) - math.log1p(-probability)
