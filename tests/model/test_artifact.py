import hashlib
import json
import os

import numpy as np
import polars as pl
import pytest

import logitserve
from logitserve import LogitserveError, sample
from tests.support import ADMISSIONS, assert_alike


def test_training_reproduces_the_committed_artifact():
    committed = json.loads(ADMISSIONS.read_bytes())
    assert_alike(json.loads(logitserve.train().artifact.to_bytes()), committed)
    assert committed["source"]["sha256"] == hashlib.sha256(sample.TABLE.read_bytes()).hexdigest()
    assert sample.ARTIFACT.read_bytes() == ADMISSIONS.read_bytes()


def test_version_follows_the_answers_not_the_name(tmp_path):
    model = logitserve.train()
    model.save(tmp_path / "other.json")
    assert logitserve.load(tmp_path / "other.json").version == model.version
    assert logitserve.train(threshold=0.6).version != model.version
    renamed = pl.read_csv(sample.TABLE).rename({"admitted": "hired"})
    assert logitserve.train(renamed, bounds=sample.BOUNDS).version != model.version


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda a: a.update(format_version=3), "format_version 3.*\n.*Upgrade"),
        (lambda a: a.pop("format_version"), "no format_version"),
        (lambda a: a.pop("theta"), "theta: Field required"),
        (lambda a: a["theta"].pop(), "one entry for each term"),
        (lambda a: a.update(theta=[-25.161, 0.206, 0.201]), "theta disagrees"),
        (lambda a: a.update(theta=[np.nan, 0, 0]), "finite"),
        (lambda a: a["spec"]["effects"][0]["inputs"].append("z"), "spec needs an input"),
        (lambda a: a["spec"]["effects"][0].update(kind="tree"), "spec.effects.0"),
        (lambda a: a["centered"].update(covariance=(-np.eye(3)).tolist()), "positive definite"),
        (lambda a: a["centered"].update(identities={"z": {}}), "does not have"),
        (lambda a: a["inputs"].reverse(), "terms do not follow"),
        (lambda a: a["inputs"][0].update(bounds=[50, 60]), "within one another"),
        (lambda a: a.update(threshold=1), "threshold"),
        (lambda a: a.update(converged="yes"), "converged"),
    ],
)
def test_damage_is_named(tmp_path, damage, cause):
    artifact = json.loads(ADMISSIONS.read_bytes())
    damage(artifact)
    (tmp_path / "m.json").write_text(json.dumps(artifact))
    with pytest.raises(LogitserveError, match=cause):
        logitserve.load(tmp_path / "m.json")


@pytest.mark.parametrize(
    "content", [b"", b"\xff\xfe", b"[]", b"[" * 10**5, b'{"format_version": 1']
)
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(LogitserveError, match=r"m\.json is not"):
        logitserve.load(tmp_path / "m.json")


def test_a_failed_write_leaves_the_old_artifact(tmp_path, monkeypatch, models):
    path = tmp_path / "m.json"
    path.write_text("old")

    def full(_descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(LogitserveError, match="No space left"):
        models["admissions"].save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
