"""The rows that a model is fitted to. A row may stand for several people."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitserve.model.cases import Cases
from logitserve.model.numerics import Flags, Floats, Integers


@dataclass(frozen=True)
class Observations:
    cases: Cases
    outcomes: Flags
    counts: Floats | None = None  # the people in each row
    weights: Floats | None = None  # each person's sampling weight, from `effective_weights`

    def __len__(self) -> int:
        return len(self.outcomes)

    @cached_property
    def mass(self) -> Floats | None:
        """What each row counts for in the likelihood. None is 1 for all."""
        return mass_of(self.counts, self.weights)

    @cached_property
    def people(self) -> int:
        return round(_total(self.counts, len(self)))

    @cached_property
    def positives(self) -> int:
        return round(_total_of(self.counts, self.outcomes))

    @property
    def events(self) -> int:
        """The people with the rarer outcome."""
        return min(self.positives, self.people - self.positives)

    @cached_property
    def total(self) -> float:
        return _total(self.mass, len(self))

    @cached_property
    def rate(self) -> float:
        return _total_of(self.mass, self.outcomes) / self.total

    @property
    def shares(self) -> Floats | None:
        """The mass, scaled to add up to the people."""
        return None if self.mass is None else self.mass * (self.people / self.total)

    def take(self, rows: Integers, counts: Floats | None = None) -> "Observations":
        """Some rows, with their own counts or with these."""
        if counts is None and self.counts is not None:
            counts = self.counts[rows]
        weights = None if self.weights is None else self.weights[rows]
        return Observations(self.cases[rows], self.outcomes[rows], counts, weights)

    def in_own_order(self, logits: Floats) -> Integers:
        """The rows by outcome and then by logit, so that the file's order does not matter."""
        keys = logits.round(6)
        if self.weights is not None:  # for rows that differ in nothing else
            keys += 1e-6 * self.weights / (1 + self.weights)
        by_logit = np.argsort(keys)
        positive = self.outcomes[by_logit]
        return np.concatenate([by_logit.compress(~positive), by_logit.compress(positive)])

    def evenly(self, order: Integers, people: int) -> tuple[Integers, Floats]:
        """So many people, evenly spaced along some rows: their rows, and how many from each."""
        ends = None if self.counts is None else np.cumsum(self.counts[order])
        step = (len(order) if ends is None else ends[-1]) / people
        places = ((np.arange(people) + 0.5) * step).astype(np.int64)
        found = places if ends is None else ends.searchsorted(places, "right")
        picked, counts = np.unique(found, return_counts=True)
        return order[picked], counts.astype(float)


def mass_of(counts: Floats | None, weights: Floats | None) -> Floats | None:
    return counts if weights is None else weights if counts is None else counts * weights


def effective_weights(weights: Floats, counts: Floats | None) -> Floats:
    """Scaled to add up to Kish's effective sample size, which a penalty is weighed against."""
    weights = weights / float(weights.max())
    mass = weights if counts is None else counts * weights
    scaled: Floats = weights * float(mass.sum() / (mass @ weights))
    return scaled


def _total(values: Floats | None, rows: int) -> float:
    return rows if values is None else float(values.sum())


def _total_of(values: Floats | None, chosen: Flags) -> float:
    return int(np.count_nonzero(chosen)) if values is None else float(values[chosen].sum())
