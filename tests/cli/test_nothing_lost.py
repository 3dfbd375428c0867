"""`predict` gives back what it was given, and a failure harms no file."""

import csv
import datetime as dt
import io
import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logitserve.cli import predict as command
from logitserve.cli.output import as_shell_word
from logitserve.evaluation import scored_table
from logitserve.tables import delimited, writing
from tests.support import ADMISSIONS, as_csv, cli, eventually, write_csv

HEADER = ["exam1", "exam2", "remark"]


def predict(table, *args):
    return cli("predict", table, "--model", ADMISSIONS, *args)


def with_remarks(remarks):
    return [HEADER, *([40 + row, 85, text] for row, text in enumerate(remarks))]


def sheet_rows(path):
    return [[cell.value for cell in row] for row in openpyxl.load_workbook(path).active.rows]


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: [rows[0], *reversed(rows[1:])],
        lambda rows: rows[:-1],
        lambda rows: [*rows, rows[-1]],
        lambda rows: [["exam2", "exam1", "remark"], *rows[1:]],
    ],
)
def test_a_file_that_changes_stops_it(tmp_path, monkeypatch, change):
    rows, score = with_remarks("abcdef"), command.score_table
    table = write_csv(tmp_path / "t.csv", rows)

    def score_while_it_is_saved(*args):
        write_csv(table, change(rows))
        return score(*args)

    monkeypatch.setattr(command, "score_table", score_while_it_is_saved)
    result = predict(table, "--out", tmp_path / "o.csv")
    assert (result.status, "changed while" in result.err) == (1, True)
    assert list(tmp_path.iterdir()) == [table]


@given(
    st.lists(st.text(st.sampled_from('a  ,;"\n'), max_size=7), min_size=4, max_size=8),
    st.sampled_from(",;\t "),
    st.sampled_from(["", " "]),
)
def test_what_is_inside_quotes_stays(tmp_path_factory, remarks, separator, padding):
    rows = with_remarks(["first"] * 30 + remarks)
    rows[0] = [*HEADER[:2], " a  remark "]
    quote = lambda cell: '"' + str(cell).replace('"', '""') + '"' + padding  # noqa: E731
    table = tmp_path_factory.mktemp("t") / "t.csv"
    table.write_text("".join(separator.join(map(quote, row)) + "\n" for row in rows))
    assert [row[" a  remark "] for row in predict(table).rows()[30:]] == remarks


@given(st.text(st.sampled_from('x;\t\n" =+-@1'), max_size=8))
def test_no_split_makes_a_formula(tmp_path_factory, text):
    table = write_csv(tmp_path_factory.mktemp("t") / "t.csv", with_remarks([*"abcdef", text]))
    assert predict(table).rows()[-1]["remark"].replace("'", "").strip() == text.strip()
    for name, separator in [("o.csv", ";"), ("o.tsv", ";"), ("o.txt", "\t")]:
        predict(table, "--out", out := table.with_name(name))
        for cells in csv.reader(io.StringIO(out.read_text()), delimiter=separator):
            assert not any(re.match(r" *([=@]|[+-][1 ]*[x=+@-])", cell) for cell in cells)


def test_harmless_cells_get_no_apostrophe(tmp_path):
    remarks = ["a;b", "1;-2", "x=1", "a, -b", "x;=1+1"]
    rows = predict(write_csv(tmp_path / "t.csv", with_remarks(remarks))).rows()
    assert [row["remark"] for row in rows] == [*remarks[:-1], "x;'=1+1"]


def test_a_footnote_under_numbers_is_no_formula(tmp_path):
    table = write_csv(
        tmp_path / "t.csv", [*with_remarks("abcdef"), ["=A1 was left out here", "", ""]]
    )
    assert predict(table).rows()[-1]["exam1"] == "'=A1 was left out here"


TYPED = [dt.datetime(2024, 3, 1), dt.datetime(2024, 3, 1, 9, 30), dt.time(9, 30), True, 2.5, 7]


def test_a_workbook_keeps_its_types(tmp_path):
    book, rows = openpyxl.Workbook(), with_remarks([*TYPED, "12", "1,5", "<r>x</r>", None])
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert predict(tmp_path / "t.xlsx", "--out", tmp_path / "o.xlsx").status == 0
    written = [row[:3] for row in sheet_rows(tmp_path / "o.xlsx")]
    assert written == rows
    assert written[4][2] is True


def test_parquet_keeps_its_types(tmp_path):
    columns = {f"c{place}": [value] for place, value in enumerate([*TYPED, 2**60, [1]])}
    pl.DataFrame({"exam1": [45], "exam2": [85.0]} | columns).write_parquet(tmp_path / "t.parquet")
    assert predict(tmp_path / "t.parquet", "--out", tmp_path / "o.xlsx").status == 0
    assert sheet_rows(tmp_path / "o.xlsx")[1][:9] == [45, 85, *TYPED, str(2**60)]
    [row] = predict(tmp_path / "t.parquet").rows()
    assert float(row["probability"]) == pytest.approx(0.776291, abs=1e-6)


def test_text_gets_a_type_where_that_loses_nothing(tmp_path):
    header = ["exam1", "exam2", "pay", "code", "id", "day", "flag"]
    rows = [header, *[["45,5", "85,50", "1.200", "007", "1" * 16, "2024-03-01", "TRUE"]] * 3]
    table = write_csv(tmp_path / "t.csv", rows, delimiter=";")
    assert predict(table, "--out", tmp_path / "o.xlsx").status == 0
    _, cells, *_ = openpyxl.load_workbook(tmp_path / "o.xlsx").active.rows
    assert [x.value for x in cells[:7]] == [45.5, 85.5, 1200, "007", "1" * 16, TYPED[0], True]
    assert [x.number_format for x in cells[:3]] == ["General", "0.00", "General"]


def test_a_cell_too_long_for_excel_is_named(tmp_path):
    table = write_csv(tmp_path / "t.csv", with_remarks(["a", "b" * 40_000, "c"]))
    result = predict(table, "--out", tmp_path / "o.xlsx")
    assert (result.status, 'line 3, column "remark"' in result.err) == (1, True)
    assert list(tmp_path.iterdir()) == [table]


def test_answers_stay_beside_their_rows_in_every_piece(tmp_path, monkeypatch):
    rows = [HEADER, *([40 + row % 50, 85, row] for row in range(600))]
    rows[9][0], rows[20], rows[31], rows[545][1] = "", HEADER, [], 5
    rows[300] = [1, 2]
    table = write_csv(tmp_path / "t.csv", [*rows, ["Total", "", ""]])
    whole = predict(table)
    monkeypatch.setattr(delimited, "_CHUNK_CHARS", 100)
    monkeypatch.setattr(writing, "_PIECE_CELLS", 20)
    monkeypatch.setattr(scored_table, "_STRETCH_CELLS", 2)
    assert predict(table) == whole
    assert sum(bool(row["note"]) for row in whole.rows()) == 5


def test_notes_are_not_all_held_at_once(tmp_path, monkeypatch):
    table = write_csv(tmp_path / "t.csv", [HEADER, *[[5, 5, "a"]] * 1000])
    whole, held, make = predict(table), [], command.answers_for

    def watch(*args):
        held.append(len(answers := make(*args)))
        return answers

    monkeypatch.setattr(scored_table, "_FINDINGS_AT_ONCE", 100)
    monkeypatch.setattr(command, "answers_for", watch)
    assert predict(table) == whole
    assert whole.out.count("outside the training range") == 2000
    assert max(held) <= 50


@pytest.mark.parametrize("name", ["o.csv", "o.json"])
def test_out_respects_a_file_s_rights(tmp_path, name):
    table, out = write_csv(tmp_path / "t.csv", with_remarks("abc")), tmp_path / name
    run = (
        (lambda: predict(table, "--out", out))
        if name == "o.csv"
        else lambda: cli("train", "--out", out)
    )
    out.touch(0o444)
    assert "read-only" in run().err
    assert not out.read_bytes()
    out.chmod(0o640)
    owner = (1234, 4321) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown(out, *owner)
    assert run().status == 0
    after = out.stat()
    assert (after.st_uid, after.st_gid, after.st_mode & 0o777) == (*owner, 0o640)
    assert after.st_size


def test_train_replaces_only_an_artifact(tmp_path):
    out = tmp_path / "package.json"
    out.write_text('{"name": "mine"}')
    assert "not an artifact" in cli("train", "--out", out).err
    assert out.read_text() == '{"name": "mine"}'
    out.write_bytes(ADMISSIONS.read_bytes()[:500])
    assert cli("train", "--out", out).status == 0


@pytest.mark.parametrize(
    ("path", "word"),
    [(r"models\a.json", r"models\a.json"), (r"C:\R&D's\a b.json", r'''"C:\R&D's\a b.json"''')],
)
def test_the_serve_command_suits_cmd(path, word):
    assert as_shell_word(Path(path), windows=True) == word


@pytest.fixture
def start(tmp_path):
    """Starts the real command on a long table, with its temporary files in `tmp_path`."""
    table = tmp_path / "t.csv"
    table.write_text(as_csv([HEADER]) + "45,85,a\n" * 100_000)

    def run(*args, **options):
        words = [sys.executable, "-m", "logitserve", "predict", table, "--model", ADMISSIONS, *args]
        environment = os.environ | {"TMPDIR": str(tmp_path)}
        return subprocess.Popen(words, stderr=subprocess.PIPE, env=environment, **options)

    yield run
    assert list(tmp_path.iterdir()) == [table]


def test_a_closed_pipe(start):
    with start(stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("name", ["o.csv", "o.xlsx", None])
def test_a_full_disk(start, tmp_path, name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    flags = ["--out", tmp_path / name] if name else []
    with (
        (tmp_path / "shown").open("wb") as shown,
        start(*flags, stdout=shown, preexec_fn=limit) as process,
    ):
        [message] = process.stderr.read().splitlines()
    (tmp_path / "shown").unlink()
    assert (process.returncode, b"File too large" in message) == (1, True)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_being_stopped(start, tmp_path, stop):
    def as_on_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with start("--out", tmp_path / "o.xlsx", preexec_fn=as_on_a_terminal) as process:
        eventually(lambda: any(file.stat().st_size for file in tmp_path.glob("tmp*/*")))
        process.send_signal(stop)
        assert (process.stderr.read(), process.wait()) == (b"", 128 + stop)
