"""A cohort's known outcomes, beside what a model said of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitserve.evaluation.scored_table import ScoredTable
from logitserve.fitting.observations import mass_of
from logitserve.model.analysis.forecast import Tally
from logitserve.model.fitted import FittedModel
from logitserve.model.numerics import Flags, Floats, Integers
from logitserve.tables.weighting import Population


@dataclass(frozen=True)
class Observed:
    """An entry for the people who share a row and an outcome. Trials give a row up to two."""

    rows: Integers  # in the table
    outcomes: Flags
    logits: Floats
    predictions: Integers
    tally: Tally  # whose weights add up to the people

    @cached_property
    def mass(self) -> Floats | None:
        """What each entry counts for. None is 1 for all."""
        return mass_of(self.tally.counts, self.tally.weights)

    @property
    def people(self) -> int:
        counts = self.tally.counts
        return len(self.rows) if counts is None else round(float(counts.sum()))

    @property
    def worth(self) -> float:
        """Of one person, as evidence: unequal weights are worth fewer people (Kish)."""
        weights = self.tally.weights
        return 1.0 if weights is None else self.people / self.total(weights)

    def total(self, values: Floats | Flags) -> float:
        return float(values.sum() if self.mass is None else self.mass @ values)


def observe(
    model: FittedModel, scored: ScoredTable, population: Population, used: Flags
) -> Observed:
    rows, outcomes, counts, weights = population.entries(used)
    if weights is not None:
        weights = weights / weights.max()
        weights /= np.average(weights, weights=counts)
    answers = scored.predictions
    tally = Tally(model.scorer, scored.cases[rows], answers.probability[rows], counts, weights)
    places = np.arange(len(used))[rows]
    return Observed(places, outcomes, answers.logit[rows], answers.prediction[rows], tally)
