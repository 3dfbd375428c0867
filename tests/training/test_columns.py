"""The outcome, the choice of inputs, and gaps."""

import pytest

from logitserve import LogitserveError
from tests.support import applicants, with_column


def relabelled(label):
    header, *rows = applicants()
    return [header, *([*row[:3], label(n, int(row[3]))] for n, row in enumerate(rows))]


@pytest.mark.parametrize("labels", [("no", "yes"), ("FALSE", "True"), ("N", "Y"), ("0.0", "1.0")])
def test_plain_labels_need_no_flag(train_rows, labels):
    assert train_rows(relabelled(lambda _, y: labels[y])).theta == train_rows(applicants()).theta


def test_other_labels_need_positive(train_rows):
    rows = relabelled(lambda _, y: ("Deny", "Admit")[y])
    with pytest.raises(LogitserveError, match='--positive "Admit" or --positive "Deny"'):
        train_rows(rows)
    with pytest.raises(LogitserveError, match='"Admitted", which no row'):
        train_rows(rows, positive="Admitted")
    assert train_rows(rows, positive="admit").theta == train_rows(applicants()).theta


def test_three_labels_and_blanks(train_rows):
    rows = relabelled(
        lambda n, y: "Wait" if n < 7 else "" if n < 12 else "NA" if n < 14 else "DA"[y]
    )
    with pytest.raises(LogitserveError, match="both --positive and --negative"):
        train_rows(rows, target="admit", positive="A")
    model = train_rows(rows, target="admit", positive="A", negative="D")
    assert model.artifact.metrics.rows == 286
    assert model.notices[:2] == [
        'Left out 7 rows with no outcome in "admit".',
        'Left out 7 rows with another label in "admit" ("Wait").',
    ]
    model = train_rows(rows, target="admit", positive="A", negative=["D", "Wait", ""])
    assert model.artifact.metrics.rows == 298


def test_a_blank_is_not_an_na_in_a_numeric_outcome(train_rows):
    rows = relabelled(lambda n, y: "NA" if n < 3 else "1" * y)
    assert train_rows(rows, target="admit", positive=1, negative="").artifact.metrics.rows == 297


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (with_column("sex", lambda n: "FM"[n % 2]), {}, '"admit", "sex"'),
        (applicants(), {"target": "gpa"}, "continuous"),
        (applicants(), {"target": "nope"}, 'Its columns are "gpa", "sat"'),
        (applicants(), {"features": ["admit"], "target": "admit"}, "is the outcome"),
        (applicants(), {"bounds": {"gpa": (0, 3)}}, r'line \d+, column "gpa".*between 0 and 3'),
        (applicants(), {"bounds": {"region": (0, 3)}}, "not a numeric input"),
        (with_column("GPA", lambda n: n % 7), {"features": ["Gpa"]}, "2 columns called"),
        (with_column("gpa", lambda n: n % 7), {}, "2 columns called"),
        (with_column("w", lambda n: f"{50 + n % 40} kg"), {}, "number with a unit"),
        (with_column("w", lambda n: f"${n % 90}K" if n % 3 else "-"), {}, 'line 3.*"\\$1K".*unit'),
        (with_column("w", lambda n: f"${n}{['', 'k', 'M', 'B'][n % 4]}"), {}, "with a unit"),
        (with_column("w", lambda n: f"{n % 50} mg" if n % 9 else "unknown"), {}, "with a unit"),
        (relabelled(lambda n, _: n % 4), {"target": "admit"}, "with --trials"),
        (
            with_column("w", lambda n: "3..6" if n == 12 else n % 5),
            {},
            'line 14, column "w": "3..6"',
        ),
        (with_column("w", lambda n: "inf" if n == 0 else n % 5), {}, "not a finite number"),
        (with_column("w", lambda n: n if n % 3 == 0 else "waived"), {}, '"waived" is not a number'),
        (
            with_column("who", lambda n: f"person {n}x{n}"),
            {"features": ["who"]},
            "cannot be an input",
        ),
        (
            with_column("k", lambda n: n % 501, applicants(1200)),
            {"categorical": "k", "min_level": 1},
            "limit is 500",
        ),
        (with_column("w", lambda n: "-" if n < 6 else n % 10), {}, '"-" is not a number'),
        (applicants(), {"decimal": "comma"}, 'column "gpa".*not written like'),
        (applicants(), {"decimal": "."}, '"point" or "comma"'),
        (applicants(), {"degree": 11}, "1 to 10"),
        (
            with_column("a", lambda n: n % 7, with_column("b", lambda n: n % 11)),
            {"degree": 10},
            "limit is 1,000",
        ),
    ],
)
def test_refusals_name_the_cause(train_rows, rows, options, message):
    with pytest.raises(LogitserveError, match=message):
        train_rows(rows, **options)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("student_id", lambda n: 5000 + 7 * n),
        ("APPLICANTID", lambda n: 5000 + 7 * n),
        ("ref", lambda n: f"A{1000 + 3 * n}"),
        ("n", lambda n: (n * 7) % 300),
        ("", lambda n: n),
        ("ZIP Code", lambda n: 90000 + n % 40),
        ("First name", lambda n: ["Zelda", "Yorick", "Xavi"][n % 3]),
        ("essay", lambda n: f"Zelda wrote {'very ' * n}much"),
        ("applied", lambda n: f"2024-01-0{1 + n % 5}"),
        ("applied", lambda n: f"{1 + n % 5}/3/2024"),
        ("applied", lambda n: f"{1 + n % 5} Mar 2024"),
        ("birth date", lambda n: 38000 + n % 90),
        ("applied", lambda n: 45300 + n % 90),
        ("applied", lambda n: 20230101 + n % 28),
        ("app", lambda n: n + (n > 50)),
        ("student_no", lambda n: 7000 + 3 * (n % 250)),
        ("id_student", lambda n: 400_000 + 977 * (n % 270)),
        ("studentid", lambda n: 400_000 + 977 * (n % 30)),
        ("Student ID 2024", lambda n: 400_000 + 977 * (n % 100)),
        ("student id (old)", lambda n: f"S{n % 60}"),
        ("blank", lambda n: "\u200b"),
        ("blank", lambda n: ""),
    ],
)
def test_columns_that_are_not_inputs(train_rows, name, values):
    model = train_rows(with_column(name, values))
    assert list(model.typical) == ["gpa", "sat", "region"]
    assert f'Left out the column "{name or "column 5"}"' in "".join(model.notices)
    assert b"Zelda" not in model.artifact.to_bytes()


@pytest.mark.parametrize(
    ("name", "values", "terms"),
    [
        ("class rank", lambda n: (n * 7) % 300, ["class rank"]),
        ("amount paid", lambda n: 5000 + 7 * n, ["amount paid"]),
        ("paid to date", lambda n: 20_000 + 301 * (n % 90), ["paid to date"]),
        ("income", lambda n: 40_000 + 100 * (n % 9), ["income"]),
        ("postal_votes", lambda n: n % 4, ["postal_votes"]),
        ("tick", lambda n: "yes" * (n > 7), ["tick[not given]"]),
        ("number", lambda n: n % 4, ["number"]),
        ("ID checks", lambda n: n % 4, ["ID checks"]),
        ("prepaid", lambda n: 300 + n % 40, ["prepaid"]),
        ("lines of code", lambda n: 300 + n % 40, ["lines of code"]),
        ("major_code", lambda n: [26, 4, 11][n % 3], ["major_code[11]", "major_code[26]"]),
        ("majorCode", lambda n: ["1.1", "1.10", "2"][n % 3], ["majorCode[1.10]", "majorCode[2]"]),
        ("kids", lambda n: ["0", "1", "2+"][n % 3], ["kids[1]", "kids[2+]"]),
        ("aid", lambda n: ["Grant", "None", "Loan"][n % 3], ["aid[Loan]", "aid[None]"]),
    ],
)
def test_columns_that_only_look_as_if_they_were_not(train_rows, name, values, terms):
    assert list(train_rows(with_column(name, values)).theta)[6:] == terms


@pytest.mark.parametrize("forms", [("{}A", "{}B"), ("{}th",), ("{}. Semester",), ("{}am", "{} pm")])
def test_numbered_labels_have_no_unit(train_rows, forms):
    labels = [form.format(number) for form in forms for number in range(4, 16)]
    model = train_rows(with_column("w", lambda n: labels[n % len(labels)]))
    assert sorted(model.artifact.inputs[-1].levels) == sorted(labels)


def test_levels_that_are_numbers_sort_as_numbers(train_rows):
    model = train_rows(with_column("k", lambda n: [10, 2, 9][n % 3]), categorical=["k"])
    assert list(model.theta)[6:] == ["k[9]", "k[10]"]
    answers = {model.predict(model.typical | {"k": k}).probability for k in (9, 9.0, "9", " 9.0")}
    assert len(answers) == 1


@pytest.mark.parametrize("gap", ["", "NA", "N/A", "NaN", "null", "?", "#DIV/0!", " n/a "])
def test_ten_gaps_get_a_term_and_nine_lose_their_rows(train_rows, gap):
    nine = train_rows(with_column("w", lambda n: gap if n < 9 else n % 7))
    ten = train_rows(with_column("w", lambda n: gap if n < 10 else n % 7))
    assert (nine.artifact.metrics.rows, "w[not given]" in nine.theta) == (291, False)
    assert (ten.artifact.metrics.rows, "w[not given]" in ten.theta) == (300, True)
    assert 'Left out 9 rows with a gap in "w"' in nine.notices[0]


def test_missing_drop_is_the_complete_case_fit(train_rows):
    complete = [row for row in applicants() if row[1]]
    assert train_rows(applicants(), missing="drop").theta == train_rows(complete).theta


@pytest.mark.parametrize("count", [4, 40])
def test_a_region_called_na_is_counted_and_named(train_rows, count):
    model = train_rows(
        with_column("zone", lambda n: "NA" if n < count else ["EU", "APAC", "ME"][n % 3])
    )
    [notice] = [notice for notice in model.notices if '"zone"' in notice]
    assert f" {count} " in notice
    assert '"NA" counts as a gap' in notice


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": [1.0] * 300}, "weights= takes a name"),
        ({"bounds": {"gpa": 4}}, "bounds= takes the two ends"),
        ({"bounds": ["gpa=0:4"]}, "bounds= takes the two ends"),
        ({"interact": [1]}, "as A:B"),
        ({"reference": 5}, "COL=LEVEL"),
    ],
)
def test_a_keyword_of_the_wrong_shape_is_explained(train_rows, options, message):
    with pytest.raises(LogitserveError, match=message):
        train_rows(applicants(), **options)
