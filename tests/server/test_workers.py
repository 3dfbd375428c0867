"""Workers that die are logged and replaced, and a server whose workers cannot start exits."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from logitserve.errors import LogitserveError
from logitserve.server.runtime.listener import listen
from tests.support import ADMISSIONS, Server, eventually, serve_command


@pytest.fixture
def pair(tmp_path):
    with Server(tmp_path, ADMISSIONS, "--workers", 2) as server:
        eventually(lambda: len(server.logged("Worker started")) == 2)
        yield server


def test_each_death_is_logged_with_its_cause(pair):
    worker = pair.logged("Worker started")[0]["pid"]
    os.kill(worker, signal.SIGKILL)
    eventually(lambda: len(pair.logged("Worker started")) == 3)
    [death] = pair.logged("Worker died")
    assert (death["worker"], death["cause"], death["level"]) == (worker, "Killed", "error")
    pair.process.terminate()
    assert (pair.process.wait(60), len(pair.logged("Worker died"))) == (0, 1)


def test_without_the_shared_folder_the_server_exits_and_says_why(pair):
    worker = psutil.Process(pair.logged("Worker started")[0]["pid"])
    shared = Path(worker.environ()["PROMETHEUS_MULTIPROC_DIR"])
    assert shared.name.startswith("logitserve-")
    shutil.rmtree(shared)
    worker.kill()
    assert pair.process.wait(60) == 1
    assert "No such file" in pair.logged("Worker cannot write")[0]["reason"]
    assert str(shared) in pair.logged("Stopped, as workers cannot start")[0]["message"]
    assert "Traceback" not in pair.log_path.read_text()


def test_workers_that_keep_dying_before_they_serve_end_the_server(pair):
    """As by SIGBUS, which is how a full /dev/shm shows."""
    parent = psutil.Process(pair.process.pid)

    def kill_workers():
        with suppress(psutil.Error):
            for child in parent.children():
                if "--multiprocessing-fork" in child.cmdline():
                    child.kill()
        return pair.process.poll() is not None

    eventually(kill_workers)
    assert pair.process.returncode == 1
    assert len(pair.logged("Worker died")) >= 3
    assert pair.logged("Stopped, as workers cannot start")


def test_a_full_dev_shm_is_passed_over(tmp_path, monkeypatch):
    fill = "mount -t tmpfs -o size=4k tmpfs /dev/shm && head -c 4096 /dev/zero >/dev/shm/full"
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c", f'{fill} && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("a private /dev/shm cannot be mounted here")
    monkeypatch.setattr("tests.support.serve_command", lambda *x: private + serve_command(*x))
    with Server(tmp_path, ADMISSIONS, "--workers", 2) as server:
        assert server.get("/health").status_code == 200
        assert server.metric("logitserve_requests_total") == 1
        assert not server.logged("Worker died")


def test_a_busy_port_is_named_in_the_words_of_windows(monkeypatch):
    def bind(_self, _address):
        raise OSError(10048, "Only one usage of each socket address is normally permitted")

    monkeypatch.setattr(socket.socket, "bind", bind)
    with pytest.raises(LogitserveError, match=r"8000: Only one usage .* permitted\.\nChoose"):
        listen("127.0.0.1", 8000)
