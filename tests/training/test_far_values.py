"""Values far from the rest of their column: shared codes, scattered strays and huge cells."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

import logitserve
from logitserve import LogitserveError
from logitserve.training.columns.far_values import find_far_values
from tests.support import draw_outcomes

ORDINARY = {
    "body weight": lambda random, n: random.gamma(18, 4.2, n).round(1),
    "income": lambda random, n: random.lognormal(10.5, 0.9, n).round(-2),
    "wealth": lambda random, n: random.lognormal(10, 2, n).round(),
    "many zeros": lambda random, n: random.lognormal(8, 1.2, n) * (random.random(n) < 0.15),
    "small counts": lambda random, n: random.poisson(0.5, n),
    "clumped counts": lambda random, n: random.negative_binomial(0.3, 0.1, n),
    "Pareto": lambda random, n: random.pareto(1.2, n),
    "Student's t": lambda random, n: random.standard_t(2, n),
    "Cauchy": lambda random, n: random.standard_cauchy(n),
    "town sizes": lambda random, n: random.choice(random.lognormal(10, 1.5, 40).round(), n),
}


def applicants(rows=400, seed=0):
    random = np.random.default_rng(seed)
    gpa, sat = random.uniform(2, 4, rows).round(2), random.integers(90, 161, rows) * 10.0
    answer = random.integers(1, 6, rows).astype(float)
    y = draw_outcomes(random, 1.5 * (gpa - 3) + (sat - 1250) / 200 + (answer - 3) / 3)
    return pd.DataFrame({"gpa": gpa, "sat": sat, "answer": answer, "y": y})


def with_cells(table, name, values, first=0):
    table = table.copy()
    table.loc[first : first + len(values) - 1, name] = values
    return table


def codes_of(model):
    return {item.name: item.codes for item in model.artifact.inputs if item.codes}


@pytest.mark.parametrize(
    ("name", "codes", "each"),
    [
        ("gpa", [-99], 16),
        ("gpa", [-1], 10),
        ("gpa", [0], 40),
        ("gpa", [999], 300),
        ("gpa", [-99, -98, 99], 100),
        ("sat", [0], 30),
        ("sat", [9999], 30),
        ("answer", [9], 20),
        ("answer", [97, 98, 99], 15),
    ],
)
def test_a_shared_far_value_gets_its_own_term(name, codes, each):
    table = with_cells(applicants(), name, np.repeat(codes, each))
    model = logitserve.train(table)
    assert codes_of(model) == {name: codes}
    assert f'"{name}" is {codes[0]} in {each} rows' in model.notices[0]
    X = table.drop(columns="y").replace({name: dict.fromkeys(codes, 0)})
    X = X.assign(**{f"is {x}": 1.0 * (table[name] == x) for x in codes})
    theirs = sm.Logit(table["y"], sm.add_constant(X)).fit(disp=0, tol=1e-12)
    assert model.theta[name] == pytest.approx(theirs.params[name])
    np.testing.assert_allclose(model.predict(table).probability, theirs.predict(), rtol=1e-6)


def test_codes_in_the_same_rows_of_several_columns_beside_gaps():
    table = with_cells(with_cells(applicants(), "gpa", [-99] * 30), "sat", [-99] * 30)
    model = logitserve.train(with_cells(table, "sat", [np.nan] * 20, first=50))
    assert codes_of(model) == {"gpa": [-99], "sat": [-99]}
    assert model.theta["gpa"] == pytest.approx(logitserve.train(table[30:]).theta["gpa"], abs=0.05)


@pytest.mark.parametrize("options", [{}, {"gaps": {"gpa": ["-99.9"]}}])
def test_a_code_sent_in_single_precision(options):
    table = with_cells(applicants(), "gpa", [-99.9] * 30)
    model, rows = logitserve.train(table, **options), table.drop(columns="y")[:40]
    single = {name: column.to_numpy(np.float32) for name, column in rows.items()}
    assert model.predict(single).probability == pytest.approx(model.predict(rows).probability, 1e-5)


def test_a_rare_code_in_a_large_table():
    table = with_cells(applicants(30_000), "gpa", [-1] * 12, first=1)
    assert codes_of(logitserve.train(table)) == {"gpa": [-1]}


def test_counts_stand_for_people_and_weights_do_not():
    table = with_cells(applicants(), "gpa", [-99] * 4).assign(n=[5] * 4 + [1] * 396)
    expanded = table.loc[table.index.repeat(table["n"])].drop(columns="n")
    assert logitserve.train(table, counts="n").theta == pytest.approx(
        logitserve.train(expanded).theta
    )
    with pytest.raises(LogitserveError, match="--gaps gpa=-99"):
        logitserve.train(table, weights="n")


@given(
    st.integers(0, 10**6),
    st.sampled_from([60, 500, 9000]),
    st.sampled_from([(1e6, 0), (1e-6, 0), (1, 1e9), (-1.8, 32)]),
    st.sampled_from(["gpa", "sat", "answer"]),
)
def test_order_units_and_grouping_change_nothing(seed, rows, units, name):
    random = np.random.default_rng(seed)
    values = applicants(rows, seed)[name].to_numpy(copy=True)
    values[: random.integers(25)] = random.choice([-99, -1, 0, 9, 9999])
    values[25 : random.integers(20, 35)] *= random.choice([3, 25, 1000])
    found, order = find_far_values(values), random.permutation(rows)
    moved = find_far_values(values[order] * units[0] + units[1])
    assert moved.codes == sorted(code * units[0] + units[1] for code in found.codes)
    assert sorted(order[moved.strays.rows]) == list(found.strays.rows)
    distinct, counts = np.unique(values, return_counts=True)
    grouped = find_far_values(distinct, counts.astype(float))
    assert grouped.codes == found.codes
    assert set(distinct[grouped.strays.rows]) == set(values[found.strays.rows])


@pytest.mark.parametrize(("rows", "slips"), [(200, 2), (200, 16), (200, 60), (30_000, 2400)])
@pytest.mark.parametrize("sign", [1, -1])
def test_marks_on_another_scale_stop_training(train_rows, rows, slips, sign):
    table = applicants(rows)
    table = with_cells(table, "gpa", (25 * table["gpa"][5 : 5 + slips]).round().to_numpy(), first=5)
    table["gpa"] *= sign
    lines = [list(table), *table.to_numpy()]
    low, high = table["gpa"].min(), table["gpa"].max()
    with pytest.raises(LogitserveError, match=f'"gpa": {slips:,} cells.* lines 7, 8') as stop:
        train_rows(lines)
    assert f"--bounds gpa={low:g}:{high:g}" in str(stop.value)
    theirs = sm.Logit(table["y"], sm.add_constant(table.drop(columns="y"))).fit(disp=0)
    model = train_rows(lines, bounds={"gpa": (low, high)})
    assert model.artifact.theta == pytest.approx(list(theirs.params))


@pytest.mark.parametrize("huge", [1e14, -1e14, 1e30, 1e200])
@pytest.mark.parametrize("outcome", [0, 1])
@pytest.mark.parametrize("columns", [["gpa"], ["gpa", "sat"]])
def test_a_huge_cell_is_named(huge, outcome, columns):
    table = applicants()
    table.loc[7, [*columns, "y"]] = [huge] * len(columns) + [outcome]
    for options in ({}, {"bounds": {"gpa": (None, None)}}, {"degree": 2}):
        with pytest.raises(LogitserveError, match=r'row \d, column "gpa".*decides the fit'):
            logitserve.train(table, **options)
    with pytest.raises(LogitserveError, match=r"X\[7, 0\] is"):
        logitserve.fit(table.drop(columns="y"), table["y"])


@pytest.mark.parametrize("size", [1e3, 1e5, 1e7, 1e8, 1e9, 1e10, 1e11])
@pytest.mark.parametrize("columns", [["gpa"], ["gpa", "answer"]])
def test_a_far_cell_on_its_own_side_leaves_the_fit_alone_or_is_named(size, columns):
    table = applicants(3000)
    expected = logitserve.train(table.drop(index=7)).artifact.theta
    table.loc[7, [*columns, "y"]] = [size] * len(columns) + [1]
    for fit in (
        lambda: logitserve.train(table).artifact.theta,
        lambda: list(logitserve.fit(table.drop(columns="y"), table["y"]).theta),
    ):
        try:
            found = fit()
        except LogitserveError as error:
            found = str(error)
        if isinstance(found, str):
            assert size > 1e5
            assert "the fit" in found
            assert "so far from" in found
        else:
            assert found == pytest.approx(expected, rel=1e-4)


def test_a_huge_cell_among_zeros():
    table = with_cells(applicants(), "gpa", [0] * 340 + [3e8])
    table["y"] = draw_outcomes(np.random.default_rng(1), (2 * table["gpa"] - 6).clip(-2, 2))
    table.loc[340, "y"] = 0
    with pytest.raises(LogitserveError, match=r"X\[340, 0\]"):
        logitserve.fit(table.drop(columns="y"), table["y"])
    with pytest.raises(LogitserveError, match='"300000000" is so far'):
        logitserve.train(table)


@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_columns_rarely_have_strays(kind):
    """Strays stop training only if they also decide the fit, so this is the most that could."""
    random = np.random.default_rng(0)
    columns = (ORDINARY[kind](random, rows) * 1.0 for rows in [50, 200, 1000, 5000] * 100)
    assert sum(len(find_far_values(values).strays.rows) > 0 for values in columns) <= 2
