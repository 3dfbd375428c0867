"""Spellings of "not given": those that are built in, and those that --gaps adds."""

import pandas as pd
import pytest

import logitserve
from logitserve import InputError, LogitserveError
from tests.support import Server, applicants, cli, write_csv

HEADER, *BODY = ROWS = applicants()
for row in BODY[:40:2]:
    row[2] = ""
BODY[50][3] = ""


def marked(sat, region, admit=""):
    marks = ["", sat, region, admit]
    return [HEADER, *([x or mark for x, mark in zip(row, marks, strict=True)] for row in BODY)]


@pytest.mark.parametrize(
    ("marks", "gaps"),
    [
        ((".", " .", "."), None),
        (("-", "-", "-"), "-"),
        (("-99.0", "-99", "-99"), -99),
        (("Absent", "unknown", "9"), ["sat=absent", "Region=Unknown", "admit=9"]),
        (("0", "0", ""), {"sat": 0, "region": ["0", "other"]}),
    ],
)
def test_a_marker_gives_the_model_of_blanks(train_rows, marks, gaps):
    assert train_rows(marked(*marks), gaps=gaps).theta == pytest.approx(train_rows(ROWS).theta)


def test_an_unknown_marker_names_the_flag(train_rows):
    with pytest.raises(LogitserveError, match="--gaps sat=absent"):
        train_rows(marked("absent", ""))
    with pytest.raises(LogitserveError, match='no column "act", which --gaps names'):
        train_rows(ROWS, gaps="act=0")


@pytest.mark.parametrize("marker", ["absent", -99])
def test_the_artifact_keeps_the_markers(tmp_path, marker):
    table = write_csv(tmp_path / "t.csv", marked(marker, "unknown", "9"))
    blanks, path = write_csv(tmp_path / "blanks.csv", ROWS), tmp_path / "m.json"
    flags = ["--gaps", marker, "--gaps", "region=unknown", "--gaps", "admit=9"]
    assert cli("train", table, "--out", path, *flags).status == 0

    files = table, blanks
    scored = (cli("predict", file, "--model", path).rows() for file in files)
    ours, plain = ([row["probability"] for row in rows] for rows in scored)
    assert ours == plain
    assert all(ours)
    ours, plain = (cli("evaluate", x, "--model", path, "--by", "region", "--json") for x in files)
    for key in ("rows_left_out", "metrics", "groups"):
        assert ours.json()[key] == plain.json()[key]

    model, row = logitserve.load(path), {"gpa": 3.0, "sat": marker, "region": "Unknown"}
    expected = pytest.approx(model.predict({"gpa": 3}).probability)
    assert model.predict(row).probability == expected
    assert model.explain(row) == model.explain({"gpa": 3})
    for many in ([row], {name: [value] for name, value in row.items()}, pd.DataFrame([row])):
        assert model.predict(many)[0].probability == expected
    with pytest.raises(InputError, match="gpa: a value is required"):
        model.predict(row | {"gpa": marker})
    with Server(tmp_path, path) as server:
        assert server.post("/predict", json=row).json()["probability"] == expected
        [answer] = server.post("/predict/batch", json={"rows": [row]}).json()["predictions"]
        assert (answer["probability"], answer["warnings"]) == (expected, [])
        assert server.post("/predict", json=row | {"sat": "other"}).status_code == 422


def test_a_later_file_may_have_its_own_marker(artifacts, tmp_path):
    table = write_csv(tmp_path / "t.csv", [HEADER[:3], [3, "-", "East"], [3, "", "East"]])
    command = "predict", table, "--model", artifacts / "college.json"
    assert cli(*command).status == 3
    first, second = cli(*command, "--gaps", "-").rows()
    assert first == second | {"sat": "-"}
