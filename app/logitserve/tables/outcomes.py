"""Reading a column as outcomes, given the labels that count as 1 and as 0."""

from dataclasses import dataclass

import numpy as np

from logitserve.errors import listed, quoted
from logitserve.model.artifact import Target
from logitserve.model.numerics import Flags
from logitserve.model.text import GAP_WORDS, level_key
from logitserve.tables.column import Column
from logitserve.tables.table import Table

YES, NO = {"1", "true", "yes", "y", "t"}, {"0", "false", "no", "n", "f"}


@dataclass(frozen=True)
class Outcome:
    column: Column
    target: Target
    positive: Flags
    known: Flags
    left_out: dict[str, int]  # rows, by reason


def read_outcome(table: Table, column: Column, target: Target) -> Outcome:
    column = column.with_gaps(target.gaps)
    target = target.model_copy(update={"gaps": list(column.declared_gaps)})
    labels = column.labels
    keys = [level_key(level) for level in labels.levels]
    sides = []
    for wanted in (target.positive, target.negative):
        wanted_keys = set(map(level_key, wanted))
        for synonyms in (YES, NO):  # a later file may say TRUE where this one said 1
            if wanted_keys & synonyms and _is_yes_no(target):
                wanted_keys |= synonyms
        side = np.array([key in wanted_keys for key in keys] + [False])[labels.codes]
        if wanted_keys & GAP_WORDS:
            side |= column.gaps_written_as(wanted_keys)
        sides.append(side)
    known = sides[0] | sides[1]
    gap_count, *others = np.bincount(labels.codes[~known] + 1, minlength=len(keys) + 1).tolist()
    name = quoted(column.name)
    unlisted = listed(level for level, count in zip(labels.levels, others, strict=True) if count)
    left_out = {
        f"no outcome in {name}": gap_count,
        f"another label in {name} ({unlisted})": sum(others),
    }
    return Outcome(column, target, sides[0], known, {why: n for why, n in left_out.items() if n})


def _is_yes_no(target: Target) -> bool:
    yes, no = ({level_key(x) for x in side} for side in (target.positive, target.negative))
    return yes <= YES and no <= NO
