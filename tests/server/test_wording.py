"""NAME.toml: reading it, matching it to a model, and following its changes."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import logitserve
from logitserve import LogitserveError, sample
from logitserve.server.registry import Registry
from logitserve.server.runtime.meters import Meters
from logitserve.server.wording import match_wording, parse_wording
from tests.support import ADMISSIONS, Server, eventually


def parse(text):
    return parse_wording(text if isinstance(text, bytes) else text.encode(), Path("mba.toml"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title = Your chance", "not valid TOML: Invalid value (at line 1"),
        ('titel = "x"', 'titel is not a known key; expected "title"'),
        ('[inputs.gpa]\nlable = "x"', 'inputs.gpa.lable is not a known key; expected "label"'),
        ('[inputs]\ngpa = "GPA"', "inputs.gpa must be a table"),
        ("title = 3", "title must be a valid string"),
        ('title = " "', "title must have at least 1 character"),
        ("goal = 50", "goal must be a number from 0.01 to 0.99"),
        ("goal = nan", "goal must be a number from 0.01 to 0.99"),
        ('accent = "red; background: url(x)"', "accent must be a colour"),
        ('title = "Zulassung für Sie"'.encode("cp1252"), "Save it as UTF-8"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("#" * 300_000, "is over 256 KiB", id="large"),
    ],
)
def test_a_bad_file_is_refused_by_name(text, cause):
    with pytest.raises(LogitserveError, match=r"^mba\.toml") as caught:
        parse(text)
    assert cause in str(caught.value)


def test_a_file_as_notepad_saves_it():
    assert parse('\ufefftitle = "Süd"\r\ngoal = 0.5\r\n') == parse('title = "Süd"\ngoal = 0.5')


@given(st.text(min_size=1, max_size=50).filter(str.isprintable).map(lambda text: f"a{text}z"))
def test_text_comes_through_as_written(text):
    escaped = "".join(f"\\U{ord(char):08x}" for char in text)
    assert parse(f'title = "{escaped}"').title == text


def test_names_that_the_model_lacks_are_set_aside(models):
    written = parse("""
        inputs.gpa = { label = "Grades", levels = { 4 = "Top" } }
        inputs.gmat.label = "GMAT"
        inputs.region.levels = { north = "The north", West = "The west" }
    """)
    wording, unknown = match_wording(written, models["college"].artifact.inputs)
    assert unknown == ["inputs.gpa.levels.4", "inputs.gmat", "inputs.region.levels.West"]
    assert list(wording.inputs) == ["gpa", "region"]
    assert wording.inputs["region"].levels == {"North": "The north"}


@pytest.mark.parametrize("served", [".", "admissions.json"])
def test_it_reloads_like_an_artifact(tmp_path, served):
    artifact, file = shutil.copy(ADMISSIONS, tmp_path), tmp_path / "admissions.toml"
    file.write_text("title = ")
    with Server(tmp_path, served) as server:

        def title():
            return server.get("/model").json()["wording"]["title"]

        def logged(text):
            return eventually(lambda: text in server.log_path.read_text())

        version = server.get("/model").json()["version"]
        assert logged("admissions.toml is not valid TOML") and title() is None
        file.write_text('title = "One"\ninputs.exam3.label = "Third"')
        eventually(lambda: title() == "One")
        assert logged("inputs.exam3")
        assert server.get("/model").json()["wording"]["inputs"] == {}
        assert server.get("/model").json()["version"] == version

        (tmp_path / "draft").write_text('title = "Two"\ngoal = 50')
        (tmp_path / "draft").replace(file)
        assert logged("goal must be") and title() == "One"
        logitserve.train(threshold=0.7).save(artifact)
        eventually(lambda: server.get("/model").json()["threshold"] == 0.7)
        assert title() == "One"
        file.unlink()
        eventually(lambda: title() is None)


def test_a_new_worker_starts_from_the_last_good_wording(tmp_path):
    (shared := tmp_path / "shared").mkdir()
    shutil.copy(ADMISSIONS, tmp_path)
    (tmp_path / "admissions.toml").write_text('title = "Good"')
    Registry(tmp_path, Meters(), shared).open(None)
    (tmp_path / "admissions.toml").write_text("title =")
    worker = Registry(tmp_path, Meters(), shared)
    worker.join("admissions")
    assert worker.get(None).wording.title == "Good"


def test_the_sample_is_worded(tmp_path):
    bundled = sample.ARTIFACT.with_suffix(".toml")
    assert bundled.read_bytes() == ADMISSIONS.with_suffix(".toml").read_bytes()
    with Server(tmp_path) as server:
        assert server.get("/model").json()["wording"]["inputs"]["exam1"]["label"] == "First exam"
        assert not server.logged("Wording")
