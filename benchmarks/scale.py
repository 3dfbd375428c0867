"""Time and memory of each command, on a million rows of 20 inputs and on ten times as many."""

from benchmarks import data
from benchmarks.breadth import run_commands
from benchmarks.results import print_table


def run() -> None:
    sizes = 10**6, 10**7
    tables = (data.mixed_table(rows, 12, data.LEVELS, gaps=0.1, bent=True) for rows in sizes)
    usual, large = (run_commands(table, only_main=True) for table in tables)
    print_table(
        ["Command", "Seconds", "At 10x", "Growth", "Peak MB", "At 10x", "Growth"],
        [
            [
                name,
                *(f"{a.seconds:.1f}", f"{b.seconds:.1f}", f"{b.seconds / a.seconds:.1f}x"),
                *(
                    f"{a.megabytes:,.0f}",
                    f"{b.megabytes:,.0f}",
                    f"{b.megabytes / a.megabytes:.1f}x",
                ),
            ]
            for name, a, b in zip(usual, usual.values(), large.values(), strict=True)
        ],
    )
