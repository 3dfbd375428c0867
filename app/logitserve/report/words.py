"""How figures, values and outcomes are written."""

import math

from logitserve.model.artifact import Target
from logitserve.model.factors import NOT_GIVEN
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import Input, NumberInput
from logitserve.model.text import level_key

Setting = float | str | None  # one value of an input

_MOST_LISTED = 6
_BARE_LABELS = {"0", "1", "-1", "yes", "no", "true", "false"}


def figure(value: float | None, form: str = ".4f") -> str:
    return "-" if value is None else format(value, form)


def p_value(p: float) -> str:
    return f"{p:.4f}" if p >= 1e-4 else "<0.0001"


def percent(share: float) -> str:
    """Never rounded to all or none."""
    for digits in range(5):
        text = f"{100 * share:.{digits}f}"
        if share in (0, 1) or min(float(text), 100 - float(text)) >= 10.0**-digits * 1.5:
            break
    return f"{text}%"


def setting(item: Input, value: Setting) -> str:
    """A number gets the digits that matter beside its spread."""
    if value is None or isinstance(value, str):
        return NOT_GIVEN if value is None else value
    if isinstance(item, NumberInput) and value not in item.codes:
        value = rounded(item, value)
    return f"{value:z,.15g}" if abs(value) >= 1e4 else f"{value:z.15g}"


def rounded(item: NumberInput, value: float) -> float:
    return round(value, max(0, 2 - math.floor(math.log10(min(item.spread, item.sd)))))


def step(item: Input, start: Setting, to: Setting) -> str:
    return f"{setting(item, start)} to {setting(item, to)}"


def in_words(items: list[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def some_of(items: list[str], conjunction: str = "and") -> str:
    rest = items[_MOST_LISTED - 1 :]
    last = [f"{len(rest):,} others"] if len(rest) > 1 else rest
    return in_words(items[: _MOST_LISTED - 1] + last, conjunction)


def class_labels(target: Target) -> tuple[str, str]:
    """The negative class and the positive one, as the table spells them."""
    no, yes = ([x or "(blank)" for x in side] for side in (target.negative, target.positive))
    return some_of(no, "or"), some_of(yes, "or")


def class_names(target: Target) -> tuple[str, str]:
    no, yes = class_labels(target)
    return f"{target.name} = {no}", f"{target.name} = {yes}"


def quoted_classes(model: FittedModel) -> tuple[str, str]:
    """The two classes for a sentence: "Admit" speaks for itself, but "1" or "yes" does not."""
    target = model.artifact.target
    bare = any(len(x) < 2 or level_key(x) in _BARE_LABELS for x in target.positive)
    no, yes = class_names(target) if bare else class_labels(target)
    return f'"{no}"', f'"{yes}"'


def chance_of(model: FittedModel) -> str:
    return f"chance of {quoted_classes(model)[1]}"


def units(model: FittedModel) -> str:
    """What the model's totals count."""
    weighting = model.artifact.weighting
    return "people" if weighting.counts or weighting.trials else "rows"
