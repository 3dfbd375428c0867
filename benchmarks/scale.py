"""Time and memory of `logitserve train`, up to ten million rows of 20 columns."""

from benchmarks import data
from benchmarks.processes import LOGITSERVE, run_command
from benchmarks.results import WORK, print_table


def run() -> None:
    rows = []
    for millions in (1, 3, 10):
        table = data.numeric_csv(millions * 10**6)
        usage = run_command(LOGITSERVE, "train", table, "--out", WORK / "large.json")
        figures = usage.seconds, usage.seconds / millions, usage.megabytes / (millions * 20 * 8)
        rows.append(
            [f"{millions} million", f"{usage.megabytes:,.0f}", *(f"{x:.2f}" for x in figures)]
        )
    print_table(
        ["Rows", "Peak MB", "Seconds", "Seconds a million", "Peak / the numbers' size"], rows
    )
