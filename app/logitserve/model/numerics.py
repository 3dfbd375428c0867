"""Array types, the logistic function and the chi-squared distribution."""

import math
from statistics import NormalDist
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.signedinteger[Any]]
Flags: TypeAlias = NDArray[np.bool_]

Z_95 = 1.959963984540054


def sigmoid(logits: Floats) -> Floats:
    """1 / (1 + exp(-z)), accurate in both tails. The floor keeps exp from overflowing."""
    if np.count_nonzero(logits < -709.0):
        logits = np.maximum(logits, -709.0)
    values: Floats = np.negative(logits)
    np.exp(values, out=values)
    values += 1.0
    return np.reciprocal(values, out=values)


def logit(probability: float) -> float:
    return math.log(probability) - math.log1p(-probability)


def z_for_all(tests: int) -> float:
    """The standard errors within which so many figures all lie 95% of the time, or more (Sidak)."""
    return NormalDist().inv_cdf((1 + 0.95 ** (1 / max(1, tests))) / 2)


def chi_squared_tail(statistic: float, df: float) -> float:
    """P(X > statistic), for any df. SciPy takes 0.15 s to import, and a server has none."""
    a, x = df / 2, statistic / 2
    if x <= 0 or a <= 0:
        return 1.0
    scale, terms = math.exp(a * math.log(x) - x - math.lgamma(a)), 100 + int(10 * math.sqrt(a))
    tail = 0.0
    if x < a + 1:  # the series for the lower tail, and else the continued fraction for the upper
        for n in range(terms, 0, -1):
            tail = (1 + tail) * x / (a + n)
        return max(0.0, 1 - scale * (1 + tail) / a)
    for n in range(terms, 0, -1):
        tail = n * (a - n) / (x + 2 * n + 1 - a + tail)
    return scale / (x + 1 - a + tail)
