"""Held-out log loss, and the time that a flexible fit takes, against LightGBM, EBM and mgcv.

LOGITSERVE_ACCURACY_DATA names a folder of CSV files, each with the outcome `y`.
"""

import os
import time
import warnings
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
import polars as pl

import logitserve
from benchmarks import data
from benchmarks.peers import learners
from benchmarks.peers.learners import Learned
from benchmarks.results import OURS, Comparison, in_turn, medians, print_table, seconds
from logitserve import sample
from logitserve.parallel import own_threads
from logitserve.tables.source import ReadOptions
from logitserve.tables.table import read_table
from logitserve.training.choosing import choose_model
from logitserve.training.options import TrainOptions
from logitserve.training.preparation import prepare

PEERS = {"LightGBM": learners.light_gbm, "EBM": learners.ebm, "mgcv": learners.mgcv}
FLEXIBLE = "`--flexible`"


def ours(train: pl.DataFrame, test: pl.DataFrame, flexible: bool) -> Learned:
    started = time.perf_counter()
    model = logitserve.train(train, target="y", flexible=flexible)
    elapsed = time.perf_counter() - started
    return Learned(model.predict(test).probability, elapsed)


@own_threads()
def fit_without_folds(train: pl.DataFrame) -> None:
    prepared = prepare(read_table(train, ReadOptions()), TrainOptions(target="y", flexible=True))
    choose_model(prepared.layout, prepared.options)


def log_loss(learned: Learned, test: pl.DataFrame) -> float:
    right = np.where(test["y"], learned.chances, 1 - learned.chances)
    return float(-np.log(right.clip(1e-15)).mean())


def tables() -> dict[str, pl.DataFrame]:
    if folder := os.environ.get("LOGITSERVE_ACCURACY_DATA"):
        files = sorted(Path(folder).glob("*.csv"))
        return {path.stem: pl.read_csv(path, infer_schema_length=None) for path in files}
    return {
        "admissions": pl.read_csv(sample.TABLE).rename({"admitted": "y"}),
        "simulated": data.mixed_table(5000, 12, data.LEVELS, gaps=0.1, bent=True),
    }


def on_tables() -> Comparison:
    """Tables under 2,000 rows average five folds, and the others two of the five."""
    entrants = {"default": partial(ours, flexible=False), FLEXIBLE: partial(ours, flexible=True)}
    entrants |= PEERS
    losses: dict[str, dict[str, float]] = {}
    times: dict[str, dict[str, float]] = {}
    for name, table in tables().items():
        fold = np.random.default_rng(0).permutation(len(table)) % 5
        splits = [(table.filter(fold != k), table.filter(fold == k)) for k in range(5)]
        splits = splits[: 5 if len(table) < 2000 else 2]
        found = {who: [learn(*split) for split in splits] for who, learn in entrants.items()}
        tests = [test for _, test in splits]
        losses[name] = {who: fmean(map(log_loss, each, tests)) for who, each in found.items()}
        # The least, as EBM's first fit also starts its workers.
        times[name] = {who: min(x.seconds for x in found[who]) for who in PEERS}
        times[name][OURS] = min(seconds(partial(fit_without_folds, rows)) for rows, _ in splits)
    for figures in (losses, times):
        columns = next(iter(figures.values()))
        figures["geometric mean"] = {
            who: geometric_mean(row[who] for row in figures.values()) for who in columns
        }
    rows = [
        [
            name,
            *(f"{loss:.4f}" for loss in row.values()),
            f"{row[FLEXIBLE] / min(row[who] for who in PEERS):.3f}",
            *(f"{times[name][who]:.2f}" for who in (OURS, "EBM")),
        ]
        for name, row in losses.items()
    ]
    print_table(["Table", *entrants, "Over the best peer", "Our fit (s)", "EBM's (s)"], rows)
    mean = times["geometric mean"]
    return Comparison("A flexible fit, over the tables", "s", {x: mean[x] for x in (OURS, "EBM")})


def on_a_million() -> Comparison:
    table = data.mixed_table(1_100_000, 12, data.LEVELS, bent=True)
    split = table[: 10**6], table[10**6 :]
    entrants = {OURS: partial(ours, *split, flexible=True), "mgcv": partial(learners.mgcv, *split)}
    found = in_turn(entrants, 3)
    losses = medians(found, lambda learned: log_loss(learned, split[1]))
    print_table(
        ["", *losses], [["Log loss, 1,000,000 x 20", *(f"{x:.4f}" for x in losses.values())]]
    )
    return Comparison(
        "`train(flexible=True)`, 1,000,000 x 20", "s", medians(found, lambda x: x.seconds)
    )


def run() -> list[Comparison]:
    warnings.filterwarnings("ignore", module="interpret|lightgbm")
    return [on_tables(), on_a_million()]
