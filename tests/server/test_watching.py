"""A disk or a mount that fails for a while."""

import errno
import shutil
from pathlib import Path

import pytest

import logitserve
from logitserve.server import watching
from logitserve.server.registry import Registry
from logitserve.server.runtime.meters import Meters
from tests.support import ADMISSIONS


@pytest.mark.parametrize("failing", [["open"], ["stat", "open"], ["iterdir", "stat", "open"]])
def test_a_passing_read_error_is_retried_and_logged_once(tmp_path, monkeypatch, caplog, failing):
    def fail(*_args, **_options):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(watching, "_ABSENCE_SECONDS", 0)
    artifact = shutil.copy(ADMISSIONS, tmp_path)
    (tmp_path / "admissions.toml").write_text('title = "Old"')
    registry = Registry(tmp_path, Meters())
    registry.open(None)
    old = registry.get(None)
    logitserve.train(threshold=0.7).save(artifact)
    (tmp_path / "admissions.toml").write_text('title = "Newer"')

    with monkeypatch.context() as disk:
        for call in failing:
            disk.setattr(Path, call, fail)
        for _ in range(3):
            registry.refresh()
    assert registry.get(None) is old
    assert caplog.messages == ["Artifact refused", "Wording refused"]

    registry.refresh()
    assert registry.get(None).model.artifact.threshold == 0.7
    assert registry.get(None).wording.title == "Newer"
