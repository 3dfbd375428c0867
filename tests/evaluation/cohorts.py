"""Cohorts drawn from a known model."""

import numpy as np
import polars as pl

from tests.support import draw_outcomes


def draw(random, count, intercept=-1.0):
    x, z = random.normal(size=(2, count)).round(1)
    kind = random.integers(0, 3, count)
    y = draw_outcomes(random, intercept + x - z / 2 + 0.4 * kind)
    return pl.DataFrame({"x": x, "z": z, "kind": np.array(["a", "b", "c"])[kind], "y": y})


def as_counts(frame):
    return frame.group_by(frame.columns, maintain_order=True).len("n")


def as_trials(frame):
    inputs = frame.drop("y").columns
    return frame.group_by(inputs, maintain_order=True).agg(pl.col("y").sum(), n=pl.len())


def said(result, words):
    return any(words in notice for notice in result.notices)
