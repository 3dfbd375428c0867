"""python -m benchmarks [PART ...]: prints Markdown tables, and draws .work/ratios.svg."""

import argparse
import shutil
from importlib import import_module

from benchmarks.chart import draw
from benchmarks.results import WORK, Comparison, print_table

USUAL = ["serving", "fitting", "commands", "accuracy", "breadth"]
LONG = ["scale", "endurance", "pressure"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench")
    parser.add_argument("parts", nargs="*", help=f"of {USUAL + LONG}; the default is {USUAL}")
    parts = parser.parse_args().parts or USUAL
    if unknown := set(parts) - {*USUAL, *LONG}:
        parser.error(f"unknown parts: {sorted(unknown)}")
    if missing := [
        tool for tool in ("wrk", "taskset", "time", "Rscript") if not shutil.which(tool)
    ]:
        parser.error(f"install {', '.join(missing)} first")
    WORK.mkdir(exist_ok=True)
    comparisons: list[Comparison] = []
    for part in parts:
        print(f"\n## {part}\n", flush=True)
        found = import_module(f"benchmarks.{part}").run()
        if found:
            header = ["Work", "logitserve", "Fastest peer", "Ratio", "Other peers"]
            print_table(header, [comparison.row() for comparison in found])
            comparisons += found
    if comparisons:
        draw(comparisons, WORK / "ratios.svg")


if __name__ == "__main__":
    main()
