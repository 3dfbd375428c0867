"""From the chosen columns and rows to a model's inputs and their values."""

from dataclasses import dataclass

import numpy as np

from logitserve.errors import LogitserveError, listed, quoted
from logitserve.fitting.observations import Observations, effective_weights
from logitserve.model.cases import Cases
from logitserve.model.checks import bounds_rule
from logitserve.model.inputs import Input
from logitserve.model.numerics import Flags, Floats, Integers
from logitserve.model.text import number_text
from logitserve.parallel import in_parallel
from logitserve.tables.column import lines_of
from logitserve.tables.weighting import Population
from logitserve.training.columns.blockers import Blockers
from logitserve.training.columns.far_values import HUGE, Strays, find_far_values
from logitserve.training.columns.features import Feature, LeftOut, too_many_levels
from logitserve.training.columns.leakage import refuse_restated_outcome
from logitserve.training.columns.naming import require_reference
from logitserve.training.columns.outcome import require_both
from logitserve.training.columns.wording import as_argument, as_word
from logitserve.training.describing import TooManyLevelsError, describe_levels, describe_numbers
from logitserve.training.options import TrainOptions
from logitserve.training.strays import UNFITTABLE, decided_by_strays

_CONSTANT = "it is constant, and so redundant"
_MOST_LINES_NAMED = 20


def read_inputs(
    features: list[Feature],
    population: Population,
    used: Flags,
    options: TrainOptions,
    blockers: Blockers,
) -> tuple[list[Input], Observations, list[LeftOut]]:
    """The inputs and their rows, and the columns that are of no use.

    The rows serve only if every feature has become an input.
    """
    outcome, (rows, outcomes, counts, weights) = population.outcome, population.entries(used)
    require_both(outcome.target, int(np.count_nonzero(outcomes)), len(outcomes))
    numeric = [feature.column.name for feature in features if feature.numeric]
    categories = [feature.column.name for feature in features if not feature.numeric]
    if options.degree > 1 and not numeric:
        raise LogitserveError("--degree needs a numeric input, and there is none. Leave it out.")
    cases = Cases.empty(len(numeric), len(categories), len(outcomes))
    weights = None if weights is None else effective_weights(weights, counts)
    data = Observations(cases, outcomes, counts, weights)
    labels = outcomes if population.yeses is not None else outcome.column.labels.codes[rows]
    reader = _Reader(rows, data, data.shares, labels, options.min_level, {})

    def read(feature: Feature) -> Input | LeftOut | LogitserveError:
        column = feature.column
        try:
            if column.gap_count() and column.gaps()[rows].all():
                return LeftOut(column.name, _CONSTANT)
            if feature.numeric:
                return reader.number(feature, cases.numbers[numeric.index(column.name)])
            return reader.category(feature, cases.codes[categories.index(column.name)])
        except LogitserveError as error:
            return error

    found = list(in_parallel(read, features) if len(outcomes) > 20_000 else map(read, features))
    for error in (x for x in found if isinstance(x, LogitserveError)):
        blockers.add(error)
    inputs = [x for x in found if not isinstance(x, LeftOut | LogitserveError)]
    if len(inputs) == len(features):
        deciding = decided_by_strays(inputs, data, reader.strays, options)
        for feature in (x for x in features if x.column.name in deciding):
            blockers.add(reader.stray_error(feature))
    return inputs, data, [x for x in found if isinstance(x, LeftOut)]


@dataclass(frozen=True)
class _Reader:
    """Describes a column, and writes its values into `out`."""

    rows: Integers | slice  # of the table, for each row of `data`
    data: Observations
    mass: Floats | None
    labels: Integers | Flags
    min_level: int | None
    strays: dict[str, Strays]  # those that were found, by input

    def number(self, feature: Feature, out: Floats) -> Input | LeftOut:
        name = feature.column.name
        out[:] = feature.column.numbers().values[self.rows]
        self._check_bounds(feature, out)
        far = find_far_values(out, self.data.counts)
        strays = far.strays if feature.bounds is None else far.strays.beyond(HUGE)
        if len(strays.rows):
            self.strays[name] = strays
            if strays.reach.max() > UNFITTABLE:
                raise self.stray_error(feature)
        item = describe_numbers(name, out, feature.bounds, self.mass, far.codes)
        if not (item.training_range[0] < item.training_range[1] or item.optional):
            return LeftOut(name, _CONSTANT)
        return self._finished(feature, item, out)

    def category(self, feature: Feature, out: Integers) -> Input | LeftOut:
        column, read = feature.column, feature.column.labels
        codes, counts = read.codes[self.rows], self.data.counts
        try:
            item, out[:] = describe_levels(
                column.name,
                read.levels,
                codes,
                counts,
                self.mass,
                self.min_level,
                feature.reference,
            )
        except TooManyLevelsError as error:
            how_many = f"{error.count:,} levels that are not rare"
            return LeftOut(column.name, too_many_levels(column, how_many, feature.asked))
        require_reference(feature, item)
        finished = self._finished(feature, item, codes)
        if len(item.levels) > 1 or item.optional:
            return finished
        too_rare = "each of its levels is too rare to stand alone"
        return LeftOut(column.name, too_rare if item.pooled else _CONSTANT)

    def _finished(self, feature: Feature, item: Input, values: Floats | Integers) -> Input:
        refuse_restated_outcome(feature.column, item, values, self.data, self.labels)
        return item.model_copy(update={"gaps": list(feature.column.declared_gaps)})

    def _in_table(self, feature: Feature, places: Integers) -> Integers:
        return np.unique(np.arange(len(feature.column.lines))[self.rows][places])

    def _check_bounds(self, feature: Feature, values: Floats) -> None:
        if feature.bounds is None:
            return
        low, high = np.array(feature.bounds, float)
        if (beyond := (values < low) | (values > high)).any():
            column, row = feature.column, int(self._in_table(feature, beyond.nonzero()[0])[0])
            raise LogitserveError(
                f"{column.where(row)}: {quoted(column.text(row))} is out of bounds: it "
                f"{bounds_rule(feature.bounds)}.\nCorrect the cell, or widen --bounds."
            )

    def stray_error(self, feature: Feature) -> LogitserveError:
        column, strays = feature.column, self.strays[feature.column.name]
        rows, values = self._in_table(feature, strays.rows), column.numbers().values
        texts = list(dict.fromkeys(column.text(int(row)).strip() for row in rows[:1000]))
        if len(rows) == 1:
            cause = (
                f"{column.where(int(rows[0]))}: {listed(texts)} is so far from the column's other "
                "values that it decides the fit.\nCorrect the cell"
            )
        else:
            cause = (
                f"{column.source.label}, column {quoted(column.name)}: {len(rows):,} cells "
                f"are so far from the others that they decide the fit: {listed(texts, 5)}, on "
                f"{lines_of(column, rows, _MOST_LINES_NAMED)}.\nCorrect them, if they are slips "
                "or on another scale"
            )
        remedies = [f"{cause}, or give --exclude {as_argument(column)}."]
        if len(texts) <= 3:
            flags = " ".join(f"--gaps {as_word(f'{column.name}={text}')}" for text in texts)
            remedies.append(f'For a code that means "not given", give {flags}.')
        if strays.reach.max() <= HUGE:
            ends = ":".join(number_text(end(values)) for end in (np.nanmin, np.nanmax))
            remedies.append(
                f"To declare such values real, give --bounds {as_word(f'{column.name}={ends}')}, "
                "or wider."
            )
        return LogitserveError(" ".join(remedies))
