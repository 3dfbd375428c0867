"""One worker's peak memory under the largest legal requests, from clients good and bad."""

import random
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import orjson
import polars as pl

import logitserve
from benchmarks.processes import Request, our_server, serving
from benchmarks.results import WORK, print_table, seconds

_ROWS, _INPUTS, _SECONDS = 100_000, 20, 40
_NAMES = [f"x{number}" for number in range(_INPUTS)]
_CLIENTS = {"read": 64, "never read": 24, "leave": 16}


def requests() -> list[bytes]:
    """Nearly 16 MB each, with every value out of range: the batch's answer is over 300 MB."""
    batch = {"rows": [dict.fromkeys(_NAMES, 9)] * _ROWS}
    column = {"shape": [_ROWS, 1], "datatype": "FP64", "data": [[9.125]] * _ROWS}
    tensors = {"inputs": [column | {"name": name} for name in _NAMES]}
    bodies = {b"/predict/batch": batch, b"/v2/models/wide/infer": tensors}
    head = b"POST %b HTTP/1.1\r\nConnection: close\r\nContent-Length: %d\r\n\r\n"
    encoded = {path: orjson.dumps(body) for path, body in bodies.items()}
    return [head % (path, len(body)) + body for path, body in encoded.items()]


def client(port: int, habit: str, choices: list[bytes], seed: int) -> Counter[str]:
    statuses: Counter[str] = Counter()
    chance, until = random.Random(seed), time.monotonic() + _SECONDS
    while time.monotonic() < until:
        time.sleep(chance.uniform(0.5, 1.5))  # about what Retry-After asks
        with socket.create_connection(("127.0.0.1", port), 60) as link, suppress(ConnectionError):
            link.sendall(chance.choice(choices))
            if habit == "leave":
                continue
            statuses[status := link.recv(12)[-3:].decode()] += 1
            if habit == "never read" and status == "200":
                time.sleep(max(0, min(20, until - time.monotonic())))
            while habit == "read" and link.recv(2**20):
                pass
    return statuses


def measure() -> list[list[str]]:
    draws = np.random.default_rng(0).random((_INPUTS + 1, 4000))
    table = pl.DataFrame(dict(zip(_NAMES, draws, strict=False)) | {"y": draws[-1] < 0.5})
    logitserve.train(table, target="y").save(WORK / "wide.json")
    habits = [habit for habit, count in _CLIENTS.items() for _ in range(count)]
    choices, health, waits = requests(), Request("/health"), []
    with (
        serving(our_server(WORK / "wide.json"), health) as (server, _),
        ThreadPoolExecutor(len(habits)) as pool,
    ):
        runs = [pool.submit(client, server.port, x, choices, n) for n, x in enumerate(habits)]
        while not all(run.done() for run in runs):
            waits.append(seconds(lambda: server.ask(health)))
            time.sleep(0.1)
        statuses, peak = sum((run.result() for run in runs), Counter()), server.peak_megabytes()
    assert statuses.keys() == {"200", "503"}, statuses
    mix = "16 MB requests from 64 clients that read, 24 that never do and 16 that leave"
    return [
        [f"Peak memory under {mix}", f"{peak:.0f} MB"],
        [f"Answered and refused as busy, in {_SECONDS} s", f"{statuses['200']}, {statuses['503']}"],
        ["Slowest `/health` meanwhile", f"{max(waits):.2f} s"],
    ]


def run() -> None:
    print_table(["Check", "Result"], measure())
