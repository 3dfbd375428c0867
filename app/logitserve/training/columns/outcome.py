"""Which column is the outcome, and which of its labels count as 1 and as 0."""

from collections.abc import Sequence

import numpy as np

from logitserve.errors import LogitserveError, counted, listed, quoted
from logitserve.model.artifact import Target, Weighting
from logitserve.model.inputs import MAX_LEVELS
from logitserve.model.text import GAP_WORDS, level_key, tidy
from logitserve.tables.column import Column
from logitserve.tables.outcomes import NO, YES, Outcome, read_outcome
from logitserve.tables.table import Table
from logitserve.tables.weighting import Population, read_population, trials_outcome
from logitserve.training.options import TrainOptions

_MOST_NUMERIC_LABELS = 10
_TRIALS_HINT = "If it is a number of yeses, name the number that they are out of with --trials."


def find_population(table: Table, options: TrainOptions) -> Population:
    weighting = Weighting(counts=options.counts, trials=options.trials, weights=options.weights)
    return read_population(table, _find_outcome(table, options), weighting)


def _find_outcome(table: Table, options: TrainOptions) -> Outcome:
    if options.target is not None:
        column = table.find(options.target, "--target")
    else:
        column = _only_two_valued(table, options)
    if options.trials is not None:
        return trials_outcome(column)
    _refuse_continuous(column, chosen=bool(options.positive and options.negative))
    outcome = read_outcome(table, column, _name_labels(column, options))
    count, positives = np.count_nonzero(outcome.known), np.count_nonzero(outcome.positive)
    require_both(outcome.target, int(positives), int(count))
    return outcome


def require_both(target: Target, positives: int, rows: int) -> None:
    if not 0 < positives < rows:
        missing = target.negative if positives else target.positive
        raise LogitserveError(
            f"No usable row has {quoted(target.name)} = {listed(missing)}, and a fit needs both "
            "outcomes.\nCheck the labels, and whether columns with gaps cost those rows."
        )


def _only_two_valued(table: Table, options: TrainOptions) -> Column:
    taken = [*(options.features or ()), *options.exclude, *options.categorical]
    taken += [name for name in (options.counts, options.weights) if name is not None]
    spoken_for = {column.place for name in taken if (column := table.look_up(name))}
    candidates = [
        column
        for column in table.columns
        if column.place not in spoken_for
        and column.cells.head(1000).n_unique() < 50
        and len(column.distinct) < 50
        and len(column.labels.levels) == 2
    ]
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        raise LogitserveError(
            f"{table.label} has {len(candidates)} columns with two values: "
            f"{listed((column.name for column in candidates), 40)}.\n"
            "Name the outcome with --target."
        )
    raise LogitserveError(
        f"{table.label} has no column with exactly two values.\nName the outcome with --target. "
        f"The columns are {listed((column.name for column in table.columns), 40)}."
    )


def _refuse_continuous(column: Column, chosen: bool) -> None:
    count = len(column.distinct)
    if count <= _MOST_NUMERIC_LABELS:
        return
    values = column.distinct_numbers
    numeric = np.isfinite(values).mean() > 0.5
    if numeric and not (chosen and count <= MAX_LEVELS and (values == np.rint(values)).all()):
        raise LogitserveError(
            f"The outcome {quoted(column.name)} is continuous: it has {count:,} different numbers."
            "\nA logistic regression needs a yes-or-no outcome. Choose another --target, or add a "
            f"column that says which rows count as yes. {_TRIALS_HINT}"
        )
    if count > MAX_LEVELS:
        raise LogitserveError(
            f"The outcome {quoted(column.name)} has {count:,} different values.\n"
            "Choose a --target that holds a yes-or-no decision."
        )


def _name_labels(column: Column, options: TrainOptions) -> Target:
    levels, name = column.labels.levels, quoted(column.name)
    positive = _match(column, options.positive, "--positive")
    negative = _match(column, options.negative, "--negative")
    if both := set(positive) & set(negative):
        raise LogitserveError(
            f"{listed(both)} is in both --positive and --negative. Keep it in one."
        )
    if positive and negative:
        return Target(name=column.name, positive=positive, negative=negative)
    yes, no = ([x for x in levels if level_key(x) in words] for words in (YES, NO))
    if not (positive or negative) and yes and no and len(yes + no) == len(levels):
        return Target(name=column.name, positive=yes, negative=no)
    rest = [level for level in levels if level not in positive + negative]
    if len(levels) <= 2 and (positive or negative) and len(rest) == 1:
        return Target(name=column.name, positive=positive or rest, negative=negative or rest)
    blanks = ' An empty item stands for a blank cell, as in --negative "".' * bool(
        column.gap_count()
    )
    if len(levels) < 2:
        found = f"only the label {listed(levels)}" if levels else "no values"
        raise LogitserveError(
            f"The outcome {name} has {found}, and a fit needs two.\n"
            f"Choose another --target, or give --positive and --negative.{blanks}"
        )
    if len(levels) == 2:
        raise LogitserveError(
            f"The outcome {name} has the labels {listed(levels)}.\n"
            f"Say which one counts as yes: --positive {quoted(levels[0])} or "
            f"--positive {quoted(levels[1])}."
        )
    trials = f" {_TRIALS_HINT}" * all(level.isdecimal() for level in levels)
    uses = np.bincount(column.labels.codes + 1)[1:]
    rarest = int(uses.argmin())
    row = int((column.labels.codes == rarest).argmax())
    raise LogitserveError(
        f"The outcome {name} has {len(levels)} labels: {listed(levels)}. The rarest is "
        f"{quoted(levels[rarest])} ({counted(int(uses[rarest]), 'row')}, first on "
        f"{column.source.unit} {column.lines[row]}).\nGive both --positive and --negative; rows "
        f"with neither are left out.{blanks}{trials}"
    )


def _match(column: Column, wanted: Sequence[str] | None, flag: str) -> list[str]:
    """The labels as the file spells them."""
    spelled = {level_key(level): level for level in column.labels.levels}
    for label in wanted or ():
        if level_key(label) not in spelled.keys() | GAP_WORDS:
            raise LogitserveError(
                f"{flag} names {quoted(label)}, which no row of {quoted(column.name)} has.\n"
                f"Its labels are {listed(spelled.values())}."
            )
    return list(dict.fromkeys(spelled.get(level_key(x), tidy(x)) for x in wanted or ()))
