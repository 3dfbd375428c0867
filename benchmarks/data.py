"""Seeded synthetic tables."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.results import WORK
from logitserve.model.numerics import Floats, sigmoid

LEVELS = [2, 3, 4, 5, 6, 8, 12, 20]  # of the categories in a table of 20 inputs


def arrays(rows: int, columns: int, seed: int = 0) -> tuple[Floats, Floats]:
    """Columns correlated at 0.5, off-centre, with scales from 0.1 to 1,000."""
    shape = np.random.default_rng(columns)
    weights = shape.uniform(0.5, 1.5, columns) * shape.choice([-1, 1], columns) / columns**0.5
    scales, centers = 10 ** shape.uniform(-1, 3, columns), shape.uniform(-5, 5, columns)
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))
    y = (random.random(rows) < sigmoid(X @ weights - 0.5)).astype(float)
    X += centers
    X *= scales
    return X, y


def numeric_csv(rows: int) -> Path:
    X, y = arrays(rows, 20)
    table, path = (
        pl.DataFrame(X.round(4), schema=[f"x{n}" for n in range(20)]),
        WORK / "numeric.csv",
    )
    table.with_columns(y=y.astype(int)).write_csv(path)
    return path


def mixed_table(
    rows: int, numbers: int, levels: list[int], gaps: float = 0.0, bent: bool = False
) -> pl.DataFrame:
    """Numbers, and categories whose commonest level is ten times the rarest.

    If `bent`, half of the numbers have a curve, and the last two go together.
    """
    random = np.random.default_rng(1)
    values = random.normal(size=(numbers, rows))
    logits = random.normal(size=numbers) / numbers**0.5 @ values
    if bent:
        for n, column in enumerate(values[: numbers // 2]):
            logits += 0.5 * (np.sin(2 * column), abs(column) - 0.8, np.tanh(3 * column))[n % 3]
        logits += 0.4 * values[-1] * values[-2]
    values = (50 + 10 * values).round(2)
    values[:2][random.random((2, rows)) < gaps] = np.nan
    columns = {f"x{n}": pl.Series(column).fill_nan(None) for n, column in enumerate(values)}
    for n, count in enumerate(levels):
        shares = np.geomspace(10, 1, count)
        codes = random.choice(count, rows, p=shares / shares.sum())
        logits += random.normal(0, 0.4, count)[codes]
        columns[f"c{n}"] = pl.Series([f"level {code:03}" for code in range(count)]).gather(codes)
    return pl.DataFrame(columns).with_columns(y=(random.random(rows) < sigmoid(logits)).astype(int))
