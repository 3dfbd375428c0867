"""Boundaries and explanations, checked by scoring what they return."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import logitserve
from tests.support import SCORES, draw_outcomes

thresholds = st.floats(0.01, 0.99)


@given(st.sampled_from(["admissions", "college", "wells"]), thresholds, st.integers(2, 500))
def test_every_point_gives_the_threshold(models, name, threshold, points):
    model = models[name]
    found = model.boundary(threshold, points=points)
    for curve in found.curves:
        rows = [found.at | {found.x: x, found.y: y} for x, y in curve]
        assert 2 <= len(rows) <= points
        np.testing.assert_allclose(model.predict(rows).probability, threshold, atol=1e-8)
        if found.line:
            x, y = np.array(curve).T
            np.testing.assert_allclose(
                found.line["slope"] * x + found.line["intercept"], y, atol=1e-4
            )


def test_two_closed_curves(models):
    found = models["wells"].boundary()
    assert found.line is None
    assert [curve[0] == curve[-1] for curve in found.curves] == [True, True]
    assert sorted(np.mean(curve, axis=0)[0].round() for curve in found.curves) == [-1, 1]


def test_a_threshold_that_is_never_reached(models):
    assert models["wells"].boundary(0.999999).curves == []
    assert models["admissions"].boundary(1e-30).curves == []


def test_one_input_has_cutoffs(models):
    found = models["hump"].boundary(0.3)
    assert (found.y, found.curves, len(found.cutoffs)) == (None, [], 2)
    assert models["hump"].predict({"a": found.cutoffs}).probability == pytest.approx([0.3, 0.3])


def test_held_values_move_the_line(models):
    model = models["college"]
    east, north = (model.boundary(at={"region": name}).line for name in ("East", "North"))
    shift = model.theta["region[North]"] / model.theta["sat"]
    assert east["intercept"] - north["intercept"] == pytest.approx(shift)


def test_a_curve_far_from_the_origin():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 400))
    table = pl.DataFrame({"a": a + 1e9, "b": b, "y": draw_outcomes(random, 1 - a**2 - b**2)})
    model = logitserve.train(table, degree=2)
    [curve] = model.boundary().curves
    chances = model.predict([{"a": x, "b": y} for x, y in curve]).probability
    np.testing.assert_allclose(chances, 0.5, atol=1e-6)


def test_generous_bounds_hide_no_crossing():
    random = np.random.default_rng(0)
    dose, age = random.uniform(0, 10, (2, 500))
    y = draw_outcomes(random, 2 - (dose - 5) ** 2 / 2)
    table = pl.DataFrame({"dose": dose, "age": age, "y": y})
    tight, wide = (logitserve.train(table, degree=2, bounds=b) for b in ({}, {"dose": (0, 1e5)}))
    needed = [model.explain({"dose": 1, "age": 5}).needed["dose"] for model in (tight, wide)]
    assert needed[1] == pytest.approx(needed[0])
    assert len(wide.boundary().curves) == 2


def test_the_score_needed_for_ninety_percent(models):
    model = models["admissions"]
    found = model.explain(SCORES, 0.9)
    assert round(found.needed["exam1"], 2) == 49.62
    typical = model.predict(SCORES | {"exam2": model.typical["exam2"]}).probability
    assert found.effects["exam2"] == pytest.approx(found.probability - typical)
    assert model.explain({"exam1": 0, "exam2": 0}, 0.9).needed == {"exam1": None, "exam2": None}


@given(st.floats(-2.5, 2.5), st.floats(-1, 1), thresholds)
def test_needed_values_reach_the_threshold_and_none_is_nearer(models, a, b, threshold):
    model, inputs = models["wells"], {"a": a, "b": b}
    found = model.explain(inputs, threshold)
    for item in model.artifact.inputs:
        value, grid = found.needed[item.name], np.linspace(*item.span, 300)
        reaching = grid[
            model.predict([inputs | {item.name: x} for x in grid]).probability >= threshold
        ]
        if value is None:
            assert not len(reaching)
            continue
        assert model.predict(inputs | {item.name: value}).probability >= threshold
        if not found.reached:
            assert (
                abs(reaching - inputs[item.name]) >= abs(value - inputs[item.name]) - 1e-6
            ).all()


def test_an_input_that_is_not_given(models):
    inputs = {"gpa": 3.2, "region": "East"}
    found = models["college"].explain(inputs, 0.6)
    assert list(found.effects) == ["gpa", "sat", "region"]
    answer = models["college"].predict(inputs | {"sat": found.needed["sat"]})
    assert answer.probability == pytest.approx(0.6)
