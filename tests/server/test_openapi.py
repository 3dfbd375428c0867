import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import Server, applicants


def test_the_document_has_real_fields_and_every_example_works(server):
    paths = server.get("/openapi.json").json()["paths"]
    row = paths["/predict"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert (row["required"], row["properties"]["exam1"]["maximum"]) == (["exam1", "exam2"], 100)
    posts = {
        path: item["post"]
        for path, item in paths.items()
        if "post" in item and "{version}" not in path
    }
    assert len(posts) > 20
    for path, operation in posts.items():
        for name, example in operation["requestBody"]["content"]["application/json"][
            "examples"
        ].items():
            response = server.post(path.replace("{name}", name), json=example["value"])
            assert response.status_code == 200, response.text
    assert "/models/levels/boundary" not in paths


def test_every_operation_works_as_the_docs_page_fills_it_in(artifacts, tmp_path, browser):
    """With several models and no default."""
    for name in ("college", "levels"):
        shutil.copy(artifacts / f"{name}.json", tmp_path / f"{name[::-1]}.json")
    with Server(tmp_path, tmp_path) as server, browser.new_page() as page:
        paths = server.get("/openapi.json").json()["paths"]
        assert not {"/predict", "/model", "/boundary"} & paths.keys()
        page.goto(f"{server.url}/docs")
        page.locator(".opblock").first.wait_for()
        blocks = page.locator(".opblock").all()
        assert len(blocks) == sum(map(len, paths.values()))
        for block in blocks:
            block.locator(".opblock-summary-control").click()
            block.locator(".responses-table").wait_for()  # drawn once the examples are filled in
            with page.expect_response(lambda x: x.request.resource_type == "fetch") as sent:
                block.locator(".execute").click()
            assert sent.value.status == 200, sent.value.url
            block.locator(".opblock-summary-control").click()


def test_only_a_pooled_category_takes_any_text(train_rows, tmp_path):
    header, *rows = applicants()
    towns = ["Ayr", "Bath"] * 145 + [f"Hamlet {n % 5}" for n in range(10)]
    table = [["town", *header], *([town, *row] for town, row in zip(towns, rows, strict=True))]
    train_rows(table).save(tmp_path / "towns.json")
    with Server(tmp_path, "towns.json") as server:
        document = server.get("/openapi.json").json()
        body = document["paths"]["/predict"]["post"]["requestBody"]["content"]["application/json"]
        inputs = body["schema"]["properties"]
        assert (inputs["town"]["examples"], "enum" in inputs["town"]) == (["Ayr", "Bath"], False)
        assert inputs["region"]["enum"] == ["East", "North", "Süd"]
        row = {"town": "Cork", "gpa": 3, "region": "East"}
        [warning] = server.post("/predict", json=row).json()["warnings"]
        [answer] = server.post("/predict/batch", json={"rows": [row]}).json()["predictions"]
        assert (warning["code"], answer["warnings"]) == ("other_level", [warning])
        codes = document["components"]["schemas"]["InputWarning"]["properties"]["code"]["enum"]
        assert "other_level" in codes


def test_schemathesis(artifacts, tmp_path):
    # Every check but one: a schema cannot say that two axes must differ or that data must fill a
    # shape, so some valid requests rightly get a 4xx.
    options = "--checks all --exclude-checks positive_data_acceptance --seed 1 --max-examples 25"
    with Server(tmp_path, artifacts / "college.json") as server:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
        ]
        command += ["--url", server.url, "--generation-database", "none", *options.split()]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
        assert result.returncode == 0, result.stdout
        assert server.metric("logitserve_rows_total") > 50
        assert not server.logged("A request failed")
