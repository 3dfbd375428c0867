"""What is said and stored about terms that follow from others."""

from logitserve.errors import listed, quoted
from logitserve.model.factors import Value
from logitserve.training.columns.features import LeftOut
from logitserve.training.layout import Layout


def _follows_from(parts: dict[str, float]) -> str:
    others = [name for name in parts if name != "intercept"]
    return f"it follows from {listed(others, 6)}" if others else "it is constant"


def wholly_redundant(layout: Layout) -> list[LeftOut]:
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
