"""Separation, redundancy, leakage, penalties and out-of-sample figures."""

import numpy as np
import polars as pl
import pytest

import logitserve
from logitserve import LogitserveError
from logitserve.evaluation.folds import out_of_sample
from logitserve.training.pipeline import run_training
from tests.support import applicants, draw_outcomes


@pytest.fixture
def exams():
    random = np.random.default_rng(0)
    a, b = random.integers(30, 100, (2, 100))
    return pl.DataFrame({"exam1": a, "exam2": b, "y": draw_outcomes(random, (a + b - 130) / 20)})


def said(model):
    return "\n".join(model.notices)


@pytest.mark.parametrize("solver", ["newton", "slsqp"])
@pytest.mark.parametrize("firth", [False, True])
def test_four_sorted_rows(train_rows, solver, firth):
    model = train_rows([["x", "y"], [1, 0], [2, 0], [3, 1], [4, 1]], solver=solver, firth=firth)
    assert model.artifact.method == ("firth" if firth else "shrunk")
    assert firth or '"x" above 2 is positive' in said(model)
    assert model.predict({"x": 2.5}).probability == pytest.approx(0.5)
    assert 1 < model.theta["x"] < (2 if firth else 5)


@pytest.mark.parametrize("solver", ["newton", "slsqp"])
def test_firth_finds_the_better_of_two_minima(solver):
    result = logitserve.fit(
        [1, 3, 9, 11, 13, 13, 26, 53, 79, 282], [0] * 7 + [1] * 3, solver=solver, firth=True
    )
    assert result.theta == pytest.approx([-3.467, 0.0782], abs=1e-3)


def test_the_sample_is_separated_at_degree_2():
    model = logitserve.train(degree=2)
    assert (model.artifact.method, model.artifact.converged) == ("shrunk", True)
    assert "Separation" in said(model)


def test_a_level_with_one_outcome_is_named(exams):
    athletes = pl.when((pl.col("y") == 1) & (pl.col("y").cum_sum() <= 5))
    table = exams.with_columns(athlete=athletes.then(pl.lit("yes")).otherwise(pl.lit("no")))
    model = logitserve.train(table, target="y")
    assert 'all 5 rows with "athlete" = "yes" are positive' in said(model)
    assert model.artifact.method == "shrunk"
    assert model.terms[-1].se < 3


def test_quasi_separation_by_a_combination_in_a_large_table():
    random = np.random.default_rng(0)
    X = random.integers(0, 9, (80_000, 3)).astype(float)
    X[7:, 1] = X[7:, 0]
    X[:7, 1] = X[:7, 0] + 1
    y = draw_outcomes(random, X[:, 2] - 4) | (np.arange(len(X)) < 7)
    result = logitserve.fit(X, y)
    assert result.method == "shrunk"
    assert '"x1", "x2" settles the outcome of 7 rows' in result.notices[0]


def test_an_outlier_is_not_taken_for_separation(exams):
    X, y = exams.select("exam1", "exam2").to_numpy().astype(float), exams["y"].to_numpy()
    result = logitserve.fit(np.vstack([X, [1e9, 50]]), np.append(y, 1))
    assert result.method == "mle"
    np.testing.assert_allclose(result.theta, logitserve.fit(X, y).theta, rtol=1e-6)


def test_redundant_columns_are_named_and_cost_no_rows(exams):
    total = pl.when(pl.int_range(100) > 2).then(pl.col("exam1") + pl.col("exam2"))
    model = logitserve.train(exams.with_columns(total=total, year=2024, campus=pl.lit("main")))
    assert model.theta == pytest.approx(logitserve.train(exams).theta)
    assert '"total": redundant, as it follows from "exam1", "exam2"' in said(model)
    assert '"year": it is constant' in said(model)
    assert '"campus": it is constant' in said(model)


def test_the_square_of_a_flag_is_redundant(exams):
    table = exams.with_columns(flag=pl.int_range(100) % 2).drop("exam2")
    model = logitserve.train(table, target="y", degree=2)
    assert list(model.theta) == ["intercept", "exam1", "flag", "exam1^2", "exam1*flag"]
    logit = np.dot([1, 60, 1, 3600, 60], model.artifact.theta)
    assert model.predict({"exam1": 60, "flag": 1}).probability == pytest.approx(
        1 / (1 + np.exp(-logit))
    )


def test_a_combination_that_training_never_saw_gets_a_warning(train_rows):
    _, *rows = applicants()
    rows = [[*row, "no" if row[1] else "yes"] for row in rows]
    model = train_rows(
        [["gpa", "sat", "region", "admit", "waived"], *rows],
        target="admit",
        features=["waived", "sat"],
    )
    assert model.predict({"waived": "yes"}).warnings == []
    assert model.predict({"waived": "no", "sat": 1200}).warnings == []
    assert [w["code"] for w in model.predict({"waived": "no"}).warnings] == ["unseen_combination"]


@pytest.mark.parametrize(
    "restated",
    [
        pl.col("y").replace_strict({0: "D", 1: "A"}),
        5 - 3 * pl.col("y"),
        pl.when(pl.col("y") == 1).then(pl.col("exam1") * 7),
    ],
)
def test_a_column_that_restates_the_outcome_stops_the_fit(exams, restated):
    with pytest.raises(LogitserveError, match="--exclude leak"):
        logitserve.train(exams.with_columns(leak=restated), target="y")


def test_noise_is_exposed_out_of_sample_and_shrunk_by_l2_auto():
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.normal(size=(120, 25))).with_columns(y=random.integers(0, 2, 120))
    plain, shrunk = logitserve.train(table), logitserve.train(table, l2="auto")
    figures = plain.artifact.metrics
    assert figures.training.log_loss < 0.65 < 0.75 < figures.out_of_sample.log_loss
    assert "Too few events" in said(plain)
    assert "no better than" in said(plain)
    assert shrunk.artifact.l2 > 30
    assert shrunk.artifact.metrics.out_of_sample.log_loss < 0.73
    assert logitserve.train(
        table.reverse()
    ).artifact.metrics.out_of_sample.log_loss == pytest.approx(figures.out_of_sample.log_loss)


def test_one_step_a_fold_is_close_to_refitting(exams):
    training = run_training(exams)
    order = training.fit.design.data.in_own_order(training.fit.logits)
    exact, (approximate, _) = training.held_out, out_of_sample(training.fit, order, None)
    assert approximate.rows.tolist() == exact.rows.tolist()
    moved = abs(training.fit.logits[exact.rows] - exact.logits).max()
    assert abs(approximate.logits - exact.logits).max() < 0.1 * moved


def test_folds_of_many_events_need_no_information_of_their_own():
    random = np.random.default_rng(0)
    x, group = random.normal(size=5000), random.choice(["a", "b", "c"], 5000, p=[0.7, 0.28, 0.02])
    training = run_training(pl.DataFrame({"x": x, "g": group, "y": draw_outcomes(random, x)}))
    order = training.fit.design.data.in_own_order(training.fit.logits)
    exact, (approximate, _) = training.held_out, out_of_sample(training.fit, order, None)
    moved = abs(training.fit.logits[exact.rows] - exact.logits).mean()
    assert abs(approximate.logits - exact.logits).mean() < 0.03 * moved


def test_fit_keeps_the_shape_of_theta_when_a_column_is_redundant(exams):
    X, y = exams.drop("y").to_numpy(), exams["y"]
    result = logitserve.fit(np.column_stack([X, np.ones(100)]), y)
    assert result.theta == pytest.approx([*logitserve.fit(X, y).theta, 0])
    assert np.isnan(result.se[3])
    assert '"x3"' in result.notices[0]


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([[1], [np.nan], [2]], [0, 1, 1], r"X\[1, 0\] is nan"),
        (np.where(np.arange(5000) == 3, np.inf, 1), np.arange(5000) % 2, r"X\[3, 0\] is inf"),
        ([[1], [2]], [0, 1, 1], "shape"),
        ([[1], [2], [3]], [0, 1, 2], "only 0 and 1"),
        ([[1], [2]], [1, 1], "some of each"),
        ([["a"], ["b"]], [0, 1], "numbers"),
    ],
)
def test_wrong_arrays(X, y, cause):
    with pytest.raises(LogitserveError, match=cause):
        logitserve.fit(X, y)
