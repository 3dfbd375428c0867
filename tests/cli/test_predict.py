import csv

import openpyxl
import pytest

from tests.support import applicants, cli, write_csv


@pytest.fixture
def predict(artifacts, tmp_path):
    def run(rows, *args):
        table = write_csv(tmp_path / "new.csv", rows)
        return cli("predict", table, "--model", artifacts / "college.json", *args)

    return run


def test_columns_bind_by_name_and_every_cell_is_kept(predict, models):
    header = ["ID", "Region ", "SAT", "GPA", "note"]
    result = predict(
        [header, ["007", "north", "1300", "3.50", "a,b"], ["008", "East", "NA", "3", ""]]
    )
    first, second = result.rows()
    assert result.status == 0
    assert list(first.values())[:5] == ["007", "north", "1300", "3.50", "a,b"]
    assert list(first)[5:] == ["probability", "lower", "upper", "prediction", "note_2"]
    expected = models["college"].predict({"gpa": 3, "region": "East"})
    assert [float(second[key]) for key in ("probability", "lower", "upper")] == pytest.approx(
        [expected.probability, expected.lower, expected.upper]
    )


def test_rows_that_cannot_be_scored_say_why(predict):
    rows = applicants(1000)
    clean = predict(rows).rows()
    rows[3][2], rows[5][0], rows[7][0], rows[9][0], rows[11][1] = "Mars", "3..6", "", "9", "2000"
    rows[13] = rows[13][1:]
    result = predict([*rows, ["Total", "", "", "500"]])
    scored = result.rows()
    assert result.status == 3
    assert 'line 4 ("Mars")' in result.err
    notes = {
        2: "must be one of",
        4: "not a number",
        6: "required",
        8: "between 0 and 4",
        12: "3 cells",
    }
    for row, note in (notes | {1000: "a totals row"}).items():
        assert note in scored[row]["note"]
        assert scored[row]["probability"] == scored[row]["prediction"] == ""
    assert "outside the training range" in scored[10]["note"]
    untouched = [row for row in range(1000) if row not in {*notes, 10}]
    assert [scored[row] for row in untouched] == [clean[row] for row in untouched]


@pytest.mark.parametrize(
    ("place", "row", "status"),
    [
        (0, ["Ann", "pending", "waiting", "Mars"], 3),
        (0, ["Total", 3, 1200, "East"], 0),
        (4, ["Max", 3.5, 1200, "East"], 0),
        (4, ["Cy Young", "", "", ""], 3),
    ],
)
def test_an_applicant_is_not_taken_for_units_or_a_footer(predict, place, row, status):
    rows = [[name, 3.5, 1200, "East"] for name in "ABCD"]
    rows.insert(place, row)
    result = predict([["name", "gpa", "sat", "region"], *rows])
    assert (result.status, len(result.rows())) == (status, 5)
    assert bool(result.rows()[place]["probability"]) == (status == 0)


def test_a_missing_column_stops_it_even_if_the_input_is_optional(predict):
    result = predict([["gpa", "sat score", "region"], [3, 1200, "East"]])
    assert (result.status, result.out) == (1, "")
    assert 'no column "sat"' in result.err


FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"]
RISKY = [
    ["gpa", "sat", "region", "=who", "change"],
    *([3, 1200, "East", x, -1.5] for x in FORMULAS),
]


def test_no_cell_runs_as_a_formula(predict):
    rows = predict(RISKY).rows()
    assert [row["'=who"] for row in rows] == [f"'{text}" for text in FORMULAS]
    assert {row["change"] for row in rows} == {"-1.5"}


def test_other_output_formats(predict, tmp_path):
    assert predict(RISKY, "--out", tmp_path / "o.xlsx").status == 0
    header, first, *_ = openpyxl.load_workbook(tmp_path / "o.xlsx").active.rows
    assert [(cell.value, cell.data_type) for cell in (header[3], *first[3:5])] == [
        ("=who", "s"), ("=1+1", "s"), (-1.5, "n")
    ]  # fmt: skip
    assert predict(RISKY, "--out", tmp_path / "o.tsv").status == 0
    with (tmp_path / "o.tsv").open() as stream:
        row = next(csv.DictReader(stream, delimiter="\t"))
    assert float(row["probability"]) == pytest.approx(first[5].value)


def test_the_input_is_never_overwritten(predict, tmp_path):
    (tmp_path / "link.csv").symlink_to(tmp_path / "new.csv")
    for out in ("new.csv", "link.csv", "sub/../new.csv"):
        result = predict(applicants(), "--out", tmp_path / out)
        assert (result.status, "would overwrite" in result.err) == (1, True)
        assert "probability" not in (tmp_path / "new.csv").read_text("utf-8")
