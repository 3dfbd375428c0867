import polars as pl
import pytest

import logitserve
from tests.evaluation.cohorts import draw, said


@pytest.fixture
def cohort(random):
    return draw(random, 300).with_row_index("student_id", 7000)


@pytest.fixture
def fitted(cohort):
    return logitserve.train(cohort, target="y")


def test_rows_pasted_twice_count_once_as_in_training(cohort, fitted):
    pasted = pl.concat([cohort.head(80), cohort])
    [notice] = [x for x in logitserve.train(pasted, target="y").notices if "earlier row" in x]
    plan, check = fitted.forecast(pasted, seats=50), logitserve.evaluate(pasted, fitted)
    assert plan.seats == fitted.forecast(cohort, seats=50).seats
    assert check.totals == logitserve.evaluate(cohort, fitted).totals
    assert check.is_training_data
    for found in (plan, check):
        assert (found.rows, found.rows_read) == (300, 380)
        assert notice in found.notices


def test_without_an_id_rows_that_are_alike_all_count(cohort, fitted):
    twice = pl.concat([cohort, cohort]).drop("student_id")
    assert fitted.forecast(twice).rows == logitserve.evaluate(twice, fitted).rows == 600


def test_a_damaged_row_after_repeats_is_the_one_left_out(cohort, fitted, tmp_path):
    lines = pl.concat([cohort.head(80), cohort]).write_csv().splitlines()
    lines[200] += ",stray,cells"
    (file := tmp_path / "t.csv").write_text("\n".join(lines))
    found = fitted.forecast(file)
    assert (found.rows, found.unscored) == (299, 1)
    assert said(found, "first on line 201")
