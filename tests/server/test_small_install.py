"""What the default image has: the packages of requirements/serve.txt, and no others."""

import re
import subprocess
import sys
from importlib.metadata import distributions, packages_distributions

import pytest

from tests.support import ADMISSIONS, ROOT, SCORES, Server


def pins(name):
    return set((ROOT / "requirements" / f"{name}.txt").read_text().splitlines())


def is_for_serving(distribution):
    names = {pin.partition("==")[0] for pin in pins("serve")} | {"logitserve"}
    return re.sub(r"[_.]", "-", distribution).lower() in names


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """An environment in which no other package can be imported."""
    folder = tmp_path_factory.mktemp("small")
    absent = [
        x for x, owners in packages_distributions().items() if not any(map(is_for_serving, owners))
    ]
    absent = [name for name in absent if name not in sys.stdlib_module_names and name[0] != "_"]
    (folder / "sitecustomize.py").write_text(f"import sys\nsys.modules |= dict.fromkeys({absent})")
    return {"PYTHONPATH": f"{folder}:{ROOT / 'app'}"}


def test_the_pins_agree_and_are_small():
    assert pins("serve") < pins("runtime")
    files = [file for x in distributions() if is_for_serving(x.name) for file in x.files]
    assert 50e6 < sum(x.locate().stat().st_size for x in files if x.locate().exists()) < 150e6


def test_they_are_enough_to_serve(small, artifacts, tmp_path):
    with Server(tmp_path, artifacts, "--default-model", "admissions", env=small) as server:
        for path in ("/", "/docs", "/openapi.json", "/model", "/models/wells/boundary", "/metrics"):
            assert server.get(path).status_code == 200
        assert server.get("/static/swagger-ui-bundle.js").status_code == 200
        assert server.post("/explain", json={"inputs": SCORES}).json()["prediction"] == 1


@pytest.mark.parametrize("name", ["format-1/polynomial", "format-2/flexible"])
def test_they_are_enough_for_old_and_flexible_models(small, tmp_path, name):
    with Server(tmp_path, ROOT / "tests" / "fixtures" / f"{name}.json", env=small) as server:
        row = {x["name"]: x["typical"] for x in server.get("/model").json()["inputs"]}
        chance = server.post("/explain", json={"inputs": row}).json()["probability"]
        total = server.post("/forecast", json={"rows": [row] * 10}).json()
        assert total["expected"] == pytest.approx(10 * chance)
        assert server.get("/boundary").json()["curves"]


@pytest.mark.parametrize("command", [["train"], ["predict", "a.csv", "--model", ADMISSIONS]])
def test_other_commands_say_what_to_do(small, tmp_path, command):
    command = [sys.executable, "-m", "logitserve", *command]
    result = subprocess.run(command, env=small, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, "--target train" in result.stderr) == (1, True), result.stderr
    assert "Traceback" not in result.stderr
