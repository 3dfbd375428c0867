"""The plain sentences say what the figures do."""

import numpy as np
import pytest

from logitserve.evaluation.calibration import face_value
from logitserve.evaluation.quality import measure
from logitserve.report.words import percent
from tests.report.pages import evaluation_report, report
from tests.support import applicants, cli, draw_outcomes, write_csv


def test_it_says_when_the_guess_is_as_good(tmp_path):
    random = np.random.default_rng(0)
    score, noise = random.uniform(0, 1, (2, 3000))
    labels = np.array(["Deny", "Admit"])[draw_outcomes(random, 3 * score - 4)]
    rows = [["score", "noise", "decision"], *zip(score, noise, labels, strict=True)]
    args = write_csv(tmp_path / "t.csv", rows), "--positive", "Admit"
    page = report(tmp_path, *args)
    facts = cli("train", *args, "--out", tmp_path / "m.json", "--json").json()
    printed = " ".join(cli("train", *args, "--out", tmp_path / "m.json").out.split())
    guess, points = np.mean(labels == "Deny"), facts["influence"][0]["changes"][0]["change"] * 100
    for text in (page.text, printed):
        assert f"it is right {facts['out_of_sample']['accuracy']:.1%} of the time" in text
        assert f'Always guessing "Deny" is right {guess:.1%} of the time' in text
        assert "no better than that guess" in text
        assert f"raises the chance by {points:.0f} points" in text
        assert "noise:" not in text
    assert ["accuracy", f"{guess:.1%}"] in [[x[0], x[-1]] for x in page.tables["Quality"]]


def test_an_evaluation_names_the_group_that_fared_differently(tmp_path):
    report(tmp_path, write_csv(tmp_path / "t.csv", applicants(2000)))
    head, *rows = applicants(1500, seed=3)  # one fair audit in twenty raises an alarm
    rows = [[*row, "ABC"[number % 3]] for number, row in enumerate(rows)]

    def opening():
        later = write_csv(tmp_path / "later.csv", [[*head, "panel"], *rows])
        return evaluation_report(tmp_path, later, "--by", "panel").text.partition("A model rep")[0]

    fair = opening()
    assert ": as expected" in fair and "of 3 groups, none is off" in fair and "Yes." in fair
    for row in rows[::3]:
        row[3] = "0"
    unfair = opening()
    assert "fewer than expected" in unfair
    assert 'luck does not explain the group "A" (0 turned out' in unfair
    assert "Not everywhere" in unfair


@pytest.mark.parametrize(
    ("rows", "slope", "shift", "fault"),
    [
        (100, 1, 0, None),
        (3000, 1, 0, None),
        (500, 0.5, 0, "bold"),
        (500, 2, 0, "timid"),
        (500, 1, 0.6, "low"),
        (500, 1, -0.6, "high"),
    ],
)
def test_chances_are_doubted_when_they_are_wrong(rows, slope, shift, fault):
    random, found = np.random.default_rng(0), []
    for _ in range(200):
        logits = random.normal(0, 1.5, rows)
        outcomes = draw_outcomes(random, slope * logits + shift).astype(bool)
        found.append(face_value(measure(logits, outcomes, 0.5, 0.3).calibration).fault)
    assert found.count(fault) >= (180 if fault else 186)


def test_a_chance_is_never_rounded_to_all_or_none():
    shares = [0, 0.0004, 0.012, 0.5, 0.9996, 1]
    assert [percent(x) for x in shares] == ["0%", "0.04%", "1.2%", "50%", "99.96%", "100%"]


def test_the_opening_says_when_many_rows_were_left_out(tmp_path):
    head, *rows = applicants(500)
    whole = report(tmp_path, write_csv(tmp_path / "t.csv", [head, *rows]))
    assert "That leaves out" not in whole.text
    for row in rows[:200]:
        row[3] = ""
    path = write_csv(tmp_path / "t.csv", [head, *rows])
    for page in (report(tmp_path, path), evaluation_report(tmp_path, path)):
        assert "That leaves out 40% of the table: 200 rows with no outcome" in page.text


def test_what_was_not_measured_is_not_given_as_nothing(tmp_path):
    random = np.random.default_rng(0)
    states = random.choice(["Ohio", "Utah", ""], 600)
    outcomes = draw_outcomes(random, 2.0 * (states == "") - 1)
    rows = zip(np.where(states == "", "yes", "no"), states, outcomes, strict=True)
    path = write_csv(tmp_path / "t.csv", [["abroad", "state", "y"], *rows])
    page = report(tmp_path, path, "--target", "y")
    assert "Ohio to not given - cannot be told" in page.text
    later = [["abroad", "state"], ["no", "Ohio"], ["no", "Iowa"]]
    model = tmp_path / "m.json"
    said = cli("forecast", write_csv(tmp_path / "l.csv", later), "--model", model, "--by", "state")
    assert "Iowa 0 1 - -" in " ".join(said.out.split())
