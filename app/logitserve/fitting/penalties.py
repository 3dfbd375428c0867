"""Quadratic penalties on groups of coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitserve.model.numerics import Floats, Integers

STRENGTH_LIMITS = (0.01, 1e6)


@dataclass(frozen=True)
class Penalty:
    """The sum over its roots of `strength * |root @ theta[columns]|^2 / 2`.

    The first root is square and invertible. Strengths are chosen from the data within `limits`.
    """

    columns: Integers
    roots: Sequence[Floats]
    strengths: Sequence[float]
    limits: tuple[float, float] = STRENGTH_LIMITS
    # A random effect's choice allows, as mgcv's does, for how the rows' weights move with the
    # strength, and its intervals allow for the choice.
    random_effect: bool = False
    # Degrees of freedom added in that choice: a prior of strength^(caution / 2).
    caution: float = 0.0

    @cached_property
    def matrix(self) -> Floats:
        parts = zip(self.roots, self.strengths, strict=True)
        return sum((strength * (root.T @ root) for root, strength in parts), np.zeros(()))


def penalty_matrix(penalties: Sequence[Penalty], size: int) -> Floats:
    """S, such that the penalties add up to theta' S theta / 2."""
    matrix = np.zeros((size, size))
    for penalty in penalties:
        matrix[penalty.columns[:, None], penalty.columns] += penalty.matrix
    return matrix


def penalty_at(penalties: Sequence[Penalty], theta: Floats) -> tuple[float, Floats]:
    """The value and the gradient. They come from the roots, as S has lost half of the digits."""
    value, gradient = 0.0, np.zeros(len(theta))
    for penalty in penalties:
        for root, strength in zip(penalty.roots, penalty.strengths, strict=True):
            penalised = root @ theta[penalty.columns]
            value += strength * float(penalised @ penalised) / 2
            gradient[penalty.columns] += strength * (penalised @ root)
    return value, gradient


def ridge(size: int, strength: float) -> Penalty:
    """On every coefficient but the intercept, in the encoding's units."""
    return Penalty(np.arange(1, size), [np.eye(size - 1)], [strength])
