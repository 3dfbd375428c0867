from html.parser import HTMLParser

import numpy as np
import pytest

from tests.support import SCRIPT, applicants, cli, draw_outcomes, write_csv


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text, self.pieces = [], [], "", []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data
        self.pieces.append(data.strip("↑→ "))


def report(folder, *args):
    result = cli("train", *args, "--out", folder / "m.json", "--report", folder / "r.html")
    assert result.status == 0, result.err
    return Page(folder / "r.html")


def test_the_training_report_is_whole_and_self_contained(tmp_path):
    page = report(tmp_path, "--l2", "1")
    for part in (
        "decision boundary", "sigmoid", "Cost history", "ROC", "Calibration", "Odds ratios",
        "Confusion matrix", "Per class", "lambda 0.01", "lambda 100", "shows training rows",
        "biases",
    ):  # fmt: skip
        assert part in page.text
    assert page.tags.count("figure") == 7
    assert all(link.startswith(("#", "data:")) for link in page.links)


def test_names_stay_text(tmp_path):
    rows = [[SCRIPT, "$x_1$", "_日本語", "$\\bad{$"], *applicants()[1:]]
    table = write_csv(
        tmp_path / "t.csv", [[c.replace("North", "</svg><b>") for c in r] for r in rows]
    )
    trained = report(tmp_path, table)
    args = "--model", tmp_path / "m.json", "--by", "_日本語", "--report", tmp_path / "e.html"
    assert cli("evaluate", table, *args).status == 0
    evaluated = Page(tmp_path / "e.html")
    assert {SCRIPT, "$x_1$", "$\\bad{$ = 1"} <= set(trained.pieces)
    assert "</svg><b>" in evaluated.pieces
    assert "Shifted inputs" in evaluated.text
    assert not {"script", "b"} & {*trained.tags, *evaluated.tags}


@pytest.mark.parametrize("features", ["gpa", "region", "sat,region"])
def test_any_model_has_a_report(tmp_path, features):
    page = report(tmp_path, write_csv(tmp_path / "t.csv", applicants()), "--features", features)
    assert ("decision boundary" in page.text) == (features != "region")


def test_a_large_table_is_drawn_as_a_density(tmp_path):
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 30_000))
    rows = zip(a, b, draw_outcomes(random, a - b), strict=True)
    page = report(tmp_path, write_csv(tmp_path / "t.csv", [["a", "b", "y"], *rows]))
    assert page.tags.count("image") == 1
    assert (tmp_path / "r.html").stat().st_size < 300_000
