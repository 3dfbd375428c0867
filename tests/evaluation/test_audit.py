import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import logitserve
from logitserve import LogitserveError, evaluate
from tests.evaluation.cohorts import as_counts, as_trials, draw, said
from tests.support import assert_alike, cli


@pytest.fixture
def text(tmp_path):
    def run(cohort, model, *args):
        cohort.write_csv(tmp_path / "t.csv")
        model.save(tmp_path / "m.json")
        return cli("evaluate", tmp_path / "t.csv", "--model", tmp_path / "m.json", *args).out

    return run


def test_groups_that_were_treated_differently_are_found(model, random):
    teams = {"even": -1, "favoured": 0, "slighted": -2}
    cohort = pl.concat(draw(random, 400, x).with_columns(team=pl.lit(n)) for n, x in teams.items())
    alone, both = (evaluate(cohort, model, by=by) for by in ("team", ["team", "kind"]))
    assert [x.verdict for x in both.groups.shown] == ["as_expected", "more", "fewer"]
    assert both.groups.shown[0].upper > alone.groups.shown[0].upper
    assert [(x.by, x.is_input) for x in both.all_groups] == [("team", False), ("kind", True)]
    assert said(both, '"kind" is an input')
    assert not said(alone, "by construction")


def test_unscored_rows_are_counted_by_group(model, random):
    cohort = draw(random, 100).with_columns(team=pl.Series(["lost"] * 12 + ["kept"] * 88))
    cohort[list(range(15)), "kind"] = "new"
    found = evaluate(cohort, model, by="team")
    assert [(x.group, x.rows, x.unscored) for x in found.groups.shown] == [("kept", 85, 3)]
    assert found.groups.hidden_unscored == 12
    assert said(found, '"lost" of "team" is not audited')
    assert [(x.measure, x.now) for x in found.shifted_inputs] == [("share of new levels", 0.15)]


def test_a_rate_from_a_handful_is_printed_as_a_count(model, text):
    cohort = pl.DataFrame({"x": [-3.0] * 40, "z": 0, "kind": "a", "y": [1] * 3 + [0] * 37})
    assert "3 of 3" in text(cohort, model, "--by", "kind")


def test_the_training_rows_are_recognised_in_any_form(model, past, text):
    found = evaluate(pd.DataFrame(past.reverse().to_dict(as_series=False)), model)
    assert found.is_training_data
    assert said(found, "training file")
    assert "match by construction" in text(past, model)
    assert not evaluate(past[1:], model).is_training_data


def test_the_training_file_is_recognised_when_training_left_out_more(past, tmp_path):
    people = past.with_row_index("id")
    pl.concat([people, people[:100]]).write_csv(file := tmp_path / "t.csv")
    model = logitserve.train(file, target="y")
    assert model.artifact.metrics.rows == len(past)
    assert evaluate(file, model).is_training_data
    people[:100].write_csv(file)
    assert not evaluate(file, model).is_training_data


def test_the_notices_of_training_are_repeated(past):
    model = logitserve.train(past.with_columns(year=2024), target="y")
    assert model.notices
    assert all(said(evaluate(past[:50], model), notice) for notice in model.notices)


def test_blank_outcomes_are_refused_even_where_blank_means_no(past):
    ticked = past.with_columns(y=pl.when(pl.col("y") == 1).then(pl.lit("Admit")))
    model = logitserve.train(ticked, target="y", positive="Admit", negative="")
    with pytest.raises(LogitserveError, match="logitserve forecast"):
        evaluate(ticked.filter(pl.col("y").is_null()), model)


def test_two_models_are_compared_on_the_rows_that_both_score(model, past, random, text, tmp_path):
    simple, cohort = logitserve.train(past, target="y", features=["z"]), draw(random, 800)
    cohort[list(range(20)), "kind"] = "new"
    y = cohort["y"][20:].to_numpy()
    losses = [
        -stats.bernoulli.logpmf(y, x.predict(cohort[20:]).probability) for x in (simple, model)
    ]
    low, high = stats.norm.interval(0.95, (gap := losses[0] - losses[1]).mean(), stats.sem(gap))
    found = evaluate(cohort, simple, against=model)
    against = found.against
    assert (found.rows, against.rows, against.verdict) == (800, 780, "worse")
    assert [against.difference, against.lower, against.upper] == pytest.approx(
        [gap.mean(), low, high]
    )
    assert said(found, "cannot score 20")
    assert evaluate(cohort, model, against=model).against.verdict == "unclear"
    assert said(evaluate(past, simple, against=model), "flatters it")
    simple.save(tmp_path / "simple.json")
    assert "m predicts better" in text(cohort, model, "--against", tmp_path / "simple.json")
    with pytest.raises(LogitserveError, match="same --target and --positive"):
        evaluate(cohort, model, against=logitserve.train(past, target="y", positive=0))


@pytest.mark.parametrize(("flag", "condense"), [("counts", as_counts), ("trials", as_trials)])
def test_counts_give_the_figures_of_their_expanded_rows(past, random, flag, condense):
    model = logitserve.train(condense(past), target="y", **{flag: "n"})
    other = logitserve.train(past, target="y", features=["x"])
    cohort = draw(random, 3000).with_columns(pl.col("x").round() + 1, pl.col("z").round())
    cohort = cohort.with_columns(team=random.integers(0, 2, 3000))
    cohort[list(range(30)), "kind"] = "new"
    short, long = (evaluate(x, model, by="team", against=other) for x in (condense(cohort), cohort))
    keys = {"rows", "totals", "metrics", "groups", "shifted_inputs", "against"}
    assert short.shifted_inputs
    assert_alike(short.model_dump(include=keys), long.model_dump(include=keys))
    assert said(short, 'in "n", as in training')
    assert said(long, "has no such column")
    assert evaluate(condense(past), model).is_training_data


def test_numbers_of_yeses_need_their_trials(past):
    table = as_trials(past.drop("z"))
    with pytest.raises(LogitserveError, match='no column "n"'):
        evaluate(table.drop("n"), logitserve.train(table, target="y", trials="n"))


def test_sampling_weights_undo_a_sample_of_the_negatives(random):
    def sample(count):
        kept = draw(random, count).filter((pl.col("y") == 1) | (random.random(count) < 0.25))
        return kept.with_columns(w=4.0 - 3 * pl.col("y"))

    model, cohort = logitserve.train(sample(4000), target="y", weights="w"), sample(3000)
    found, weights = evaluate(cohort, model, by="kind"), cohort["w"].to_numpy()
    weights = weights / weights.mean()
    assert found.totals.actual == pytest.approx(weights @ cohort["y"].to_numpy())
    assert found.totals.expected == pytest.approx(weights @ model.predict(cohort).probability)
    assert (found.totals.verdict, found.shifted_inputs) == ("as_expected", [])
    scaled = evaluate(cohort.with_columns(pl.col("w") * 1000), model, by="kind")
    assert_alike(scaled.model_dump(), found.model_dump())
    assert evaluate(cohort.drop("w"), model).totals.verdict == "more"
    assert said(model.forecast(cohort), "are not used")


def test_python_callers_get_plain_refusals(model, past):
    with pytest.raises(LogitserveError, match="table first"):
        evaluate(model, past)
    with pytest.raises(LogitserveError, match='Did you mean "against"'):
        evaluate(past, model, agains=model)
    assert np.isfinite(evaluate(past[:1], model, by="kind").totals.upper)


def test_the_outcome_is_no_group(model, random):
    with pytest.raises(LogitserveError, match='"y" is the outcome'):
        evaluate(draw(random, 100), model, by=["kind", "Y"])


@pytest.mark.parametrize("lost", [pl.col("y") == 0, pl.lit(True)])
def test_a_group_whose_outcomes_are_blank_is_named(model, random, lost):
    cohort = draw(random, 400).with_columns(team=pl.Series(["early", "late"] * 200))
    assert not said(evaluate(cohort, model, by="team"), "no outcome")
    cohort = cohort.with_columns(y=pl.when(~(lost & (pl.col("team") == "late"))).then("y"))
    assert said(evaluate(cohort, model, by="team"), 'of the rows of "late" have no outcome')


@pytest.mark.parametrize("kept", [0, 1])
def test_blanks_beside_a_single_outcome_are_doubted(model, random, kept):
    cohort, chosen = draw(random, 200), pl.col("y") == kept
    found = evaluate(cohort.with_columns(y=pl.when(chosen).then("y")), model)
    assert said(found, f'is "{kept}". If a blank means "{1 - kept}"')
    assert not said(evaluate(cohort.filter(chosen), model), "If a blank means")


def test_an_outcome_under_a_new_name_is_doubted(model, random):
    cohort = draw(random, 200).with_columns(pl.col("y").cast(pl.String).replace("1", "Accepted"))
    assert said(evaluate(cohort, model), 'is "0". If another label means "1"')
    assert not said(evaluate(cohort.filter(y="0"), model), "If another label")


def test_a_cohort_with_no_outcome_column_is_sent_to_forecast(model, random):
    with pytest.raises(LogitserveError, match=r'(?s)no column "y".*logitserve forecast'):
        evaluate(draw(random, 50).drop("y"), model)
