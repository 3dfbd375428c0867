"""Starting, reloading, losing a worker and stopping."""

import http.client
import json
import math
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import closing

import psutil
import pytest

import logitserve
from logitserve.server.runtime.listener import listen
from tests.support import ADMISSIONS, SCORES, Server, eventually, serve_command


class Load:
    """Clients that post until they are told to stop or the port refuses them."""

    def __init__(self, port, path="/predict", clients=4):
        self.answers, self.failures, self.running = [], [], True
        self.closing_at = math.inf  # from when the port may reset what it had queued
        self.threads = [
            threading.Thread(target=self.work, args=(port, path)) for _ in range(clients)
        ]

    def work(self, port, path):
        deadline = time.monotonic() + 120
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            while self.running and time.monotonic() < deadline:
                try:
                    connection.request("POST", path, json.dumps(SCORES))
                    response = connection.getresponse()
                    body = response.read()
                except ConnectionRefusedError:
                    return
                except (OSError, http.client.HTTPException) as error:
                    if time.monotonic() < self.closing_at or not isinstance(error, ConnectionError):
                        self.failures.append(error)
                    return
                if response.status == 200:
                    self.answers.append(json.loads(body))
                else:
                    self.failures.append(body)

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.running = False
        for thread in self.threads:
            thread.join()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "models").mkdir()
    shutil.copy(ADMISSIONS, tmp_path / "models")
    return tmp_path / "models"


@pytest.mark.parametrize(
    ("args", "env", "message"),
    [
        (["missing.json"], {}, "does not exist"),
        (["bad.json"], {}, "bad.json is not valid JSON"),
        ([".", "--workers", "2"], {}, "bad.json is not valid JSON"),
        (["empty"], {}, "holds no .json artifact"),
        (["models", "--default-model", "x"], {}, '"admissions"'),
        (["models"], {"LOGITSERVE_WORKERS": "many"}, "LOGITSERVE_WORKERS: "),
        (["models"], {"LOGITSERVE_API_KEY": ""}, "LOGITSERVE_API_KEY: "),
        (["models", "--root-path", "/model"], {}, "like one of the routes"),
        (["models", "--cors-origins", "example.edu"], {}, "--cors-origins: give origins"),
    ],
)
def test_a_bad_start_ends_before_listening(tmp_path, folder, args, env, message):
    (tmp_path / "bad.json").write_text("{")
    (tmp_path / "empty").mkdir()
    result = subprocess.run(
        serve_command(*args),
        cwd=tmp_path,
        env=os.environ | env,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (result.returncode, message in result.stderr) == (1, True), result.stderr
    assert "Traceback" not in result.stderr
    assert "Serving on" not in result.stderr


def test_a_port_in_use(server):
    result = subprocess.run(
        serve_command(ADMISSIONS, "--port", server.port), capture_output=True, timeout=60
    )
    assert (result.returncode, b"Choose another --port" in result.stderr) == (1, True)


def test_an_empty_folder_serves_the_sample_and_says_so(tmp_path):
    with Server(tmp_path) as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert server.post("/predict", json=SCORES).json()["model"] == "admissions"
        assert "bundled sample" in server.log_path.read_text()


def test_models_come_and_go(tmp_path, folder, artifacts):
    with Server(tmp_path, folder) as server:
        shutil.copy(artifacts / "hump.json", folder)
        eventually(lambda: server.post("/models/hump/predict", json={"a": 0}).status_code == 200)
        assert server.post("/predict", json=SCORES).json()["model"] == "admissions"
        assert "/models/hump/predict" in server.get("/openapi.json").json()["paths"]
        for file in folder.iterdir():
            file.unlink()
        eventually(lambda: server.get("/health").status_code == 503)
        assert server.post("/models/hump/predict", json={"a": 0}).status_code == 404
        assert server.metric('logitserve_reloads_total{result="removed"}') == 2


def test_fifty_swaps_and_a_sigterm_under_load(tmp_path, folder):
    versions = [logitserve.train(l2=l2) for l2 in range(1, 51)]
    original = logitserve.load(ADMISSIONS)
    expected = {model.version: model.predict(SCORES).probability for model in [original, *versions]}
    path, flags = folder / "admissions.json", ("--workers", 2, "--drain-delay", 1)
    with Server(tmp_path, folder, *flags) as server, Load(server.port) as load:
        eventually(lambda: len(server.logged("Worker started")) == 2)
        for number, model in enumerate(versions):
            refused = len(server.logged("Artifact refused"))
            if number % 5 == 2:
                path.write_bytes(model.artifact.to_bytes()[:900])
                eventually(lambda n=refused: len(server.logged("Artifact refused")) >= n + 2)
            else:
                model.save(path)
                eventually(
                    lambda v=model.version: (
                        sum(x["version"] == v for x in server.logged("Model loaded")) == 2
                    )
                )
        assert server.metric('logitserve_reloads_total{result="failed"}') >= 20
        load.closing_at = time.monotonic() + 1
        server.process.terminate()
        assert server.process.wait(60) == 0
    assert load.failures == []
    assert len({answer["version"] for answer in load.answers}) > 30
    assert all(abs(x["probability"] - expected[x["version"]]) < 1e-12 for x in load.answers)


def test_a_dead_worker_is_replaced_even_while_the_artifact_is_corrupt(tmp_path, folder):
    with Server(tmp_path, folder, "--workers", 2) as server:
        eventually(lambda: len(server.logged("Worker started")) == 2)
        (folder / "admissions.json").write_text("{")
        for entry in server.logged("Worker started"):
            assert psutil.Process(entry["pid"]).ppid() == server.process.pid
            os.kill(entry["pid"], signal.SIGKILL)
        eventually(lambda: len(server.logged("Worker started")) == 4)
        assert server.post("/predict", json=SCORES).json()["prediction"] == 1


def is_closed(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) != 0


def test_workers_stop_when_their_supervisor_is_killed(tmp_path):
    with Server(tmp_path, ADMISSIONS, "--workers", 2) as server:
        eventually(lambda: len(server.logged("Worker started")) == 2)
        assert server.get("/health").status_code == 200
        server.process.kill()
        eventually(lambda: is_closed(server))


def test_a_stuck_worker_does_not_hold_up_the_stop(tmp_path):
    with Server(tmp_path, ADMISSIONS, "--workers", 2, "--drain-timeout", 1) as server:
        eventually(lambda: len(server.logged("Worker started")) == 2)
        assert server.get("/health", headers={"Connection": "close"}).status_code == 200
        os.kill(server.logged("Worker started")[0]["pid"], signal.SIGSTOP)
        server.process.terminate()
        assert server.process.wait(60) == 0


def test_a_new_workers_copy_of_the_port_never_makes_accept_block():
    listener, _ = listen("127.0.0.1", 0)
    with listener:
        os.set_blocking(listener.fileno(), False)  # as a worker's event loop does
        listener.dup().close()
        assert not os.get_blocking(listener.fileno())


def test_sigterm_finishes_a_request_in_flight_and_gives_up_on_a_stalled_one(tmp_path):
    body = json.dumps(SCORES).encode()
    head = b"POST /predict HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % len(body)
    with Server(tmp_path, ADMISSIONS, "--drain-timeout", 4, "--read-timeout", 600) as server:
        address = "127.0.0.1", server.port
        with (
            socket.create_connection(address) as slow,
            socket.create_connection(address) as silent,
            socket.create_connection(address) as stalled,
        ):
            slow.sendall(head)
            stalled.sendall(head)
            server.get("/health")
            server.process.terminate()
            eventually(lambda: is_closed(server))
            slow.sendall(body)
            silent.sendall(head + body)
            assert slow.recv(100).startswith(b"HTTP/1.1 200")
            assert silent.recv(100).startswith(b"HTTP/1.1 200")
            assert server.process.wait(60) == 0
            assert stalled.recv(100).startswith(b"HTTP/1.1 503")


def test_two_replicas_behind_nginx_lose_nothing_when_one_stops(tmp_path, proxy):
    flags = ADMISSIONS, "--drain-delay", 1
    with Server(tmp_path, *flags) as one, Server(tmp_path, *flags) as other:
        with Load(proxy(one, other), "/admissions/predict") as load:
            eventually(lambda: min(x.metric("logitserve_rows_total") for x in (one, other)) > 200)
            one.process.terminate()
            assert one.process.wait(60) == 0
            served = len(load.answers)
            eventually(lambda: len(load.answers) > served + 500)
        assert load.failures == []
