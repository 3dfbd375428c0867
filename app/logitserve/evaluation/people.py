"""The people in a later table: how many each row stands for, and which rows can be scored."""

import numpy as np

from logitserve.errors import LogitserveError, counted, quoted
from logitserve.evaluation.scored_table import ScoredTable, first_failure
from logitserve.model.analysis.forecast import SummedWarning, sum_warnings
from logitserve.model.artifact import Artifact, Weighting
from logitserve.model.checks import OUTSIDE_RANGE
from logitserve.model.inputs import OTHER
from logitserve.model.numerics import Flags, Floats
from logitserve.tables.outcomes import read_outcome
from logitserve.tables.table import Table
from logitserve.tables.weighting import Population, read_population, trials_outcome

_USE_FORECAST = "For a cohort whose outcomes are not known yet, use `logitserve forecast`."
_IF_THERE = {
    "counts": "Each row stands for the number of people in {}, as in training.",
    "trials": "Each row stands for the number of trials in {}, as in training.",
    "weights": "Every figure is weighted by {}, as in training, scaled to add up to the people.",
}
_IF_NOT = {
    "counts": "each row is taken as one person",
    "trials": "each row is taken as one trial",
    "weights": "everyone counts alike",
}
_WARNED_OF = {
    OUTSIDE_RANGE: "Outside the training range, and so extrapolated",
    "other_level": f"Unlisted levels, scored as {quoted(OTHER)}",
    "unseen_combination": "Combinations that training never saw",
    "not_converged": "The model's fit has not converged, so its answers are approximate",
}


def find_weighting(table: Table, trained: Weighting) -> tuple[Weighting, list[str]]:
    """Those of the model's columns that the table has, and a notice on each."""
    found, notices = {}, []
    for flag, name in trained:
        if name is not None and (column := table.look_up(name)):
            found[flag] = name
            notices.append(_IF_THERE[flag].format(quoted(column.name)))
        elif name is not None:
            notices.append(
                f"The model was trained with --{flag} {quoted(name)}. {table.label} has no such "
                f"column, so {_IF_NOT[flag]}. If another column holds the {flag}, rename it."
            )
    return Weighting(**found), notices


def find_people(table: Table, artifact: Artifact) -> tuple[Population, list[str]]:
    """The outcomes and who had them, read as in training."""
    target, trials = artifact.target, artifact.weighting.trials
    try:
        column = table.find(target.name, "the model").with_gaps(target.gaps)
    except LogitserveError as error:
        raise LogitserveError(f"{error}\n{_USE_FORECAST}") from None
    if column.gaps().all():
        raise LogitserveError(
            f"{table.label} has no outcome in {quoted(column.name)}: every cell is blank.\n"
            + _USE_FORECAST
        )
    if trials and (column.distinct_numbers > 1).any():
        table.find(trials, "the model's --trials")  # such an outcome is not one person's
    weighting, notices = find_weighting(table, artifact.weighting)
    outcome = trials_outcome(column) if weighting.trials else read_outcome(table, column, target)
    return read_population(table, outcome, weighting), notices


def headcount(counts: Floats | None, chosen: Flags) -> int:
    return int(np.count_nonzero(chosen)) if counts is None else round(float(counts[chosen].sum()))


def unscored_rows(table: Table, scored: ScoredTable, wanted: Flags) -> dict[str, int]:
    """An entry for the account of rows left out, if any are."""
    if not (failed := scored.failed & wanted).any():
        return {}
    first = first_failure(table, scored, failed)
    return {f"values that cannot be scored (first on {first})": int(failed.sum())}


def left_out_notices(left_out: dict[str, int]) -> list[str]:
    return [f"Left out {counted(count, 'row')} with {why}." for why, count in left_out.items()]


def require_rows(table: Table, used: Flags, left_out: dict[str, int], verb: str) -> None:
    if not used.any():
        raise LogitserveError(
            "\n".join([f"{table.label} has no row to {verb}.", *left_out_notices(left_out)])
            + "\nCheck that its labels and units are those that the model was trained on."
        )


def warnings_among(scored: ScoredTable, used: Flags) -> list[SummedWarning]:
    return sum_warnings(
        [x._replace(rows=x.rows[used[x.rows]]) for x in scored.predictions.findings]
    )


def warning_notices(warnings: list[SummedWarning]) -> list[str]:
    """One for each kind of warning."""
    places: dict[str, list[str]] = {}
    for x in warnings:
        where = f"{quoted(x.field)} in " if x.field else ""
        places.setdefault(_WARNED_OF.get(x.code, x.message), []).append(
            where + counted(x.rows, "row")
        )
    return [f"{what}: {', '.join(found)}." for what, found in places.items()]
