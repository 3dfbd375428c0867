"""Every other command and route, small and large. These have no peer."""

import statistics
import timeit
from functools import partial
from pathlib import Path

import orjson
import polars as pl

import logitserve
from benchmarks import data
from benchmarks.processes import LOGITSERVE, Request, our_server, run_command, serving
from benchmarks.results import WORK, print_table, rounded
from logitserve import sample


def command_times() -> None:
    tables = {"100 x 2": pl.read_csv(sample.TABLE).rename({"admitted": "y"})}
    tables["1,000,000 x 20"] = data.mixed_table(10**6, 12, data.LEVELS, gaps=0.1)
    columns: list[dict[str, float]] = []
    for table in tables.values():
        file, separated, workbook = (WORK / name for name in ("a.csv", "b.csv", "c.xlsx"))
        table.write_csv(file)
        table.with_columns(rare=(pl.int_range(pl.len()) < 9) & (pl.col("y") == 1)).write_csv(
            separated
        )
        table.head(100_000).write_excel(workbook)
        model, report, few = WORK / "a.json", WORK / "a.html", ",".join(table.columns[:2])

        def train(source: Path, *flags: object) -> list[object]:
            return ["train", source, "--target", "y", "--out", WORK / "b.json", *flags]

        commands = {
            "`--help`": ["--help"],
            "`train`": train(file, "--out", model),
            "`train --l2 auto`": train(file, "--l2", "auto"),
            "`train --solver slsqp`": train(file, "--solver", "slsqp"),
            "`train --degree 6 --l2 1`, two inputs": train(
                file, "--degree", 6, "--l2", 1, "--standardize", "--features", few
            ),
            "`train`, separated": train(separated),
            "`train`, `.xlsx` (at most 100,000 rows)": train(workbook),
            "`train --report`": train(file, "--report", report),
            "`predict`": ["predict", file, "--model", model, "--out", WORK / "scored.csv"],
            "`evaluate`": ["evaluate", file, "--model", model],
            "`evaluate --report`": ["evaluate", file, "--model", model, "--report", report],
        }
        columns.append(
            {
                name: statistics.median(run_command(LOGITSERVE, *words).seconds for _ in range(3))
                for name, words in commands.items()
            }
        )
    rows = [[name, *(f"{column[name]:.2f}" for column in columns)] for name in columns[0]]
    print_table(["Command (s)", *tables], rows)


def route_rates() -> None:
    models = {
        "2 scores": logitserve.train(),
        "20 inputs": logitserve.train(
            data.mixed_table(20_000, 12, data.LEVELS, gaps=0.1), target="y"
        ),
        "degree 6": logitserve.train(degree=6, l2=1, standardize=True),
    }
    columns: list[dict[str, float]] = []
    for model in models.values():
        model.save(WORK / "served.json")
        row = model.typical
        requests = {
            "`/predict`": Request("/predict", orjson.dumps(row)),
            "`/predict/batch`, 1,000 rows": Request(
                "/predict/batch", orjson.dumps({"rows": [row] * 1000})
            ),
            "`/explain`": Request("/explain", orjson.dumps({"inputs": row, "threshold": 0.7})),
            "`/boundary`": Request("/boundary"),
            "`/model`": Request("/model"),
            "`/health`": Request("/health"),
        }
        with serving(our_server(WORK / "served.json"), Request("/health")) as (server, _):
            rates = {
                name: server.load(request, 32, 3).per_second for name, request in requests.items()
            }
        for name, rows, calls in (("one row", row, 2000), ("1,000 rows", [row] * 1000, 50)):
            elapsed = min(timeit.repeat(partial(model.predict, rows), number=calls, repeat=3))
            rates[f"Python `predict`, {name}"] = calls / elapsed
        columns.append(rates)
    print_table(
        ["Calls a second", *models],
        [[name, *(rounded(x[name]) for x in columns)] for name in columns[0]],
    )


def run() -> None:
    command_times()
    route_rates()
