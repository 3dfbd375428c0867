"""Predictions for rows that the fit has not seen."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from logitserve.errors import LogitserveError
from logitserve.fitting.design import Design
from logitserve.fitting.estimation import Estimate
from logitserve.fitting.linear import inverse
from logitserve.fitting.objective import Objective
from logitserve.fitting.observations import Observations
from logitserve.model.numerics import Floats, Integers
from logitserve.progress import progress

FOLDS = 10
_FEWEST_OF_A_CLASS = 5
# Beyond these, refitting costs much, and one Newton step from the full fit is as accurate.
_MOST_PEOPLE_TO_REFIT = 20_000
_MOST_TERMS_TO_REFIT = 150
# With this many, every fold holds so nearly its share of the information that it is not measured.
_AMPLE_EVENTS_A_TERM = 100
_LONGEST_DEAL = 2**22  # more people than this are dealt the same way again


class HeldOut(NamedTuple):
    """A row of several people appears once for each fold that has some of them."""

    rows: Integers
    logits: Floats
    mass: Floats | None


class Fold(NamedTuple):
    rows: Integers
    counts: Floats | None


def is_worth_refitting(fit: Estimate) -> bool:
    people = fit.design.data.people
    few_rows_a_term = people < 10 * fit.freedom.sum()
    small = fit.design.size <= _MOST_TERMS_TO_REFIT
    return people <= _MOST_PEOPLE_TO_REFIT and (small or few_rows_a_term)


def out_of_sample(
    fit: Estimate,
    order: Integers,
    refit: Callable[[Observations], Estimate] | None,
    folds: int = FOLDS,
) -> tuple[HeldOut | None, str]:
    """The logits, and how they were obtained or why they were not.

    People are shuffled from `order`, the data's own. Without `refit`, each fold's fit is one Newton
    step from the full one.
    """
    data = fit.design.data
    if not fit.converged:
        return None, "not measured, as the fit has not converged"
    if data.events < _FEWEST_OF_A_CLASS:
        return None, f"not measured, as one outcome has fewer than {_FEWEST_OF_A_CLASS} rows"
    one_step = None if refit else _OneStep(fit, folds)
    parts = []
    with progress("Cross-validating", "folds", folds) as advance:
        for fold in _deal(data, order, folds):
            unseen = data.take(*fold)
            if refit:
                try:
                    other = refit(_all_but(data, fold))
                except LogitserveError:
                    return None, "not measured, as the model cannot be fitted to part of the rows"
                found = Design(other.design.encoding, unseen).logits(other.theta)
            else:
                assert one_step
                found = one_step.logits(Design(fit.design.encoding, unseen))
            parts.append((fold.rows, found, unseen.mass))
            advance(1)
    rows, held_out, masses = zip(*parts, strict=True)
    mass = None if data.mass is None else np.concatenate(masses) * (data.people / data.total)
    method = f"{folds}-fold cross-validation" + ", by one Newton step a fold" * (not refit)
    return HeldOut(np.concatenate(rows), np.concatenate(held_out), mass), method


class _OneStep:
    def __init__(self, fit: Estimate, folds: int) -> None:
        self._theta, self._information = fit.theta, inverse(fit.inverse_information)
        self._shared: Floats | None = None
        data = fit.design.data
        if data.weights is None and data.events >= _AMPLE_EVENTS_A_TERM * fit.design.size:
            share = (self._information - fit.objective.penalty_matrix) / folds
            self._shared = inverse(self._information - share)

    def logits(self, unseen: Design) -> Floats:
        covariance, total = self._shared, unseen.data.total
        own = Objective(unseen).at(self._theta, hessian=covariance is None)
        if covariance is None:
            assert own.hessian is not None
            covariance = inverse(self._information - own.hessian * total)
        return unseen.logits(self._theta + covariance @ own.gradient * total)


def _all_but(data: Observations, fold: Fold) -> Observations:
    left = np.ones(len(data)) if data.counts is None else data.counts.copy()
    left[fold.rows] -= 1 if fold.counts is None else fold.counts
    rows = left.nonzero()[0]
    return data.take(rows, None if data.counts is None else left[rows])


def _deal(data: Observations, order: Integers, folds: int) -> Iterator[Fold]:
    people = min(data.people, _LONGEST_DEAL if data.counts is not None else data.people)
    shuffled = np.random.default_rng(0).permutation(people)
    negative = shuffled < data.people - data.positives
    dealt = np.concatenate([shuffled[negative], shuffled[~negative]])
    for fold in range(folds):
        if data.counts is None:
            yield Fold(np.sort(order[dealt[fold::folds]]), None)
            continue
        rounds, rest = np.divmod(np.cumsum(data.counts[order]).astype(np.int64), people)
        places = np.sort(dealt[fold::folds])
        counts = np.diff(rounds * len(places) + places.searchsorted(rest), prepend=0)
        yield Fold(order[counts > 0], counts[counts > 0].astype(float))
