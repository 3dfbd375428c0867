"""Inputs whose values have moved since training.

A change is reported when it is both large enough to matter and too large for chance.
"""

import math
from collections.abc import Iterator

import numpy as np

from logitserve.errors import quoted
from logitserve.model.cases import Cases
from logitserve.model.factors import NOT_GIVEN
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import CategoryInput, NumberInput, Record
from logitserve.model.numerics import Floats, Integers

_STANDARD_ERRORS = 3.0
_MEAN_CHANGE = 0.2  # in training standard deviations
_SPREAD_RATIO = 1.5
_SHARE_CHANGE = 0.05


class Shift(Record):
    input: str
    measure: str
    training: float
    now: float


def find_shifts(model: FittedModel, cases: Cases) -> list[Shift]:
    encoding, trained_on = model.encoding, model.artifact.metrics.rows
    shifts: list[Shift] = []
    for number, values in zip(encoding.numeric, cases.numbers, strict=True):
        shifts += _number_shifts(number, values, trained_on)
    for item, codes in zip(encoding.categories, cases.codes, strict=True):
        shifts += _level_shifts(item, codes, trained_on)
    return shifts


def _number_shifts(item: NumberInput, values: Floats, trained_on: int) -> Iterator[Shift]:
    given = values[~np.isnan(values)].clip(-1e100, 1e100)
    sizes = trained_on, len(values)
    yield from _share(item.name, NOT_GIVEN, item.not_given_share, len(values) - len(given), *sizes)
    if len(given) < 2:
        return
    before = max(1.0, trained_on * (1 - item.not_given_share))
    noise = _STANDARD_ERRORS * math.sqrt(1 / before + 1 / len(given))
    mean, sd = float(given.mean()), float(given.std())
    low, high = item.training_range
    if abs(mean - item.mean) > max(_MEAN_CHANGE, noise) * item.sd:
        yield Shift(input=item.name, measure="mean", training=item.mean, now=mean)
    if low < high and abs(math.log(sd / item.sd + 1e-300)) > max(math.log(_SPREAD_RATIO), noise):
        yield Shift(input=item.name, measure="standard deviation", training=item.sd, now=sd)
    outside = int(np.count_nonzero((given < low) | (given > high)))
    yield from _share(item.name, "outside the training range", 0.0, outside, *sizes)


def _level_shifts(item: CategoryInput, codes: Integers, trained_on: int) -> Iterator[Shift]:
    counts = np.bincount(codes + 1, minlength=len(item.levels) + 2).tolist()
    names = ["of new levels", *(f"of {quoted(level)}" for level in item.levels), NOT_GIVEN]
    for name, share, count in zip(
        names, [0.0, *item.shares, item.not_given_share], counts, strict=True
    ):
        yield from _share(item.name, name, share, count, trained_on, len(codes))


def _share(
    name: str, what: str, before: float, count: int, trained_on: int, rows: int
) -> Iterator[Shift]:
    pooled = (before * trained_on + count) / (trained_on + rows)
    noise = _STANDARD_ERRORS * math.sqrt(abs(pooled * (1 - pooled)) * (1 / trained_on + 1 / rows))
    if abs(count / rows - before) > max(_SHARE_CHANGE, noise):
        yield Shift(input=name, measure=f"share {what}", training=before, now=count / rows)
