import os
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

import logitserve
from tests.support import ADMISSIONS, SCRIPT, Server, applicants, draw_outcomes, write_csv

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    if not (folder := os.environ.get("LOGITSERVE_REFERENCE_DATA")):
        pytest.skip("LOGITSERVE_REFERENCE_DATA does not name the folder of reference data")
    return Path(folder)


@pytest.fixture
def train_rows(tmp_path):
    return lambda rows, **options: logitserve.train(write_csv(tmp_path / "t.csv", rows), **options)


@pytest.fixture(scope="session")
def artifacts(tmp_path_factory):
    """A folder with a model of each kind."""
    folder = tmp_path_factory.mktemp("artifacts")
    shutil.copy(ADMISSIONS, folder)
    shutil.copy(ADMISSIONS.with_suffix(".toml"), folder)
    table = write_csv(tmp_path_factory.mktemp("tables") / "college.csv", applicants())
    logitserve.train(table, bounds={"gpa": (0, 4)}).save(folder / "college.json")
    random = np.random.default_rng(2)
    a, b = random.uniform(-2, 2, (2, 1500))
    kind = random.choice(["<b>x</b>", "_y", "$z$"], 1500)
    two_wells = draw_outcomes(random, 3 - 6 * ((a**2 - 1) ** 2 + b**2))
    tilted = draw_outcomes(random, a + b)
    for name, columns, options in [
        ("wells", {"a": a, "b": b, "y": two_wells}, {"degree": 4}),
        ("hump", {"a": a, "y": draw_outcomes(random, 2 - 3 * a**2)}, {"degree": 2}),
        ("levels", {"kind": kind, "y": tilted}, {}),
        ("odd name", {SCRIPT: a, "$x_1$": b, "__proto__": kind, "y": tilted}, {}),
    ]:
        logitserve.train(pl.DataFrame(columns), **options).save(folder / f"{name}.json")
    return folder


@pytest.fixture(scope="session")
def models(artifacts):
    return {path.stem: logitserve.load(path) for path in artifacts.glob("*.json")}


@pytest.fixture(scope="session")
def server(artifacts, tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("server"), artifacts, "--default-model", "admissions"
    ) as live:
        yield live
        assert not live.logged("A request failed")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)
