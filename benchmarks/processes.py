"""Running servers on core 0, wrk on core 1, and whole commands."""

import http.client
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.results import WORK

LOGITSERVE = str(Path(sys.executable).with_name("logitserve"))
# Start-up is timed with compiled bytecode, and no peer may phone home.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
ENVIRONMENT["ORT_DISABLE_TELEMETRY"] = "1"

Launcher = Callable[[int], list[str]]


@dataclass(frozen=True)
class Request:
    path: str
    body: bytes | None = None
    headers: Mapping[str, str] = field(default_factory=lambda: {"Content-Type": "application/json"})


@dataclass(frozen=True)
class Throughput:
    per_second: float
    p99_ms: float


@dataclass(frozen=True)
class Server:
    port: int
    process: psutil.Process

    def ask(self, request: Request) -> bytes:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(
                "POST" if request.body else "GET", request.path, request.body, request.headers
            )
            response = connection.getresponse()
            body = response.read()
        assert response.status == 200, body[:300]
        return body

    def megabytes(self) -> float:
        return sum(x.memory_info().rss for x in [self.process, *self.process.children(True)]) / 1e6

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def load(self, request: Request, connections: int, seconds: int = 4) -> Throughput:
        script = [f'wrk.headers["{name}"] = "{value}"' for name, value in request.headers.items()]
        if request.body:
            (WORK / "body").write_bytes(request.body)
            script += ['wrk.method = "POST"', 'wrk.body = io.open("body", "rb"):read("*a")']
        (WORK / "request.lua").write_text("\n".join(script))
        command = f"taskset -c 1 wrk -t1 -c{connections} -d{seconds}s --timeout 30s --latency"
        url = f"http://127.0.0.1:{self.port}{request.path}"
        report = subprocess.check_output(
            [*command.split(), "-s", "request.lua", url], cwd=WORK, text=True
        )
        rate, p99 = (
            re.search(r"Requests/sec: +([\d.]+)", report),
            re.search(r"99% +([\d.]+)(\w+)", report),
        )
        assert rate and p99 and "Non-2xx" not in report and "Socket errors" not in report, report
        return Throughput(float(rate[1]), float(p99[1]) * {"us": 1e-3, "ms": 1, "s": 1e3}[p99[2]])


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def our_server(path: Path, *flags: str) -> Launcher:
    return lambda port: [LOGITSERVE, "serve", str(path), "--port", str(port), *flags]


@contextmanager
def serving(launcher: Launcher, first: Request) -> Iterator[tuple[Server, float]]:
    """The server, and the seconds from its start to its first answer."""
    port = free_port()
    command = ["taskset", "-c", "0", *launcher(port)]
    with (WORK / "servers.log").open("ab") as log:
        started = time.perf_counter()
        process = psutil.Popen(command, env=ENVIRONMENT, stdout=log, stderr=log)
    server = Server(port, process)
    try:
        while True:
            try:
                server.ask(first)
                break
            except (ConnectionError, AssertionError):
                alive = process.poll() is None and time.perf_counter() < started + 60
                assert alive, f"{command} did not start: see {WORK / 'servers.log'}"
                time.sleep(0.005)
        yield server, time.perf_counter() - started
    finally:
        process.terminate()
        process.wait(60)


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float


def run_command(*command: object) -> Usage:
    """Through GNU time, as a child forked from here would inherit our own peak memory."""
    timed = ["time", "-f", "%M", "-o", str(WORK / "usage"), *map(str, command)]
    started = time.perf_counter()
    result = subprocess.run(timed, env=ENVIRONMENT, capture_output=True, text=True)
    elapsed = time.perf_counter() - started
    assert result.returncode == 0, result.stderr
    return Usage(elapsed, int((WORK / "usage").read_text()) * 1024 / 1e6)
