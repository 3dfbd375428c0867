"""Taking measurements in turn, and setting them out."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

WORK = Path(__file__).with_name(".work")
OURS = "logitserve"

Reading = TypeVar("Reading")


@dataclass(frozen=True)
class Comparison:
    work: str
    unit: str
    figures: Mapping[str, float]

    @property
    def ranked_peers(self) -> list[str]:
        peers = [name for name in self.figures if name != OURS]
        return sorted(peers, key=self.figures.__getitem__, reverse=self.unit.endswith("/s"))

    @property
    def ratio(self) -> float:
        return self.ratio_to(self.ranked_peers[0])

    def ratio_to(self, peer: str) -> float:
        ours, theirs = self.figures[OURS], self.figures[peer]
        return ours / theirs if self.unit.endswith("/s") else theirs / ours

    def row(self) -> list[str]:
        (best, ratio), *others = (
            (f"{name} {rounded(self.figures[name])}", times(self.ratio_to(name)))
            for name in self.ranked_peers
        )
        return [
            f"{self.work} ({self.unit})",
            rounded(self.figures[OURS]),
            best,
            ratio,
            "; ".join(f"{peer} ({ratio})" for peer, ratio in others),
        ]


def times(ratio: float) -> str:
    return f"{ratio:.{1 + (ratio < 2)}f}x"


def rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turn(runs: Mapping[str, Callable[[], Reading]], rounds: int) -> dict[str, list[Reading]]:
    """Alternating, so that a slow minute of the machine's falls on everyone."""
    readings: dict[str, list[Reading]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            time.sleep(0.3)  # for the last one's spinning threads to rest
            readings[name].append(run())
    return readings


def medians(
    readings: Mapping[str, list[Reading]], figure: Callable[[Reading], float]
) -> dict[str, float]:
    return {name: statistics.median(map(figure, taken)) for name, taken in readings.items()}
