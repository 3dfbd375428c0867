"""Describing training values as a model's inputs."""

import math

import numpy as np

from logitserve.errors import LogitserveError, quoted
from logitserve.model.inputs import Bounds, CategoryInput, NumberInput
from logitserve.model.numerics import Floats, Integers


def describe_numbers(name: str, values: Floats, bounds: Bounds | None = None) -> NumberInput:
    ordered = np.sort(values)  # gaps go last
    given = ordered[: np.searchsorted(ordered, np.nan)]
    count = len(given)
    low, high = float(given[0]), float(given[-1])
    if not (max(-low, high) < 1e100 and (high == low or high - low > 1e-100)):
        raise LogitserveError(
            f"The values of {quoted(name)}, {low:g} to {high:g}, are too extreme to fit.\n"
            "Correct them, or rescale the column."
        )
    typical = float(given[(count - 1) // 2] + given[count // 2]) / 2
    # Half the interquartile range, which an outlier cannot stretch.
    spread = float(given[-1 - count // 4] - given[count // 4]) / 2
    whole = bool(low.is_integer() and high.is_integer() and (given == np.rint(given)).all())
    given -= typical
    shift = float(given.mean())
    sd = math.sqrt(max(float(given @ given) / count - shift**2, 0.0))
    return NumberInput(
        name=name,
        optional=count < len(values),
        bounds=bounds,
        training_range=(low, high),
        typical=typical,
        spread=spread if spread > 1e-15 * sd else sd or 1.0,
        whole=whole,
        mean=typical + shift,
        sd=sd or 1.0,
        not_given_share=1 - count / len(values),
    )


def describe_levels(
    name: str, levels: list[str], codes: Integers
) -> tuple[CategoryInput, Integers]:
    """The input, and the codes over only those levels that occur. A gap comes in as -1."""
    gaps, *counts = np.bincount(codes + 1, minlength=len(levels) + 1).tolist()
    present = [code for code, count in enumerate(counts) if count]
    renumbered = np.full(len(levels) + 1, len(present), np.int16)
    renumbered[present] = range(len(present))
    item = CategoryInput(
        name=name,
        optional=gaps > 0,
        levels=[levels[code] for code in present],
        typical=levels[max(present, key=counts.__getitem__)],
        shares=[counts[code] / len(codes) for code in present],
        not_given_share=gaps / len(codes),
    )
    return item, renumbered[codes]
