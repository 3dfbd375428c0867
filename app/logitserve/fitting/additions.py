"""What a group of further terms would gain in marginal likelihood, without fitting it.

With scores u and information d along the directions in which the group's prior is the identity,
a strength s gains `sum(u^2 / (d + s) - log(1 + d / s)) / 2`.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from logitserve.fitting.design import Design
from logitserve.fitting.linear import inverse_root
from logitserve.fitting.objective import Objective, cross_entropy
from logitserve.fitting.penalties import Penalty
from logitserve.model.numerics import Floats
from logitserve.parallel import added_up, in_parallel

_STRENGTHS = np.geomspace(0.01, 1000, 16)
_ROWS_AT_ONCE = 2048


class Gain(NamedTuple):
    gain: float
    strength: float


def _gains(scores: Floats, information: Floats, strength: float | Floats) -> Floats:
    return (scores**2 / (information + strength) - np.log1p(information / strength)) / 2


def gain_of_fitted(penalty: Penalty, theta: Floats, covariance: Floats) -> float:
    """What fitted terms gain: their prior's density at zero over their posterior's, as a log."""
    own = penalty.columns
    root = inverse_root(covariance[own[:, None], own])
    log_ratio = np.linalg.slogdet(penalty.matrix)[1] / 2 - np.log(root.diagonal()).sum()
    return float(np.square(theta[own] @ root).sum() / 2 + log_ratio)


class Residuals:
    """What a fit leaves unexplained. Candidates are penalties on another design of its rows."""

    def __init__(self, objective: Objective, theta: Floats) -> None:
        self._objective, self._theta, design = objective, theta, objective.design
        _, self._residuals, self._weights = cross_entropy(design.logits(theta), design.outcomes)
        if design.data.mass is not None:
            self._residuals *= design.data.mass
            self._weights *= design.data.mass
        starts = range(0, design.rows, _ROWS_AT_ONCE)
        self._spans = [slice(start, start + _ROWS_AT_ONCE) for start in starts]

    @cached_property
    def _fitted(self) -> tuple[Floats, Floats]:
        """A root of the covariance, and the gradient that is left in its coordinates."""
        point, total = self._objective.at(self._theta, hessian=True), self._objective.total
        assert point.hessian is not None
        root = inverse_root(point.hessian * total)
        return root, point.gradient @ root * total

    def gains(self, further: Design, candidates: Sequence[Penalty]) -> list[Gain]:
        """For each candidate by itself, allowing for every term that is fitted."""
        design, (root, left) = self._objective.design, self._fitted

        def sums(span: slice) -> list[Floats]:
            terms, scale = further.matrix(span).T, np.sqrt(self._weights[span])
            scores = np.dot(terms, self._residuals[span])
            terms *= scale
            owns = (terms[candidate.columns] for candidate in candidates)
            cross = np.dot(terms, design.matrix(span) * scale[:, None])
            return [scores, cross, *(np.dot(own, own.T) for own in owns)]

        scores, cross, *grams = added_up(in_parallel(sums, self._spans))
        explained = cross @ root
        scores -= explained @ left
        found = []
        for gram, candidate in zip(grams, candidates, strict=True):
            own = explained[candidate.columns]
            information, directions = _directions(gram - own @ own.T, candidate)
            along = scores[candidate.columns] @ directions
            by_strength = _gains(along, information, _STRENGTHS[:, None]).sum(axis=1)
            found.append(Gain(float(by_strength.max()), float(_STRENGTHS[by_strength.argmax()])))
        return found

    def pair_gains(self, further: Design, sides: Sequence[Penalty]) -> Floats:
        """A rough gain for the product of every two sides, taking its directions one by one."""
        weights = self._weights
        gram, means = further.gram(weights), further.sums(weights) / weights.sum()
        gram -= np.outer(means, means) * weights.sum()
        turns = [_directions(gram[x.columns[:, None], x.columns], x)[1] for x in sides]

        def sums(span: slice) -> list[Floats]:
            centered = further.matrix(span).T - means[:, None]
            terms = np.vstack(
                [t.T @ centered[x.columns] for t, x in zip(turns, sides, strict=True)]
            )
            scores = np.dot(terms * self._residuals[span], terms.T)
            terms *= terms
            terms *= np.sqrt(weights[span])
            return [scores, np.dot(terms, terms.T)]

        scores, information = added_up(in_parallel(sums, self._spans))
        starts = np.cumsum([0, *map(len, turns[:-1])])
        each = (_gains(scores, information, strength) for strength in _STRENGTHS[::2])
        best: Floats = np.max(
            [np.add.reduceat(np.add.reduceat(x, starts), starts, axis=1) for x in each], axis=0
        )
        return best


def _directions(information: Floats, penalty: Penalty) -> tuple[Floats, Floats]:
    """The directions in which the prior is the identity and the information is diagonal."""
    white = np.linalg.inv(penalty.roots[0])
    values, vectors = np.linalg.eigh(white.T @ information @ white)
    return np.maximum(values, 0), white @ vectors
