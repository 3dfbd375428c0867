"""Firth's intervals where the cost has several minima, against SciPy from many starts."""

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import expit

import logitserve
from tests.support import draw_outcomes

TABLES = {
    "a saddle on the way": {
        "x": [-0.1973, 1.245, 1.7488, -0.5161, 1.2952, -0.5668, 0.0539, 1.073, -0.3285, 2.3726],
        "g": list("aacabbaccd"),
        "y": [1, 0, 0, 1, 0, 1, 0, 0, 1, 0],
    },
    "a better minimum elsewhere": {
        "x": [2.7, 0.4, 1.8, 1.5, 2.0, 2.8, 1.2, 0.3, 2.4, 0.8, 0.5, 2.3, 0.5, 0.8, 4.1],
        "v": [0.5, 1.9, 0.5, 1.7, 0.9, 1.5, 0.3, 0.4, 1.1, 1.3, 3.2, 0.9, 1.7, 0.4, 0.6],
        "w": [1.2, 0.2, 1.6, 0.3, 0.8, 0.2, 0.5, 3.7, 1.4, 1.7, 0.4, 0.5, 0.3, 2.0, 5.2],
        "g": list("bcccccbbbabbcba"),
        "y": [1, 0, *[1] * 13],
    },
}


def penalised_deviance(theta, X, y):
    logits = X @ theta
    information = X.T * (expit(logits) * expit(-logits)) @ X
    sign, log_det = np.linalg.slogdet(information)
    return 2 * (np.logaddexp(0, logits) - y * logits).sum() - log_det if sign > 0 else 1e6


def least_with(place, value, X, y):
    def held(others):
        return penalised_deviance(np.insert(others, place, value), X, y)

    starts = np.random.default_rng(0).normal(0, 3, (40, X.shape[1] - 1))
    return min(minimize(held, start).fun for start in starts)


@pytest.mark.parametrize(("name", "term"), list(zip(TABLES, ["x", "g[c]"], strict=True)))
def test_a_limit_is_where_the_best_refit_loses_3_84(name, term):
    table = pl.DataFrame(TABLES[name])
    fitted = logitserve.train(table, target="y", firth=True, min_level=1).artifact
    terms = table.drop("y").to_dummies("g").drop("g_a")
    X, y = np.column_stack([np.ones(len(table)), terms]), table["y"].to_numpy()
    least = least_with(fitted.terms.index(term), fitted.profiles[term].lower, X, y)
    lost = least - penalised_deviance(np.array(fitted.theta), X, y)
    assert lost == pytest.approx(3.8415, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_two_columns_nearly_alike_give_the_fit_of_their_difference(seed):
    random = np.random.default_rng(seed)
    x, z, apart = random.normal(size=(3, 30))
    table = pl.DataFrame({"z": z, "x": x, "y": draw_outcomes(random, x)})
    plain, alike = (
        logitserve.train(table.with_columns(r=r), target="y", firth=True).artifact
        for r in (apart, 2 * x + 1e-5 * apart)
    )
    assert alike.theta[1] == pytest.approx(plain.theta[1], abs=1e-4)
    assert alike.profiles["z"].lower == pytest.approx(plain.profiles["z"].lower, abs=1e-3)
