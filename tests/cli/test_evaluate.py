import numpy as np
import pytest

from tests.support import applicants, cli, write_csv


@pytest.fixture
def evaluate(artifacts, tmp_path):
    def run(rows, *args):
        table = write_csv(tmp_path / "later.csv", rows)
        return cli("evaluate", table, "--model", artifacts / "college.json", *args)

    return run


def test_the_training_rows_give_the_training_figures(evaluate, models):
    rows = [[*row[:3], {"0": "No", "1": "Yes"}.get(row[3], row[3])] for row in applicants()]
    found, trained = evaluate(rows, "--json").json(), models["college"].artifact.metrics
    assert found["metrics"]["auc"] == pytest.approx(trained.training.auc)
    assert (
        found["totals"]["actual"] == trained.positives == pytest.approx(found["totals"]["expected"])
    )


def test_only_real_shifts_are_reported(evaluate):
    header, *rows = applicants(400, seed=9)
    assert evaluate([header, *rows], "--json").json()["shifted_inputs"] == []
    moved = [[min(4, float(gpa) + 0.3), sat, "East", admit] for gpa, sat, _, admit in rows]
    shifts = evaluate([header, *moved], "--json").json()["shifted_inputs"]
    assert {shift["input"] for shift in shifts} == {"gpa", "region"}


def test_groups_by_a_column_that_is_no_input(evaluate, models):
    header, *rows = applicants(100, seed=4)
    clubs = ["secret"] * 9 + ["chess"] * 10 + ["choir"] * 81
    table = [[*header, "club"], *([*row, club] for row, club in zip(rows, clubs, strict=True))]
    groups = evaluate(table, "--by", "Club", "--json").json()["groups"]
    assert (groups["hidden_groups"], groups["hidden_rows"]) == (1, 9)
    assert "secret" not in evaluate(table, "--by", "club").out
    choir = rows[19:]
    inputs = [{"gpa": float(g), "sat": int(s) if s else None, "region": r} for g, s, r, _ in choir]
    answers, actual = models["college"].predict(inputs), np.array([row[3] == "1" for row in choir])
    group = groups["shown"][1]
    assert sum(group.pop("confusion").values()) == 81
    assert group.pop("lower") < actual.sum() < group.pop("upper")
    assert group == pytest.approx(
        {
            "expected": answers.probability.sum(),
            "actual": actual.sum(),
            "verdict": "as_expected",
            "unscored": 0,
            "group": "choir",
            "rows": 81,
            "observed_rate": actual.mean(),
            "predicted_rate": answers.probability.mean(),
            "error_rate": (answers.prediction != actual).mean(),
            "false_positive_rate": answers.prediction[~actual].mean(),
            "false_negative_rate": 1 - answers.prediction[actual].mean(),
        }
    )


def test_unusable_rows_are_counted_and_one_class_is_enough(evaluate, tmp_path):
    rows = [applicants()[0], [3, 1200, "East", 1], [3, 1200, "Mars", 1], [3, 1200, "East", "maybe"]]
    result = evaluate(rows, "--json", "--report", tmp_path / "r.html")
    assert (result.json()["rows"], result.json()["metrics"]["auc"]) == (1, None)
    assert '"maybe"' in result.err
    assert 'line 3 ("Mars")' in result.err
    assert "no row to evaluate" in evaluate([rows[0], *rows[2:]]).err
