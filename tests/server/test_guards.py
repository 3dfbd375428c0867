"""The key, CORS, limits, logs and metrics."""

import asyncio
import socket
import threading

import httpx
import psutil
import pytest

from logitserve.server.app import create_app
from logitserve.server.registry import Registry
from logitserve.server.runtime.logs import JsonFormatter
from logitserve.server.runtime.meters import Meters
from logitserve.server.settings import Settings
from tests.support import ADMISSIONS, SCORES, Server, eventually

ORIGIN = "https://admissions.example.edu"
KEY = {"Authorization": "Bearer s3cret"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    env = {
        "LOGITSERVE_API_KEY": "s3cret",
        "LOGITSERVE_CORS_ORIGINS": f"http://other.example, {ORIGIN}/",
    }
    flags = "--read-timeout", 1, "--access-log", "--root-path", "/admissions/"
    with Server(tmp_path_factory.mktemp("guarded"), ADMISSIONS, *flags, env=env) as server:
        yield server


def exchange(server, *parts):
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        for part in parts:
            connection.sendall(part)
        return connection.makefile("rb").read().decode()


@pytest.mark.parametrize("value", [None, "Bearer", "Bearer s3cre", "Basic s3cret", "s3cret"])
def test_the_key_guards_all_but_health_and_static_files(guarded, value):
    headers = {"Authorization": value} if value else {}
    for path in (
        "/model",
        "/models",
        "/metrics",
        "/openapi.json",
        "/boundary",
        "/v2",
        "/admissions/model",
    ):
        assert guarded.get(path, headers=headers).status_code == 401
        assert guarded.get(path, headers=KEY).status_code == 200
    for path in ("/predict", "/models/admissions/predict/batch", "/v2/models/admissions/infer"):
        assert (
            guarded.post(path, json=SCORES, headers=headers).headers["www-authenticate"] == "Bearer"
        )
    for path in (
        "/health",
        "/v2/health/ready",
        "/v2/models/admissions/ready",
        "/",
        "/docs",
        "/static/api.js",
    ):
        assert guarded.get(path, headers=headers).status_code == 200


def test_cors_on_every_answer(guarded):
    headers = KEY | {"Origin": ORIGIN}
    answers = [
        guarded.post("/predict", json=SCORES, headers=headers),
        guarded.post("/predict", json=SCORES, headers={"Origin": ORIGIN}),
        guarded.get("/nothing", headers=headers),
        guarded.post("/predict", content=b" " * (2**24 + 1), headers=headers),
        guarded.post("/predict", json={}, headers=headers),
        guarded.client.options(
            "/predict", headers={"Origin": ORIGIN, "Access-Control-Request-Method": "POST"}
        ),
    ]
    assert [answer.status_code for answer in answers] == [200, 401, 404, 413, 422, 200]
    assert {answer.headers["access-control-allow-origin"] for answer in answers} == {ORIGIN}
    stranger = guarded.get("/health", headers={"Origin": "https://elsewhere.example"})
    assert "access-control-allow-origin" not in stranger.headers


def test_a_fault_of_ours_has_the_error_shape_and_cors_and_logs_no_value(monkeypatch, caplog):
    meters = Meters()
    registry = Registry(ADMISSIONS, meters)
    registry.open(None)
    app = create_app(registry, meters, Settings(cors_origins=ORIGIN))
    monkeypatch.setattr(registry.get(None).model.scorer, "score", lambda cases: int(str(cases)))

    async def ask():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            row, headers = {"exam1": 73.125, "exam2": 85}, {"Origin": ORIGIN}
            return await client.post("http://127.0.0.1/predict", json=row, headers=headers)

    answer = asyncio.run(ask())
    assert (answer.status_code, answer.json()["code"]) == (500, "internal_error")
    assert answer.headers["access-control-allow-origin"] == ORIGIN
    [record] = [record for record in caplog.records if record.exc_info]
    assert "73.125" in str(record.exc_info[1])
    assert "73.125" not in JsonFormatter().format(record) + answer.text


def test_no_cors_by_default(server):
    assert (
        "access-control-allow-origin"
        not in server.get("/health", headers={"Origin": ORIGIN}).headers
    )


def test_the_root_path(guarded):
    assert guarded.get("/openapi.json", headers=KEY).json()["servers"] == [{"url": "/admissions"}]
    assert guarded.post("/admissions/predict", json=SCORES, headers=KEY).status_code == 200
    assert guarded.get("/admissions").headers["location"] == "/admissions/"


def test_large_bodies_are_refused_in_flat_memory(tmp_path):
    with Server(tmp_path, ADMISSIONS) as server:
        process = psutil.Process(server.process.pid)
        before = process.memory_info().rss
        for _ in range(3):
            for body in (b" " * 50_000_000, (b" " * 10**6 for _ in range(50))):
                assert (
                    server.post("/predict/batch", content=body).json()["code"] == "body_too_large"
                )
        assert process.memory_info().rss - before < 25e6
        assert server.post("/predict", json=SCORES).status_code == 200


def test_half_a_request_then_silence(guarded):
    head = (
        f"POST /predict HTTP/1.1\r\nAuthorization: Bearer s3cret\r\nOrigin: {ORIGIN}\r\n".encode()
    )
    half_body = exchange(guarded, head + b'Content-Length: 30\r\n\r\n{"exam1"')
    assert half_body.startswith("HTTP/1.1 408")
    assert f"access-control-allow-origin: {ORIGIN}" in half_body
    assert '"code":"request_timeout"' in exchange(guarded, head)
    assert exchange(guarded, head + b"Content-Length: 99999999\r\n\r\n").startswith("HTTP/1.1 413")


def test_broken_and_endless_heads(guarded):
    assert '"code":"invalid_http"' in exchange(guarded, b"HELLO\r\n\r\n")
    with socket.create_connection(("127.0.0.1", guarded.port), timeout=20) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nX-Long: ")
        connection.sendall(b"a" * 2**16)
        assert connection.recv(100).startswith(b"HTTP/1.1 431")


BODY = b'{"exam1": 45, "exam2": 85}'
POST = b"POST /predict HTTP/1.1\r\nContent-Length: %d\r\n" % len(BODY)
LAST = POST + b"Connection: close\r\n\r\n" + BODY


@pytest.mark.parametrize(
    ("sent", "answers"),
    [
        (POST + b"Connection: Upgrade\r\nUpgrade: h2c\r\n\r\n" + BODY + LAST, 2),
        (POST + b"Expect: 100-continue\r\n\r\n" + BODY + LAST, 2),
        (POST + b"\r\n" + BODY + b"\r\n" + LAST, 2),
        (POST + b"\r\n" + BODY + b"junk\r\n\r\n", 1),
    ],
)
def test_unusual_clients_get_their_answers(server, sent, answers):
    assert exchange(server, sent).count('"probability":0.77629') == answers


def test_a_client_that_waits_for_leave_to_send_its_body(server):
    expecting = b"Expect: 100-continue\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        connection.sendall(POST + expecting)
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(BODY)
        assert b"0.77629" in connection.recv(1000)
        connection.sendall(b"POST /predict HTTP/1.1\r\nContent-Length: 50000000\r\n" + expecting)
        refusal = connection.recv(1000)
        assert refusal.startswith(b"HTTP/1.1 413")
        assert b"connection: close" in refusal


def test_a_client_that_closes_its_side_gets_its_answer(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        connection.sendall(POST + b"\r\n" + BODY)
        connection.shutdown(socket.SHUT_WR)
        assert b"0.77629" in connection.makefile("rb").read()


def test_a_refusal_reaches_a_client_that_is_still_sending(server):
    head = b"POST /predict HTTP/1.1\r\nConnection: close\r\nContent-Length: 50000000\r\n\r\n"
    assert exchange(server, head, b" " * 50_000_000).startswith("HTTP/1.1 413")


def test_bodies_that_would_swell_in_memory(server):
    nested = b"[" + b"[[[[[[[[]]]]]]]]," * 900_000 + b"1]"
    assert server.post("/predict", content=nested).json()["code"] == "too_deep"
    keys = dict.fromkeys(map(str, range(5000)), 1)
    for path, body in (
        ("/predict/batch", keys),
        ("/predict/batch", {"rows": [keys]}),
        ("/boundary", {"at": keys}),
    ):
        assert len(server.post(path, json=body).json()["errors"]) == 1


def test_health_answers_while_a_large_batch_is_worked_on(server):
    body = b'{"rows": [%s]}' % b",".join([b'{"gpa": 3, "sat": 1200, "region": "North"}'] * 100_000)
    head = b"POST /models/college/predict/batch HTTP/1.1\r\nConnection: close\r\n"
    head += b"Content-Length: %d\r\n\r\n"
    batches = [
        threading.Thread(target=exchange, args=(server, head % len(body), body)) for _ in range(4)
    ]
    before, seen = server.metric('logitserve_rows_total{model="college"}'), set()
    for batch in batches:
        batch.start()
    while any(batch.is_alive() for batch in batches):
        assert server.get("/health").status_code == 200
        seen.add(server.metric('logitserve_rows_total{model="college"}') - before)
    assert {100_000, 200_000, 300_000} <= seen


def test_the_access_log_has_ids_and_no_values(guarded):
    answer = guarded.post(
        "/predict?who=73.125", json={"exam1": 73.125}, headers=KEY | {"X-Request-ID": "abc-1"}
    )
    guarded.get("/models/73.125", headers=KEY)
    assert answer.headers["x-request-id"] == "abc-1"
    assert (
        len(guarded.get("/health", headers={"X-Request-ID": "a b"}).headers["x-request-id"]) == 16
    )
    [entry] = eventually(
        lambda: [x for x in guarded.logged("Request") if x["request_id"] == "abc-1"]
    )
    assert (entry["route"], entry["status"]) == ("/predict", 422)
    assert not any(secret in guarded.log_path.read_text() for secret in ("73.125", "s3cret"))


def test_metrics_are_summed_across_workers_with_bounded_labels(tmp_path):
    with Server(tmp_path, ADMISSIONS, "--workers", 2) as server:
        eventually(lambda: len(server.logged("Worker started")) == 2)
        fresh = {"headers": {"Connection": "close"}}
        for n in range(60):
            server.post("/predict", json=SCORES, **fresh)
            server.get(f"/random-{n}", **fresh)
            server.post(f"/models/random-{n}/predict", **fresh)
        server.post("/predict/batch", json={"rows": [{"exam1": 1, "exam2": 50}] * 5})
        for series, total in {
            'requests_total{route="/predict",status="200"}': 60,
            'request_duration_seconds_count{route="/predict"}': 60,
            "rows_total": 65,
            'probability_bucket{le="0.7"': 5,
            'probability_bucket{le="0.8"': 65,
            'probability_bucket{le="+Inf"': 65,
            "probability_count": 65,
            "probability_sum": pytest.approx(60 * 0.776291, abs=1e-3),
            "tally": 0,
            'out_of_range_inputs_total{input="exam1"': 5,
        }.items():
            assert server.metric(f"logitserve_{series}", **fresh) == total, series
        assert "random" not in server.get("/metrics").text
