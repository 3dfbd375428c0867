import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from logitserve import InputError
from logitserve.model.numerics import sigmoid
from tests.support import SCORES


@given(st.floats(allow_nan=False))
def test_sigmoid_is_exact_and_silent_everywhere(value):
    assert sigmoid(np.array([value]))[0] == pytest.approx(expit(value), rel=1e-14, abs=1e-300)


def test_every_form_of_input_gives_the_same_answers(models):
    rows = [{"gpa": 3.5, "sat": 1300, "region": "North"}, {"gpa": 3, "sat": None, "region": "Süd"}]
    columns = {name: [row[name] for row in rows] for name in ("region", "sat", "gpa")}
    model = models["college"]
    expected = [model.predict(row).lower for row in rows]
    assert model.predict(pd.DataFrame(columns).iloc[1]).lower == expected[1]
    frames = [pl.DataFrame(columns), pd.DataFrame(columns | {"other": [1, 2]})]
    for many in (rows, columns, *frames, frames[1].convert_dtypes()):
        answers = model.predict(many)
        assert answers.lower == pytest.approx(expected, rel=1e-12)
        assert [answer.lower for answer in answers] == [answers[0].lower, answers[-1].lower]


def test_answers_follow_from_the_reported_coefficients(models):
    model = models["college"]
    typical_sat = model.typical["sat"]
    x = np.array([1, 3.2, typical_sat, 1, 0, 1])
    assert list(model.theta) == [
        "intercept", "gpa", "sat", "sat[not given]", "region[North]", "region[Süd]"
    ]  # fmt: skip
    center, se = x @ model.artifact.theta, np.sqrt(x @ model.artifact.covariance @ x)
    answer = model.predict({"gpa": 3.2, "region": " SÜD "})
    expected = expit([center, center - 1.959963985 * se, center + 1.959963985 * se])
    assert [answer.probability, answer.lower, answer.upper] == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ({"exam1": True, "exam2": 85}, ("exam1", "must be a number", None)),
        ({"exam1": [45, True], "exam2": [85, 85]}, ("exam1", "must be a number", 1)),
        ({"exam1": [45, None], "exam2": [85, 85]}, ("exam1", "a value is required", 1)),
        ([SCORES, {"exam1": 101, "exam2": 85}], ("exam1", "must be between 0 and 100", 1)),
        (pd.DataFrame({"exam1": [45]}), ("exam2", "a value is required", None)),
    ],
)
def test_wrong_values_are_named(models, rows, problem):
    with pytest.raises(InputError) as caught:
        models["admissions"].predict(rows)
    assert caught.value.problems == [problem]


def test_a_batch_larger_than_a_block_keeps_its_order(models):
    scores = np.linspace(0, 100, 70_001)
    theta = models["admissions"].artifact.theta
    answers = models["admissions"].predict({"exam1": scores, "exam2": scores[::-1]})
    expected = expit(theta[0] + theta[1] * scores + theta[2] * scores[::-1])
    np.testing.assert_allclose(answers.probability, expected, rtol=1e-10)
