"""From a table to a design, with an account of every row and column that was left out."""

from dataclasses import dataclass

import numpy as np

from logitserve.errors import LogitserveError, counted, listed, quoted
from logitserve.fitting.describing import describe_levels, describe_numbers
from logitserve.fitting.design import Design
from logitserve.fitting.redundancy import find_redundant
from logitserve.model.artifact import Target
from logitserve.model.checks import bounds_rule
from logitserve.model.encoding import NOT_GIVEN, Cases, Encoding
from logitserve.model.inputs import CategoryInput, Input
from logitserve.model.numerics import Flags, Floats, Integers
from logitserve.parallel import in_parallel
from logitserve.tables.column import Column
from logitserve.tables.outcomes import Outcome
from logitserve.tables.table import Table
from logitserve.training.columns.features import Feature, LeftOut, choose_features
from logitserve.training.columns.identifiers import may_be_an_id
from logitserve.training.columns.leakage import refuse_restated_outcome
from logitserve.training.columns.outcome import find_outcome, require_both
from logitserve.training.columns.roles import as_argument
from logitserve.training.options import TrainOptions

GAPS_FOR_A_TERM = 10


@dataclass(frozen=True)
class Prepared:
    design: Design
    target: Target
    identities: dict[str, dict[str, float]]
    rows_read: int
    rows_left_out: dict[str, int]
    columns_left_out: list[LeftOut]
    notices: list[str]


def prepare(table: Table, options: TrainOptions) -> Prepared:
    table.require_whole_rows()
    outcome = find_outcome(table, options)
    features, left_out = choose_features(table, outcome.column, options)
    # A column that turns out to be useless must not cost the rows in which it has gaps.
    while True:
        if not features:
            raise LogitserveError(
                f"{table.label} has no column left to predict from"
                + "".join(f"\n  {quoted(x.name)}: {x.reason}" for x in left_out[:20])
                + ".\nName the inputs with --features."
            )
        used, rows_left_out = _choose_rows(features, outcome, options)
        require_both(outcome.target, int((outcome.positive & used).sum()), int(used.sum()))
        design, useless = _build(features, outcome, used, options.degree)
        redundant = find_redundant(design) if design else {}
        if design and not options.l2:
            useless = _wholly_redundant(design.encoding, redundant)
        if design and not useless:
            break
        left_out += useless
        gone = {column.name for column in useless}
        features = [feature for feature in features if feature.column.name not in gone]

    notices = [*table.notices]
    notices += [f"Left out {counted(n, 'row')} with {why}." for why, n in rows_left_out.items()]
    notices += [
        f"Left out the column {quoted(x.name)}: {x.reason}." for x in left_out if not x.asked
    ]
    notices += [
        f"{quoted(x.column.name)} has a different whole number in every row. If it is an ID, "
        f"give --exclude {as_argument(x.column)}."
        for x in features
        if options.features is None and may_be_an_id(x.column)
    ]
    notices += _gap_notices(features, design.encoding, used)
    notices += _redundancy_notices(redundant, penalised=bool(options.l2))
    identities = {}
    if redundant and not options.l2:
        monomials = {term.name for term in design.encoding.terms if term.factors}
        identities = {name: parts for name, parts in redundant.items() if name not in monomials}
        design = design.without(list(redundant))
    return Prepared(
        design, outcome.target, identities, len(table), rows_left_out, left_out, notices
    )


def _choose_rows(
    features: list[Feature], outcome: Outcome, options: TrainOptions
) -> tuple[Flags, dict[str, int]]:
    used, left_out = outcome.known.copy(), dict(outcome.left_out)
    known = int(np.count_nonzero(used))
    for column in (feature.column for feature in features if feature.column.gap_count()):
        gaps = column.gaps() & outcome.known
        count = int(np.count_nonzero(gaps))
        # In a column of ticks, the blanks are the other answer, however few.
        gets_term = count >= GAPS_FOR_A_TERM or len(column.distinct) == 1
        keeps_rows = count == known or (options.missing == "indicator" and gets_term)
        if not keeps_rows and len(lost := (gaps & used).nonzero()[0]):
            lines = ", ".join(map(str, column.lines[lost[:10]])) + (
                ", ..." if len(lost) > 10 else ""
            )
            where = f"{column.source.unit}{'s' * (len(lost) > 1)} {lines}"
            left_out[f"a gap in {quoted(column.name)} ({_gap_words(column, gaps)}{where})"] = len(
                lost
            )
            used[lost] = False
    return used, left_out


def _gap_words(column: Column, gaps: Flags) -> str:
    """In a text column, "NA" may be a region, so say what was taken for a gap."""
    if not column.is_text:
        return ""
    words = set(column.cells.filter(gaps).drop_nulls().unique().str.strip_chars()) - {""}
    return f"{listed(sorted(words))} counts as a gap; " if words else ""


def _build(
    features: list[Feature], outcome: Outcome, used: Flags, degree: int
) -> tuple[Design | None, list[LeftOut]]:
    """The design, or else the columns that do not vary."""
    rows: slice | Integers = slice(None) if used.all() else used.nonzero()[0]
    outcomes, labels = outcome.positive[rows], outcome.column.labels.codes[rows]
    numeric = [feature.column.name for feature in features if feature.numeric]
    categories = [feature.column.name for feature in features if not feature.numeric]
    cases = Cases.empty(len(numeric), len(categories), len(outcomes))

    def describe(feature: Feature) -> Input | None:
        column = feature.column
        item: Input
        if column.gap_count() and column.gaps()[rows].all():
            return None
        if feature.numeric:
            values = cases.numbers[numeric.index(column.name)]
            values[:] = column.numbers().values[rows]
            _check_bounds(feature, values, used)
            item = describe_numbers(column.name, values, feature.bounds)
            varies = item.training_range[0] < item.training_range[1]
        else:
            values = cases.codes[categories.index(column.name)]
            item, values[:] = describe_levels(
                column.name, column.labels.levels, column.labels.codes[rows]
            )
            varies = len(item.levels) > 1
        if not (varies or item.optional):
            return None
        refuse_restated_outcome(column, item, values, outcomes, labels)
        return item.model_copy(update={"gaps": list(column.declared_gaps)})

    inputs = list(
        in_parallel(describe, features) if len(outcomes) > 20_000 else map(describe, features)
    )
    if constant := [
        f.column.name for f, item in zip(features, inputs, strict=True) if item is None
    ]:
        return None, [LeftOut(name, "it is constant, and so redundant") for name in constant]
    if degree > 1 and not numeric:
        raise LogitserveError("--degree needs a numeric input, and there is none. Leave it out.")
    design = Design(Encoding([item for item in inputs if item], degree), cases, outcomes)
    if degree > 1 and not (design.reach < 1e120).all():
        raise LogitserveError(f"Some values are too extreme for --degree {degree}. Lower it.")
    return design, []


def _check_bounds(feature: Feature, values: Floats, used: Flags) -> None:
    if feature.bounds is None:
        return
    low, high = np.array(feature.bounds, float)
    if (beyond := (values < low) | (values > high)).any():
        column, row = feature.column, int(used.nonzero()[0][beyond.argmax()])
        raise LogitserveError(
            f"{column.where(row)}: {quoted(column.text(row))} is out of bounds: it "
            f"{bounds_rule(feature.bounds)}.\nCorrect the cell, or widen --bounds."
        )


def _follows_from(parts: dict[str, float]) -> str:
    others = [name for name in parts if name != "intercept"]
    return f"it follows from {listed(others, 6)}" if others else "it is constant"


def _wholly_redundant(encoding: Encoding, redundant: dict[str, dict[str, float]]) -> list[LeftOut]:
    needed = {name for term in encoding.terms if term.name not in redundant for name in term.inputs}
    left_out = []
    for name in (item.name for item in encoding.inputs if item.name not in needed):
        own = [term for term in encoding.terms if term.inputs == (name,) and len(term.factors) < 2]
        parts = {part: weight for term in own for part, weight in redundant[term.name].items()}
        left_out.append(LeftOut(name, f"redundant, as {_follows_from(parts)}"))
    return left_out


def _redundancy_notices(redundant: dict[str, dict[str, float]], penalised: bool) -> list[str]:
    if penalised and redundant:
        return [
            f"Redundant terms, which follow from others: {listed(redundant)}. They are kept, and "
            "the penalty shares the effect among them."
        ]
    notices = [
        f"Left out the term {quoted(name)}: redundant, as {_follows_from(parts)}."
        for name, parts in redundant.items()
    ]
    if len(notices) > 10:
        return [f"Left out {len(notices)} redundant terms: {listed(redundant, 100)}."]
    return notices


def _gap_notices(features: list[Feature], encoding: Encoding, used: Flags) -> list[str]:
    notices = []
    for feature, item in zip(features, encoding.inputs, strict=True):
        if item.optional:
            gaps = feature.column.gaps() & used
            words = _gap_words(feature.column, gaps) if isinstance(item, CategoryInput) else ""
            notices.append(
                f"{quoted(item.name)} has {counted(int(gaps.sum()), 'gap')} ({words}those rows are "
                f'kept). It gets a "{NOT_GIVEN}" term, and is optional at prediction.'
            )
    return notices
