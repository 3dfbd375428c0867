"""Finding, and putting into words, why plain maximum likelihood has no finite answer."""

from collections.abc import Iterator

import numpy as np

from logitserve.errors import counted, listed, quoted
from logitserve.fitting.design import Design
from logitserve.fitting.observations import Observations
from logitserve.fitting.separation import Separation
from logitserve.model.factors import NOT_GIVEN
from logitserve.model.inputs import CategoryInput, NumberInput
from logitserve.model.numerics import Flags, Floats, Integers
from logitserve.model.text import number_text


def one_sided_levels(item: CategoryInput, codes: Integers, data: Observations) -> list[str]:
    people = np.bincount(2 * codes + data.outcomes, data.counts, 2 * len(item.levels) + 2)
    groups = [f"= {quoted(level)}" for level in item.levels] + [NOT_GIVEN]
    return [
        _all_alike(f"{quoted(item.name)} {group}", no + yes, yes > 0)
        for group, (no, yes) in zip(groups, people.reshape(-1, 2).tolist(), strict=True)
        if (no > 0) != (yes > 0)
    ]


def one_sided_value(
    item: NumberInput, values: Floats, value: float | None, data: Observations
) -> list[str]:
    """Whether the rows with a value, or else the rows without it, all have one outcome."""
    having = np.isnan(values) if value is None else values == value
    said = (
        (NOT_GIVEN, "given")
        if value is None
        else (f"{x} {number_text(value)}" for x in ("=", "not"))
    )
    for rows, group in zip((having, ~having), said, strict=True):
        if rows.any() and (outcomes := data.outcomes[rows]).all() == outcomes.any():
            return [_all_alike(f"{quoted(item.name)} {group}", _people(rows, data), outcomes[0])]
    return []


def one_sided_flag(item: NumberInput, values: Floats, data: Observations) -> list[str]:
    """For a number with two values, such as 0 and 1."""
    given = item.on_the_line(values)
    low, high = values.min(where=given, initial=np.inf), values.max(where=given, initial=-np.inf)
    sides = {float(end): values == end for end in (low, high)}
    if not low < high or sum(map(np.count_nonzero, sides.values())) < np.count_nonzero(given):
        return []
    return [
        _all_alike(f"{quoted(item.name)} = {number_text(end)}", _people(rows, data), positives > 0)
        for end, rows in sides.items()
        if (positives := int(np.count_nonzero(rows & data.outcomes))) in (0, np.count_nonzero(rows))
    ]


def explain_separation(design: Design, found: Separation) -> list[str]:
    if causes := list(_cut_offs(design)):
        return causes
    if found.rows.all():
        return ["the inputs together sort every row into its outcome without error"]
    return [
        f"a combination of {listed(found.terms, 6)} settles the outcome of "
        f"{counted(_people(found.rows, design.data), 'row')} without error"
    ]


def summarise(causes: list[str]) -> str:
    return "; ".join(causes[:5]) + (f"; and {len(causes) - 5} more" if len(causes) > 5 else "")


def _all_alike(group: str, people: float, positive: bool) -> str:
    rows = (
        f"the one row with {group} is"
        if people == 1
        else f"all {people:,.0f} rows with {group} are"
    )
    return f"{rows} {'positive' if positive else 'negative'}"


def _people(rows: Flags, data: Observations) -> int:
    return round(float(rows.sum() if data.counts is None else data.counts[rows].sum()))


def _cut_offs(design: Design) -> Iterator[str]:
    fitted = set(design.encoding.names)
    for item, values in zip(design.encoding.numeric, design.cases.numbers, strict=True):
        given = item.on_the_line(values)
        sides = {
            "negative": values[given & ~design.outcomes],
            "positive": values[given & design.outcomes],
        }
        if item.name not in fitted or not all(map(len, sides.values())):
            continue
        for low, high in (("negative", "positive"), ("positive", "negative")):
            top, bottom = sides[low].max(), sides[high].min()
            if top <= bottom and sides[high].max() > top:
                yield f"every row with {quoted(item.name)} above {top:.10g} is {high}"
            if top <= bottom and sides[low].min() < bottom:
                yield f"every row with {quoted(item.name)} below {bottom:.10g} is {low}"
