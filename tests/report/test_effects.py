"""Curves, pairs and people: what is drawn is what the model and the table say."""

from collections import Counter

import numpy as np
import pytest

import logitserve
from logitserve.report import drawing
from logitserve.report.words import percent
from tests.report.pages import report
from tests.support import applicants, draw_outcomes, write_csv


@pytest.fixture
def drawn(monkeypatch):
    """Every figure that the report makes, in order."""
    figures, make = [], drawing.Figure
    monkeypatch.setattr(drawing, "Figure", lambda **x: figures.append(make(**x)) or figures[-1])
    return figures


def figure_of(drawn, x_limits_hold, panels):
    return next(
        figure
        for figure in drawn
        if len(figure.axes) == panels and figure.axes[0].get_xlim()[1] > x_limits_hold
    )


def test_a_curve_and_its_band_are_the_models_own(tmp_path, drawn):
    random = np.random.default_rng(0)
    age, other = random.uniform(200, 600, 2000).round(), random.normal(size=2000)
    given = random.random(2000) > 0.1
    y = draw_outcomes(random, np.where(given, 1 - ((age - 400) / 90) ** 2, 1) + other)
    rows = zip(np.where(given, age.astype(str), ""), other, y, strict=True)
    page = report(tmp_path, write_csv(tmp_path / "t.csv", [["age", "z", "y"], *rows]), "--flexible")
    assert "The effect of age" in page.figures and "age[at" not in page.text

    model = logitserve.load(tmp_path / "m.json")
    line, gap = figure_of(drawn, 500, panels=2).axes
    x, chances = line.lines[0].get_data()
    theirs = model.predict([model.typical | {"age": float(value)} for value in x])
    assert chances == pytest.approx(theirs.probability)
    band = line.collections[0].get_paths()[0].vertices[:, 1]
    assert set(band.round(9)) == set(np.append(theirs.lower, theirs.upper).round(9))
    missing = model.predict(model.typical | {"age": None})
    assert gap.lines[0].get_ydata() == pytest.approx([missing.probability])


def test_a_pair_has_a_line_for_each_level(tmp_path, drawn):
    head, *rows = applicants(600)
    for number, row in enumerate(rows[:30]):
        row[2] = f"Island {number % 10}"
    table = write_csv(tmp_path / "t.csv", [head, *rows])
    page = report(tmp_path, table, "--interact", "region:sat", "--interact", "gpa:sat")
    levels = ["East", "North", "Süd", "(other)"]
    assert page.figures["sat with region"][:4] == [f"region: {level}" for level in levels]
    assert "sat: not given" in page.figures["gpa with sat"]

    model = logitserve.load(tmp_path / "m.json")
    for level, line in zip(levels, figure_of(drawn, 1500, panels=2).axes[0].lines, strict=True):
        cases = [model.typical | {"region": level, "sat": float(x)} for x in line.get_xdata()]
        assert line.get_ydata() == pytest.approx(model.predict(cases).probability)


def test_many_levels_make_a_map(tmp_path):
    head, *rows = applicants(3000)
    rows = [[f"school {number % 50}", *row] for number, row in enumerate(rows)]
    table = write_csv(tmp_path / "t.csv", [["school", *head], *rows])
    page = report(tmp_path, table, "--interact", "school:region", "--interact", "sat:school")
    model = logitserve.load(tmp_path / "m.json")
    for other in ("region", "sat"):
        (_, *columns), *lines = page.tables[f"school with {other}"]
        values = [name.partition(": ")[2] for name in columns]
        if other == "sat":
            assert values.pop() == "not given"
            values = [*map(float, values), None]
        for school, *cells in lines:
            cases = [model.typical | {"school": school, other: value} for value in values]
            assert cells == [percent(p) for p in model.predict(cases).probability]
    assert "the 40 commonest of the 50 levels of school" in page.text


def marks(figures):
    """The dots and piles of the plots that show people."""
    found = []
    for axes in (figure.axes[0] for figure in figures):
        found += [pile.get_data().values for pile in axes.patches]
        for dots in (x for x in axes.collections if hasattr(x, "get_sizes")):
            if len(dots.get_offsets()) > 1:
                found += [dots.get_offsets().data, dots.get_sizes(), dots.get_facecolors()]
    return np.concatenate([np.ravel(x) for x in found])


def test_counts_trials_and_weights_are_drawn_as_people(tmp_path, drawn):
    random = np.random.default_rng(3)
    a, b = random.binomial(9, 0.4, (2, 1500))
    y = draw_outcomes(random, (a - b) / 2)
    people = list(zip(a.tolist(), b.tolist(), y.tolist(), strict=True))
    counts, trials = Counter(people), Counter(row[:2] for row in people)
    counted = [["a", "b", "y", "n"], *([*row, n] for row, n in counts.items())]
    tried = [["a", "b", "y", "n"], *([*x, counts[*x, 1], n] for x, n in trials.items())]

    def draw(rows, *flags):
        drawn.clear()
        page = report(tmp_path, write_csv(tmp_path / "t.csv", rows), "--target", "y", *flags)
        return page, marks(drawn)

    expanded, expected = draw([["a", "b", "y"], *people])
    for rows, flag in ((counted, "--counts"), (tried, "--trials"), (counted, "--weights")):
        page, found = draw(rows, flag, "n")
        assert found == pytest.approx(expected, abs=1e-6)
        if flag != "--weights":
            assert "learned from 1,500 people" in page.text
            assert page.tables["What matters"] == expanded.tables["What matters"]


def test_a_code_is_drawn_apart_from_the_line(tmp_path, drawn):
    head, *rows = applicants(900)
    for row in rows[::8]:
        row[1] = "-9999"
    table = write_csv(tmp_path / "t.csv", [head, *rows])
    page = report(tmp_path, table, "--interact", "sat:region", "--interact", "gpa:sat")
    assert {"sat: -9999", "sat: not given"} <= set(page.figures["gpa with sat"])
    lacking = sum(row[1] in ("", "-9999") for row in rows)
    assert f"Not drawn: {lacking} of the rows, with no value for sat" in page.text

    model = logitserve.load(tmp_path / "m.json")
    line, apart = figure_of(drawn, 1500, panels=2).axes
    assert line.get_xlim()[0] > 800
    cases = [model.typical | {"region": "East", "sat": value} for value in (-9999, None)]
    assert apart.lines[0].get_ydata() == pytest.approx(model.predict(cases).probability)
