"""Whether each group had as many positives as the model expected."""

from typing import Literal, Self

import numpy as np

from logitserve.errors import counted, listed, quoted
from logitserve.evaluation.grouping import Grouping
from logitserve.evaluation.observed import Observed
from logitserve.evaluation.quality import ratio
from logitserve.model.analysis.forecast import Total
from logitserve.model.inputs import Record
from logitserve.model.metrics import Confusion
from logitserve.model.numerics import Flags, Floats, Integers, z_for_all

SMALLEST_GROUP = 10
_MANY_BLANK = 0.1  # of a group's rows


class Totals(Total):
    actual: int | float  # a fraction only under sampling weights
    verdict: Literal["as_expected", "fewer", "more"]

    @classmethod
    def judged(cls, total: Total, actual: float, **more: object) -> Self:
        rounding = 1e-9 * actual
        fewer, beyond = actual + rounding < total.lower, actual - rounding > total.upper
        verdict = "fewer" if fewer else "more" if beyond else "as_expected"
        shown = int(actual) if actual.is_integer() else actual
        return cls.model_validate({**dict(total), "actual": shown, "verdict": verdict, **more})


class Group(Totals):
    """Its range is widened, so that all the groups shown lie within theirs 95% of the time."""

    group: str
    rows: int  # people, as are `unscored` and `confusion`, which no sampling weight changes
    unscored: int
    observed_rate: float
    predicted_rate: float
    error_rate: float
    false_positive_rate: float | None
    false_negative_rate: float | None
    confusion: Confusion


class Groups(Record):
    by: str
    is_input: bool
    shown: list[Group]
    hidden_groups: int
    hidden_rows: int
    hidden_unscored: int


def audit(
    groupings: list[Grouping], observed: Observed, used: Flags, failed: Flags, counts: Floats | None
) -> tuple[list[Groups], list[str]]:
    """`used`, `failed` and `counts` are by row of the table. Also gives notices."""
    sizes = [grouping.headcounts(used, counts) for grouping in groupings]
    z = z_for_all(sum(size >= SMALLEST_GROUP for each in sizes for size in each))
    found, notices = [], []
    for grouping, people in zip(groupings, sizes, strict=True):
        shown, hidden, by = [], [], quoted(grouping.by)
        members, lost = grouping.members(observed.rows), grouping.headcounts(failed, counts)
        for name, entries, rows, unscored in zip(
            grouping.names, members, people, lost, strict=True
        ):
            if rows >= SMALLEST_GROUP:
                shown.append(_group(observed, entries, z, group=name, rows=rows, unscored=unscored))
            elif rows or unscored:
                hidden.append((rows, unscored))
                if unscored >= SMALLEST_GROUP:
                    notices.append(
                        f"The group {quoted(name)} of {by} is not audited, as "
                        f"{counted(unscored, 'row')} of it could not be scored."
                    )
        if grouping.is_input:
            notices.append(
                f"{by} is an input of the model, which has learnt how its groups were treated. So "
                "they match by construction, and the audit shows nothing but a change since "
                "training. To audit them, train a model that leaves it out with --exclude."
            )
        found.append(
            Groups(
                by=grouping.by,
                is_input=grouping.is_input,
                shown=shown,
                hidden_groups=len(hidden),
                hidden_rows=sum(rows for rows, _ in hidden),
                hidden_unscored=sum(unscored for _, unscored in hidden),
            )
        )
    return found, notices


def blank_notices(groupings: list[Grouping], blank: Flags) -> list[str]:
    """Rows with no outcome are in no group's figures, and may be all of one kind."""
    notices = []
    for grouping in groupings if blank.any() else ():
        lost, sizes = (grouping.headcounts(x, None) for x in (blank, np.ones_like(blank)))
        if names := [
            name
            for name, count, size in zip(grouping.names, lost, sizes, strict=True)
            if count > _MANY_BLANK * size
        ]:
            notices.append(
                f"By {quoted(grouping.by)}, over {_MANY_BLANK:.0%} of the rows of {listed(names)} "
                "have no outcome. A group with none is not audited, and a verdict on the others "
                "holds only if each outcome is as likely to be left blank."
            )
    return notices


def _group(observed: Observed, entries: Integers, z: float, **facts: object) -> Group:
    cells = 2 * observed.outcomes[entries] + observed.predictions[entries]

    def by_cell(amounts: Floats | None) -> list[float]:
        sums = np.bincount(cells, None if amounts is None else amounts[entries], 4)
        return list(map(float, sums))

    rejected, false_alarms, missed, found = by_cell(observed.mass)
    people = map(round, by_cell(observed.tally.counts))
    moments = observed.tally.moments(entries)
    return Group.judged(
        moments.total(z),
        missed + found,
        **facts,
        observed_rate=(missed + found) / moments.most,
        predicted_rate=moments.mean / moments.most,
        error_rate=(false_alarms + missed) / moments.most,
        false_positive_rate=ratio(false_alarms, rejected + false_alarms),
        false_negative_rate=ratio(missed, missed + found),
        confusion=Confusion(**dict(zip(Confusion.model_fields, people, strict=True))),
    )
