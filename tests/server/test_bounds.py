"""What a worker holds: bytes in flight, clients that leave or never read, and long answers."""

import json
import socket
from contextlib import ExitStack, closing
from http.client import HTTPResponse
from pathlib import Path

import numpy as np
import orjson
import polars as pl
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import logitserve
from logitserve.model.checks import Finding
from logitserve.model.scoring import Predictions
from logitserve.server.api.batch_answer import write_batch
from tests.support import ADMISSIONS, SCORES, Server, eventually

BATCHES = 'logitserve_requests_total{route="/predict/batch",status="%d"}'
FAR = {"exam1": 1, "exam2": 1}  # two warnings, so 100,000 rows get an answer of 39 MB


def batch(row, count):
    return orjson.dumps({"rows": [row] * count})


def head(length, path="/predict/batch"):
    return f"POST {path} HTTP/1.1\r\nContent-Length: {length}\r\n\r\n".encode()


def connect(server, *parts):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    connection.sendall(b"".join(parts))
    return connection


def post(server, body):
    return connect(server, head(len(body)), body)


def memory(server):
    return psutil.Process(server.process.pid).memory_info().rss


def unread_bytes(server):
    """What the kernel still holds on the connections to this server."""
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    queues = [row[4] for row in rows if f":{server.port:04X}" in row[1] + row[2]]
    return sum(int(size, 16) for pair in queues for size in pair.split(":"))


def test_beyond_the_bytes_in_flight_the_answer_is_busy(tmp_path):
    body = batch(SCORES, 4000)
    with Server(tmp_path, ADMISSIONS, "--max-bytes-in-flight", 1_000_000) as server:
        with connect(server, head(450_000)):
            eventually(lambda: server.post("/predict/batch", content=body).status_code == 503)
            for content in (body, iter([body])):
                refusal = server.post("/predict/batch", content=content)
                assert (refusal.json()["code"], refusal.headers["retry-after"]) == ("busy", "1")
            tensors = server.post("/v2/models/admissions/infer", content=body)
            assert (tensors.status_code, list(tensors.json())) == (503, ["error"])
            assert server.post("/predict/batch", content=batch(FAR, 2700)).status_code == 200
            assert server.post("/predict", json=SCORES).status_code == 200
            assert server.get("/health").status_code == 200
        eventually(lambda: server.post("/predict/batch", content=body).status_code == 200)
        assert server.post("/predict/batch", content=batch(SCORES, 50_000)).status_code == 200


def test_no_work_is_done_for_clients_that_have_gone(tmp_path):
    body = batch(SCORES, 100_000)
    start = head(len(body)) + body[:-100_000]
    with Server(tmp_path, ADMISSIONS) as server:
        with ExitStack() as stack:
            clients = [stack.enter_context(connect(server, start)) for _ in range(10)]
            eventually(lambda: not unread_bytes(server))
            for client in clients:
                client.sendall(body[-100_000:])
        eventually(lambda: server.metric(BATCHES % 499) == 10)
        assert server.metric(BATCHES % 200) == 0
        assert server.metric("logitserve_rows_total") <= 300_000
        with post(server, body) as patient, closing(HTTPResponse(patient)) as response:
            patient.shutdown(socket.SHUT_WR)
            response.begin()
            assert len(json.load(response)["predictions"]) == 100_000


def test_clients_that_never_read_hold_little_and_not_for_long(tmp_path):
    flags = "--write-timeout", 2, "--drain-timeout", 600, "--max-bytes-in-flight", 30_000_000
    body = batch(FAR, 100_000)
    with Server(tmp_path, ADMISSIONS, *flags) as server, ExitStack() as clients:

        def start():
            return int(clients.enter_context(post(server, body)).recv(12)[-3:])

        assert len(server.post("/predict/batch", content=body).content) > 30e6
        before, statuses = memory(server), [start() for _ in range(8)]
        assert memory(server) - before < 80e6
        assert set(statuses) <= {200, 503}
        eventually(lambda: server.metric(BATCHES % 499) == statuses.count(200))
        assert start() == 200
        server.process.terminate()
        assert server.process.wait(60) == 0
        assert '"error"' not in server.log_path.read_text()


def test_unread_answers_count_as_in_flight(tmp_path):
    flags = "--write-timeout", 600, "--max-bytes-in-flight", 10_000_000
    with Server(tmp_path, ADMISSIONS, *flags) as server:
        with post(server, batch(FAR, 100_000)) as stalled:
            assert stalled.recv(12) == b"HTTP/1.1 200"
            assert server.post("/predict/batch", content=batch(FAR, 9000)).status_code == 503
        eventually(lambda: server.post("/predict/batch", content=batch(FAR, 9000)).is_success)


def test_a_long_pipeline_is_answered_in_part_and_closed(server):
    with connect(server, b"GET /v2/health/live HTTP/1.1\r\n\r\n" * 500) as connection:
        answers = connection.makefile("rb").read()
    assert 64 <= answers.count(b'{"live":true}') == answers.count(b"HTTP/1.1 ") < 500
    assert answers.count(b"connection: close") == 1


def test_inputs_that_are_left_out_count_towards_the_limit(tmp_path):
    values = np.random.default_rng(0).random((17, 600))
    columns = {f"x{n}": np.where(x < 0.1, np.nan, x) for n, x in enumerate(values[1:])}
    table = pl.DataFrame(columns | {"y": values[0] < 0.5}).fill_nan(None)
    logitserve.train(table, target="y").save(tmp_path / "wide.json")
    with Server(tmp_path, "wide.json", "--max-body-bytes", 64_000) as server:
        assert server.post("/predict/batch", content=batch({}, 1000)).status_code == 200
        assert "limit is 1,000" in server.post("/predict/batch", content=batch({}, 1001)).text


@pytest.mark.parametrize("value", [b'{"":1}', b'"ab"', b"0"])
def test_json_that_would_swell_is_not_parsed(server, value):
    body = b'{"rows":[%b]}' % b",".join([value] * (16_000_000 // (len(value) + 1)))
    assert server.post("/predict/batch", content=body).json()["code"] == "too_deep"


@given(st.sampled_from([0, 1, 2, 700, 2048, 2049]), st.lists(st.floats(0, 1), max_size=5))
def test_an_answer_in_pieces_is_the_answer(count, shares):
    random = np.random.default_rng(count)
    findings = [
        Finding("code", f'5%b "é{n}', "100%", np.flatnonzero(random.random(count) <= share))
        for n, share in enumerate(shares)
    ]
    figures = random.random((4, count)) ** 40
    scored = Predictions(*figures, random.integers(0, 2, count), [], findings)
    pieces = write_batch({"model": "9%"}, scored)
    parts = list(pieces.source)
    assert json.loads(b"".join(parts)) == {"model": "9%", "predictions": scored.as_dicts()}
    assert pieces.length == sum(map(len, parts))
    assert max(map(len, parts)) < 300_000
