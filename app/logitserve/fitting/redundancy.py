"""Terms that add nothing, as they are sums of earlier ones."""

from collections import Counter

import numpy as np

from logitserve.fitting.design import Design
from logitserve.fitting.linear import inverse
from logitserve.model.factors import Factor, Value
from logitserve.model.numerics import Floats

# The share of a term's sum of squares that earlier terms must leave unexplained.
_TOLERANCE = 1e-12


def find_redundant(design: Design) -> dict[str, dict[str, float]]:
    """For each redundant term, the weights of the kept terms that add up to it."""
    # Terms that are independent in a sample are independent in the whole.
    if design.sample is not None and _all_independent(design.sample.plain_gram):
        return {}
    gram = design.plain_gram
    if _all_independent(gram):
        return {}
    kept, names = _keep_in_order(gram, design), design.encoding.names
    left = [index for index in range(design.size) if index not in kept]
    weights = inverse(gram[np.ix_(kept, kept)]) @ gram[np.ix_(kept, left)]
    size = np.sqrt(gram.diagonal())
    return {
        names[index]: {
            names[other]: float(weight)
            for other, weight in zip(kept, column, strict=True)
            if abs(weight) * size[other] > 1e-7 * size[index]
        }
        for index, column in zip(left, weights.T, strict=True)
    }


def _all_independent(gram: Floats) -> bool:
    try:
        return bool((np.linalg.cholesky(gram).diagonal() ** 2 > 1e-8 * gram.diagonal()).all())
    except np.linalg.LinAlgError:
        return False


def _keep_in_order(gram: Floats, design: Design) -> list[int]:
    """A Cholesky factorisation that skips dependent columns, so the later one goes, as in R."""
    factor = np.zeros_like(gram)
    size = np.sqrt(gram.diagonal())
    to_unit = np.zeros_like(gram)  # the inverse of the factor, over the kept terms
    kept: list[int] = []
    dropped: list[Counter[Factor]] = []
    for index, term in enumerate(design.encoding.terms):
        column = gram[:, index] - factor[:, :index] @ factor[index, :index]
        weights = factor[index, :index] @ to_unit[:index, :index]
        # Rounding in X'X grows with the size of the parts that cancel.
        rounding = 1e-15 * float(np.abs(weights) @ size[:index]) ** 2
        # A dropped term times numbers goes too, or it could not be put in the file's units.
        powers = Counter(term.factors)
        if column[index] > max(_TOLERANCE * gram[index, index], rounding) and not any(
            lower <= powers and all(isinstance(x, Value) for x in powers - lower)
            for lower in dropped
        ):
            pivot = np.sqrt(column[index])
            factor[:, index] = column / pivot
            to_unit[index, : index + 1] = np.append(-weights, 1.0) / pivot
            kept.append(index)
        elif powers:
            dropped.append(powers)
    return kept
