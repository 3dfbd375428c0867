"""Tables of counts, repeated rows, leaks and many levels, and one run naming every blocker."""

import itertools

import numpy as np
import pandas as pd
import pytest

import logitserve
from logitserve import LogitserveError
from tests.support import applicants, with_column


def counts_table(name):
    cells = itertools.product(["Arts", "Law", "Nursing"], "FM", [1, 0])
    counts = [160, 40, 120, 50, 30, 170, 20, 130, 90, 80, 25, 31]
    return pd.DataFrame(cells, columns=["program", "sex", "admit"]).assign(**{name: counts})


def from_outcome(name, value, count=300):
    rows = applicants(count)
    return with_column(name, lambda n: value(n, int(rows[n + 1][3])), rows)


@pytest.mark.parametrize("name", ["count", "Freq", "n", "number", "num_students", "Anzahl"])
def test_a_column_of_counts_stops_training(name):
    table = counts_table(name)
    with pytest.raises(LogitserveError, match=f"--counts {name}"):
        logitserve.train(table, target="admit")
    assert logitserve.train(table, target="admit", counts=name).artifact.metrics.rows == 946
    assert name in logitserve.train(table, target="admit", features=["sex", name]).theta
    assert name not in logitserve.train(table, target="admit", exclude=[name]).theta


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda table: table.drop(index=[1, 6]), {}),
        (lambda table: table[:4].drop(columns="program"), {}),
        (lambda table: table.assign(share=table["n"] / 946, row=range(12)), {}),
        (lambda table: table, {"features": ["program", "sex"]}),
    ],
)
def test_other_tables_of_counts(change, options):
    with pytest.raises(LogitserveError, match="--counts n"):
        logitserve.train(change(counts_table("n")), target="admit", **options)


def test_a_row_for_each_level_is_no_free_text():
    table = pd.DataFrame({"dept": list("ABCDEF"), "yes": [60, 37, 32, 26, 14, 5], "n": 90})
    model = logitserve.train(table, target="yes", trials="n")
    np.testing.assert_allclose(model.predict(table).probability, table["yes"] / 90)


@pytest.mark.parametrize("rows", [20, 60, 400])
def test_small_counts_of_people_are_inputs(rows):
    random = np.random.default_rng(rows)
    for name, _ in itertools.product(["count", "frequency", "visits"], range(5)):
        table = pd.DataFrame(random.integers(0, [2, 2, 3, 6], (rows, 4)), columns=[*"yab", name])
        assert name in logitserve.train(table, target="y").theta


@pytest.mark.parametrize(
    ("name", "values", "stops"),
    [
        ("sample_weight", lambda n: 200 + 37.5 * (n % 7), True),
        ("SurveyWgt", lambda n: 1 + n % 7, True),
        ("weight", lambda n: [0.5, 0.9, 1.6][n % 3], True),
        ("weight", lambda n: 55 + n % 47, False),
        ("birth weight", lambda n: 2.5 + n % 19 / 10, False),
    ],
)
def test_sampling_weights_are_not_body_weights(train_rows, name, values, stops):
    rows = with_column(name, values)
    if stops:
        with pytest.raises(LogitserveError, match=f"--weights {name}"):
            train_rows(rows)
    assert (name in train_rows(rows, weights=name if stops else None).theta) != stops


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("applicant_id", lambda n: 1000 + n),
        ("id_student", lambda n: 400_000 + 977 * (n % 270)),
        ("Serial No.", lambda n: n + 1),
        ("", lambda n: n),
        ("ref", lambda n: f"A{1000 + 3 * n}"),
        ("email", lambda n: f"p{n}@example.org"),
    ],
)
@pytest.mark.parametrize("again", [1, 40, 300, 600])
def test_rows_that_repeat_with_their_id_count_once(train_rows, name, values, again):
    rows = with_column(name, values)
    once, model = train_rows(rows), train_rows(rows + (rows[1:] * 2)[:again])
    assert model.terms == once.terms
    assert model.notices[0].startswith(f"Left out {again} row")
    assert "302" in model.notices[0]


def test_codes_keep_their_spelling_without_the_repeats(train_rows):
    rows = with_column("k", lambda n: ["1.1", "1.10", "2"][n % 3], with_column("id", int))
    model = train_rows(rows[:50] + rows[1:], categorical=["k"])
    assert model.theta == train_rows(rows, categorical=["k"]).theta


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", lambda random: random.integers(20_000, 20_400, 600)),
        ("zip", lambda random: random.integers(90_000, 91_500, 600)),
        ("school_id", lambda random: random.integers(100, 130, 600)),
        ("school_id", lambda random: random.integers(100, 1500, 600)),
        ("name", lambda random: [f"N{x}" for x in random.integers(0, 1500, 600)]),
        ("id", lambda _: [*range(400), *[None] * 200]),
    ],
)
def test_rows_that_merely_coincide_stay(name, values):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 2, (600, 2)), columns=["a", "y"])
    model = logitserve.train(table.assign(**{name: values(random)}), target="y")
    assert model.artifact.metrics.rows == 600


@pytest.mark.parametrize(
    "status",
    [
        lambda n, y: ["Enrolled", "Declined"][n % 2] if y else "Closed",
        lambda n, y: ["Enrolled", "Declined"][n % 2] if y else "",
        lambda n, y: f"{'RA'[y]}{n % 50}x",  # every level is pooled
        lambda n, y: ("Enrolled" if y else "Closed") if n > 8 else ["Withdrew", "Deferred"][y],
        lambda n, y: 1 + n % 2 if y else 0,
        lambda n, y: 2 * (n % 3) + y,
        lambda n, y: 1000 + n if y else -999,
    ],
)
def test_a_column_that_settles_every_row_stops_training(train_rows, status):
    with pytest.raises(LogitserveError, match="--exclude status"):
        train_rows(from_outcome("status", status), target="admit")


@pytest.mark.parametrize(
    "status",
    [
        lambda n, y: ["Enrolled", "Declined"][n % 2] if y and n > 5 else "Closed",
        lambda n, y: n % 3 + 3 * y,
    ],
)
def test_a_near_leak_and_a_cut_off_are_separation(train_rows, status):
    assert train_rows(from_outcome("status", status), target="admit").artifact.method == "shrunk"


def test_small_levels_with_one_outcome_by_chance_are_no_leak():
    towns = [f"T{n}x" for n in range(3)] + [f"U{n % 40}x" for n in range(117)] + ["V"] * 30
    table = pd.DataFrame({"town": towns, "y": [1] * 3 + [0] * 147})
    assert "town" in logitserve.train(table).typical


def test_the_limit_on_levels_comes_after_pooling(train_rows):
    rows = with_column("town", lambda n: f"T{n % 700 if n % 3 else n % 4}x", applicants(2400))
    assert len(train_rows(rows).artifact.inputs[-1].levels) == 5
    model = train_rows(rows, min_level=1)
    assert "town" not in model.typical
    assert 'Left out the column "town": it has 700 levels' in model.notices[0]


def test_one_run_names_every_blocker(train_rows):
    rows = from_outcome("letter", lambda _, y: "RA"[y])
    rows = with_column("paid", lambda n: "yes" * int(rows[n + 1][3]), rows)
    rows = with_column("income", lambda n: f"${n % 90}K", rows)
    rows = with_column("age", lambda n: "2O" if n == 5 else 18 + n % 30, rows)
    rows = with_column("mark", lambda n: 1e14 if n == 9 else n % 17, rows)
    rows = with_column("pweight", lambda n: 1 + n % 7, rows)
    rows = with_column("hours", lambda n: n % 13, rows)
    for row in rows[1:17]:
        row[0] = round(25 * float(row[0]))
    with pytest.raises(LogitserveError, match="8 things stop training") as stop:
        train_rows(rows, target="admit", bounds={"hours": (0, 10), "age": (0, 99)})
    for name in ("letter", "paid", "income", "age", "mark", "pweight", "hours", "gpa"):
        assert f'"{name}"' in str(stop.value)
    with pytest.raises(LogitserveError, match=r"(?s)--positive.*with a unit.*2O"):
        train_rows(rows, target="letter")


def test_hundreds_of_thin_levels_beside_a_near_leak():
    random = np.random.default_rng(0)
    y, levels = random.integers(0, 2, 3000), np.arange(3000) % 130
    table = pd.DataFrame({name: random.permutation(levels) for name in "abcd"})
    table = table.assign(score=5 * y + random.normal(0, 0.6, 3000), y=y)
    metrics = logitserve.train(table, target="y", categorical=list("abcd")).artifact.metrics
    assert metrics.out_of_sample_method.startswith("5-fold")
    assert metrics.out_of_sample.log_loss < 0.1
