"""What only wide, long or concurrent fits reach."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from threadpoolctl import threadpool_info, threadpool_limits

import logitserve
from logitserve.fitting import design
from logitserve.fitting.linear import inverse
from tests.support import draw_outcomes


@pytest.mark.parametrize("size", [63, 64, 65, 301])
def test_the_inverse_by_halves(size):
    random = np.random.default_rng(size)
    rows = random.normal(size=(2 * size, size)) * 10 ** random.uniform(-4, 4, size)
    scale = np.sqrt(np.outer(*[(rows**2).sum(axis=0)] * 2))
    expected = np.linalg.inv(rows.T @ rows / scale)
    np.testing.assert_allclose(inverse(rows.T @ rows) * scale, expected, atol=1e-10)


def test_a_table_too_large_to_keep_is_encoded_again(monkeypatch):
    random = np.random.default_rng(0)
    X = random.normal(size=(100_000, 3))
    y = draw_outcomes(random, X @ [1, -1, 0])
    monkeypatch.setattr(design, "_KEPT_FLOATS", 4 * 40_000)
    result, theirs = logitserve.fit(X, y), sm.Logit(y, sm.add_constant(X)).fit(disp=0, tol=1e-12)
    np.testing.assert_allclose(result.theta, theirs.params, rtol=1e-8)
    np.testing.assert_allclose(result.covariance, theirs.cov_params(), rtol=1e-6)


def test_concurrent_fits_give_the_host_its_threads_back():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 5))
    y = draw_outcomes(random, X[:, 0])
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        list(pool.map(lambda rows: logitserve.fit(X[:rows], y[:rows]), range(100, 3000, 50)))
        assert threadpool_info() == before


@pytest.mark.parametrize(("columns", "levels"), [(200, 2), (60, 6), (25, 30)])
def test_intervals_for_many_categories_take_little_memory(columns, levels):
    random = np.random.default_rng(0)
    words = np.array([f"w{n}" for n in range(levels)])
    table = pl.DataFrame({f"c{n}": random.choice(words, 4000) for n in range(columns)})
    model = logitserve.train(table.with_columns(y=random.integers(0, 2, 4000)), target="y", l2=10)
    tracemalloc.start()
    model.predict(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


@pytest.mark.parametrize("rows", [300, 60_000])
@pytest.mark.parametrize("intercept", [0, -3])
def test_the_history_falls_from_the_base_rate_whatever_the_start(rows, intercept):
    random = np.random.default_rng(0)
    X = random.lognormal(size=(rows, 3))
    y = draw_outcomes(random, intercept + X @ [1, -1, 0])
    history, theirs = logitserve.fit(X, y).cost_history, sm.Logit(y, sm.add_constant(X)).fit(disp=0)
    assert history[0] == pytest.approx(-theirs.llnull / rows)
    assert history[-1] == pytest.approx(-theirs.llf / rows)
    assert np.diff(history).max() < 1e-12
