"""From cases to probabilities and their intervals."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitserve.model.artifact import Artifact
from logitserve.model.checks import Checks, Finding
from logitserve.model.encoding import Block, Cases
from logitserve.model.numerics import Z_95, Floats, Integers, sigmoid

_NOT_CONVERGED = "the fit ended short of the optimum, so its answers are approximate"


@dataclass(frozen=True, slots=True)
class Prediction:
    probability: float
    lower: float
    upper: float
    prediction: int
    warnings: list[dict[str, str | None]]


@dataclass(frozen=True, slots=True)
class Predictions:
    """One entry per case. The figures of a case that `errors` names are NaN."""

    logit: Floats
    probability: Floats
    lower: Floats
    upper: Floats
    prediction: Integers
    errors: list[Finding]
    findings: list[Finding]

    @property
    def warnings(self) -> list[list[dict[str, str | None]]]:
        by_case: list[list[dict[str, str | None]]] = [[] for _ in range(len(self))]
        for finding in self.findings:
            warning = finding.as_warning()
            for row in finding.rows.tolist():
                by_case[row].append(warning)
        return by_case

    def as_dicts(self) -> list[dict[str, Any]]:
        columns = (self.probability, self.lower, self.upper, self.prediction)
        return [
            {"probability": p, "lower": low, "upper": high, "prediction": label, "warnings": notes}
            for p, low, high, label, notes in zip(
                *(column.tolist() for column in columns), self.warnings, strict=True
            )
        ]

    def __len__(self) -> int:
        return len(self.probability)

    def __iter__(self) -> Iterator[Prediction]:
        return (Prediction(**fields) for fields in self.as_dicts())

    def __getitem__(self, row: int) -> Prediction:
        row = range(len(self))[row]
        return Prediction(
            float(self.probability[row]),
            float(self.lower[row]),
            float(self.upper[row]),
            int(self.prediction[row]),
            [finding.as_warning() for finding in self.findings if row in finding.rows],
        )


class Scorer:
    def __init__(self, artifact: Artifact) -> None:
        self.encoding = encoding = artifact.encoding
        self._threshold, self._converged = artifact.threshold, artifact.converged
        self._theta = encoding.widen(np.array(artifact.centered.theta))
        self._covariance = encoding.widen(np.array(artifact.centered.covariance))
        self._checks = Checks(encoding)
        terms = {term.name: term for term in encoding.all_terms}
        self._identities = []
        for name, others in artifact.centered.identities.items():
            weights = np.zeros(encoding.width)
            weights[[terms[other].position for other in others]] = list(others.values())
            weights[terms[name].position] = -1.0
            self._identities.append((terms[name], weights))

    def _blocks(self, cases: Cases) -> Iterator[tuple[slice, Block]]:
        size = self.encoding.block_size
        for start in range(0, len(cases), size):
            span = slice(start, start + size)
            yield span, self.encoding.encode(cases[span])

    @np.errstate(all="ignore")
    def logits(self, cases: Cases) -> Floats:
        """The logits of cases that are known to be valid."""
        logits = np.empty(len(cases))
        for span, block in self._blocks(cases):
            logits[span] = block.times(self._theta)
        return logits

    @np.errstate(all="ignore")
    def score(self, cases: Cases, interval: bool = True) -> Predictions:
        """Check and score each case. Without `interval`, lower and upper are empty."""
        errors, findings = self._checks.run(cases)
        if errors:
            last_codes = np.array(self.encoding.level_counts, int)[:, None] - 1
            cases = Cases(cases.numbers, cases.codes.clip(0, last_codes))
        logits = np.empty((3 if interval else 1, len(cases)))
        unseen = np.empty((len(self._identities), len(cases)), bool)
        for span, block in self._blocks(cases):
            logits[0, span] = center = block.times(self._theta)
            if interval:
                margin = Z_95 * np.sqrt(abs(block.quadratic(self._covariance)))
                logits[1, span], logits[2, span] = center - margin, center + margin
            for flags, (_, weights) in zip(unseen, self._identities, strict=True):
                flags[span] = abs(block.times(weights)) > 1e-4
        # Squared, so that the same cases overflow with and without the interval.
        if errors or not np.isfinite(np.vdot(logits, logits)):
            errors += self._overflows(cases, logits, errors)
            for error in errors:
                logits[:, error.rows] = np.nan
        for flags, (term, _) in zip(unseen, self._identities, strict=True):
            if flags.any():
                message = (
                    f"in training, {term.name} always followed from other inputs, and here it "
                    "does not: the data says nothing about this combination"
                )
                findings.append(
                    Finding("unseen_combination", term.inputs[0], message, flags.nonzero()[0])
                )
        if not self._converged:
            findings.append(Finding("not_converged", None, _NOT_CONVERGED, np.arange(len(cases))))
        chances = sigmoid(logits)
        lower, upper = chances[1:] if interval else np.empty((2, 0))
        labels = (chances[0] >= self._threshold).astype(np.int64)
        return Predictions(logits[0], chances[0], lower, upper, labels, errors, findings)

    def _overflows(self, cases: Cases, logits: Floats, errors: list[Finding]) -> list[Finding]:
        """Blame each overflow on the input that lies furthest from its typical value."""
        overflowed = ~np.isfinite((logits * logits).max(axis=0))
        for error in errors:
            overflowed[error.rows] = False
        rows, numeric = overflowed.nonzero()[0], self.encoding.numeric
        if not len(rows):
            return []
        distance = abs(self.encoding.encode(cases[rows]).dense[1 : 1 + len(numeric)])
        furthest = distance.argmax(axis=0)
        return [
            Finding("overflow", numeric[x].name, "is too large to score", rows[furthest == x])
            for x in np.unique(furthest).tolist()
        ]
