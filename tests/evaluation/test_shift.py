import numpy as np
import polars as pl
import pytest

import logitserve
from logitserve import evaluate
from tests.evaluation.cohorts import draw


def total(model, cohort):
    return model.predict(cohort).probability.sum()


def test_a_small_but_certain_shift_is_listed_with_its_move(random):
    model = logitserve.train(draw(random, 20_000), target="y")
    cohort = draw(random, 20_000).with_columns(pl.col("x") + 0.1)
    [shift] = evaluate(cohort, model).shifted_inputs
    assert (shift.input, shift.measure, shift.large) == ("x", "mean", False)
    undone = cohort.with_columns(pl.col("x") - (shift.now - shift.training))
    assert shift.moves_total == pytest.approx(total(model, cohort) - total(model, undone), rel=0.01)


def test_the_moves_of_a_category_add_up(model, past):
    cohort = past.with_columns(kind=pl.lit("c"))
    shifts = evaluate(cohort, model).shifted_inputs
    assert [x.input for x in shifts] == ["kind"] * 3
    moved = total(model, cohort) - total(model, past)
    assert sum(x.moves_total for x in shifts) == pytest.approx(moved, rel=0.05)


def test_spread_gaps_and_far_values_are_noticed(past):
    def with_gaps(every):
        return past.with_columns(z=pl.when(pl.int_range(pl.len()) % every > 0).then("z"))

    model = logitserve.train(with_gaps(10), target="y")
    shifts = evaluate(with_gaps(2).with_columns(pl.col("x") * 3), model).shifted_inputs
    assert {(x.input, x.measure) for x in shifts} == {
        ("x", "standard deviation"),
        ("x", "share outside the training range"),
        ("z", "share not given"),
    }


def test_rows_that_are_not_evaluated_show_no_shift(past, random):
    undecided = draw(random, 600).with_columns(x=pl.col("x") + 3, kind=pl.lit("new"), y=None)
    table = pl.concat([past, undecided], how="vertical_relaxed")
    assert evaluate(table, logitserve.train(table, target="y")).shifted_inputs == []


@pytest.mark.parametrize("towns", [150, 200, 250])
def test_pooled_levels_show_no_shift(random, towns):
    """Many towns escape pooling by luck, and are smaller in the next cohort."""

    def cohort(count):
        names = [f"town {x}" for x in random.integers(0, towns, count)]
        return draw(random, count).with_columns(town=pl.Series(names))

    model = logitserve.train(cohort(2000), target="y", categorical=["town"])
    assert model.artifact.inputs[-1].pooled
    assert evaluate(cohort(4000), model).shifted_inputs == []
    shifts = evaluate(cohort(4000).with_columns(town=pl.lit("elsewhere")), model).shifted_inputs
    assert 'share of "(other)"' in [x.measure for x in shifts]


def test_a_code_shows_no_shift(random):
    def cohort(count):
        table = draw(random, count)
        return table.with_columns(x=np.where(random.random(count) < 0.1, -99, table["x"]))

    model = logitserve.train(cohort(1000), target="y")
    assert model.artifact.inputs[0].codes == [-99]
    assert evaluate(cohort(2000), model).shifted_inputs == []
