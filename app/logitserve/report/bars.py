"""Intervals drawn beside a table's rows. The names stay text, so they wrap and are never cut."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Bar(NamedTuple):
    value: float
    lower: float
    upper: float
    marked: bool  # drawn in colour: it stands out from chance


@dataclass(frozen=True)
class Bars:
    """Every position is in percent of the width."""

    rows: list[Bar | None]
    ticks: list[tuple[float, str]]
    zero: float


def in_points(bars: Sequence[Bar | None]) -> Bars:
    """Differences between probabilities."""
    low, high = _limits(bars)
    least = (high - low) / 5
    step = min(x for x in _round_numbers(least) if x >= least)
    places = range(math.ceil(low / step), math.floor(high / step) + 1)
    return _placed(
        bars, low, high, {n * step: f"{100 * n * step:+.3g}" if n else "0" for n in places}
    )


def as_ratios(log_bars: Sequence[Bar | None]) -> Bars:
    """Ratios, given as their logarithms."""
    low, high = _limits(log_bars)
    low, high = max(low, -30.0), min(high, 30.0)
    ratios = [1.01, 1.02, 1.05, 1.1, 1.25, 1.5, 2, 3, 5, 10, 100, 1e3, 1e6, 1e12]
    ticks = {0.0: "1"}
    for side in (1, -1):
        last = 0.0
        for ratio in ratios:
            place = side * math.log(ratio)
            if abs(place - last) > (high - low) / 5.5 and low <= place <= high:
                ticks[place], last = f"{ratio**side:.{2 if side < 0 else 4}g}", place
    return _placed(log_bars, low, high, ticks)


def _round_numbers(near: float) -> list[float]:
    return [step * 10.0 ** math.floor(math.log10(near)) for step in (1, 2, 5, 10)]


def _limits(bars: Sequence[Bar | None]) -> tuple[float, float]:
    ends = [0.0, *(end for bar in bars if bar for end in bar[:3])]
    return (min(ends), max(ends)) if max(ends) - min(ends) > 1e-6 else (-0.01, 0.01)


def _placed(bars: Sequence[Bar | None], low: float, high: float, ticks: dict[float, str]) -> Bars:
    def place(value: float) -> float:
        """The margins leave room for half of a tick's label."""
        return round(9 + 82 * (min(max(value, low), high) - low) / (high - low), 2)

    rows = [x and Bar(place(x.value), place(x.lower), place(x.upper), x.marked) for x in bars]
    return Bars(rows, [(place(x), name) for x, name in sorted(ticks.items())], place(0))
