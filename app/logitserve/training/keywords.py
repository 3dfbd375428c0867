"""Python's keywords, as the command line would give them."""

from collections.abc import Iterable, Mapping
from typing import Any

from logitserve.fitting.options import require

_NAMES = ("target", "sheet", "counts", "trials", "weights")
_LISTS = ("positive", "negative", "features", "exclude", "categorical", "names")


def as_flags(given: dict[str, Any]) -> dict[str, Any]:
    options = {name: value for name, value in given.items() if value is not None}
    for name in options.keys() & _NAMES:
        # A tuple is the name of a column under two rows of headings.
        is_name = isinstance(options[name], tuple) or not _is_many(options[name])
        require(is_name, f"{name}= takes a name, and not a list or a column.")
        options[name] = str(options[name])
    for name in options.keys() & _LISTS:
        options[name] = ["" if item is None else str(item) for item in _items(options[name])]
    if "interact" in options:
        options["interact"] = [":".join(map(str, _items(x))) for x in _items(options["interact"])]
    if "reference" in options:
        levels = options["reference"]
        each = levels.items() if isinstance(levels, Mapping) else map(_split, _items(levels))
        options["reference"] = {str(name): str(level) for name, level in each}
    bounds = options.get("bounds", {})
    require(
        isinstance(bounds, Mapping) and all(map(_is_many, bounds.values())),
        'bounds= takes the two ends of each column, as in {"gpa": (0, 4)}.',
    )
    return options


def _is_many(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _items(value: Any) -> Any:
    return value if _is_many(value) else [value]


def _split(text: object) -> list[str]:
    require("=" in str(text), "--reference takes COL=LEVEL, as in rank=4.")
    return str(text).split("=", 1)
