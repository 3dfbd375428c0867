"""Predictions for rows that the fit has not seen."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from logitserve.errors import LogitserveError
from logitserve.evaluation.one_step import Deal, one_step_logits
from logitserve.fitting.design import Design
from logitserve.fitting.estimation import Estimate
from logitserve.fitting.observations import Observations
from logitserve.model.numerics import Floats, Integers
from logitserve.progress import progress

FOLDS = 10
_FEWEST_OF_A_CLASS = 5
# Beyond these, refitting costs much, and one Newton step from the full fit is as accurate.
_MOST_PEOPLE_TO_REFIT = 20_000
_MOST_TERMS_TO_REFIT = 150
_LONGEST_DEAL = 2**22  # more people than this are dealt the same way again


class HeldOut(NamedTuple):
    """A row of several people appears once for each fold that has some of them."""

    rows: Integers
    logits: Floats
    mass: Floats | None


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
    deal = _deal(data, order, folds)
    method = f"{folds}-fold cross-validation"
    if refit is None:
        logits = one_step_logits(fit, deal)
        method += ", by one Newton step a fold"
    else:
        try:
            logits = _refitted_logits(data, deal, refit)
        except LogitserveError:
            return None, "not measured, as the model cannot be fitted to part of the rows"
    mass = deal.mass(data.weights)
    shares = None if mass is None else mass * (data.people / data.total)
    return HeldOut(deal.rows, logits, shares), method


def _refitted_logits(
    data: Observations, deal: Deal, refit: Callable[[Observations], Estimate]
) -> Floats:
    logits = np.empty(len(deal.rows))
    with progress("Cross-validating", "folds", deal.width) as advance:
        for fold in range(deal.width):
            held = deal.folds == fold
            counts = None if deal.counts is None else deal.counts[~held]
            people = np.bincount(deal.rows[~held], counts)
            rows = people.nonzero()[0]
            other = refit(data.take(rows, None if counts is None else people[rows].astype(float)))
            unseen = Design(other.design.encoding, data.take(deal.rows[held]))
            logits[held] = unseen.logits(other.theta)
            advance(1)
    return logits


def _deal(data: Observations, order: Integers, count: int) -> Deal:
    people = min(data.people, _LONGEST_DEAL if data.counts is not None else data.people)
    shuffled = np.random.default_rng(0).permutation(people)
    negative = shuffled < data.people - data.positives
    dealt = np.concatenate([shuffled.compress(negative), shuffled.compress(~negative)])
    by_person = np.empty(people, np.int8)
    for fold in range(count):
        by_person[dealt[fold::count]] = fold
    if data.counts is None:
        by_row = np.empty_like(by_person)
        by_row[order] = by_person
        return Deal(count, np.arange(people), by_row, None)
    rounds, rest = np.divmod(np.cumsum(data.counts[order]).astype(np.int64), people)
    counts = np.empty((len(data), count))
    for fold in range(count):
        before = np.append(0, np.cumsum(by_person == fold))
        counts[order, fold] = np.diff(rounds * before[-1] + before[rest], prepend=0)
    rows, folds = counts.nonzero()
    return Deal(count, rows, folds, counts[rows, folds])
