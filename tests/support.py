"""Small tables, the command line, and live servers."""

import contextlib
import csv
import io
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
import pytest

from logitserve.cli import main

ROOT = Path(__file__).parents[1]
ADMISSIONS = ROOT / "model_artifacts" / "admissions.json"
SCORES = {"exam1": 45, "exam2": 85}
SCRIPT = "<script>alert(1)</script>"


def draw_outcomes(random, logits):
    return (random.random(len(logits)) < 1 / (1 + np.exp(-logits))).astype(int)


def applicants(count=300, seed=1):
    """A header and rows, with a category and an optional score."""
    random = np.random.default_rng(seed)
    gpa = random.uniform(2.2, 4, count).round(2)
    sat = random.integers(90, 160, count) * 10
    region = random.choice(["East", "North", "Süd"], count)
    given = random.random(count) > 0.2
    logits = 2 * (gpa - 3.1) + np.where(given, (sat - 1250) / 300, -0.4) + (region == "North")
    columns = zip(gpa, sat, given, region, draw_outcomes(random, logits), strict=True)
    rows = [[str(g), str(s) if ok else "", str(r), str(y)] for g, s, ok, r, y in columns]
    return [["gpa", "sat", "region", "admit"], *rows]


def with_column(name, values, rows=None):
    header, *rows = rows or applicants()
    return [[*header, name], *([*row, values(n)] for n, row in enumerate(rows))]


def assert_alike(ours, theirs, path=""):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys(), path
        for key in theirs:
            assert_alike(ours[key], theirs[key], f"{path}.{key}")
    elif isinstance(theirs, list):
        for one, other in zip(ours, theirs, strict=True):
            assert_alike(one, other, path)
    elif isinstance(theirs, float):
        assert ours == pytest.approx(theirs, rel=1e-7, abs=1e-8), path
    else:
        assert ours == theirs, path


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def write_csv(path, rows, **dialect):
    path.write_bytes(as_csv(rows, **dialect).encode())
    return path


@dataclass
class Result:
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


def cli(*args):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(arg) for arg in args])
        except SystemExit as stop:
            status = stop.code
    return Result(status, out.buffer.getvalue().decode(), err.getvalue())


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def serve_command(*args):
    return [sys.executable, "-m", "logitserve", "serve", "--port", "0", *map(str, args)]


class Server:
    """A real `logitserve serve` on a free loopback port."""

    def __init__(self, folder, *args, env=None):
        self.log_path = folder / f"server-{time.monotonic_ns()}.log"
        environment = {**os.environ, "LOGITSERVE_DRAIN_DELAY": "0", **(env or {})}
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                serve_command(*args), stderr=log, env=environment, cwd=folder
            )
        eventually(lambda: self.logged("Serving on") or self.process.poll() is not None)
        assert self.process.poll() is None, self.log_path.read_text()
        self.url = self.logged("Serving on")[0]["url"]
        self.port = int(self.url.rpartition(":")[2])
        self.client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        self.get, self.post = self.client.get, self.client.post

    def logged(self, start):
        lines = self.log_path.read_text().split("\n")[:-1]
        entries = [json.loads(line) for line in lines if line.startswith("{")]
        return [entry for entry in entries if entry["message"].startswith(start)]

    def metric(self, series, **request):
        lines = self.get("/metrics", **request).text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(series))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        self.process.terminate()
        self.process.wait(60)
