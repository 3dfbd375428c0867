import tracemalloc

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

import logitserve
from tests.evaluation.cohorts import as_counts, as_trials, draw, said
from tests.support import assert_alike, cli


def figures(total):
    return [total.expected, total.lower, total.upper]


def test_the_range_agrees_with_statsmodels(random):
    """With enough levels that the category is held as codes."""

    def with_towns(frame):
        towns = random.integers(0, 12, len(frame))
        design = np.column_stack([frame["x"], np.eye(12)[towns]])
        return frame.select("x", "y", town=pl.Series([f"t{x}" for x in towns])), design

    (past, before), (cohort, now) = with_towns(draw(random, 900)), with_towns(draw(random, 20_000))
    fit = sm.Logit(past["y"].to_numpy(), before).fit(disp=0)
    p = fit.predict(now)
    gradient = (p * (1 - p)) @ now
    margin = 1.959964 * np.sqrt(p @ (1 - p) + gradient @ fit.cov_params() @ gradient)
    model = logitserve.train(past, target="y")
    found = model.forecast(cohort)
    assert found.expected == pytest.approx(p.sum())
    assert found.upper - found.lower == pytest.approx(2 * margin)
    assert found.upper == pytest.approx(p.sum() + margin, abs=0.05)
    assert figures(logitserve.evaluate(cohort, model).totals) == pytest.approx(figures(found))


def test_every_way_in_gives_one_answer(server, models, artifacts, tmp_path):
    rows = [
        {"gpa": 2 + n / 20, "sat": None if n % 5 else 1200, "region": "East"} for n in range(40)
    ]
    model, frame = models["college"], pl.DataFrame(rows)
    frame.write_csv(file := tmp_path / "t.csv")
    expected = model.forecast(rows).model_dump()
    assert [(x["code"], x["rows"]) for x in expected["warnings"]] == [("outside_training_range", 4)]
    for found in [
        server.post("/models/college/forecast", json={"rows": rows}).json(),
        cli("forecast", file, "--model", artifacts / "college.json", "--json").json(),
        *(model.forecast(x).model_dump() for x in (frame, file, frame.to_dict(as_series=False))),
    ]:
        assert_alike({key: found[key] for key in expected}, expected)


def test_no_rows_and_wrong_rows(server, models):
    empty = server.post("/forecast", json={"rows": []}).json()
    assert [empty[key] for key in ("rows", "expected", "lower", "upper")] == [0, 0, 0, 0]
    rows = [{"exam1": 50, "exam2": 50}, {"exam1": 50, "exam2": 500}]
    assert server.post("/forecast", json={"rows": rows}).json()["errors"][0]["row"] == 1
    with pytest.raises(logitserve.InputError):
        models["admissions"].forecast(rows)


def test_groups_add_up_and_unscored_rows_are_counted(model, random, tmp_path):
    cohort = draw(random, 200).drop("y").with_columns(side=np.arange(200) % 2)
    cohort[list(range(3)), "kind"] = "new"
    found = model.forecast(cohort, by=["kind", "side", "Kind"])
    assert (found.rows, found.unscored, len(found.more_groups)) == (197, 3, 1)
    assert sum(x.expected for x in found.groups.shown) == pytest.approx(found.expected)
    assert [(x.rows, x.unscored) for x in found.groups.shown if x.group == "new"] == [(0, 3)]
    alone = model.forecast(cohort.filter(side=1))
    assert figures(found.more_groups[0].shown[1]) == pytest.approx(figures(alone))
    cohort.write_csv(tmp_path / "t.csv")
    model.save(tmp_path / "m.json")
    result = cli("forecast", tmp_path / "t.csv", "--model", tmp_path / "m.json", "--seats", 500)
    assert "not counting the 3 unscored" in result.out
    assert "does NOT fill the seats" in result.out
    assert 'line 2 ("new")' in result.err


@pytest.mark.parametrize("rank", [None, "merit"])
def test_seats_take_the_fewest_offers_from_the_top(model, random, rank):
    cohort = draw(random, 500).with_columns(x=random.normal(size=500), merit=random.random(500))
    chances = model.predict(cohort).probability
    ranks = cohort[rank].to_numpy() if rank else chances
    order = np.argsort(-ranks)
    offers = int((chances[order].cumsum() < 80).sum()) + 1
    plan = model.forecast(cohort, seats=80, rank=rank).seats
    assert (plan.offers, plan.cutoff) == (offers, pytest.approx(ranks[order][offers - 1]))
    assert figures(plan) == pytest.approx(figures(model.forecast(cohort[order[:offers]])))


def test_ties_draw_lots_whatever_the_order_of_the_rows(model, random):
    cohort = draw(random, 300).with_columns(tier=np.arange(300) % 3 * 10)
    one, other = (model.forecast(x, seats=60, rank="tier") for x in (cohort, cohort.reverse()))
    assert_alike(one.seats.model_dump(), other.seats.model_dump())
    assert (one.seats.cutoff, int(one.seats.expected)) == (10, 60)
    assert said(one, f"100 tie at the cut-off, and the offers take {one.seats.offers - 100} ")


def test_a_gap_in_the_rank_gets_no_offer_even_if_seats_stay_empty(model, random):
    cohort = draw(random, 50).with_columns(place=pl.Series([None] * 5 + list(range(1, 46))))
    found = model.forecast(cohort, seats=45, rank="place")
    assert (found.rows, found.seats.offers, found.seats.cutoff) == (50, 45, 1)
    assert figures(found.seats) == pytest.approx(figures(model.forecast(cohort[5:])))
    for words in ("5 rows with a gap", "cannot be filled", "If 1 is the best"):
        assert said(found, words)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"seats": 0}, "1 or more"),
        ({"seats": 2.5}, "whole number"),
        ({"rank": "x"}, "Give --seats"),
        ({"seats": 5, "rank": "kind"}, "--rank needs numbers"),
        ({"seats": 5, "rank": "blank"}, "blank in every row"),
        ({"by": "nothing"}, "which --by names"),
        ({"seat": 5}, 'Did you mean "seats"'),
    ],
)
def test_mistakes_are_named(model, past, options, words):
    with pytest.raises(logitserve.LogitserveError, match=words):
        model.forecast(past.with_columns(blank=pl.lit(None, pl.Float64)), **options)


@pytest.mark.parametrize(("flag", "condense"), [("counts", as_counts), ("trials", as_trials)])
def test_counts_give_the_forecast_of_their_expanded_rows(past, random, flag, condense):
    model = logitserve.train(condense(past), target="y", **{flag: "n"})
    cohort = draw(random, 3000).with_columns(pl.col("x", "z").round())
    short, long = (
        model.forecast(x.drop("y"), by="kind", seats=400, rank="x")
        for x in (condense(cohort), cohort)
    )
    keys = {"rows", "expected", "lower", "upper", "groups", "seats"}
    assert_alike(short.model_dump(include=keys), long.model_dump(include=keys))
    assert said(short, 'in "n", as in training')
    assert said(long, "has no such column")


def test_memory_grows_with_neither_terms_nor_groups(past, random):
    model = logitserve.train(past, target="y", degree=8, l2=1.0)
    cohort = draw(random, 200_000).with_columns(team=np.arange(200_000) % 400)
    tracemalloc.start()
    model.forecast(cohort, by="team")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(cohort) * len(model.terms) * 8 / 2
