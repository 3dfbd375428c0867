import re
import shutil

import numpy as np
import pytest

from logitserve import sample
from tests.report.pages import evaluation_report, report
from tests.support import ROOT, SCRIPT, applicants, cli, draw_outcomes, write_csv

BOUNDARY = "Training rows and the decision boundary"


def test_the_training_report_is_whole_and_self_contained(tmp_path):
    page = report(tmp_path, "--l2", "1")
    for part in (
        "decision boundary", "sigmoid", "Cost history", "ROC", "Calibration", "Odds ratios",
        "Confusion matrix", "Per class", "lambda 0.01", "lambda 100", "shows training rows",
        "biases",
    ):  # fmt: skip
        assert part in page.text
    assert len(page.figures) == 7
    assert all(link.startswith(("#", "data:")) for link in page.links)


def test_a_report_changes_no_fit(tmp_path):
    flags = "--degree", 10, "--l2", 1
    page = report(tmp_path, *flags)
    assert cli("train", *flags, "--out", tmp_path / "bare.json").status == 0
    assert (tmp_path / "m.json").read_bytes() == (tmp_path / "bare.json").read_bytes()
    assert {BOUNDARY, "The effect of exam1"} <= page.figures.keys()


def test_names_stay_text(tmp_path):
    rows = [[SCRIPT, "$x_1$", "_日本語", "$\\bad{$"], *applicants()[1:]]
    table = write_csv(
        tmp_path / "t.csv", [[c.replace("North", '"></svg><b>') for c in r] for r in rows]
    )
    trained = report(tmp_path, table, "--interact", f"{SCRIPT}:_日本語")
    evaluated = evaluation_report(tmp_path, table, "--by", "_日本語")
    assert {SCRIPT, "$x_1$", "$\\bad{$ = 1"} <= set(trained.figures[BOUNDARY])
    assert '_日本語: "></svg><b>' in trained.figures[f"{SCRIPT} with _日本語"]
    assert '"></svg><b>' in [row[0] for row in evaluated.tables["Groups by _日本語"]]
    assert "Shifted inputs" in evaluated.text
    assert not {"script", "b"} & {*trained.tags, *evaluated.tags}


@pytest.mark.parametrize("features", ["gpa", "region", "sat,region"])
def test_any_model_has_a_report(tmp_path, features):
    page = report(tmp_path, write_csv(tmp_path / "t.csv", applicants()), "--features", features)
    assert (BOUNDARY in page.figures) == (features != "region")


def test_a_large_table_is_drawn_as_a_density(tmp_path):
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 60_000))
    rows = zip(a, b, draw_outcomes(random, a - b), strict=True)
    page = report(tmp_path, write_csv(tmp_path / "t.csv", [["a", "b", "y"], *rows]))
    assert "density" in page.figures[BOUNDARY][-1]
    assert page.path.stat().st_size < 300_000


def test_rows_that_cannot_be_drawn_are_counted(tmp_path):
    rows = applicants()
    caption = report(tmp_path, write_csv(tmp_path / "t.csv", rows)).figures[BOUNDARY][-1]
    gaps = sum(not row[1] for row in rows)
    assert f"Not drawn: {gaps} of the rows, with no value for sat" in caption


def test_the_confusion_matrix_has_the_labels(tmp_path):
    rows = [[*row[:3], {"0": "Deny", "1": "Admit"}.get(row[3], "decision")] for row in applicants()]
    for table, labels in ((applicants(), ("0", "1")), (rows, ("Deny", "Admit"))):
        path, cells = write_csv(tmp_path / "t.csv", table), []
        for positive in labels:
            page = report(tmp_path, path, "--positive", positive)
            (_, *columns), *lines = next(v for k, v in page.tables.items() if "Confusion" in k)
            cells.append({(x[0], y): n for x in lines for y, n in zip(columns, x[1:], strict=True)})
            printed = cli("train", path, "--positive", positive, "--out", tmp_path / "m.json").out
            assert re.search(rf"actual +{columns[0]} +predicted {positive}\n", printed)
        assert cells[0] == cells[1]
        assert (f"{table[0][3]} = {labels[0]}", f"predicted {labels[1]}") in cells[0]


def test_odds_ratios_can_be_compared_whatever_the_units(tmp_path):
    head, *rows = applicants()
    found = []
    for unit in (1, 1e5, 1e12):
        scaled = [[float(row[0]) * unit, *row[1:]] for row in rows]
        page = report(tmp_path, write_csv(tmp_path / "t.csv", [head, *scaled]))
        found.append(page.tables["Odds ratios"][1][2:4])
        *_, ratio, interval = page.tables["Coefficients"][2]
        assert len({"1", ratio, *interval.split(" to ")}) == 4
    assert found[0] == found[1] == found[2]
    quartiles = np.quantile([float(row[0]) for row in rows], [0.25, 0.75])
    slope = float(page.tables["Coefficients"][2][1]) * 1e12
    assert float(found[0][0]) == pytest.approx(np.exp(slope * np.ptp(quartiles)), rel=0.01)


def test_every_group_is_drawn(tmp_path):
    report(tmp_path, write_csv(tmp_path / "t.csv", applicants()))
    head, *rows = applicants(1200, seed=2)
    rows = [[*row, f"school {number % 60}"] for number, row in enumerate(rows)]
    later = write_csv(tmp_path / "later.csv", [[*head, "school"], *rows])
    assert (
        len(evaluation_report(tmp_path, later, "--by", "school").tables["Groups by school"]) == 61
    )
    audit = (tmp_path / "e.html").read_text("utf-8").partition("Groups by school")[2]
    assert audit.partition("</table>")[0].count("<circle") == 60


def test_a_format_1_model_has_an_evaluation_report(tmp_path):
    shutil.copy(ROOT / "tests/fixtures/format-1/sample.json", tmp_path / "m.json")
    page = evaluation_report(tmp_path, sample.TABLE)
    assert [row[0] for row in page.tables["Odds ratios"][1:]] == ["exam1", "exam2"]
    assert "the rows that it learned from" in page.text
