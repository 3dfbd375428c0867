"""Every other command and route, on small, tall, wide and ragged tables. These have no peer."""

import timeit
from functools import partial
from pathlib import Path

import numpy as np
import orjson
import polars as pl

import logitserve
from benchmarks import data
from benchmarks.processes import LOGITSERVE, Request, Usage, our_server, run_command, serving
from benchmarks.results import WORK, print_table, rounded
from logitserve import sample


def run_commands(table: pl.DataFrame, only_main: bool = False) -> dict[str, Usage]:
    """One run of each. The table has the outcome `y`, two numbers first, and the category `c1`."""
    rows, (first, second) = np.arange(len(table)), table.columns[:2]
    model, other, report = WORK / "a.json", WORK / "b.json", WORK / "a.html"

    def saved(name: str, **added: object) -> Path:
        table.with_columns(**added).write_csv(WORK / name)
        return WORK / name

    def train(source: Path, *flags: object) -> list[object]:
        return ["train", source, "--target", "y", "--out", other, *flags]

    file = saved("a.csv")
    use = [file, "--model", model]
    commands = {
        "`train`": train(file, "--out", model),
        "`train --flexible`": train(file, "--flexible"),
        "`predict`": ["predict", *use, "--out", WORK / "scored.csv"],
        "`forecast --by --seats`": ["forecast", *use, "--by", "c1", "--seats", len(table) // 10],
        "`evaluate --by --against`": ["evaluate", *use, "--by", "c1", "--against", other],
        "`evaluate --report`": ["evaluate", *use, "--report", report],
        "`train --report`": train(file, "--report", report),
    }
    if not only_main:
        sized = saved("b.csv", n=1 + rows % 7)
        separated = saved("c.csv", rare=(pl.int_range(pl.len()) < 9) & (pl.col("y") == 1))
        table.head(2_000_000 // table.width).write_excel(WORK / "d.xlsx")
        table.write_parquet(WORK / "e.parquet")
        curved = "--degree", 6, "--l2", 1, "--standardize", "--features", f"{first},{second}"
        commands |= {
            "`train --l2 auto`": train(file, "--l2", "auto"),
            "`train --firth`": train(file, "--firth"),
            "`train --solver slsqp`": train(file, "--solver", "slsqp"),
            "`train --interact`": train(file, "--interact", f"{first}:c1"),
            "`train --degree 6 --l2 1`, two inputs": train(file, *curved),
            "`train --counts`": train(sized, "--counts", "n"),
            "`train --weights`": train(sized, "--weights", "n"),
            "`train`, separated": train(separated),
            "`train`, `.xlsx` of up to 2 million cells": train(WORK / "d.xlsx"),
            "`train`, Parquet": train(WORK / "e.parquet"),
        }
    return {name: run_command(LOGITSERVE, *words) for name, words in commands.items()}


def command_times() -> None:
    small = pl.read_csv(sample.TABLE).rename({"admitted": "y"})
    tables = {
        "Small": small.with_columns(c1=pl.Series(["north", "south"] * 50)),
        "Tall": data.mixed_table(10**6, 12, data.LEVELS, gaps=0.1),
        "Wide": data.mixed_table(10_000, 200, [2, 3] * 25, gaps=0.1),
        "Ragged": data.mixed_table(6000, 5, [400, 250, 130, 80, 40], gaps=0.3),
    }
    columns = [run_commands(table) for table in tables.values()]
    rows = [[name, *(f"{column[name].seconds:.2f}" for column in columns)] for name in columns[0]]
    print_table(["Command (s)", *tables], rows)


def route_rates() -> None:
    models = {
        "2 scores": logitserve.train(),
        "20 inputs": logitserve.train(
            data.mixed_table(20_000, 12, data.LEVELS, gaps=0.1), target="y"
        ),
        "degree 6": logitserve.train(degree=6, l2=1, standardize=True),
        "flexible, 20 inputs": logitserve.train(
            data.mixed_table(20_000, 12, data.LEVELS, gaps=0.1, bent=True),
            target="y",
            flexible=True,
        ),
    }
    columns: list[dict[str, float]] = []
    for model in models.values():
        model.save(WORK / "served.json")
        row = model.typical
        batch = orjson.dumps({"rows": [row] * 1000})
        requests = {
            "`/predict`": Request("/predict", orjson.dumps(row)),
            "`/predict/batch`, 1,000 rows": Request("/predict/batch", batch),
            "`/forecast`, 1,000 rows": Request("/forecast", batch),
            "`/explain`": Request("/explain", orjson.dumps({"inputs": row, "threshold": 0.7})),
            "`/boundary`": Request("/boundary"),
            "`/model`": Request("/model"),
            "`/health`": Request("/health"),
        }
        with serving(our_server(WORK / "served.json"), Request("/health")) as (server, _):
            rates = {
                name: server.load(request, 32, 2).per_second for name, request in requests.items()
            }
        calls = {
            "`predict`, one row": partial(model.predict, row),
            "`predict`, 1,000 rows": partial(model.predict, [row] * 1000),
            "`predict`, a frame of 1,000": partial(model.predict, pl.DataFrame([row] * 1000)),
            "`forecast`, 1,000 rows": partial(model.forecast, [row] * 1000),
            "`explain`": partial(model.explain, row, 0.7),
            "`boundary`": model.boundary,
        }
        for name, call in calls.items():
            rates[f"Python {name}"] = 100 / min(timeit.repeat(call, number=100, repeat=3))
        columns.append(rates)
    print_table(
        ["Calls a second", *models],
        [[name, *(rounded(x[name]) for x in columns)] for name in columns[0]],
    )


def run() -> None:
    command_times()
    route_rates()
