"""--counts, --trials and --weights."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

import logitserve
from logitserve import LogitserveError
from tests.support import assert_alike, draw_outcomes

seeds = st.integers(0, 10**6)


def cells(seed, most=40):
    random = np.random.default_rng(seed)
    dose, group = random.integers(0, 12, 60), random.choice(list("abc"), 60)
    n = random.integers(1, most, 60)
    yes = random.binomial(n, expit(np.sin(dose / 2) + (group == "b") - 0.5))
    return pd.DataFrame({"dose": dose, "group": group, "yes": yes, "n": n})


def as_counts(table):
    sides = table.assign(y=1, n=table.yes), table.assign(y=0, n=table.n - table.yes)
    return pd.concat(sides, ignore_index=True).drop(columns="yes")


def terms(table):
    return sm.add_constant(pd.get_dummies(table[["dose", "group"]], drop_first=True, dtype=float))


def assert_same_model(ours, theirs):
    keys = {"inputs", "spec", "theta", "centered", "metrics", "influence", "profiles"}
    assert_alike(
        ours.artifact.model_dump(include=keys, mode="json"),
        theirs.artifact.model_dump(include=keys, mode="json"),
    )


@settings(max_examples=12)
@given(seeds, st.sampled_from([{}, {"l2": "auto"}, {"flexible": True}, {"interact": "dose:group"}]))
def test_counts_give_the_model_of_the_expanded_rows(seed, options):
    table = as_counts(cells(seed))
    table.loc[table.index % 11 == 0, "dose"] = np.nan
    table.loc[0, ["group", "n"]] = "lone", 2
    expanded = table.loc[table.index.repeat(table.n)].drop(columns="n")
    assert_same_model(
        logitserve.train(table, target="y", counts="n", **options),
        logitserve.train(expanded, target="y", **options),
    )


def test_firth_counts_people():
    table = as_counts(cells(0, 5))
    expanded = table.loc[table.index.repeat(table.n)].drop(columns="n")
    ours = logitserve.train(table, target="y", counts="n", firth=True).artifact
    theirs = logitserve.train(expanded, target="y", firth=True).artifact
    assert ours.theta == pytest.approx(theirs.theta)
    assert ours.profiles["dose"].upper == pytest.approx(theirs.profiles["dose"].upper)


@given(seeds, st.sampled_from([40, 10**9]))
def test_trials_agree_with_statsmodels(seed, most):
    table = cells(seed, most)
    model = logitserve.train(table, target="yes", trials="n")
    outcomes = np.column_stack([table.yes, table.n - table.yes])
    theirs = sm.GLM(outcomes, terms(table), sm.families.Binomial()).fit(tol=1e-12)
    np.testing.assert_allclose(model.artifact.theta, theirs.params, rtol=1e-6)
    np.testing.assert_allclose([term.se for term in model.terms], theirs.bse, rtol=1e-6)
    assert model.artifact.metrics.rows == model.artifact.metrics.out_of_sample.rows == table.n.sum()


def survey(seed, rows=500):
    random = np.random.default_rng(seed)
    dose, group = random.normal(size=rows), random.choice(list("abc"), rows)
    y = draw_outcomes(random, dose)
    return pd.DataFrame({"dose": dose, "group": group, "y": y, "w": random.lognormal(0, 0.7, rows)})


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@given(seeds, st.sampled_from([1, 1e-6, 5000]))
def test_weights_give_the_sandwich_at_any_scale(seed, scale):
    table = survey(seed)
    model = logitserve.train(table.assign(w=table.w * scale), target="y", weights="w")
    theirs = sm.GLM(table.y, terms(table), sm.families.Binomial(), var_weights=table.w)
    theirs = theirs.fit(cov_type="HC0", tol=1e-12)
    np.testing.assert_allclose(model.artifact.theta, theirs.params, rtol=1e-6)
    np.testing.assert_allclose([term.se for term in model.terms], theirs.bse, rtol=1e-6)
    quality, p = model.artifact.metrics.training, model.predict(table).probability
    assert quality.log_loss == pytest.approx(log_loss(table.y, p, sample_weight=table.w))
    assert quality.auc == pytest.approx(roc_auc_score(table.y, p, sample_weight=table.w))
    assert model.artifact.metrics.base_rate == pytest.approx(np.average(table.y, weights=table.w))
    below = table.w[table.dose < model.typical["dose"]].sum() / table.w.sum()
    assert below == pytest.approx(0.5, abs=0.03)


def test_tests_under_weights_keep_their_level():
    rejected = []
    for seed in range(200):
        table = survey(seed, 300).drop(columns="dose")
        artifact = logitserve.train(table, target="y", weights="w").artifact
        rejected.append(
            [artifact.metrics.likelihood_ratio.p < 0.05, artifact.influence[0].p < 0.05]
        )
    assert np.mean(rejected, axis=0) == pytest.approx([0.05, 0.05], abs=0.035)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({"n": -1}, {"trials": "n"}, 'column "n": --trials needs a whole number'),
        ({"n": np.nan}, {"trials": "n"}, "an empty cell"),
        ({"yes": 99}, {"trials": "n"}, '"99" is more than'),
        ({"yes": 0.5}, {"trials": "n"}, "the outcome needs a whole number"),
        ({}, {"trials": "yes"}, "a column of its own"),
        ({}, {"trials": "n", "features": ["n"]}, "counts or weighs the rows"),
    ],
)
def test_wrong_numbers_of_people(change, options, cause):
    table = cells(0).astype({"n": float, "yes": float})
    table.loc[3, list(change)] = list(change.values())
    with pytest.raises(LogitserveError, match=cause):
        logitserve.train(table, target="yes", **options)


def test_a_fractional_count_points_to_weights():
    with pytest.raises(LogitserveError, match="give --weights"):
        logitserve.train(survey(0), target="y", counts="w")


@pytest.mark.parametrize(
    "extra",
    [
        lambda x: x.n - x.yes,
        lambda x: x.yes / x.n,
        lambda x: (100 * x.yes / x.n).round(),
        lambda x: (100 - 100 * x.yes / x.n).map("{:.1f}%".format),
    ],
)
def test_a_column_worked_out_from_the_yeses_is_no_input(extra):
    table = cells(0).assign(extra=extra)
    with pytest.raises(LogitserveError, match="--exclude extra"):
        logitserve.train(table, target="yes", trials="n")
    assert "extra" in logitserve.train(table, target="yes", trials="n", features="extra").theta


@pytest.mark.parametrize("within", [["all"], ["dose", "group"]])
def test_a_share_beside_the_counts_is_no_input(within):
    table = as_counts(cells(0).groupby(["dose", "group"], as_index=False).sum()).assign(all=1)
    table["percent"] = (100 * table.n / table.groupby(within).n.transform("sum")).round(1)
    with pytest.raises(LogitserveError, match="--exclude percent"):
        logitserve.train(table, target="y", counts="n")


def test_a_row_for_each_age_is_no_row_number_and_a_flag_is_no_rate():
    table = pd.DataFrame({"age": range(18, 58), "yes": range(40), "n": 41})
    table["older"] = (table.yes > 20).astype(int)
    assert "older" in logitserve.train(table, target="yes", trials="n").theta
    assert "age" in logitserve.train(table, target="yes", trials="n", exclude="older").theta


def test_counts_given_as_weights_get_a_notice():
    grouped = as_counts(cells(0).groupby(["dose", "group"], as_index=False).sum())
    for table, doubted in ((grouped, True), (as_counts(cells(0)), False)):
        notices = logitserve.train(table, target="y", weights="n").notices
        assert ("--counts n" in "".join(notices)) == doubted
