"""From cases to probabilities and their intervals."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from logitserve.model.artifact import Artifact
from logitserve.model.cases import Cases
from logitserve.model.checks import Checks, Finding
from logitserve.model.encoding import Block, Encoding
from logitserve.model.inputs import NumberInput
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
        figures = self.probability.tolist(), self.lower.tolist(), self.upper.tolist()
        return list(map(_as_dict, *figures, self.prediction.tolist(), self.warnings))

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


class Predictor:
    """The linear predictor: some terms, and their coefficients."""

    def __init__(self, encoding: Encoding, theta: Floats) -> None:
        self.encoding, self._theta = encoding, encoding.widen(theta)
        # An interval looks up each coded level against every other term of the case.
        coded = len(encoding.coded_counts)
        per_case = (encoding.dense_size + coded) * (1 + coded)
        self._block_size = min(encoding.block_size, max(256, 2**19 // per_case))

    def blocks(self, cases: Cases) -> Iterator[tuple[slice, Block]]:
        """The design matrix of cases that have been through `as_scored`."""
        size = self._block_size
        if len(cases) <= size:
            yield slice(None), self.encoding.encode(cases)
            return
        for start in range(0, len(cases), size):
            span = slice(start, start + size)
            yield span, self.encoding.encode(cases[span])

    @np.errstate(all="ignore")
    def logits(self, cases: Cases) -> Floats:
        """The logits of cases that are valid, and have been through `as_scored`."""
        logits = np.empty(len(cases))
        for span, block in self.blocks(cases):
            logits[span] = block.times(self._theta)
        return logits

    def moving_with(self, *names: str) -> "Predictor":
        """The part that changes with these inputs, and the intercept."""
        terms = [x for x in self.encoding.terms if not x.inputs or {*x.inputs} & {*names}]
        encoding = Encoding(self.encoding.inputs, [term.factors for term in terms])
        return Predictor(encoding, self._theta[[term.position for term in terms]])


class Scorer(Predictor):
    def __init__(self, artifact: Artifact) -> None:
        self.spec, encoding = artifact.spec, artifact.encoding
        super().__init__(encoding, theta := np.array(artifact.centered.theta))
        self._threshold, self._converged = artifact.threshold, artifact.converged
        self._covariance = encoding.widen(np.array(artifact.centered.covariance))
        # Of a second predictor, as a cycle would keep a replaced model in memory.
        self.part_moving_with = lru_cache(16)(Predictor(encoding, theta).moving_with)
        self._checks = Checks(encoding)
        self._last_codes = np.array(encoding.level_counts, np.int16)[:, None] - 1
        self._last_levels = np.array([len(x.levels) - 1 for x in encoding.categories], np.int16)
        self._stand_ins = [
            (row, *pair) for row, item in enumerate(encoding.numeric) for pair in _stand_ins(item)
        ]
        terms = {term.name: term for term in encoding.all_terms}
        self._identities = []
        for name, others in artifact.centered.identities.items():
            weights = np.zeros(encoding.width)
            weights[[terms[other].position for other in others]] = list(others.values())
            weights[terms[name].position] = -1.0
            self._identities.append((terms[name], weights))

    def _as_meant(self, cases: Cases) -> Cases:
        numbers = cases.numbers.copy() if self._stand_ins else cases.numbers
        for row, value, meaning in self._stand_ins:
            numbers[row, numbers[row] == value] = meaning
        return Cases(numbers, cases.codes)

    def as_scored(self, cases: Cases) -> Cases:
        """With NaN for what `--gaps` named, and the last level, "(other)", for an unlisted one."""
        codes = np.where(cases.codes < 0, self._last_levels[:, None], cases.codes)
        return Cases(self._as_meant(cases).numbers, np.minimum(codes, self._last_codes))

    def variance(self, gradient: Floats) -> float:
        """Of a figure with this gradient in the coefficients, in the wide layout."""
        return abs(float(gradient @ self._covariance @ gradient))

    @np.errstate(all="ignore")
    def score(self, cases: Cases, interval: bool = True) -> Predictions:
        """Check and score each case. Without `interval`, lower and upper are empty."""
        if self._stand_ins:
            cases = self._as_meant(cases)
        errors, findings = self._checks.run(cases)
        if errors or findings:
            cases = self.as_scored(cases)
        logits = np.empty((3 if interval else 1, len(cases)))
        unseen = [np.empty(len(cases), bool) for _ in self._identities]
        for span, block in self.blocks(cases):
            logits[0, span] = center = block.times(self._theta)
            if interval:
                margin = Z_95 * np.sqrt(abs(block.quadratic(self._covariance)))
                logits[1, span], logits[2, span] = center - margin, center + margin
            for place, (_, weights) in enumerate(self._identities):
                unseen[place][span] = abs(block.times(weights)) > 1e-4
        # Squared, so that the same cases overflow with and without the interval.
        if errors or not math.isfinite(np.vdot(logits, logits)):
            errors += self._overflows(cases, logits, errors)
            for error in errors:
                logits[:, error.rows] = np.nan
        for place, (term, _) in enumerate(self._identities):
            if np.count_nonzero(flags := unseen[place]):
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
        probability = chances[0]
        lower, upper = (chances[1], chances[2]) if interval else np.empty((2, 0))
        labels = (probability >= self._threshold).astype(np.int64)
        return Predictions(logits[0], probability, lower, upper, labels, errors, findings)

    def _overflows(self, cases: Cases, logits: Floats, errors: list[Finding]) -> list[Finding]:
        """Blame each overflow on the input that lies furthest from its typical value."""
        overflowed = ~np.isfinite((logits * logits).max(axis=0))
        for error in errors:
            overflowed[error.rows] = False
        rows, numeric = overflowed.nonzero()[0], self.encoding.numeric
        if not len(rows):
            return []
        typical, spread = np.array([(x.typical, x.spread) for x in numeric]).T[:, :, None]
        furthest = np.fmax(abs(cases.numbers[:, rows] - typical) / spread, 0).argmax(axis=0)
        return [
            Finding("overflow", numeric[x].name, "is too large to score", rows[furthest == x])
            for x in np.unique(furthest).tolist()
        ]


def _as_dict(p: float, low: float, high: float, label: int, notes: object) -> dict[str, Any]:
    return {"probability": p, "lower": low, "upper": high, "prediction": label, "warnings": notes}


def _stand_ins(item: NumberInput) -> list[tuple[float, float]]:
    """Numbers that mean another: a gap, or a code that a client held in single precision."""
    meanings = {code: code for code in item.codes}
    for text in item.gaps:
        with suppress(ValueError):
            meanings[float(text)] = math.nan
    with np.errstate(over="ignore"):
        meanings |= {float(np.float32(value)): meant for value, meant in meanings.items()}
    return [(value, meant) for value, meant in meanings.items() if value != meant]
