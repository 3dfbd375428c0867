"""Fitting in Python, against scikit-learn, glum and statsmodels."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder

import logitserve
from benchmarks import data
from benchmarks.peers import fitters
from benchmarks.results import OURS, Comparison, in_turn, medians, seconds
from logitserve.model.numerics import Floats

Fit = Callable[[], Any]


def is_right(theta: Any, reference: Floats) -> bool:
    """To 1e-8: relatively, or absolutely for a coefficient below 1."""
    return bool(np.allclose(theta, reference, rtol=0, atol=1e-8 * np.maximum(abs(reference), 1)))


def loosest(fit: Callable[[float], Floats], reference: Floats) -> Fit:
    """A peer at the loosest tolerance that makes it right, which is its fastest."""
    for tolerance in 10.0 ** -np.arange(2, 13):
        if is_right(fit(tolerance), reference):
            return partial(fit, tolerance)
    raise AssertionError(f"{fit} is never right to 1e-8")


def race(work: str, ours: Fit, peers: dict[str, Any], reference: Floats) -> Comparison:
    assert is_right(ours(), reference)
    fits = {OURS: ours} | {name: loosest(fit, reference) for name, fit in peers.items()}
    readings = in_turn({name: partial(seconds, fit) for name, fit in fits.items()}, 5)
    return Comparison(work, "ms", medians(readings, lambda elapsed: elapsed * 1000))


def on_arrays(rows: int, columns: int) -> Comparison:
    X, y = data.arrays(rows, columns)
    peers = {
        "scikit-learn": partial(fitters.scikit_learn, X, y),
        "glum": partial(fitters.glum, X, y),
        "statsmodels": partial(fitters.statsmodels, X, y),
    }
    reference = fitters.statsmodels(X, y, 1e-11)
    return race(
        f"`fit`, {rows:,} x {columns}", lambda: logitserve.fit(X, y).theta, peers, reference
    )


def on_categories() -> Comparison:
    table = data.mixed_table(10**6, 5, [10, 20, 40, 80, 150]).to_pandas()
    categories = [name for name in table if name.startswith("c")]
    table = table.astype(dict.fromkeys(categories, "category"))
    X, y = table.drop(columns="y"), table["y"].to_numpy(float)

    def one_hot(frame: pd.DataFrame, tolerance: float) -> Floats:
        levels = OneHotEncoder(drop="first").fit_transform(
            frame[categories].apply(lambda x: x.cat.codes)
        )
        terms = sparse.hstack([frame.drop(columns=categories).to_numpy(), levels], format="csr")
        return fitters.scikit_learn(terms, y, tolerance)

    return race(
        "`train`, 1,000,000 rows, 300 levels",
        lambda: logitserve.train(table, target="y").artifact.theta,
        {"glum": partial(fitters.glum, X, y), "scikit-learn": partial(one_hot, X)},
        one_hot(X, 1e-13),
    )


def run() -> list[Comparison]:
    warnings.filterwarnings("ignore", module="sklearn|glum|statsmodels")
    sizes = [(10**6, 2), (10**6, 20), (150_000, 80), (200_000, 100), (10_000, 10), (100, 2)]
    return [*(on_arrays(*size) for size in sizes), on_categories()]
