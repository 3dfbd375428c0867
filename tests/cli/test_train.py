import os
import pty
import subprocess
import sys
import termios

import pytest

from tests.support import applicants, cli, write_csv

OLD = '{"format_version": 1, "target": "old"}'


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_summary(tmp_path):
    result = cli("train")
    assert (result.status, result.err) == (0, "")
    for expected in ("0.206232", "odds ratio", "0.203498", "89.0%", "0.9016", "out of sample"):
        assert expected in result.out
    assert result.out.endswith("logitserve serve model_artifacts/admissions.json\n")
    assert (tmp_path / "model_artifacts" / "admissions.json").exists()


def test_every_row_and_column_is_accounted_for(tmp_path):
    rows = [[n or "id", *row] for n, row in enumerate(applicants())]
    rows[5][1] = rows[6][4] = ""
    fit = cli(
        "train", write_csv(tmp_path / "a b.csv", rows), "--exclude", "region", "--json"
    ).json()
    assert (fit["rows"], sum(fit["rows_left_out"].values()), fit["rows_read"]) == (298, 2, 300)
    named = [item["name"] for item in [*fit["inputs"], *fit["columns_left_out"], fit["target"]]]
    assert sorted(named) == sorted(rows[0])
    assert "serve 'model_artifacts/a b.json'" in cli("train", "a b.csv").out


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("--solver gd --learning-rate 1 --iterations 500", "diverged"),
        ("--solver gd --learning-rate 0.01 --iterations 500 --init 1,1,1", "diverged"),
        ("--solver gd --learning-rate 1e300 --iterations 5 --l2 1", "diverged"),
        ("--solver gd", "needs --learning-rate and --iterations"),
        ("--solver gd --learning-rate 1 --iterations 5 --init 0,0", "3 terms"),
        ("--iterations 5", "--solver gd"),
        ("--threshold nan", "between 0 and 1"),
        ("--l2 -1", "0 or more"),
        ("--l2 some", 'a number or "auto"'),
        ("--bounds exam1=9:1", "the lower first"),
        ("--bounds exam1", "COL=LOW:HIGH"),
        ("--report old.json", "would overwrite"),
        ("--report old.json/r.html", "Cannot write"),
        ("--encoding nope", "not a text encoding"),
        ("--tagret y", "unrecognized"),
        ("missing.csv", "No such file"),
        (".", "not a file"),
    ],
)
def test_a_failed_run_says_why_and_writes_nothing(tmp_path, args, message):
    (tmp_path / "old.json").write_text(OLD)
    result = cli("train", "--out", "old.json", *args.split())
    assert (result.status in (1, 2), result.out) == (True, "")
    assert message in result.err
    assert [file.read_text() for file in tmp_path.iterdir()] == [OLD]


def test_out_cannot_replace_a_spreadsheet(tmp_path):
    table = write_csv(tmp_path / "t.csv", applicants())
    assert cli("train", "--out", table).status == 1
    assert table.read_text("utf-8").startswith("gpa,")


def test_progress_shows_on_a_terminal_only():
    command = [sys.executable, "-m", "logitserve", "train", "--solver", "gd"]
    command += ["--learning-rate", "0.001", "--iterations", "100000"]
    assert (
        b"Gradient descent" not in subprocess.run(command, capture_output=True, check=True).stderr
    )
    terminal, stderr = pty.openpty()
    termios.tcsetwinsize(stderr, (24, 80))
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=stderr) as process:
        os.close(stderr)
        shown = os.read(terminal, 200)
        process.kill()
    os.close(terminal)
    assert b"Gradient descent" in shown
