"""The commands and their flags. A flag that is not given is left to the code's own default."""

import argparse
import csv
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from logitserve import __version__

_COMMANDS = {
    "train": (
        "Fit a model to a table and write its artifact.",
        "logitserve train applicants.csv --target admit --categorical rank",
    ),
    "serve": (
        "Serve artifacts over HTTP. Each flag is also a variable: LOGITSERVE_PORT for --port.",
        "logitserve serve model_artifacts --port 8000",
    ),
    "predict": (
        "Add probabilities to a table. Exits with 3 if some rows could not be scored.",
        "logitserve predict new.csv --model model_artifacts/applicants.json --out scored.csv",
    ),
    "evaluate": (
        "Check a model against a table whose outcomes are known.",
        "logitserve evaluate later.csv --model model_artifacts/applicants.json --by region",
    ),
    "forecast": (
        "Give a table's expected total, and the offers that fill some seats.",
        "logitserve forecast new.csv --model model_artifacts/applicants.json --seats 300",
    ),
}
# argparse would take a value like -8,0,0 for a flag.
_SIGNED_LISTS = ("--init", "--positive", "--negative", "--gaps")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\nSee `{self.prog} --help`.\n")


def _items(text: str) -> list[str]:
    try:
        return next(csv.reader([text], skipinitialspace=True)) or [""]
    except csv.Error:
        raise argparse.ArgumentTypeError("expected items between commas, on one line") from None


def _numbers(text: str) -> list[float]:
    try:
        return [float(item) for item in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError("expected numbers between commas, as in 0,0.5,1") from None


def _penalty(text: str) -> float | str:
    try:
        return "auto" if text.lower() == "auto" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError('expected a number or "auto"') from None


def _bound(text: str) -> tuple[str, tuple[float | None, float | None]]:
    try:
        name, ends = text.rsplit("=", 1)
        low, high = (float(end) if end.strip() else None for end in ends.split(":"))
    except ValueError:
        raise argparse.ArgumentTypeError("expected COL=LOW:HIGH, as in gpa=0:4") from None
    return name, (low, high)


def _add_reading(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("reading the file").add_argument
    add("--names", type=_items, metavar="a,b,c", help="column names, for a file without a header")
    add("--sheet", metavar="NAME", help="the workbook's sheet")
    add("--header", type=int, metavar="LINE", help="the header's line; 0 for none (default: found)")
    add("--encoding", metavar="NAME", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--decimal", choices=["point", "comma"], help="the decimal mark (default: found)")
    add("--gaps", action="append", metavar="VALUE|COL=VALUE", help='also means "not given"')


def _add_results(command: argparse.ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print one JSON object")
    command.add_argument("--report", type=Path, metavar="PATH.html", help="write an HTML report")


def _add_train(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("file", nargs="?", metavar="FILE", help="CSV, text, .xlsx or Parquet (default: a sample)")
    add("--out", type=Path, metavar="PATH", help="default: model_artifacts/<file's stem>.json")
    _add_results(command)
    add = command.add_argument_group("columns").add_argument
    add_list = partial(add, type=_items, action="extend", metavar="a,b")
    add("--target", metavar="COL", help="the outcome (default: the only two-valued column)")
    add_list("--positive", help="labels that count as 1; an empty item is a blank cell")
    add_list("--negative", help="labels that count as 0")
    add_list("--features", help="the inputs (default: all but IDs, names, dates and free text)")
    add_list("--exclude", help="columns to leave out")
    add_list("--categorical", help="columns of numbers that are categories")
    add(
        "--missing",
        choices=["indicator", "drop"],
        help='a "not given" term (default), or drop rows',
    )
    add("--bounds", type=_bound, action="append", metavar="COL=LOW:HIGH", help="the values allowed")
    add("--counts", metavar="COL", help="each row stands for that many people")
    add("--trials", metavar="COL", help="the target is a number of yeses, out of this column")
    add("--weights", metavar="COL", help="sampling weights")
    add("--min-level", type=int, metavar="N", help="pool rarer levels (default: 10 rows, or 5%%)")
    add("--reference", action="append", metavar="COL=LEVEL", help="the level to compare against")
    add = command.add_argument_group("the fit").add_argument
    add("--flexible", action="store_true", help="curves and pairs, chosen from the data")
    add("--interact", action="append", metavar="A:B", help="the product of two inputs")
    add("--firth", action="store_true", help="Firth's method, with profile intervals and tests")
    add("--degree", type=int, metavar="N", help="polynomial terms up to this degree (default: 1)")
    add("--l2", type=_penalty, metavar="NUMBER|auto", help="the L2 penalty (default: none)")
    add("--standardize", action="store_true", help="standardise numbers for --l2 and for gd")
    add("--threshold", type=float, metavar="P", help="predict 1 from here up (default: 0.5)")
    add("--solver", choices=["newton", "slsqp", "gd"], help="default: newton")
    add("--learning-rate", type=float, metavar="A", help="for gd")
    add("--iterations", type=int, metavar="N", help="for gd")
    add("--init", type=_numbers, metavar="t0,t1,...", help="where gd starts (default: zeros)")
    _add_reading(command)


def _add_scoring(command: argparse.ArgumentParser) -> None:
    command.add_argument("file", type=Path, metavar="FILE", help="CSV, text, .xlsx or Parquet")
    command.add_argument("--model", type=Path, metavar="PATH", required=True, help="an artifact")
    _add_reading(command)


def _add_evaluate(command: argparse.ArgumentParser) -> None:
    _add_scoring(command)
    add = command.add_argument
    add("--by", action="append", metavar="COL", help="audit this column's groups; may be repeated")
    add("--against", type=Path, metavar="PATH", help="another artifact, to compare with")
    _add_results(command)


def _add_forecast(command: argparse.ArgumentParser) -> None:
    _add_scoring(command)
    add = command.add_argument
    add("--by", action="append", metavar="COL", help="a total for each group; may be repeated")
    add("--seats", type=int, metavar="N", help="find the offers that fill this many seats")
    add("--rank", metavar="COL", help="offer from its highest value down (default: probability)")
    add("--json", action="store_true", help="print one JSON object")


def _add_serve(command: argparse.ArgumentParser) -> None:
    from logitserve.server.settings import Settings

    for name, field in Settings.model_fields.items():
        flag, text = "--" + name.replace("_", "-"), field.description or ""
        if name == "path":
            command.add_argument("path", nargs="?", metavar="PATH", help=text)
        elif field.annotation is bool:
            command.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
        else:
            default = f" (default: {field.default})" if field.default else ""
            kind = "N" if field.annotation in (int, float) else name.rpartition("_")[2].upper()
            command.add_argument(flag, metavar=kind, help=text + default)


def build_parsers(with_server: bool = True) -> dict[str, argparse.ArgumentParser]:
    """The parser of each command, and the top one under the empty name."""
    top = _Parser(prog="logitserve", description="Fit a logistic regression and serve it.")
    top.add_argument("--version", action="version", version=f"logitserve {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    parsers: dict[str, argparse.ArgumentParser] = {"": top}
    for name, (purpose, example) in _COMMANDS.items():
        parsers[name] = commands.add_parser(
            name,
            help=purpose.partition(". ")[0],
            description=purpose,
            epilog=f"example:\n  {example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
    _add_train(parsers["train"])
    _add_scoring(parsers["predict"])
    parsers["predict"].add_argument(
        "--out", type=Path, metavar="PATH", help=".csv, .tsv or .xlsx (default: standard output)"
    )
    _add_evaluate(parsers["evaluate"])
    _add_forecast(parsers["forecast"])
    if with_server:
        _add_serve(parsers["serve"])
    return parsers


def parse(argv: Sequence[str]) -> tuple[str, dict[str, Any]]:
    words: list[str] = []
    for word in argv:
        if words and words[-1] in _SIGNED_LISTS and not word.startswith("--"):
            words[-1] += f"={word}"
        else:
            words.append(word)
    parsers = build_parsers(with_server=words[:1] == ["serve"])
    parsed, unknown = parsers[""].parse_known_args(words or ["--help"])
    options = vars(parsed)
    command = options.pop("command")
    if unknown:
        parsers[command].error(f"unrecognized arguments: {' '.join(unknown)}")
    return command, options
