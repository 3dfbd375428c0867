"""Which columns become inputs."""

from dataclasses import dataclass

from logitserve.errors import LogitserveError, listed, quoted
from logitserve.model.inputs import MAX_LEVELS, Bounds
from logitserve.model.numerics import Floats
from logitserve.model.text import level_key, spelling_key
from logitserve.tables.column import Column
from logitserve.tables.identifiers import ROW_NUMBER, is_free_text, reason_to_skip
from logitserve.tables.table import Table
from logitserve.training.columns.blockers import Blockers
from logitserve.training.columns.roles import is_numeric
from logitserve.training.columns.wording import as_argument
from logitserve.training.options import TrainOptions

_MOST_VALUES_TO_POOL = 200 * MAX_LEVELS


@dataclass(frozen=True)
class Feature:
    column: Column
    numeric: bool
    bounds: Bounds | None
    reference: str | None = None
    asked: bool = False


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str
    asked: bool = False


def choose_features(
    table: Table,
    taken: list[Column],
    counts: Floats | None,
    options: TrainOptions,
    blockers: Blockers,
) -> tuple[list[Feature], list[LeftOut]]:
    """`taken` are the outcome, and then the columns that count or weigh the rows.

    A column that stops training is in neither list.
    """
    excluded = {table.find(name, "--exclude").place for name in options.exclude}
    categorical = {table.find(name, "--categorical").place for name in options.categorical}
    bounds = {table.find(name, "--bounds").place: ends for name, ends in options.bounds.items()}
    asked = {(x := table.find(name, "--features")).place: x for name in options.features or ()}
    references = {table.find(x, "--reference").place: y for x, y in options.reference.items()}
    categorical |= references.keys()
    for column in (column for column in taken if column.place in asked):
        role = "is the outcome" if column is taken[0] else "counts or weighs the rows"
        raise LogitserveError(
            f"{quoted(column.name)} {role}, so it cannot be an input.\nTake it out of --features."
        )
    others = [x for x in table.columns if all(x.place != column.place for column in taken)]
    # A table of groups often has columns to exclude beside its one input.
    lone = len([x for x in others if counts is None or x.place not in excluded]) == 1
    features, left_out, blocked = {}, [], set()
    for column in others:
        place = column.place
        if place in excluded or (options.features is not None and place not in asked):
            why = "named in --exclude" if place in excluded else "not in --features"
            left_out.append(LeftOut(column.name, why, asked=True))
            continue
        blocked.add(place)
        with blockers.noting():
            wanted = place in asked or place in categorical or place in bounds
            reason = None if wanted else reason_to_skip(column)
            if reason == ROW_NUMBER and lone:
                reason = None  # a dose of 1, 2, 3, ...
            numeric = not (reason or place in categorical) and is_numeric(column, place in bounds)
            if not (reason or numeric):
                reason = _no_category(column, counts, wanted, insisted=place in categorical)
            if reason:
                left_out.append(LeftOut(column.name, reason))
            else:
                table.look_up(column.name)  # refuses a name that two columns have
                reference = _spelled(column, references[place]) if place in references else None
                features[place] = Feature(column, numeric, bounds.get(place), reference, wanted)
            blocked.remove(place)
    unreferenced = references.keys() - features.keys() - blocked
    if unused := [column.name for column in table.columns if column.place in unreferenced]:
        raise LogitserveError(
            f"--reference names {listed(unused)}, which is not an input.\nLeave that out."
        )
    unbounded = bounds.keys() - blocked - {place for place, x in features.items() if x.numeric}
    if misplaced := [column.name for column in table.columns if column.place in unbounded]:
        raise LogitserveError(
            f"--bounds names {listed(misplaced)}, which is not a numeric input.\nLeave that out."
        )
    return [features[place] for place in asked or features if place in features], left_out


def _no_category(column: Column, counts: Floats | None, asked: bool, insisted: bool) -> str | None:
    if not insisted and is_free_text(column, counts):
        reason = "most of its values differ, like names, IDs or free text"
        if asked:
            raise LogitserveError(
                f"{quoted(column.name)} cannot be an input: {reason}.\n"
                "Take it out of --features, or name it in --categorical to insist."
            )
        return reason
    if (count := len(column.distinct)) > _MOST_VALUES_TO_POOL:
        return too_many_levels(column, f"{count:,} different values", asked)
    return None


def too_many_levels(column: Column, how_many: str, asked: bool) -> str:
    """Why a category is left out. One that was asked for stops training instead."""
    reason = f"has {how_many}, and the limit is {MAX_LEVELS} levels"
    if asked:
        raise LogitserveError(
            f"The category {quoted(column.name)} {reason}.\nGroup its values, raise --min-level, "
            f"or leave it out with --exclude {as_argument(column)}."
        )
    return f"it {reason}"


def _spelled(column: Column, level: str) -> str:
    """A level as the file spells it."""
    for key in (spelling_key, level_key):
        for known in column.labels.levels:
            if key(known) == key(level):
                return known
    raise LogitserveError(
        f"--reference names {quoted(level)}, which no row of {quoted(column.name)} has.\n"
        f"Its levels are {listed(column.labels.levels)}."
    )
