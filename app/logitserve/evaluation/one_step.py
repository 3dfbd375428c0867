"""Each fold's fit as one Newton step from the full one, with every fold in the same two passes."""

from typing import NamedTuple

import numpy as np

from logitserve.fitting.design import Design
from logitserve.fitting.estimation import Estimate
from logitserve.fitting.linear import inverse
from logitserve.fitting.observations import mass_of
from logitserve.model.numerics import Floats, Integers, sigmoid

# With this many, every fold holds so nearly its share of the information that it is not measured.
_AMPLE_EVENTS_A_TERM = 100


class Deal(NamedTuple):
    """An entry for the people of one row who are in one fold, in the order of the rows."""

    width: int  # the number of folds
    rows: Integers
    folds: Integers
    counts: Floats | None

    def within(self, span: slice) -> tuple[slice, Integers, Integers]:
        """A stretch of rows' entries, their places in it, and their folds."""
        entries = slice(*self.rows.searchsorted([span.start, span.stop]))
        return entries, self.rows[entries] - span.start, self.folds[entries]

    def mass(self, weights: Floats | None) -> Floats | None:
        return mass_of(self.counts, None if weights is None else weights[self.rows])


def one_step_logits(fit: Estimate, deal: Deal) -> Floats:
    """For each entry, by the fit without its fold."""
    design, encoding, data = fit.design, fit.design.encoding, fit.design.data
    information, logits = inverse(fit.inverse_information), fit.logits
    mass = deal.mass(data.weights)
    gradients = _gradients(design, logits, deal, mass)[encoding.positions]
    if data.weights is None and data.events >= _AMPLE_EVENTS_A_TERM * design.size:
        share = (information - fit.objective.penalty_matrix) / deal.width
        steps = list(gradients.T @ inverse(information - share))
    else:
        steps = []
        for fold, gradient in enumerate(gradients.T):
            entries = (deal.folds == fold).nonzero()[0]
            rows = deal.rows[entries]
            weights = sigmoid(logits[rows]) * sigmoid(-logits[rows])
            weights *= 1.0 if mass is None else mass[entries]
            own = Design(encoding, data.take(rows)).gram(weights)
            steps.append(inverse(information - own) @ gradient)
    return _logits(design, np.column_stack([encoding.widen(fit.theta + x) for x in steps]), deal)


def _gradients(design: Design, logits: Floats, deal: Deal, mass: Floats | None) -> Floats:
    """Of each fold's loss: a column for each, in the wide layout."""

    def add_up(spans: list[slice]) -> Floats:
        total = np.zeros((design.encoding.width, deal.width))
        for span in spans:
            (dense, slots), (entries, places, folds) = design.block(span), deal.within(span)
            residuals = (sigmoid(logits[span]) - design.outcomes[span]).take(places)
            residuals *= 1.0 if mass is None else mass[entries]
            by_fold = np.zeros((dense.shape[1], deal.width))
            by_fold.ravel()[places * deal.width + folds] = residuals
            total[: len(dense)] += np.dot(dense, by_fold)
            for cells in slots.take(places, axis=1) * deal.width + folds:
                total += np.bincount(cells, residuals, total.size).reshape(total.shape)
        return total

    return sum(design.stripes(add_up), np.zeros(()))


def _logits(design: Design, thetas: Floats, deal: Deal) -> Floats:
    """Each entry's, by its fold's column of `thetas`."""
    found = np.empty(len(deal.rows))

    def fill(spans: list[slice]) -> None:
        for span in spans:
            (dense, slots), (entries, places, folds) = design.block(span), deal.within(span)
            found[entries] = np.dot(thetas[: len(dense)].T.copy(), dense)[folds, places]
            for cells in slots.take(places, axis=1) * deal.width + folds:
                found[entries] += thetas.take(cells)

    list(design.stripes(fill))
    return found
