"""Clients generated from the OpenAPI document, calling a live server."""

import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import logitserve
from logitserve.server.api.json_schemas import identifiers
from tests.support import Server

NODE_PROJECT = Path(__file__).with_name("clients")
ROW = {"gpa": 3.5, "sat": None, "region": "Süd"}
GRADES = ["A", "A+", "A-", "1st", "甲", "乙"]


@pytest.fixture(scope="module", params=["one", "several"])
def service(request, artifacts, tmp_path_factory):
    """A server, with its document saved beside its log."""
    folder = tmp_path_factory.mktemp(request.param)
    (served := folder / "served").mkdir()
    shutil.copy(artifacts / "college.json", served)
    if request.param == "several":
        for name in ("admissions", "levels", "odd name"):
            shutil.copy(artifacts / f"{name}.json", served)
        for name, column in (("grades", "age"), ("Grades!", "AGE")):
            columns = {column: [n % 11 for n in range(420)], "grade": GRADES * 70}
            columns["y"] = [int(n % 7 < 3) for n in range(420)]
            logitserve.train(pl.DataFrame(columns)).save(served / f"{name}.json")
    with Server(folder, served, "--default-model", "college") as server:
        (folder / "openapi.json").write_bytes(server.get("/openapi.json").content)
        yield server, folder


def run(*command, folder):
    tools = [Path(sys.executable).parent, NODE_PROJECT / "node_modules" / ".bin"]
    env = os.environ | {"PATH": os.pathsep.join([*map(str, tools), os.environ["PATH"]])}
    result = subprocess.run(
        command, cwd=folder, env=env, capture_output=True, text=True, timeout=300
    )
    said = result.stdout + result.stderr
    assert (result.returncode, "warn" in said.lower()) == (0, False), said
    return result.stdout


def test_the_python_client(service, models, monkeypatch):
    server, folder = service
    package = f"client_of_{folder.name}"
    options = f"generate --path openapi.json --meta none --fail-on-warning --output-path {package}"
    run("openapi-python-client", *options.split(), folder=folder)
    monkeypatch.syspath_prepend(folder)
    generated = importlib.import_module(package)
    modules = {
        path.stem: importlib.import_module(f"{package}.api.{path.parent.name}.{path.stem}")
        for path in (folder / package / "api").glob("*/[!_]*.py")
    }
    paths = server.get("/openapi.json").json()["paths"]
    operations = [operation for item in paths.values() for operation in item.values()]
    assert len(modules) == len(operations)
    answers = {}
    with generated.Client(server.url, httpx_args={"trust_env": False}) as client:
        for operation in operations:
            name = "_".join(filter(None, operation["operationId"].split("_")))
            call = modules[name].sync_detailed
            given = {x["name"]: x["example"] for x in operation["parameters"] if "example" in x}
            if body := operation.get("requestBody"):
                [example] = body["content"]["application/json"]["examples"].values()
                kind = call.__annotations__["body"]
                kinds = getattr(kind, "__args__", [kind])  # among several, the default model's
                kind = max(kinds, key=lambda x: x.__name__.endswith("College"))
                given["body"] = kind.from_dict(example["value"])
            response = call(client=client, **given)
            assert response.status_code == 200, (name, response.content)
            assert response.parsed is not None, name
            answers[name] = response.parsed
        predict = modules["predict_predict_post"].sync
        answer = predict(client=client, body=predict.__annotations__["body"].from_dict(ROW))
    assert answer.probability == pytest.approx(models["college"].predict(ROW).probability)
    assert answers["infer_v2_models_name_infer_post"].outputs[0].data == pytest.approx(
        [answers["predict_predict_post"].probability]
    )
    if own := modules.get("predict_models_name_predict_post_grades"):
        grade = own.sync.__annotations__["body"].__annotations__["grade"]
        levels = getattr(importlib.import_module(f"{package}.models"), grade)
        assert {level.value for level in levels} == set(GRADES)


def test_the_typescript_client(service, models):
    if not (NODE_PROJECT / "node_modules").exists():
        pytest.skip("run `npm install` in tests/server/clients")
    server, folder = service
    for name in ("calls.ts", "package.json"):
        shutil.copy(NODE_PROJECT / name, folder)
    (folder / "node_modules").symlink_to(NODE_PROJECT / "node_modules")
    run("openapi-typescript", "openapi.json", "--output", "service.d.ts", folder=folder)
    run("tsc", "--strict", "--target", "es2022", "--module", "nodenext", "calls.ts", folder=folder)
    types = (folder / "service.d.ts").read_text("utf-8")
    assert all(f'"{path}": {{' in types for path in server.get("/openapi.json").json()["paths"])
    script = (
        f"import('./calls.js').then(x => x.call('{server.url}')).then(JSON.stringify)"
        ".then(console.log)"
    )
    assert json.loads(run("node", "--eval", script, folder=folder)) == {
        "probabilities": pytest.approx([models["college"].predict(ROW).probability] * 4),
        "axis": "gpa",
        "refusal": "invalid_input",
    }


@given(st.lists(st.text("aA2 _+-é甲²", max_size=3), max_size=30))
def test_identifiers_stay_distinct_however_a_generator_cases_them(names):
    found = identifiers(names)
    assert all(name.isidentifier() and name.isascii() for name in found)
    assert len({name.replace("_", "").lower() for name in found}) == len(names)
