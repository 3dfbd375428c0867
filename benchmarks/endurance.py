"""Refusals, reloads, memory and health under pressure, and a five-minute soak."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx

import logitserve
from benchmarks import pressure
from benchmarks.processes import Request, Server, our_server, serving
from benchmarks.results import WORK, print_table, seconds
from benchmarks.serving import rows_request, tensor_request

_HEALTH = Request("/health")


def refusals(server: Server) -> list[list[str]]:
    def send(chunked: bool) -> None:
        body = (b" " * 10**6 for _ in range(50)) if chunked else b" " * 50_000_000
        url = f"http://127.0.0.1:{server.port}/predict/batch"
        assert httpx.post(url, content=body, trust_env=False).status_code == 413

    rows = []
    for form in ("with its length", "chunked"):
        before = server.megabytes()
        slowest = max(seconds(partial(send, form == "chunked")) for _ in range(20))
        growth = server.megabytes() - before
        rows.append([f"Refusing 50 MB {form}, slowest of 20", f"{slowest:.2f} s, {growth:+.0f} MB"])
    return rows


def health_beside_batches(server: Server) -> list[str]:
    with ThreadPoolExecutor(1) as background:
        batches, waits = background.submit(server.load, rows_request(100_000), 8, 10), []
        while not batches.done():
            waits.append(seconds(partial(server.ask, _HEALTH)))
            time.sleep(0.02)
        batches.result()
    return ["Slowest `/health` beside eight streams of 100,000-row batches", f"{max(waits):.2f} s"]


def swap(server: Server, model: logitserve.Model) -> float:
    """Seconds until twenty new connections in a row see the new version."""
    model.save(WORK / "admissions.json")
    started = changed = time.perf_counter()
    agreeing = 0
    while agreeing < 20:
        agreeing = agreeing + 1 if model.version.encode() in server.ask(_HEALTH) else 0
        changed = changed if agreeing else time.perf_counter()
        assert changed < started + 30
    return changed - started


def run() -> None:
    models, path = [logitserve.train(l2=l2) for l2 in range(61)], WORK / "admissions.json"
    models.pop(0).save(path)
    with serving(our_server(path, "--workers", "2"), _HEALTH) as (server, _):
        time.sleep(2)
        slowest = max(swap(server, model) for model in models[:20])
    rows = [["A replaced artifact reaches two workers, slowest of 20", f"{slowest:.2f} s"]]
    with serving(our_server(path), _HEALTH) as (server, _):
        rows += [*refusals(server), health_beside_batches(server)]
    rows += pressure.measure()
    mix = [rows_request(1), rows_request(1000), tensor_request(1000), Request("/boundary")]
    with serving(our_server(path), _HEALTH) as (server, _):
        memory = []
        for turn, model in enumerate(models):
            server.load(mix[turn % len(mix)], 32, 5)
            swap(server, model)
            memory.append(server.megabytes())
    each_minute = ", ".join(f"{megabytes:.1f}" for megabytes in memory[11::12])
    rows.append(["MB after each minute of mixed load, with 60 swaps", each_minute])
    print_table(["Check", "Result"], rows)
