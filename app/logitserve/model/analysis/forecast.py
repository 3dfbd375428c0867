"""How many of some cases will be positive: the expected total, and its range.

Two things are unsure. Each outcome is a matter of chance, with the variance p(1-p). And the
coefficients are estimates, whose error all cases share: that adds g'Vg, where V is their covariance
and g sums p(1-p)x over the cases.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import Field

from logitserve.model.cases import Cases
from logitserve.model.checks import Finding
from logitserve.model.inputs import Record
from logitserve.model.numerics import Z_95, Floats, Integers
from logitserve.model.scoring import Predictions, Scorer

_CASES_AT_ONCE = 2**14


class Total(Record):
    expected: float = Field(description="The sum of the probabilities.")
    lower: float = Field(description="The 95% range, for chance and for the model's own error.")
    upper: float


class SummedWarning(Record):
    code: str
    field: str | None
    message: str
    rows: int = Field(description="How many rows have this warning.")


class Forecast(Total):
    rows: int
    warnings: list[SummedWarning]


class Moments(NamedTuple):
    """Of a total that lies between 0 and `most`."""

    most: float
    mean: float
    variance: float
    third: float  # the third cumulant of chance

    def total(self, z: float = Z_95) -> Total:
        """z standard deviations each way, leaning with the skew (Cornish and Fisher).

        The lean is under half a person at 95%, but without it a few rare events look impossible.
        """
        sd = math.sqrt(self.variance)
        lean = self.third / self.variance / 6 if sd else 0.0

        def end(step: float) -> float:
            if 2 * lean * step < -sd:  # beyond here, the parabola would turn back
                step = -sd / (2 * lean)
            return min(max(self.mean + sd * step + lean * (step**2 - 1), 0.0), self.most)

        return Total(expected=self.mean, lower=end(-z), upper=end(z))


@dataclass(frozen=True)
class Tally:
    """Scored cases, any of which can be added up."""

    scorer: Scorer
    cases: Cases
    chances: Floats
    counts: Floats | None = None  # the people in each case
    weights: Floats | None = None  # what each of those people counts for

    def moments(self, chosen: Integers) -> Moments:
        sums, gradient = np.zeros(4), np.zeros(self.scorer.encoding.width)
        for start in range(0, len(chosen), _CASES_AT_ONCE):
            rows = chosen[start : start + _CASES_AT_ONCE]
            p, ones = self.chances[rows], np.ones(len(rows))
            weights = ones if self.weights is None else self.weights[rows]
            mass = weights * (ones if self.counts is None else self.counts[rows])
            slopes = mass * p * (1 - p)
            sums += mass.sum(), mass @ p, slopes @ weights, slopes @ (weights**2 * (1 - 2 * p))
            for span, block in self.scorer.blocks(self.scorer.as_scored(self.cases[rows])):
                block.add_sums(gradient, slopes[span])
        most, mean, chance, third = sums.tolist()
        return Moments(most, mean, chance + self.scorer.variance(gradient), third)


def forecast_cases(scorer: Scorer, cases: Cases, scored: Predictions) -> Forecast:
    """For cases that were all scored."""
    total = Tally(scorer, cases, scored.probability).moments(np.arange(len(cases))).total()
    return Forecast(**dict(total), rows=len(cases), warnings=sum_warnings(scored.findings))


def sum_warnings(findings: list[Finding]) -> list[SummedWarning]:
    return [
        SummedWarning(code=x.code, field=x.field, message=x.message, rows=len(x.rows))
        for x in findings
        if len(x.rows)
    ]
