"""From a table to a design, with an account of every row and column that was left out."""

from dataclasses import dataclass, replace

import numpy as np

from logitserve.errors import LogitserveError, counted, listed, quoted
from logitserve.fitting.observations import Observations, effective_weights
from logitserve.model.artifact import Target, Weighting
from logitserve.model.cases import Cases
from logitserve.model.checks import bounds_rule
from logitserve.model.encoding import Encoding
from logitserve.model.factors import NOT_GIVEN, Value
from logitserve.model.inputs import OTHER, CategoryInput, Input
from logitserve.model.numerics import Flags, Floats, Integers
from logitserve.parallel import in_parallel
from logitserve.tables.column import Column
from logitserve.tables.table import Table
from logitserve.tables.weighting import Population
from logitserve.training.columns.features import Feature, LeftOut, choose_features
from logitserve.training.columns.identifiers import may_be_an_id
from logitserve.training.columns.leakage import refuse_restated_outcome
from logitserve.training.columns.naming import find_pairs, require_inputs, require_reference
from logitserve.training.columns.outcome import find_population, require_both
from logitserve.training.columns.roles import as_argument
from logitserve.training.describing import describe_levels, describe_numbers
from logitserve.training.layout import Layout, lay_out
from logitserve.training.options import TrainOptions

GAPS_FOR_A_TERM = 10


@dataclass(frozen=True)
class Prepared:
    layout: Layout
    options: TrainOptions  # with its pairs
    target: Target
    weighting: Weighting
    rows_read: int
    rows_used: int
    rows_left_out: dict[str, int]
    columns_left_out: list[LeftOut]
    notices: list[str]


def prepare(table: Table, options: TrainOptions) -> Prepared:
    table.require_whole_rows()
    population = find_population(table, options)
    outcome = population.outcome
    features, left_out = choose_features(table, [outcome.column, *population.columns], options)
    options = replace(options, pairs=find_pairs(table, options.interact))
    # A column that turns out to be useless must not cost the rows in which it has gaps.
    while True:
        if not features:
            raise LogitserveError(
                f"{table.label} has no column left to predict from"
                + "".join(f"\n  {quoted(x.name)}: {x.reason}" for x in left_out[:20])
                + ".\nName the inputs with --features."
            )
        require_inputs(options.pairs, features, left_out)
        used, rows_left_out = _choose_rows(features, population, options)
        inputs, data, useless = _describe(features, population, used, options)
        if not useless:
            layout = lay_out(inputs, data, options)
            useless = [] if options.l2 else _wholly_redundant(layout)
        if not useless:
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
    notices += _gap_notices(features, layout.design.encoding, used)
    notices += _pooling_notices(features, inputs, used, options)
    return Prepared(
        layout,
        options,
        outcome.target,
        population.weighting,
        len(table),
        int(np.count_nonzero(used)),
        rows_left_out,
        left_out,
        notices,
    )


def _choose_rows(
    features: list[Feature], population: Population, options: TrainOptions
) -> tuple[Flags, dict[str, int]]:
    outcome = population.outcome
    used, left_out = outcome.known.copy(), dict(outcome.left_out)
    known = population.people(used)
    for column in (feature.column for feature in features if feature.column.gap_count()):
        gaps = column.gaps() & outcome.known
        count = population.people(gaps)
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


def _describe(
    features: list[Feature], population: Population, used: Flags, options: TrainOptions
) -> tuple[list[Input], Observations, list[LeftOut]]:
    """The inputs and their rows, and the columns that do not vary."""
    outcome, (rows, outcomes, counts, weights) = population.outcome, population.entries(used)
    require_both(outcome.target, int(np.count_nonzero(outcomes)), len(outcomes))
    labels = outcomes if population.yeses is not None else outcome.column.labels.codes[rows]
    numeric = [feature.column.name for feature in features if feature.numeric]
    categories = [feature.column.name for feature in features if not feature.numeric]
    if options.degree > 1 and not numeric:
        raise LogitserveError("--degree needs a numeric input, and there is none. Leave it out.")
    cases = Cases.empty(len(numeric), len(categories), len(outcomes))
    weights = None if weights is None else effective_weights(weights, counts)
    data = Observations(cases, outcomes, counts, weights)
    mass = data.shares

    def describe(feature: Feature) -> Input | LeftOut:
        column = feature.column
        constant = LeftOut(column.name, "it is constant, and so redundant")
        item: Input
        if column.gap_count() and column.gaps()[rows].all():
            return constant
        if feature.numeric:
            values = cases.numbers[numeric.index(column.name)]
            values[:] = column.numbers().values[rows]
            _check_bounds(feature, values, rows)
            item = describe_numbers(column.name, values, feature.bounds, mass)
            varies = item.training_range[0] < item.training_range[1]
        else:
            values, read = cases.codes[categories.index(column.name)], column.labels
            item, values[:] = describe_levels(
                column.name,
                read.levels,
                read.codes[rows],
                counts,
                mass,
                options.min_level,
                feature.reference,
            )
            require_reference(feature, item)
            varies = len(item.levels) > 1
            if item.pooled:
                constant = LeftOut(column.name, "each of its levels is too rare to stand alone")
        if not (varies or item.optional):
            return constant
        refuse_restated_outcome(column, item, values, outcomes, labels)
        return item.model_copy(update={"gaps": list(column.declared_gaps)})

    found = list(
        in_parallel(describe, features) if len(outcomes) > 20_000 else map(describe, features)
    )
    inputs = [item for item in found if not isinstance(item, LeftOut)]
    return inputs, data, [item for item in found if isinstance(item, LeftOut)]


def _check_bounds(feature: Feature, values: Floats, rows: Integers | slice) -> None:
    if feature.bounds is None:
        return
    low, high = np.array(feature.bounds, float)
    if (beyond := (values < low) | (values > high)).any():
        column = feature.column
        row = int(np.arange(len(column.lines))[rows][beyond.argmax()])
        raise LogitserveError(
            f"{column.where(row)}: {quoted(column.text(row))} is out of bounds: it "
            f"{bounds_rule(feature.bounds)}.\nCorrect the cell, or widen --bounds."
        )


def _follows_from(parts: dict[str, float]) -> str:
    others = [name for name in parts if name != "intercept"]
    return f"it follows from {listed(others, 6)}" if others else "it is constant"


def _wholly_redundant(layout: Layout) -> list[LeftOut]:
    encoding, redundant = layout.design.encoding, layout.redundant
    needed = {name for term in encoding.terms for name in term.inputs}
    left_out = []
    for name in (item.name for item in encoding.inputs if item.name not in needed):
        own = [x for x in encoding.all_terms if x.inputs == (name,) and len(x.factors) < 2]
        parts = {part: weight for term in own for part, weight in redundant[term.name].items()}
        left_out.append(LeftOut(name, f"redundant, as {_follows_from(parts)}"))
    return left_out


def identities_of(layout: Layout) -> dict[str, dict[str, float]]:
    """The redundant terms that a new case can be checked against: those of levels and flags."""
    encoding = layout.design.encoding
    return {
        term.name: layout.redundant[term.name]
        for term in encoding.all_terms
        if term.name in encoding.left_out and not any(isinstance(x, Value) for x in term.factors)
    }


def redundancy_notices(redundant: dict[str, dict[str, float]], penalised: bool) -> list[str]:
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


def _pooling_notices(
    features: list[Feature], inputs: list[Input], used: Flags, options: TrainOptions
) -> list[str]:
    """They name no rare level, as the artifact keeps them."""
    notices = []
    for feature, item in zip(features, inputs, strict=True):
        if isinstance(item, CategoryInput) and item.pooled:
            present = np.count_nonzero(np.bincount(feature.column.labels.codes[used] + 1)[1:])
            rare = counted(int(present) - len(item.levels) + 1, "rare level")
            shrunk = " Its levels are shrunk towards their average." * options.shrinks
            notices.append(
                f"{quoted(item.name)} has {rare}, pooled as {quoted(OTHER)}, which also takes any "
                f"new one.{shrunk} --min-level 1 keeps every level."
            )
    return notices
