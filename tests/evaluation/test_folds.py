"""One Newton step a fold, against the same sums on a design that is written out."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from logitserve.evaluation import folds
from logitserve.training.pipeline import run_training
from tests.support import draw_outcomes


@pytest.mark.parametrize("options", [{}, {"counts": "n"}, {"weights": "n"}, {"l2": 50}])
@pytest.mark.parametrize(("intercept", "is_ample"), [(0, True), (-6, False)])
def test_one_step_a_fold_with_coded_levels_and_many_blocks(options, intercept, is_ample):
    random, rows = np.random.default_rng(0), 70_000
    x, n = random.normal(size=rows), random.integers(1, 4, rows)
    a, b = (random.choice(list(letters), rows) for letters in ("abcdefghij", "klmnopqrstuv"))
    y = draw_outcomes(random, intercept + x + (a == "b"))
    table = pl.DataFrame({"x": x, "a": a, "b": b, "n": n, "y": y})
    training = run_training(table, target="y", features=["x", "a", "b"], **options)
    fit, data = training.fit, training.fit.design.data
    assert len(fit.design.encoding.coded_counts) == 2

    deal = folds._deal(data, data.in_own_order(fit.logits), 10)
    people = np.ones(len(deal.rows)) if deal.counts is None else deal.counts
    assert np.bincount(deal.rows, people).tolist() == (n if "counts" in options else n**0).tolist()
    assert np.ptp(np.bincount(deal.folds, people * y[deal.rows])) <= 1

    X, p = fit.design.matrix(deal.rows), expit(fit.logits[deal.rows])
    mass = people if data.weights is None else data.weights
    whole = X.T * (mass * p * (1 - p)) @ X
    for fold in range(10):
        held = deal.folds == fold
        own = X.T * (held * mass * p * (1 - p)) @ X
        own = whole / 10 if is_ample and data.weights is None else own
        gradient = (held * mass * (p - y[deal.rows])) @ X
        step = np.linalg.solve(whole + fit.objective.penalty_matrix - own, gradient)
        expected = X[held] @ (fit.theta + step)
        np.testing.assert_allclose(training.held_out.logits[held], expected, atol=1e-6)
