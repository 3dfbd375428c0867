"""Pairs by hand, reference levels, and what each input does, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

import logitserve
from logitserve import LogitserveError
from tests.support import cli, draw_outcomes


def applicants(seed, rows=700):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "a": random.normal(50, 10, rows),
            "b": random.uniform(2, 4, rows),
            "c": random.choice(list("pqr"), rows),
            "d": random.choice(list("stuvwx"), rows),
        }
    )
    logits = (table.a - 50) * np.where(table.c == "q", 0.08, 0.02) + 0.5 * (table.b - 3)
    return table.assign(y=draw_outcomes(random, logits.to_numpy()))


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([[], ["a:b"], ["a:c"], ["d:b"], ["c:d", "a:c"]]))
def test_pairs_tests_and_changes_agree_with_statsmodels(seed, pairs):
    table, effects = applicants(seed), [*"abcd", *pairs]

    def fitted(without="?"):
        formula = "y ~ " + " + ".join(x for x in effects if without not in x)
        return smf.logit(formula, table).fit(disp=0, tol=1e-12)

    model, theirs = logitserve.train(table, target="y", interact=pairs), fitted()
    assert sorted(model.artifact.theta) == pytest.approx(sorted(theirs.params), rel=1e-6)
    assert sorted(x.se for x in model.terms) == pytest.approx(sorted(theirs.bse), rel=1e-6)
    found = model.artifact.influence
    assert [x.p for x in found] == sorted(x.p for x in found)
    for entry in found:
        reduced = fitted(entry.input)
        assert entry.df == theirs.df_model - reduced.df_model
        p = stats.chi2.sf(2 * (theirs.llf - reduced.llf), entry.df)
        assert entry.p == pytest.approx(p, rel=1e-6)
        for change in entry.changes:
            if entry.input in "ab":
                quartiles = table[entry.input].quantile([0.25, 0.75]).tolist()
                assert [change.start, change.to] == pytest.approx(quartiles)
            mean, gradient = 0, 0
            for sign, value in ((-1, change.start), (1, change.to)):
                both = pd.concat([table.assign(**{entry.input: value}), table], ignore_index=True)
                X = smf.logit(theirs.model.formula, both).exog[: len(table)]
                chances = expit(X @ theirs.params)
                mean += sign * chances.mean()
                gradient += sign * (chances * (1 - chances)) @ X / len(X)
            margin = 1.959964 * np.sqrt(gradient @ theirs.cov_params() @ gradient)
            assert (change.change, change.lower, change.upper) == pytest.approx(
                (mean, mean - margin, mean + margin), abs=1e-7
            )


def test_a_reference_moves_coefficients_and_no_probability(tmp_path):
    table = applicants(0)
    table.to_csv(tmp_path / "t.csv", index=False)
    flags = "--target y --reference C=Q --interact a:c --json"
    fit = cli("train", tmp_path / "t.csv", "--out", tmp_path / "m.json", *flags.split()).json()
    assert [x["name"] for x in fit["terms"] if "c[" in x["name"]] == [
        "c[p]", "c[r]", "a*c[p]", "a*c[r]"
    ]  # fmt: skip
    [changes] = (x["changes"] for x in fit["influence"] if x["input"] == "c")
    assert [(x["from"], x["to"]) for x in changes] == [("q", "p"), ("q", "r")]
    np.testing.assert_allclose(
        logitserve.load(tmp_path / "m.json").predict(table).probability,
        logitserve.train(table, target="y", interact=[("a", "c")]).predict(table).probability,
    )


def test_an_empty_cell_is_left_out_and_a_one_sided_one_is_shrunk():
    table = applicants(1)
    cell = (table.c == "r") & (table.d == "x")
    model = logitserve.train(table[~cell], target="y", interact="c:d")
    assert model.artifact.spec.redundant_terms == ["c[r]*d[x]"]
    [warning] = model.predict(model.typical | {"c": "r", "d": "x"}).warnings
    assert warning["code"] == "unseen_combination"
    model = logitserve.train(table.assign(y=table.y * ~cell), target="y", interact="c:d")
    assert [x.kind for x in model.artifact.spec.effects if x.strengths] == ["pair"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"interact": "a"}, "as A:B"),
        ({"interact": "a:z"}, 'no column "z"'),
        ({"interact": "a:A"}, "twice"),
        ({"interact": "a:b", "exclude": "b"}, "not an input"),
        ({"reference": {"c": "z"}}, 'Its levels are "p"'),
        ({"reference": "c"}, "COL=LEVEL"),
    ],
)
def test_wrong_names(options, cause):
    with pytest.raises(LogitserveError, match=cause):
        logitserve.train(applicants(0), target="y", **options)


def test_a_large_table_has_the_same_changes_and_ranks_out_of_sample():
    random = np.random.default_rng(0)
    flag, noise = random.integers(0, 2, (2, 60_000))
    table = pd.DataFrame(
        {"flag": flag, "noise": noise, "y": draw_outcomes(random, 0.8 * flag - 0.4)}
    )
    artifact = logitserve.train(table, target="y").artifact
    rates = table.groupby("flag").y.mean()
    assert artifact.influence[0].changes[0].change == pytest.approx(rates[1] - rates[0], abs=1e-4)
    unseen = artifact.metrics.out_of_sample
    assert unseen.auc == pytest.approx(0.6, abs=0.01)
    assert all(abs(x.observed - x.predicted) < 0.04 for x in unseen.calibration.curve)


def test_the_test_of_a_shrunk_category_keeps_its_level():
    rejected = []
    for seed in range(150):
        random = np.random.default_rng(seed)
        g = [*random.choice(list("abcdefgh"), 299), "lone"]
        table = pd.DataFrame({"g": g, "y": random.integers(0, 2, 300)})
        rejected.append(logitserve.train(table).artifact.influence[0].p < 0.05)
    assert np.mean(rejected) == pytest.approx(0.05, abs=0.04)


def test_a_whole_category_can_matter_where_no_term_shows_it(reference, tmp_path):
    flags = "--target admission --positive Admit --negative Waitlist,"
    result = cli("train", reference / "mba.csv", "--out", tmp_path / "m.json", *flags.split())
    found = logitserve.load(tmp_path / "m.json").artifact.influence
    assert [round(x.p, 3) for x in found if x.input == "work_industry"] == [0.008]
    assert result.out.startswith("What matters")
    assert "--flexible" in result.out
