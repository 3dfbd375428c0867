"""However a table is saved, it gives the same model or a message that names the cause."""

import csv
import unicodedata

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import logitserve
from logitserve import LogitserveError
from logitserve.tables import delimited, formats
from logitserve.tables.source import ReadOptions
from logitserve.tables.table import read_table
from tests.support import applicants, as_csv, write_csv

HEADER, *BODY = ROWS = applicants(120)
CLEAN = as_csv(ROWS)
WITH_NA = [[cell or "NA" for cell in row] for row in ROWS]
SUMS = [f"{sum(float(row[place] or 0) for row in BODY):.2f}" for place in (0, 1, 3)]


def each(change, rows=ROWS):
    return [[change(cell) for cell in row] for row in rows]


def in_sat(change):
    return [HEADER, *([row[0], row[1] and change(int(row[1])), *row[2:]] for row in BODY)]


FORMS = {
    "semicolons": as_csv(ROWS, delimiter=";"),
    "tabs": as_csv(ROWS, delimiter="\t"),
    "bars": as_csv(ROWS, delimiter="|"),
    "spaces": as_csv(WITH_NA, delimiter=" "),
    "aligned": "Applicants of last year by region\n"
    + "\n".join("".join(f"{c:>9}" for c in row) for row in WITH_NA),
    "R write.table": '"gpa" "sat" "region" "admit"\n'
    + "".join(f'"{n}" {" ".join(row)}\n' for n, row in enumerate(WITH_NA[1:], 1)),
    "R write.csv": as_csv(
        [[n or "", *row] for n, row in enumerate(WITH_NA)], quoting=csv.QUOTE_ALL
    ),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed ends": CLEAN.replace("\n", "\r", 30).replace("\n", "\r\n", 30).rstrip(),
    "BOM": "\ufeff" + CLEAN,
    "decomposed accents": CLEAN.replace("ü", unicodedata.normalize("NFD", "ü"), 3),
    "letter case": CLEAN.replace("North", "NORTH", 4).replace("East", " east.", 2),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": as_csv(ROWS, quoting=csv.QUOTE_ALL).replace(",", " , "),
    "decimal commas": as_csv(each(lambda cell: cell.replace(".", ",")), delimiter=";"),
    "quoted decimal commas": as_csv(each(lambda cell: cell.replace(".", ","))),
    "thousands commas": as_csv(in_sat(lambda n: f"{n:,}")),
    "thousands spaces": as_csv(in_sat(lambda n: f"{n:,}".replace(",", "\u00a0"))),
    "thousands points": as_csv(
        each(lambda cell: cell.translate({44: 46, 46: 44}), in_sat(lambda n: f"{n:,}")),
        delimiter=";",
    ),
    "currency": as_csv(in_sat(lambda n: f"${n:,.2f}")),
    "percent": as_csv(in_sat(lambda n: f"{n * 100}%")),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n", 5) + ",,,\n\n",
    "empty columns": as_csv([["", *row[:2], "", *row[2:], ""] for row in ROWS]),
    "separator after each row": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "title": "Applicants, 2024\n\n" + CLEAN,
    "padded title": "Applicants,,,\nYear:,2024,,\nRows,120,,\n,,,\n" + CLEAN,
    "group headings": "Scores,Scores,Where,Result\n" + CLEAN,
    "units": CLEAN.replace("\n", "\n(points),(points),,0 or 1\n", 1),
    "sep line": "sep=;\n" + as_csv(ROWS, delimiter=";"),
    "totals": CLEAN + f"Total,{SUMS[1]},,{SUMS[2]}\n",
    "totals, with no outcome": CLEAN + f"{SUMS[0]},{SUMS[1]},TOTAL,\n",
    "totals, with no label": CLEAN + f"{SUMS[0]},{SUMS[1]},,{SUMS[2]}\n",
    "totals first": CLEAN.replace("\n", f"\n{SUMS[0]},,Total,1\n", 1),
    "average": CLEAN + f"{float(SUMS[0]) / 120:.2f},,Average,\n\nSource: the registry\n",
    "footnotes": CLEAN + "Source: the registry, 2024\nN=120\n",
    "subtotal": CLEAN.replace("\n", "\n9.5,3000,Subtotal,1\n", 1),
    "notes with breaks": as_csv(
        [[*HEADER, "notes"], *([*row, f'a, "b"\n{n}'] for n, row in enumerate(BODY))]
    ),
}
FORMS["bare quotes"] = "".join(
    line + (f',5ft {n}"\n' if n else ",notes\n") for n, line in enumerate(CLEAN.splitlines())
)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return logitserve.train(write_csv(tmp_path_factory.mktemp("clean") / "t.csv", ROWS)).theta


def saved(folder, text, encoding="utf-8"):
    (folder / "t.csv").write_bytes(text.encode(encoding))
    return folder / "t.csv"


@pytest.mark.parametrize("chunk", [2**20, 300])
@pytest.mark.parametrize("form", FORMS)
def test_same_model(tmp_path, monkeypatch, expected, form, chunk):
    monkeypatch.setattr(delimited, "_CHUNK_CHARS", chunk)
    assert logitserve.train(saved(tmp_path, FORMS[form])).theta == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        as_csv(BODY),
        "Applicants\n" + as_csv(BODY),
        CLEAN.upper().replace("SÜD", "Süd").replace("NORTH", "North"),
    ],
)
def test_names_replace_or_supply_the_header(tmp_path, expected, text):
    assert logitserve.train(saved(tmp_path, text), names=HEADER).theta == pytest.approx(expected)


def test_years_as_column_names(tmp_path):
    model = logitserve.train(saved(tmp_path, as_csv([["2023", "2024", "region", "admit"], *BODY])))
    assert list(model.typical) == ["2023", "2024", "region"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named_not_guessed(tmp_path, expected, encoding):
    path = saved(tmp_path, CLEAN, encoding)
    with pytest.raises(LogitserveError, match=f"--encoding {encoding}"):
        logitserve.train(path)
    assert logitserve.train(path, encoding=encoding).theta == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("gpa,admit\n", "no rows"),
        (CLEAN + "3.1,East,1\n", "line 122: 3 cells where the table has 4"),
        (CLEAN + "3,1,1200,East,1\n", "line 122: 5 cells"),
        (CLEAN + '3.1,1200,"East,1\n3,1200,East,0\n', "line 122: a quoted value"),
        (CLEAN + '"3,125",1200,East,1\n', "line 122.*not written like"),
        (CLEAN + '"3,1",1200,East,1\n', "line 122.*not written like"),
        (CLEAN + "80%,1200,East,1\n", "line 122.*not written like"),
        (CLEAN.replace("\n", "\nabsent,absent,East,0\n", 1), 'line 2, column "gpa"'),
        ('pay,y\n"1,200",0\n"2,500",1\n950,1\n', "(?s)line 2.*--decimal"),
        ("pay;y\n1.200;0\n2.500;1\n950;1\n", "(?s)line 2.*--decimal"),
        ("Report,Of,The,Spring\n" + CLEAN, "(?s)line 2: words.*--header 2"),
        ('a,b,y\n1,",0\n2,x,1\n3,",1\n4,x,0\n', "line 2: a quote opens here and closes on line 4"),
        ('a,b,y\n1.5,"1,2",0\n2.5,"2,3",1\n3.5,1,0\n', "(?s)column .b.*--categorical"),
        ("a\ty\n500\t3.1\t1\n600\t3.2\t0\n700\t3\t0\n", "3 cells where the table has 2"),
        ("\0\1\2" * 100, "not utf-8 text"),
        ("PK\3\4 broken", "cannot be read as a workbook"),
        ("a," * 5001 + "\n", "5,000 columns"),
    ],
)
def test_messages(tmp_path, text, message):
    with pytest.raises(LogitserveError, match=message):
        logitserve.train(saved(tmp_path, text))


@pytest.mark.parametrize(("mark", "value"), [("point", 1200), ("comma", 1.2)])
def test_decimal_settles_the_doubt(tmp_path, mark, value):
    read = read_table(saved(tmp_path, 'pay,y\n"1,200",0\n950,1\n'), ReadOptions(decimal=mark))
    assert read.columns[0].numbers().values.tolist() == [value, 950]


def test_negative_numbers_as_accountants_write_them(tmp_path):
    read = read_table(saved(tmp_path, "a,y\n(1.5),0\n\u22122,1\n3-,0\n-$4,1\n"), ReadOptions())
    assert read.columns[0].numbers().values.tolist() == [-1.5, -2, -3, -4]


@pytest.mark.parametrize("grade", ["Average", "Total", "Subtotal"])
def test_a_level_that_sounds_like_a_footer_is_kept(tmp_path, grade):
    text = CLEAN.replace(BODY[-1][2], grade)
    assert logitserve.train(saved(tmp_path, text)).artifact.metrics.rows == 120


def test_long_codes_stay_distinct(tmp_path):
    text = CLEAN.replace("East", "12345678901234567").replace("North", "12345678901234568")
    model = logitserve.train(
        saved(tmp_path, text.replace("Süd", "12345678901234569")), categorical="region"
    )
    assert len(model.artifact.inputs[2].levels) == 3


def test_the_file_size_limit(tmp_path):
    with (tmp_path / "big.csv").open("wb") as stream:
        stream.truncate(formats.MAX_FILE_BYTES + 1)
    with pytest.raises(LogitserveError, match="8 GiB"):
        logitserve.train(tmp_path / "big.csv")


def test_frames(tmp_path, expected):
    path = saved(tmp_path, CLEAN)
    for frame in (pl.read_csv(path), pd.read_csv(path), pd.read_csv(path).convert_dtypes()):
        assert logitserve.train(frame).theta == pytest.approx(expected)


def test_workbooks(tmp_path, expected):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    book.active.append(["Read me first"])
    sheet = book.create_sheet("2024")
    sheet.append([None, "Applicants"])
    sheet.append([])
    sheet.append([None, *HEADER])
    for n, (gpa, sat, region, admit) in enumerate(BODY):
        sheet.append(
            [None, gpa if n % 2 else float(gpa), int(sat) if sat else "#N/A", region, admit == "1"]
        )
    sheet.append([None, "Total", float(SUMS[1])])
    book.save(path)
    assert logitserve.train(path).theta == pytest.approx(expected)
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(LogitserveError, match="--sheet"):
        logitserve.train(path)
    assert logitserve.train(path, sheet="2024").theta == pytest.approx(expected)
    sheet["XFD1000000"] = 1
    book.save(path)
    with pytest.raises(LogitserveError, match="XFD1000000"):
        logitserve.train(path, sheet="2024")


def test_a_workbook_with_decimal_commas_as_text(tmp_path, expected):
    book = openpyxl.Workbook()
    book.active.append(HEADER)
    for n, (gpa, sat, *rest) in enumerate(in_sat(lambda n: f"{n:,}".replace(",", "."))[1:]):
        book.active.append([gpa.replace(".", ",") if n % 2 else float(gpa), sat, *rest])
    book.save(tmp_path / "t.xlsx")
    assert logitserve.train(tmp_path / "t.xlsx").theta == pytest.approx(expected)


words = st.text(st.sampled_from("ab ,;|\t\"'\né日"), max_size=6).map(lambda text: f"w{text}w")


@given(
    st.lists(st.tuples(st.floats(-1e12, 1e12), words, st.integers(0, 1)), min_size=3, max_size=20),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
)
def test_what_is_written_is_read_back(tmp_path_factory, rows, separator, end, quoting):
    dialect = {"delimiter": separator, "lineterminator": end, "quoting": quoting}
    path = write_csv(tmp_path_factory.mktemp("t") / "t.csv", [["x", "text", "y"], *rows], **dialect)
    x, text, y = read_table(path, ReadOptions(decimal="point")).columns
    assert list(zip(x.numbers().values, text.cells, y.numbers().values, strict=True)) == rows
