"""The inputs and levels that --interact and --reference name."""

from collections.abc import Sequence

from logitserve.errors import LogitserveError, quoted
from logitserve.model.inputs import CategoryInput
from logitserve.tables.table import Table
from logitserve.training.columns.features import Feature, LeftOut


def find_pairs(table: Table, texts: Sequence[str]) -> list[tuple[str, str]]:
    """Each A:B, by the columns' own names, which may have colons of their own."""
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for text in texts:
        splits = [(text[:at], text[at + 1 :]) for at, char in enumerate(text) if char == ":"]
        if not splits:
            raise LogitserveError(f"--interact takes two inputs, as A:B, not {quoted(text)}.")
        halves = next((x for x in splits if all(map(table.look_up, x))), splits[0])
        first, second = (table.find(name, "--interact").name for name in halves)
        if first == second:
            raise LogitserveError(
                f"--interact names {quoted(first)} twice.\nFor a curve, use --flexible or --degree."
            )
        pairs.setdefault(frozenset((first, second)), (first, second))
    return list(pairs.values())


def require_inputs(
    pairs: Sequence[tuple[str, str]], features: list[Feature], left_out: list[LeftOut]
) -> None:
    inputs = {feature.column.name for feature in features}
    for name in (name for pair in pairs for name in pair if name not in inputs):
        why = "".join(f" ({column.reason})" for column in left_out if column.name == name)
        raise LogitserveError(
            f"--interact names {quoted(name)}, which is not an input{why}.\nLeave that pair out."
        )


def require_reference(feature: Feature, item: CategoryInput) -> None:
    if feature.reference not in (None, item.levels[0]):
        raise LogitserveError(
            f"--reference names a level of {quoted(item.name)} that has too few usable rows to "
            "stand alone.\nChoose another level, or give --min-level 1."
        )
