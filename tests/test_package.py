import pickle
import re
import subprocess
import sys

import pytest

import logitserve
from logitserve.cli.parser import build_parsers
from tests.support import ROOT, SCORES


def test_public_names():
    assert logitserve.__all__ == [
        "InputError",
        "LogitserveError",
        "Model",
        "evaluate",
        "fit",
        "load",
        "train",
    ]
    assert all(callable(getattr(logitserve, name)) for name in logitserve.__all__)


def test_a_model_shows_only_its_documented_parts(models):
    model, manual = models["admissions"], (ROOT / "docs" / "commands.md").read_text("utf-8")
    shown = [name for name in dir(model) if not name.startswith("_")]
    assert [name for name in shown if f"model.{name}" not in manual] == []
    for cause, mistake in {
        "threshold": lambda: model.explain(SCORES, 2),
        "as a dict": lambda: model.explain([SCORES]),
        "points": lambda: model.boundary(points=0),
        "True or False": lambda: logitserve.train(flexible="no"),
    }.items():
        with pytest.raises(logitserve.LogitserveError, match=cause):
            mistake()


def test_models_and_errors_cross_process_boundaries(models):
    model = pickle.loads(pickle.dumps(models["admissions"]))
    assert model.predict(SCORES).probability == pytest.approx(0.776291, abs=1e-6)
    with pytest.raises(logitserve.InputError) as caught:
        model.predict({"exam1": 45})
    assert pickle.loads(pickle.dumps(caught.value)).problems == caught.value.problems


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("logitserve.cli", {"numpy", "pydantic"}),
        ("logitserve.cli.serve", {"polars", "python_calamine", "matplotlib", "scipy"}),
        ("logitserve.cli.train", {"matplotlib", "scipy", "fastapi"}),
    ],
)
def test_commands_load_only_what_they_need(module, absent):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not absent & set(loaded)


def test_every_flag_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    for command, parser in build_parsers().items():
        flags = set(re.findall(r"--(?!no-|help)[a-z][a-z0-9-]+", parser.format_usage()))
        assert {flag for flag in flags if not re.search(rf"{flag}\b", manual)} == set()
        assert f"logitserve {command}" in manual


def test_links_in_the_manual_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
