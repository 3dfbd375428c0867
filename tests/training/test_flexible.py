"""Curves and pairs that are chosen from the data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import logitserve
from logitserve.fitting import strengths
from logitserve.training import choosing, pipeline
from tests.support import draw_outcomes


def curved(table):
    return np.sin(1.5 * table.a) + 0.5 * table.b + table.c * np.where(table.g == "p", 1, -0.5)


def straight(table):
    return 0.8 * table.a - 0.5 * table.b + 0.5 * (table.g == "p")


def simulated(seed, truth, rows=1200):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("abcd"))
    table["g"] = random.choice(list("pqr"), rows)
    return table.assign(y=draw_outcomes(random, truth(table).to_numpy()))


def shape(model):
    effects = model.artifact.spec.effects
    curves = {x.input for x in effects if x.kind == "curve"}
    return curves, [{x.first.input, x.second.input} for x in effects if x.kind == "pair"]


@pytest.fixture
def without_folds(monkeypatch):
    monkeypatch.setattr(pipeline, "hold_out", lambda *_: (None, "not measured"))


@pytest.fixture(scope="module")
def model():
    table = simulated(0, lambda x: curved(x) + x.a * x.b, 2500)
    table.loc[::9, "b"] = np.nan
    table.loc[:3, "g"] = list("wxyz")
    return logitserve.train(table, target="y", flexible=True)


def test_it_finds_the_curves_and_pairs(model):
    curves, pairs = shape(model)
    assert "a" in curves
    assert sorted(map(sorted, pairs)) == [["a", "b"], ["c", "g"]]
    assert model.artifact.influence[-1].input == "d"
    assert [x["code"] for x in model.predict(model.typical | {"b": None, "g": "new"}).warnings] == [
        "other_level"
    ]


@given(st.floats(0.05, 0.95), st.sampled_from(["ab", "ca", "bd"]), st.sampled_from("pqz"))
def test_boundaries_and_needed_values_reach_the_threshold(model, threshold, axes, g):
    found = model.boundary(threshold, x=axes[0], y=axes[1], at={"g": g})
    for curve in found.curves:
        rows = [found.at | dict(zip(axes, point, strict=True)) for point in curve]
        np.testing.assert_allclose(model.predict(rows).probability, threshold, atol=1e-8)
    assert found.curves or axes != "ab"
    row = model.typical | {"a": -1, "g": g}
    for name, value in model.explain(row, threshold).needed.items():
        if value is not None:
            assert model.predict(row | {name: value}).probability >= threshold


@pytest.mark.usefixtures("without_folds")
@pytest.mark.parametrize("truth", [curved, lambda x: 1 - x.a**2 + x.b * x.c])
def test_intervals_cover_the_true_probability(truth):
    covered = []
    for seed in range(20):
        table = simulated(seed, truth)
        answers = logitserve.train(table, target="y", flexible=True).predict(table)
        covered.append((answers.lower <= (p := expit(truth(table)))) & (p <= answers.upper))
    assert 0.90 <= np.mean(covered) <= 0.99


@pytest.mark.usefixtures("without_folds")
def test_straight_data_stays_straight():
    paired, distances, misfits = [], [], []
    for seed in range(40):
        table = simulated(seed, straight)
        plain, free = (logitserve.train(table, target="y", flexible=x) for x in (False, True))
        paired.append(bool(shape(free)[1]))
        misfits.append(plain.artifact.misfit)
        distances.append(abs(free.predict(table).probability - plain.predict(table).probability))
    assert np.mean(paired) <= 0.1
    assert np.mean(distances) < 0.015
    assert not any(misfits)


def test_the_plain_fit_says_what_it_lacks():
    misfit = logitserve.train(simulated(0, curved, 12_000), target="y").artifact.misfit
    assert (misfit.bends, misfit.pairs) == (["a"], [("c", "g")])


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([(1e6, 0), (1e-3, 1e3), (-1.8, 32)]))
def test_order_and_units_change_no_probability(seed, units):
    table = simulated(seed, curved, 600).round(2)
    changed = table.assign(a=table.a * units[0] + units[1], c=table.c * units[0])
    shuffled = changed.sample(frac=1, random_state=seed).iloc[:, ::-1]
    before = logitserve.train(table, target="y", flexible=True).predict(table)
    after = logitserve.train(shuffled, target="y", flexible=True).predict(changed)
    np.testing.assert_allclose(after.probability, before.probability, atol=1e-6)


@pytest.mark.parametrize("most_to_shape", [10**6, 300])
def test_out_of_sample_figures_do_not_flatter(monkeypatch, most_to_shape):
    monkeypatch.setattr(choosing, "_MOST_PEOPLE_TO_SHAPE", most_to_shape)
    later, gaps = simulated(99, curved, 20_000), []
    for seed in range(10):
        table = simulated(seed, curved, 600)
        model = logitserve.train(table, target="y", flexible=True)
        p = model.predict(later).probability
        true_loss = -np.log(np.where(later.y, p, 1 - p)).mean()
        gaps.append(model.artifact.metrics.out_of_sample.log_loss - true_loss)
    assert -0.012 < np.mean(gaps) < 0.035


def test_a_shape_chosen_on_a_sample_does_not_depend_on_order(monkeypatch):
    monkeypatch.setattr(choosing, "_MOST_PEOPLE_TO_SHAPE", 1000)
    table = simulated(0, curved, 4000)
    changed = table.assign(a=table.a * 7 + 3)
    model = logitserve.train(table, target="y", flexible=True)
    other = logitserve.train(changed.iloc[::-1, ::-1], target="y", flexible=True)
    chances = model.predict(table).probability
    assert shape(model)[1] == [{"c", "g"}]
    assert chances.sum() == pytest.approx(table.y.sum())
    np.testing.assert_allclose(other.predict(changed).probability, chances, atol=1e-6)


def test_the_search_for_strengths_settles_with_inputs_that_do_nothing(monkeypatch):
    table = simulated(0, lambda x: x.a).assign(flag=lambda x: np.where(x.d > 0, "yes", "no"))
    chances = []
    for steps in (30, 31):
        monkeypatch.setattr(strengths, "_MOST_STEPS", steps)
        chances.append(logitserve.train(table, target="y", flexible=True).predict(table).upper)
    np.testing.assert_array_equal(*chances)


@pytest.mark.usefixtures("without_folds")
@pytest.mark.parametrize(("pair", "flexible"), [("c:s", True), ("g:s", True), ("g:s", False)])
def test_a_shrunk_pair_does_not_depend_on_the_reference(pair, flexible):
    table = simulated(0, curved, 500).assign(s=lambda x: np.where(x.d > 0.3, "f", "m"))
    table.loc[0, "g"] = "lone"
    options = {"target": "y", "interact": [pair], "flexible": flexible}
    one, other = (logitserve.train(table, reference={"s": x}, **options) for x in "fm")
    np.testing.assert_allclose(
        one.predict(table).probability, other.predict(table).probability, atol=1e-6
    )
