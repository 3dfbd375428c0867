"""The accuracy peers. Each fits a table's `y`, and gives its chances for another table."""

import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
from interpret.glassbox import ExplainableBoostingClassifier

from benchmarks.results import WORK
from logitserve.model.numerics import Floats

_TREES = {
    "objective": "binary",
    "num_leaves": 8,
    "learning_rate": 0.05,
    "feature_fraction": 0.7,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "verbose": -1,
    "seed": 0,
}


class Learned(NamedTuple):
    chances: Floats
    seconds: float  # of the fit alone


def _plainly_named(table: pl.DataFrame) -> pl.DataFrame:
    return table.drop("y").rename(lambda name: f"v{table.columns.index(name)}")


def as_pandas(train: pl.DataFrame, test: pl.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    both = _plainly_named(pl.concat([train, test])).to_pandas()
    both = both.astype(dict.fromkeys(both.select_dtypes(exclude="number"), "category"))
    return both[: len(train)], both[len(train) :]


def boosted_trees(X: pd.DataFrame, y: Floats) -> lightgbm.Booster:
    """With as many rounds as inner three-fold early stopping picks."""
    rows = lightgbm.Dataset(X, y, free_raw_data=False)
    stop = lightgbm.early_stopping(50, verbose=False)
    losses = lightgbm.cv(_TREES, rows, 3000, nfold=3, callbacks=[stop])
    return lightgbm.train(_TREES, rows, len(losses["valid binary_logloss-mean"]))


def light_gbm(train: pl.DataFrame, test: pl.DataFrame) -> Learned:
    seen, unseen = as_pandas(train, test)
    started = time.perf_counter()
    model = boosted_trees(seen, train["y"].to_numpy())
    return Learned(np.asarray(model.predict(unseen)), time.perf_counter() - started)


def ebm(train: pl.DataFrame, test: pl.DataFrame) -> Learned:
    seen, unseen = as_pandas(train, test)
    started = time.perf_counter()
    model = ExplainableBoostingClassifier(outer_bags=4, n_jobs=-1).fit(seen, train["y"].to_numpy())
    seconds = time.perf_counter() - started
    return Learned(model.predict_proba(unseen)[:, 1], seconds)


def mgcv(train: pl.DataFrame, test: pl.DataFrame) -> Learned:
    """A gap gets the median and a flag, or a level of its own."""
    both = _plainly_named(pl.concat([train, test]))
    for name, kind in both.schema.items():
        column = both[name]
        if not kind.is_numeric():
            both = both.with_columns(column.cast(pl.String).fill_null("none") + " level")
        elif column.has_nulls():
            filled = column.cast(float).fill_null(column[: len(train)].median())
            both = both.with_columns(filled, column.is_null().cast(int).alias(f"{name}_gap"))
    files = WORK / "mgcv-train.csv", WORK / "mgcv-test.csv"
    both[: len(train)].with_columns(train["y"]).write_csv(files[0])
    both[len(train) :].write_csv(files[1])
    # bam has threads of its own, and is slower with BLAS's beneath them.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = ["Rscript", Path(__file__).with_name("mgcv.R"), *files]
    printed = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert printed.returncode == 0, printed.stderr
    seconds, *chances = map(float, printed.stdout.split())
    return Learned(np.array(chances), seconds)
