"""Random tables, against statsmodels, scikit-learn and SciPy, and against themselves."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import logitserve
from logitserve.evaluation.quality import measure
from logitserve.model.numerics import chi_squared_tail
from tests.support import draw_outcomes

seeds = st.integers(0, 10**6)


def random_table(seed, rows=None):
    random = np.random.default_rng(seed)
    rows, width = rows or random.integers(250, 600), random.integers(1, 4)
    base = random.normal(size=(rows, width)) + 0.7 * random.normal(size=(rows, 1))
    table = pd.DataFrame(base * 10 ** random.uniform(-2, 3, width)).add_prefix("n")
    for name in ("c", "d")[: random.integers(3)]:
        table[name] = random.choice(list("pqrs")[: random.integers(2, 5)], rows)
    table["y"] = draw_outcomes(random, base @ random.uniform(-0.6, 0.6, width))
    return table


def assert_matches_statsmodels(table):
    model = logitserve.train(table, target="y")
    X = sm.add_constant(pd.get_dummies(table.drop(columns="y"), drop_first=True, dtype=float))
    theirs = sm.Logit(table["y"], X).fit(disp=0, tol=1e-10)
    ours = model.artifact.metrics
    np.testing.assert_allclose(model.artifact.theta, theirs.params, rtol=1e-6)
    np.testing.assert_allclose([term.se for term in model.terms], theirs.bse, rtol=1e-6)
    np.testing.assert_allclose([term.p for term in model.terms], theirs.pvalues, atol=1e-6)
    assert (ours.log_likelihood, ours.aic) == pytest.approx((theirs.llf, theirs.aic), rel=1e-9)
    assert (ours.pseudo_r2, ours.likelihood_ratio.p) == pytest.approx(
        (theirs.prsquared, theirs.llr_pvalue), abs=1e-6
    )
    answers, frame = model.predict(table), theirs.get_prediction(X).summary_frame()
    np.testing.assert_allclose(answers.probability, frame["predicted"], rtol=1e-6)
    np.testing.assert_allclose(answers.lower, frame["ci_lower"], rtol=1e-6)


@given(seeds)
def test_agrees_with_statsmodels(seed):
    assert_matches_statsmodels(random_table(seed))


def test_a_large_sorted_table_with_a_rare_level_agrees_with_statsmodels():
    table = random_table(5, rows=150_000).sort_values(["y", "n0"])
    table["e"] = ["rare"] * 3 + ["usual"] * (len(table) - 5) + ["rare"] * 2
    assert_matches_statsmodels(table)


def test_a_rare_outcome_in_large_arrays():
    random = np.random.default_rng(3)
    X = random.normal(size=(200_000, 3)) * [1, 100, 0.01] + [0, 5000, 0]
    y = draw_outcomes(random, X[:, 0] - 9)
    result, theirs = logitserve.fit(X, y), sm.Logit(y, sm.add_constant(X)).fit(disp=0, tol=1e-12)
    np.testing.assert_allclose(result.theta, theirs.params, rtol=1e-8)
    np.testing.assert_allclose(result.covariance, theirs.cov_params(), rtol=1e-6)


@given(
    seeds,
    st.sampled_from(
        [{}, {"degree": 2}, {"l2": "auto"}, {"l2": 3, "standardize": True, "degree": 2}]
    ),
    st.sampled_from([(1e6, 0), (1e-6, 0), (1, 1e9), (-1.8, 32)]),
)
def test_order_and_units_change_no_probability(seed, options, units):
    table = random_table(seed)
    table["n0"] = (table["n0"] / table["n0"].std() * 20).round(1).mask(table.index % 9 == 0)
    changed = table.assign(n0=table["n0"] * units[0] + units[1])
    shuffled = changed.sample(frac=1, random_state=seed).iloc[:, ::-1]
    before = logitserve.train(table, target="y", **options).predict(table)
    after = logitserve.train(shuffled, target="y", **options).predict(changed)
    np.testing.assert_allclose(after.probability, before.probability, atol=1e-6)
    np.testing.assert_allclose(after.upper, before.upper, atol=1e-6)


@pytest.mark.filterwarnings("ignore:'C' was deprecated")  # from scikit-learn 1.10
@given(seeds, st.sampled_from([0.1, 1, 50]), st.booleans(), st.integers(1, 3))
def test_the_penalty_is_scikit_learns(seed, l2, standardize, degree):
    random = np.random.default_rng(seed)
    X = random.normal(size=(150, 2)) * [1, 3] + [0.5, -2]
    y = draw_outcomes(random, X[:, 0] - 0.5)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(y=y)
    model = logitserve.train(table, l2=l2, standardize=standardize, degree=degree)
    scaled = StandardScaler().fit_transform(X) if standardize else X
    terms = PolynomialFeatures(degree, include_bias=False).fit_transform(scaled)
    theirs = LogisticRegression(C=1 / l2, solver="newton-cholesky", tol=1e-12).fit(terms, y)
    expected = theirs.predict_proba(terms)[:, 1]
    np.testing.assert_allclose(model.predict(table).probability, expected, atol=1e-6)
    in_file_units = PolynomialFeatures(degree).fit_transform(X) @ model.artifact.theta
    np.testing.assert_allclose(expit(in_file_units), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(150))
def test_slopes_are_shrunk_exactly_when_the_outcomes_are_separated(seed):
    random = np.random.default_rng(seed)
    X = random.integers(-2, 3, (random.integers(10, 30), 3)).astype(float)
    y = np.append([0, 1], draw_outcomes(random, X[2:] @ [2, -1, 1]))
    terms = sm.add_constant(X)
    # The likelihood has a maximum if and only if positive weights can balance the signed rows.
    signed = terms.T * (2 * y - 1)
    balanced = optimize.linprog(np.zeros(len(y)), A_eq=signed, b_eq=np.zeros(4), bounds=(1, None))
    assert logitserve.fit(X, y).method == ("mle" if balanced.success else "shrunk")
    result = logitserve.fit(X, y, firth=not balanced.success)
    p = expit(terms @ result.theta)
    covariance = np.linalg.inv(terms.T * (p * (1 - p)) @ terms)
    leverage = p * (1 - p) * ((terms @ covariance) * terms).sum(axis=1) * (not balanced.success)
    np.testing.assert_allclose(terms.T @ (y - p + leverage * (0.5 - p)), 0, atol=1e-7)
    np.testing.assert_allclose(result.covariance, covariance, rtol=1e-5, atol=1e-8)


@given(seeds)
def test_quality_figures_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    logits = random.normal(size=200).round(1)
    y, p = draw_outcomes(random, 0.7 * logits + 0.3), expit(logits)
    assume(0 < y.sum() < 200)
    ours = measure(logits, y == 1, 0.4, 0.5)
    assert (ours.auc, ours.log_loss, ours.brier, ours.positive.f1) == pytest.approx(
        (
            metrics.roc_auc_score(y, p),
            metrics.log_loss(y, p),
            metrics.brier_score_loss(y, p),
            metrics.f1_score(y, p >= 0.4),
        )
    )
    level = sm.Logit(y, np.ones(200), offset=logits).fit(disp=0).params[0]
    line = level, sm.Logit(y, sm.add_constant(logits)).fit(disp=0).params[1]
    assert (ours.calibration.intercept, ours.calibration.slope) == pytest.approx(line, abs=1e-6)
    assert sum(part.rows * part.observed for part in ours.calibration.curve) == pytest.approx(
        y.sum()
    )


@given(st.floats(0, 2000), st.integers(1, 999) | st.floats(0.01, 50))
def test_chi_squared_tail(statistic, df):
    assert chi_squared_tail(statistic, df) == pytest.approx(stats.chi2.sf(statistic, df), rel=1e-9)
