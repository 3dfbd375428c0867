"""Rare and one-sided levels, separation, and Firth's method."""

import json

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import expit

import logitserve
from logitserve import InputError, LogitserveError
from tests.support import Server, draw_outcomes

seeds = st.integers(0, 10**6)


def grouped(seed, groups=12, size=15, spread=1.0):
    """Everyone in the first group is refused."""
    random = np.random.default_rng(seed)
    group, x = np.repeat(np.arange(groups), size), random.normal(size=groups * size)
    y = draw_outcomes(random, x - 1 + random.normal(0, spread, groups)[group]) * (group > 0)
    return pl.DataFrame({"x": x, "g": [f"g{n:02}" for n in group], "y": y})


@pytest.fixture
def countries():
    random = np.random.default_rng(0)
    gpa = random.uniform(2.2, 4.5, 400).round(2)
    gpa[:2] = 2.12, 4.55
    country = [*random.choice(["US", "India", "China"], 398), "Iceland", "Malta"]
    y = np.append(draw_outcomes(random, gpa[:398] - 4.3), [0, 0])
    return pl.DataFrame({"gpa": gpa, "country": country, "y": y})


def test_a_shrunk_category_is_mgcvs_random_effect():
    # predict(gam(y ~ x + s(g, bs = "re"), binomial, method = "REML")) at x = 0, by mgcv 1.8
    theirs = [
        0.0241,
        0.0537,
        0.4778,
        0.0494,
        0.116,
        0.1013,
        0.1944,
        0.7091,
        0.3833,
        0.0983,
        0.0233,
        0.0394,
    ]
    model = logitserve.train(grouped(0, spread=2), target="y")
    ours = model.predict({"x": [0] * 12, "g": [f"g{n:02}" for n in range(12)]}).probability
    assert model.artifact.method == "shrunk"
    assert ours == pytest.approx(theirs, abs=0.002)


def test_intervals_allow_for_not_knowing_how_much_to_shrink():
    """At the best strength alone, often "no differences at all", they would cover 73%."""
    names, covered = [f"g{n:02}" for n in range(12)], []
    for seed in range(60):
        random = np.random.default_rng(seed)
        logits, group = random.normal(-1, 0.4, 12), np.append(random.integers(11, size=300), 11)
        table = pl.DataFrame(
            {"g": np.take(names, group), "y": draw_outcomes(random, logits[group])}
        )
        truth = dict(zip([*names[:11], "(other)"], expit(logits), strict=True))
        (found,) = logitserve.train(table, target="y").artifact.influence
        covered += [x.lower <= truth[x.to] - truth[x.start] <= x.upper for x in found.changes]
    assert 0.9 < np.mean(covered) < 0.99


def test_a_lone_refusal_scores_near_the_average(countries):
    model = logitserve.train(countries)
    lone, new, usual = model.predict({"gpa": [3.3] * 3, "country": ["Iceland", "Peru", "US"]})
    assert lone == new
    assert [warning["code"] for warning in lone.warnings] == ["other_level"]
    assert lone.probability == pytest.approx(usual.probability, abs=0.06)
    assert model.predict({"gpa": 3.3, "country": "(other)"}).warnings == []
    assert model.predict(countries).probability.sum() == pytest.approx(countries["y"].sum())
    with pytest.raises(InputError, match="must be one of"):
        logitserve.train(countries, min_level=1).predict({"gpa": 3.3, "country": "Peru"})


def test_the_service_shows_no_one_person(countries, tmp_path):
    logitserve.train(countries).save(tmp_path / "m.json")
    with Server(tmp_path, tmp_path / "m.json") as server:
        shown = server.get("/model").text + server.get("/openapi.json").text
        answer = server.post("/predict", json={"gpa": 5, "country": "Peru"}).json()
    for secret in ("Iceland", "Malta", "2.12,", "4.55]"):
        assert secret not in shown + (tmp_path / "m.json").read_text()
    assert json.loads((tmp_path / "m.json").read_text())["inputs"][0]["training_range"] == [
        2.1,
        4.6,
    ]
    assert [x["code"] for x in answer["warnings"]] == ["outside_training_range", "other_level"]


@pytest.mark.parametrize(
    ("sizes", "options", "levels"),
    [
        ((200, 10, 9), {}, ["a", "b", "(other)"]),
        ((60, 30, 5), {}, ["a", "b", "c"]),
        ((200, 3), {}, ["a", "b"]),
        ((200, 10, 9), {"min_level": 1}, ["a", "b", "c"]),
        ((60, 30, 5), {"min_level": 31}, ["a", "(other)"]),
    ],
)
def test_which_levels_are_pooled(sizes, options, levels):
    names = np.repeat(list("abc")[: len(sizes)], sizes)
    table = pl.DataFrame({"g": names, "y": np.arange(len(names)) % 2})
    assert logitserve.train(table, target="y", **options).artifact.inputs[0].levels == levels


@given(seeds, st.integers(1, 25), st.sampled_from(["level", "flag", "two levels", "gap"]))
def test_evidence_against_never_raises_a_chance(seed, refusals, kind):
    table = grouped(seed, 4, 60, 0.5).filter(pl.col("g") != "g00")
    usual, marked = {
        "level": (table["g"], "new"),
        "flag": (pl.lit(0), 1),
        "two levels": (pl.lit("no"), "yes"),
        "gap": (pl.Series(np.random.default_rng(seed).normal(size=180)), None),
    }[kind]
    table = table.with_columns(g=usual).select("x", "g", "y")
    refusals += 10 * (kind == "gap")

    def chances(count):
        more = pl.DataFrame({"x": [0.0] * count, "g": [marked] * count, "y": [0] * count})
        model = logitserve.train(pl.concat([table, more], how="vertical_relaxed"), target="y")
        return model.predict({"x": 0, "g": marked}).probability

    average = logitserve.train(table.drop("g")).predict({"x": 0}).probability
    before, after = chances(refusals), chances(refusals + 1)
    assert after <= before + 1e-4
    assert before <= average + 0.01


def test_only_what_is_thin_is_shrunk():
    table = grouped(1, 6, 40).with_columns(
        flag=(pl.col("y") == 1) & (pl.int_range(240) % 9 == 0), kind=pl.int_range(240) % 3
    )
    model = logitserve.train(table.cast({"flag": int}), target="y", categorical=["kind"])
    effects = model.artifact.spec.effects
    assert [(x.kind, bool(x.strengths)) for x in effects] == [
        ("line", False),
        ("line", True),
        ("levels", True),
        ("levels", False),
    ]
    assert '"g" = "g00" are negative' in model.notices[0]
    assert '"flag" = 1 are positive' in model.notices[0]
    as_text = logitserve.train(table.cast({"flag": str}), target="y", categorical=["kind"])
    assert as_text.artifact.theta == pytest.approx(model.artifact.theta, abs=1e-6)


def test_effective_degrees_of_freedom():
    table = grouped(2).select("x", "y", z=pl.col("x") ** 2)
    model = logitserve.train(table, l2=30)
    X, p = sm.add_constant(table.select("x", "z").to_numpy()), model.predict(table).probability
    information = X.T * (p * (1 - p)) @ X
    freedom = np.trace(np.linalg.solve(information + np.diag([0, 30, 30]), information))
    figures = model.artifact.metrics
    assert figures.likelihood_ratio.df == pytest.approx(freedom - 1)
    assert figures.aic == pytest.approx(figures.deviance + 2 * freedom)
    assert sum(x.df for x in model.artifact.influence) == pytest.approx(freedom - 1)


def test_l2_auto_is_near_the_best_marginal_likelihood():
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 15))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = draw_outcomes(random, X @ random.normal(0, 0.2, 15))

    def evidence(l2):
        fit = logitserve.fit(X, y, l2=l2)
        return -600 * fit.cost + (15 * np.log(l2) + np.linalg.slogdet(fit.covariance)[1]) / 2

    best = -optimize.minimize_scalar(lambda l2: -evidence(l2), bounds=(1, 1000)).fun
    chosen = logitserve.fit(X, y, l2="auto").l2
    assert evidence(chosen) > best - 0.01 > max(evidence(chosen * 1.2), evidence(chosen / 1.2))


def test_firths_intervals_and_tests_are_from_the_profile():
    table = grouped(3, 2, 20).with_columns(x=pl.col("x") * 10 + 50)
    X = sm.add_constant(np.column_stack([table["x"], table["g"] == "g01"]))
    model = logitserve.train(table, target="y", firth=True)

    def deviance(theta):
        p = expit(X @ theta)
        likelihood = stats.bernoulli.logpmf(table["y"], p).sum()
        return -2 * likelihood - np.linalg.slogdet(X.T * (p * (1 - p)) @ X)[1]

    def lost(place, value):
        start = np.delete(model.artifact.theta, place)
        least = optimize.minimize(
            lambda rest: deviance(np.insert(rest, place, value)),
            start,
            method="Nelder-Mead",
            tol=1e-9,
        )
        return least.fun - deviance(np.array(model.artifact.theta))

    for place, term in list(enumerate(model.terms))[1:]:
        assert term.p == pytest.approx(stats.chi2.sf(lost(place, 0), 1), rel=1e-4)
        for end in (term.odds_ratio_lower, term.odds_ratio_upper):
            assert lost(place, np.log(end)) == pytest.approx(3.841459, abs=1e-4)


def test_firth_agrees_with_logistf(reference):
    model = logitserve.train(reference / "sex2.csv", target="case", firth=True)
    dia = model.terms[-1]
    assert (dia.name, round(dia.p, 3)) == ("dia", 0.005)
    assert (dia.odds_ratio_lower, dia.odds_ratio_upper) == pytest.approx((2.17, 3073), rel=1e-3)


def test_separated_tumours_are_predicted_well(reference):
    model = logitserve.train(reference / "wdbc.csv", target="diagnosis", positive="M")
    assert model.artifact.metrics.out_of_sample.log_loss <= 0.08


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"firth": True, "l2": 1}, "Leave out --firth"),
        ({"flexible": True, "degree": 2}, "--flexible chooses"),
        ({"min_level": 0}, "--min-level"),
        ({"flexibel": True}, 'Did you mean "flexible"'),
        ({"counts": "a", "trials": "b"}, "Give one of them"),
    ],
)
def test_wrong_options(options, cause):
    with pytest.raises(LogitserveError, match=cause):
        logitserve.train(**options)


def test_fit_refuses_a_misspelt_keyword():
    with pytest.raises(LogitserveError, match='Did you mean "standardize"'):
        logitserve.fit([1, 2, 3], [0, 1, 0], standardise=True)
