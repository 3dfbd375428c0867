"""The rules on values, shared by every way of scoring: what is refused, what gets a warning."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from logitserve.errors import MAX_PROBLEMS, Problem, listed
from logitserve.model.cases import Cases
from logitserve.model.encoding import Encoding
from logitserve.model.inputs import OTHER, UNKNOWN_LEVEL, Bounds
from logitserve.model.numerics import Flags, Integers
from logitserve.model.text import number_text

REQUIRED = "a value is required"
NOT_FINITE = "must be a finite number"
_UNLISTED = f'is not one of the listed levels, so it is scored as "{OTHER}"'
OUTSIDE_RANGE = "outside_training_range"


class Finding(NamedTuple):
    """One remark that holds for some of the cases. It never quotes their values."""

    code: str
    field: str | None
    message: str
    rows: Integers

    def as_warning(self) -> dict[str, str | None]:
        return {"code": self.code, "field": self.field, "message": self.message}


def problems_of(errors: Iterable[Finding], first_row: int = 0) -> list[Problem]:
    problems = [
        Problem(error.field or "inputs", error.message, first_row + row)
        for error in errors
        for row in error.rows[:MAX_PROBLEMS].tolist()
    ]
    return sorted(problems, key=lambda problem: problem.row or 0)


def combinations(findings: list[Finding], count: int) -> tuple[list[list[Finding]], Integers]:
    """The sets of findings that cases have, the empty one first, and each case's place among them.

    Cases share few such sets, so each can be worded once.
    """
    sets: list[list[Finding]] = [[]]
    places = np.zeros(count, np.intp)
    for finding in findings:
        earlier, which = np.unique(places[finding.rows], return_inverse=True)
        places[finding.rows] = len(sets) + which
        sets += [[*sets[place], finding] for place in earlier.tolist()]
    if len(findings) < 2:
        return sets, places
    used, places = np.unique(np.append(0, places), return_inverse=True)
    return [sets[place] for place in used.tolist()], places[1:]


def bounds_rule(bounds: Bounds | None) -> str:
    low, high = bounds or (None, None)
    if low is not None and high is not None:
        return f"must be between {number_text(low)} and {number_text(high)}"
    if low is not None:
        return f"must be at least {number_text(low)}"
    return NOT_FINITE if high is None else f"must be at most {number_text(high)}"


class Checks:
    def __init__(self, encoding: Encoding) -> None:
        self._numeric, self._categories = encoding.numeric, encoding.categories
        ranges = np.array([item.training_range for item in self._numeric]).reshape(-1, 2)
        self._seen_low, self._seen_high = ranges[:, :1], ranges[:, 1:]
        bounds = np.array([item.bounds or (None, None) for item in self._numeric], dtype=float)
        self._low = np.nan_to_num(bounds.reshape(-1, 2)[:, :1], nan=-sys.float_info.max)
        self._high = np.nan_to_num(bounds.reshape(-1, 2)[:, 1:], nan=sys.float_info.max)
        self._required = np.array([not item.optional for item in self._numeric], bool)[:, None]
        self._code_limit = np.array(encoding.level_counts, np.int16)[:, None]
        self._pooled = np.array([item.pooled for item in self._categories], bool)[:, None]
        self._codes = [(row, code) for row, x in enumerate(self._numeric) for code in x.codes]
        self._names = [item.name for item in self._numeric]
        self._bounds_rules = [bounds_rule(item.bounds) for item in self._numeric]
        self._range_notes = [
            f"outside the training range, {low:.10g} to {high:.10g}: the answer is an extrapolation"
            for low, high in ranges.tolist()
        ]
        self._category_names = [item.name for item in self._categories]
        self._level_rules = [f"must be one of {listed(item.levels)}" for item in self._categories]

    def run(self, cases: Cases) -> tuple[list[Finding], list[Finding]]:
        """The errors and the warnings."""
        errors: list[Finding] = []
        warnings: list[Finding] = []
        numbers, names = cases.numbers, self._names
        usual = (numbers >= self._seen_low) & (numbers <= self._seen_high)
        if np.count_nonzero(usual) < usual.size:  # quicker than `all` on one case
            for row, code in self._codes:
                usual[row] |= numbers[row] == code
            gaps = np.isnan(numbers)
            beyond = (numbers < self._low) | (numbers > self._high)
            errors += _findings("required", gaps & self._required, names, [REQUIRED] * len(names))
            errors += _findings("out_of_bounds", beyond, names, self._bounds_rules)
            warnings += _findings(OUTSIDE_RANGE, ~(usual | gaps | beyond), names, self._range_notes)
        if names := self._category_names:
            absent, unknown = cases.codes >= self._code_limit, cases.codes == UNKNOWN_LEVEL
            if np.count_nonzero(absent) or np.count_nonzero(unknown):
                refused, pooled = unknown & ~self._pooled, unknown & self._pooled
                errors += _findings("required", absent, names, [REQUIRED] * len(names))
                errors += _findings("unknown_level", refused, names, self._level_rules)
                warnings += _findings("other_level", pooled, names, [_UNLISTED] * len(names))
        return errors, warnings


def _findings(code: str, flags: Flags, fields: list[str], messages: list[str]) -> list[Finding]:
    if not np.count_nonzero(flags):
        return []
    return [
        Finding(code, fields[index], messages[index], flags[index].nonzero()[0])
        for index in np.nonzero(flags.any(axis=1))[0].tolist()
    ]
