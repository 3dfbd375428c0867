import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import SCORES, Server


def problem(response, status, code):
    body = response.json()
    assert (response.status_code, body["status"], body["code"]) == (status, status, code), body
    assert response.headers["content-type"] == "application/problem+json"
    return body


def fields(response):
    return [error["field"] for error in problem(response, 422, "invalid_input")["errors"]]


@pytest.mark.parametrize("path", ["/predict", "/models/admissions/predict"])
@pytest.mark.parametrize("kind", ["application/json", "application/x-www-form-urlencoded"])
def test_45_and_85(server, models, path, kind):
    assert server.post(path, content=json.dumps(SCORES), headers={"content-type": kind}).json() == {
        "probability": pytest.approx(0.77629, abs=5e-6),
        "lower": pytest.approx(0.45877, abs=5e-6),
        "upper": pytest.approx(0.93424, abs=5e-6),
        "prediction": 1,
        "warnings": [],
        "model": "admissions",
        "version": models["admissions"].version,
    }


@pytest.mark.parametrize(
    "value",
    [
        b"NaN",
        b"-Infinity",
        b"1e999",
        b'"\\ud800"',
        b'"\xff"',
        b"true",
        b'"45"',
        b"null",
        b"[45]",
        b"4500",
        b"9" * 400,
    ],
)
def test_a_wrong_score_is_named_and_not_echoed(server, value):
    response = server.post("/predict", content=b'{"exam1": %s, "exam2": 85}' % value)
    assert fields(response) == ["exam1"]
    assert value.strip(b'"') not in response.content


@pytest.mark.parametrize(
    ("path", "body", "wrong"),
    [
        ("/predict", {"exam1": 4500, "exam2": -85}, ["exam1", "exam2"]),
        ("/predict", {"exam1": 45, "exma2": 85}, ["exam2", "exma2"]),
        ("/predict", [45, 85], ["body"]),
        ("/models/college/predict", {"gpa": 3, "region": "Mars"}, ["region"]),
        ("/models/college/predict", {"gpa": 3, "region": None}, ["region"]),
        ("/models/college/predict", {"gpa": 3, "region": "\ud800"}, ["region"]),
        ("/models/college/predict", {"gpa": 3, "region": "East", "sat": 1e308}, ["sat"]),
        ("/models/wells/predict", {"a": 0, "b": 1e90}, ["b"]),
        ("/predict/batch", {"row": []}, ["rows", "row"]),
        ("/explain", {"inputs": SCORES, "threshold": 1}, ["threshold"]),
        ("/explain", {"inputs": {"exam1": 45}}, ["exam2"]),
        ("/boundary", {"x": "exam1", "y": "exam1"}, ["y"]),
        ("/boundary", {"x": "height"}, ["x"]),
        ("/boundary", {"points": 2001}, ["points"]),
        ("/models/college/boundary", {"at": {"region": "Mars"}}, ["at.region"]),
        ("/models/levels/boundary", {}, ["x"]),
    ],
)
def test_wrong_bodies(server, path, body, wrong):
    assert fields(server.post(path, content=json.dumps(body))) == wrong


def test_other_errors_have_the_same_shape(server):
    problem(server.post("/predict", content=b"exam1=45"), 400, "invalid_json")
    problem(server.post("/predict", content=b"\xff\xfe"), 400, "invalid_json")
    problem(server.post("/predict", content=b"[" * 10**6), 400, "too_deep")
    problem(server.get("/nothing"), 404, "not_found")
    problem(server.get("/static/%00"), 404, "not_found")
    assert "college" in problem(server.post("/models/x/predict"), 404, "model_not_found")["models"]
    problem(server.client.put("/boundary"), 405, "method_not_allowed")
    assert server.client.put("/boundary").headers["allow"] == "GET, HEAD, POST"
    assert fields(server.get("/boundary?threshold=nan&treshold=1")) == ["threshold", "treshold"]


json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters(), max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["gpa", "sat", "region", "rows", "inputs", "at", "x", "\ud800"]), inner
        )
    ),
    max_leaves=8,
)


@given(json_values)
def test_no_json_causes_a_500(server, document):
    for route in ("predict", "predict/batch", "explain", "boundary"):
        for body in (document, {"rows": [document]}, {"inputs": document}, {"at": document}):
            response = server.post(f"/models/college/{route}", content=json.dumps(body))
            assert response.status_code in (200, 422)


def test_a_value_outside_the_training_range_is_answered_with_a_warning(server):
    [warning] = server.post("/predict", json={"exam1": 5, "exam2": 85}).json()["warnings"]
    assert (warning["code"], warning["field"]) == ("outside_training_range", "exam1")


def test_concurrent_requests_get_their_own_answers(server, models):
    rows = [{"gpa": n / 100, "region": ["East", "north", "Mars"][n % 3]} for n in range(200, 500)]
    with ThreadPoolExecutor(24) as pool:
        answers = list(pool.map(lambda row: server.post("/models/college/predict", json=row), rows))
    for row, answer in zip(rows, answers, strict=True):
        if row["region"] == "Mars" or row["gpa"] > 4:
            assert fields(answer) == ["gpa"] * (row["gpa"] > 4) + ["region"] * (
                row["region"] == "Mars"
            )
        else:
            assert answer.json()["lower"] == pytest.approx(models["college"].predict(row).lower)


def test_batches(server, models):
    rows = [{"exam1": n / 1000, "exam2": 85} for n in range(100_000)]
    answers = server.post("/predict/batch", json={"rows": rows}).json()["predictions"]
    assert len(answers) == 100_000
    assert answers[45_000]["probability"] == pytest.approx(0.776291, abs=1e-6)
    assert (len(answers[0]["warnings"]), answers[45_000]["warnings"]) == (1, [])
    assert fields(server.post("/predict/batch", json={"rows": [*rows, SCORES]})) == ["rows"]
    assert server.post("/predict/batch", json={"rows": []}).json()["predictions"] == []


@pytest.mark.parametrize("value", ["45", 4500])
def test_batch_errors_name_row_and_field_and_are_capped(server, value):
    rows = [SCORES] * 3000 + [{"exam1": 45, "exam2": value}] * 5000
    errors = problem(server.post("/predict/batch", json={"rows": rows}), 422, "invalid_input")[
        "errors"
    ]
    assert [(error["row"], error["field"]) for error in errors] == [
        (3000 + n, "exam2") for n in range(100)
    ]


@pytest.mark.parametrize("threshold", [0.1, 0.5, 0.9])
def test_boundary_points_give_the_threshold(server, threshold):
    found = server.get(f"/boundary?threshold={threshold}&x=&points=40").json()
    assert found == server.post("/boundary", json={"threshold": threshold, "points": 40}).json()
    [line] = found["curves"]
    chances = [
        server.post("/predict", json={"exam1": x, "exam2": y}).json()["probability"]
        for x, y in line
    ]
    assert chances == pytest.approx([threshold] * 40, abs=1e-6)


def test_the_default_boundary(server):
    found = server.get("/boundary").json()
    assert found["line"] == pytest.approx({"slope": -1.0236, "intercept": 124.888}, abs=5e-4)
    assert (found["x"], found["y"], found["at"], found["threshold"]) == ("exam1", "exam2", {}, 0.5)


def test_explain(server):
    found = server.post("/explain", json={"inputs": SCORES, "threshold": 0.9}).json()
    assert round(found["needed"]["exam1"], 2) == 49.62
    for name, value in found["needed"].items():
        assert server.post("/predict", json=SCORES | {name: value}).json()["probability"] >= 0.9


def test_descriptions(server, models):
    listed = [{"name": name, "version": models[name].version} for name in sorted(models)]
    assert server.get("/health").json() == {"status": "ok", "models": listed}
    assert server.client.head("/health").status_code == 200
    assert server.get("/models").json() == {"models": listed, "default": "admissions"}
    assert server.get("/model").json() == server.get("/models/admissions").json()
    gpa, sat, region = server.get("/models/college").json()["inputs"]
    assert (gpa["bounds"], sat["optional"], region["levels"]) == (
        [0, 4],
        True,
        ["East", "North", "Süd"],
    )
    assert server.get("/models/odd name").json()["model"] == "odd name"


def test_several_models_and_no_default(artifacts, tmp_path, models):
    with Server(tmp_path, artifacts) as server:
        assert problem(server.post("/predict", json=SCORES), 409, "model_required")[
            "models"
        ] == sorted(models)
        assert server.get("/openapi.json").status_code == 200


def test_a_compressed_body_is_unsupported(server):
    packed = gzip.compress(json.dumps(SCORES).encode())
    for headers in ({}, {"Content-Encoding": "gzip"}):
        response = server.post("/predict", content=packed, headers=headers)
        problem(response, 415, "compressed_body")
        assert response.headers["accept-encoding"] == "identity"
    headers = {"Content-Encoding": "br", "Inference-Header-Content-Length": "900"}
    response = server.post("/v2/models/admissions/infer", content=b"\x1b", headers=headers)
    assert (response.status_code, list(response.json())) == (415, ["error"])
    assert server.post("/predict", json=SCORES, headers={"Content-Encoding": "identity"}).is_success


def test_the_protocols_root_has_two_spellings(server):
    assert server.get("/v2/").json() == server.get("/v2").json() != {}
    assert server.post("/v2/").headers["allow"] == "GET, HEAD"
