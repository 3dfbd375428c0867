"""Files as other programs save them give the clean table's model, or say what to do."""

import bz2
import gzip

import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import logitserve
from logitserve import InputError, LogitserveError
from logitserve.tables import frames, workbook
from tests.support import applicants, as_csv, cli, write_csv

HEADER, *BODY = applicants(150)
BODY.sort(key=lambda row: row[2])
ROWS = [HEADER, *BODY]
VALUES = [[float(gpa), int(sat) if sat else None, region, int(y)] for gpa, sat, region, y in BODY]


@pytest.fixture
def expected(train_rows):
    return pytest.approx(train_rows(ROWS).theta)


@pytest.fixture
def sheet():
    active = openpyxl.Workbook().active
    for row in [HEADER, *VALUES]:
        active.append(row)
    return active


def saved(sheet, folder):
    sheet.parent.save(folder / "t.xlsx")
    return folder / "t.xlsx"


def test_merged_cells_have_their_block_s_value(sheet, tmp_path, expected):
    for region in {row[2] for row in BODY}:
        lines = [line for line, row in enumerate(BODY, 2) if row[2] == region]
        sheet.merge_cells(f"C{lines[0]}:C{lines[-1]}")
    sheet.append(["Source: the registry"])
    sheet.merge_cells(f"A{sheet.max_row}:D{sheet.max_row}")
    assert logitserve.train(saved(sheet, tmp_path)).theta == expected


def test_hidden_rows_are_used_and_counted(sheet, tmp_path, expected):
    for line in range(5, 45):
        sheet.row_dimensions[line].hidden = True
    model = logitserve.train(saved(sheet, tmp_path))
    assert model.theta == expected
    assert "40 hidden rows" in model.notices[0]


def test_a_formula_with_no_value_is_no_gap(sheet, tmp_path, artifacts):
    sheet["B7"] = "=600+600"
    with pytest.raises(LogitserveError, match=r"(?s)row 7: a formula.*save it"):
        logitserve.train(path := saved(sheet, tmp_path))
    rows = cli("predict", path, "--model", artifacts / "college.json").rows()
    assert [place for place, row in enumerate(rows) if not row["probability"]] == [5]


@pytest.mark.parametrize("with_values", [True, False])
def test_a_script_s_zero_is_not_a_formula_s_value(tmp_path, expected, with_values):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        written = book.add_worksheet()
        for place, row in enumerate([HEADER, *VALUES]):
            written.write_row(place, 0, row)
        written.write_formula("A2", f"={BODY[0][0]}", None, VALUES[0][0] * with_values or 0)
    if with_values:
        assert logitserve.train(path).theta == expected
    else:
        with pytest.raises(LogitserveError, match="row 2: a formula"):
            logitserve.train(path)


@pytest.mark.parametrize("again", [HEADER, [x.upper() for x in HEADER], ["\ufeffgpa", *HEADER[1:]]])
def test_a_repeated_header_is_skipped(train_rows, expected, again):
    model = train_rows([*ROWS[:60], again, *ROWS[60:]])
    assert model.theta == expected
    assert "line 61: a repeat of the header" in model.notices[0]


def test_names_in_single_quotes(train_rows, expected):
    assert train_rows([[f"'{name}'" for name in HEADER], *BODY], target="admit").theta == expected


def test_header_names_the_line(tmp_path, expected):
    path = write_csv(tmp_path / "t.csv", [["Report", "Of", "The", "Spring"], *ROWS])
    out = tmp_path / "m.json"
    assert "--header 2" in cli("train", path, "--out", out).err
    assert cli("train", path, "--out", out, "--header", 2).status == 0
    assert logitserve.load(out).theta == expected
    assert len(cli("predict", path, "--model", out, "--header", 2).rows()) == len(BODY)
    assert cli("evaluate", path, "--model", out, "--header", 2, "--json").json()["rows"] == 150
    assert "no header on line 900" in cli("train", path, "--header", 900).err


def test_header_0_keeps_a_first_row_that_looks_like_names(train_rows):
    rows = [["first", "yes"], *([row[2], ["no", "yes"][int(row[3])]] for row in BODY)]
    assert train_rows(rows, header=0, target="x2").artifact.metrics.rows == 151


def test_an_encoding_that_failed_is_not_advised(tmp_path, expected):
    (path := tmp_path / "t.csv").write_bytes(
        as_csv([["Année"], *ROWS]).encode("mac-roman") + b"\x8d"
    )
    with pytest.raises(LogitserveError, match="--encoding mac-roman") as caught:
        logitserve.train(path, encoding="windows-1252")
    assert "--encoding cp1252" not in str(caught.value)
    path.write_bytes(as_csv(ROWS).encode("mac-roman"))
    assert logitserve.train(path, encoding="mac-roman").theta == expected


def with_regions(codes):
    names = dict(zip(["East", "North", "Süd"], codes, strict=True))
    return [HEADER, *([*row[:2], names[row[2]], row[3]] for row in BODY)]


@pytest.mark.parametrize(
    ("codes", "flags"),
    [(["01", "04", "11"], {}), (["1.1", "1.10", "2E2"], {"categorical": "region"})],
)
def test_codes_keep_their_spelling(train_rows, tmp_path, codes, flags):
    named = train_rows(ROWS).predict(pl.DataFrame(VALUES, HEADER, orient="row")).probability
    model = train_rows(rows := with_regions(codes), **flags)
    assert model.artifact.inputs[2].levels == codes
    model.save(out := tmp_path / "m.json")
    scored = cli("predict", write_csv(tmp_path / "new.csv", rows), "--model", out).rows()
    assert [float(row["probability"]) for row in scored] == pytest.approx(named)
    assert model.predict(pd.DataFrame(rows[1:], columns=HEADER)).probability == pytest.approx(named)


def test_a_code_that_lost_its_zeros_still_matches(train_rows):
    model = train_rows(with_regions(["01", "04", "11"]))
    assert model.predict({"gpa": 3, "region": 4}) == model.predict({"gpa": 3, "region": "04"})


def test_bounds_make_a_padded_column_a_number(train_rows):
    model = train_rows(with_regions(["01", "04", "11"]), bounds={"region": (None, None)})
    assert model.artifact.inputs[2].training_range == (1, 11)


def test_an_unlisted_value_is_pooled_from_files_and_frames(train_rows, tmp_path):
    rare = [[*row[:2], f"Town {place}", row[3]] for place, row in enumerate(BODY[:12])]
    (model := train_rows([*ROWS, *rare])).save(out := tmp_path / "m.json")
    rows = [[3.0, 1200, "Town 1"], [3.0, 1200, "Mars"], [3.0, 1200, "East"]]
    other = model.predict({"gpa": 3, "sat": 1200, "region": "(other)"}).probability
    answers = model.predict(pd.DataFrame(rows, columns=HEADER[:3]))
    assert answers.probability[:2] == pytest.approx([other] * 2)
    assert [[x["code"] for x in row] for row in answers.warnings] == [["other_level"]] * 2 + [[]]
    result = cli("predict", write_csv(tmp_path / "new.csv", [HEADER[:3], *rows]), "--model", out)
    assert result.status == 0
    assert [float(x["probability"]) for x in result.rows()] == pytest.approx(answers.probability)
    assert ["(other)" in row["note"] for row in result.rows()] == [True, True, False]


def test_parquet(tmp_path, monkeypatch, expected):
    frame = pl.DataFrame(VALUES, HEADER, orient="row")
    frame.cast({"region": pl.Categorical, "admit": pl.Boolean}).write_parquet(
        path := tmp_path / "t"
    )
    assert logitserve.train(path).theta == expected
    monkeypatch.setattr(frames, "MAX_PARQUET_CELLS", 100)
    with pytest.raises(LogitserveError, match="the limit"):
        logitserve.train(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(LogitserveError, match="cannot be read as Parquet"):
        logitserve.train(path)


FOREIGN = [
    ("gzip", lambda path: path.write_bytes(gzip.compress(as_csv(ROWS).encode()))),
    ("compressed", lambda path: path.write_bytes(bz2.compress(as_csv(ROWS).encode()))),
    ("Stata", lambda path: pd.DataFrame({"a": [1.5]}).to_stata(path, version=114)),
    ("Stata", lambda path: pd.DataFrame({"a": [1.5]}).to_stata(path, version=118)),
    ("SPSS", lambda path: path.write_bytes(b"$FL2@(#) IBM SPSS STATISTICS\xff\0\0")),
    ("SAS", lambda path: path.write_bytes(bytes(12) + b"\xc2\xea\x81\x60\xb3\x14\x11\xcf")),
    ("Feather", lambda path: pl.DataFrame({"a": [1.5]}).write_ipc(path)),
]


@pytest.mark.parametrize(("kind", "write"), FOREIGN)
def test_another_program_s_file_is_named(tmp_path, kind, write):
    write(tmp_path / "t")
    with pytest.raises(LogitserveError, match=kind) as caught:
        logitserve.train(tmp_path / "t")
    assert "encoding" not in str(caught.value)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_a_frame_is_scored_as_it_was_trained_on(make, train_rows):
    columns = dict(zip(["GPA", "sat ", "region", "admit"], zip(*BODY, strict=True), strict=True))
    columns["GPA"] = [text.replace(".", ",") for text in columns["GPA"]]
    columns["sat "] = [text and f"{int(text):,}".replace(",", ".") for text in columns["sat "]]
    frame, model = make(columns), train_rows(ROWS)
    right = model.predict([dict(zip(HEADER[:3], row, strict=False)) for row in VALUES]).probability
    for fitted in (model, logitserve.train(frame, decimal="comma")):
        assert fitted.predict(frame, decimal="comma").probability == pytest.approx(right)
    with pytest.raises(InputError, match="sat: the frame needs this column"):
        model.predict(make({"gpa": [3.0], "region": ["East"]}))
    assert len(model.predict(frame.head(0))) == 0


@pytest.mark.parametrize("kind", ["float32", "Float32", "polars", "parquet"])
def test_32_bit_floats_are_read_as_they_print(kind, tmp_path):
    columns = {"gpa": [2.1, 3.3, 3.9, -9.9, 2.7] * 30, "y": [0, 1, 1] * 50}
    narrow = pl.DataFrame(columns).cast({"gpa": pl.Float32})
    narrow.write_parquet(path := tmp_path / "narrow.parquet")
    data = {"polars": narrow, "parquet": path}.get(kind)
    data = pd.DataFrame(columns).astype({"gpa": kind}) if data is None else data
    options = {"gaps": {"gpa": -9.9}, "bounds": {"gpa": (2.1, 3.9)}}
    wide = logitserve.train(pl.DataFrame(columns), **options)
    assert logitserve.train(data, **options).theta == wide.theta


def test_a_frame_s_categorical_type_is_kept():
    columns = {"rank": [1, 2, 3, 4] * 30, "y": [0, 1, 1] * 40}
    for frame in (
        pd.DataFrame(columns).astype({"rank": "category"}),
        pl.DataFrame(columns).cast({"rank": pl.String}).cast({"rank": pl.Categorical}),
    ):
        model = logitserve.train(frame)
        assert list(model.theta) == ["intercept", "rank[2]", "rank[3]", "rank[4]"]
        assert model.predict(frame).probability.sum() == pytest.approx(80)


def test_a_list_in_a_cell_is_written_as_a_list():
    source = frames.open_frame(pl.DataFrame({"tags": [[1, 2], None]}), frames.ReadOptions())
    assert next(source.chunks(frames.Shortcuts())).cells["0"].to_list() == ["[1, 2]", None]


@pytest.mark.parametrize("late", [1200, None, "NA", " 1200 ", "1,200.0", "#DIV/0!"])
def test_a_workbook_of_many_chunks_reads_as_its_csv(sheet, tmp_path, monkeypatch, late):
    monkeypatch.setattr(workbook, "_CHUNK_ROWS", 40)
    sheet["B100"] = late
    sheet.append(["Total", sum(row[1] or 0 for row in VALUES), None, None])
    text = write_csv(tmp_path / "t.csv", sheet.values)
    book, model = saved(sheet, tmp_path), logitserve.train(text)
    assert logitserve.train(book).theta == model.theta
    model.save(path := tmp_path / "m.json")
    ours, theirs = (cli("predict", file, "--model", path).rows() for file in (book, text))
    assert [(x["probability"], x["note"]) for x in ours] == [
        (x["probability"], x["note"]) for x in theirs
    ]
    assert [float(x["gpa"]) for x in ours[:-1]] == [row[0] for row in VALUES]


def test_a_wrong_cell_in_a_later_chunk_of_a_workbook_is_named(sheet, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_CHUNK_ROWS", 40)
    sheet["A100"] = True
    with pytest.raises(LogitserveError, match=r'row 100, column "gpa".*"TRUE"'):
        logitserve.train(saved(sheet, tmp_path))


def test_a_long_frame_of_text_reads_as_its_numbers():
    header, *rows = applicants(60_000)
    text = pl.DataFrame(rows, header, orient="row")
    typed = text.with_columns(pl.exclude("region").cast(pl.Float64, strict=False))
    assert logitserve.train(text).theta == logitserve.train(typed).theta
    text[59_000, "gpa"] = "3.x"
    with pytest.raises(LogitserveError, match=r'row 59000, column "gpa"'):
        logitserve.train(text)
