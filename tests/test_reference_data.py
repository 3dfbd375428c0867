"""Other people's data, through the command line and a live server."""

import json

import pytest

from tests.support import Server, cli


def test_every_case(reference, tmp_path):
    cases = json.loads((reference / "cases.json").read_bytes())
    assert len(cases) >= 15
    for case in cases:
        out = tmp_path / f"{case['name']}.json"
        args = case["args"] + ["--firth"] * (case["method"] == "firth")
        fit = cli("train", reference / case["file"], "--json", "--out", out, *args).json()
        assert (fit["rows"], fit["method"]) == (case["rows"], case["method"]), case["name"]
        if "log_likelihood" in case:
            assert fit["log_likelihood"] == pytest.approx(case["log_likelihood"], rel=1e-6)
        for ours, theirs in (("coefficient", "coefficients"), ("se", "se")):
            if theirs in case:
                figures = {term["name"]: term[ours] for term in fit["terms"]}
                assert figures == pytest.approx(case[theirs], rel=1e-6, abs=0), case["name"]
    with Server(tmp_path, tmp_path) as server:
        for case in cases:
            for probe in case.get("probes", []):
                answer = server.post(
                    f"/models/{case['name']}/predict", json=probe.pop("input")
                ).json()
                assert {key: answer[key] for key in probe} == pytest.approx(probe, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("file", "args", "rows", "left_out"),
    [
        ("admissions.csv", "--target admitted", 100, []),
        ("bank.csv", "--target y", 4521, []),
        ("ex2data1.txt", "--target x3", 100, []),
        ("ex2data2.txt", "--target x3", 118, []),
        ("islr_default.xlsx", "--target default", 10_000, ["column 1"]),
        ("kaggle_admission.csv", "--target research", 400, ["Serial No."]),
        (
            "mba.csv",
            "--target admission --positive Admit --negative Waitlist,",
            6194,
            ["application_id"],
        ),
        ("medgpa.csv", "--target Acceptance --exclude Accept", 54, ["Accept", "MCAT"]),
        ("sex2.csv", "--target case", 239, []),
        ("titanic.csv", "--target Survived", 889, ["PassengerId", "Name", "Ticket", "Cabin"]),
        ("ucla_binary.csv", "--target admit", 400, []),
        ("ucla_binary_mixed_eol.csv", "--target admit", 400, []),
        ("universal_bank.csv", "--target personal_loan", 5000, ["ID", "ZIP Code"]),
        ("wdbc.csv", "--target diagnosis --positive M", 569, ["id"]),
    ],
)
def test_files_train_and_score_with_few_flags(reference, tmp_path, file, args, rows, left_out):
    model = tmp_path / "m.json"
    fit = cli("train", reference / file, "--json", "--out", model, *args.split()).json()
    assert (fit["rows"], [column["name"] for column in fit["columns_left_out"]]) == (rows, left_out)
    again = cli("evaluate", reference / file, "--model", model, "--json").json()
    assert again["metrics"]["log_loss"] == pytest.approx(fit["training"]["log_loss"])
    scored = cli("predict", reference / file, "--model", model).rows()
    assert sum(1 for row in scored if row["probability"]) == rows


@pytest.mark.parametrize(
    ("file", "args", "fix"),
    [
        (
            "ex2data2_stray_char.txt",
            ["--target", "x3"],
            'line 1, column "x1": "I0.051267" is not a',
        ),
        ("medgpa.csv", ["--target", "Acceptance"], "--exclude Accept"),
        ("kaggle_admission.csv", ["--target", "Chance of Admit"], "continuous"),
        ("mba.csv", ["--target", "admission"], "--positive"),
        ("wdbc.csv", [], "--positive"),
    ],
)
def test_files_that_need_a_fix(reference, tmp_path, file, args, fix):
    result = cli("train", reference / file, "--out", tmp_path / "m.json", *args)
    assert result.status == 1
    assert fix in result.err


def test_the_microchip_boundary_over_http(reference, tmp_path):
    for l2 in (0, 1):
        out = tmp_path / f"chips{l2}.json"
        assert (
            cli("train", reference / "ex2data2.txt", "--degree", 6, "--l2", l2, "--out", out).status
            == 0
        )
    with Server(tmp_path, tmp_path) as server:
        for model in ("/models/chips0", "/models/chips1"):
            for threshold in (0.2, 0.5, 0.7):
                curves = server.get(f"{model}/boundary?threshold={threshold}").json()["curves"]
                chances = [
                    server.post(f"{model}/predict", json={"x1": x, "x2": y}).json()["probability"]
                    for curve in curves
                    for x, y in curve
                ]
                assert len(chances) > 100
                assert chances == pytest.approx([threshold] * len(chances), abs=1e-6)
