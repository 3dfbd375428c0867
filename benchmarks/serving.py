"""HTTP, against FastAPI + onnxruntime, FastAPI + scikit-learn and MLServer."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np
import orjson

import logitserve
from benchmarks.peers import servers
from benchmarks.processes import Launcher, Request, Server, Throughput, our_server, serving
from benchmarks.results import OURS, Comparison, in_turn, medians
from logitserve import sample
from logitserve.model.numerics import Floats

ONNX, SKLEARN, MLSERVER = "FastAPI + onnxruntime", "FastAPI + scikit-learn", "MLServer"
_INFER = "/v2/models/admissions/infer"


def scores(rows: int) -> Floats:
    if rows == 1:
        return np.array([[45.0, 85.0]])
    return np.random.default_rng(rows).uniform(31, 98, (rows, 2)).round(2)


def rows_request(rows: int) -> Request:
    named = [{"exam1": a, "exam2": b} for a, b in scores(rows).tolist()]
    if rows == 1:
        return Request("/predict", orjson.dumps(named[0]))
    return Request("/predict/batch", orjson.dumps({"rows": named}))


def tensor_request(rows: int, output: str, binary: bool = False) -> Request:
    values = scores(rows)
    tensor: dict[str, object] = {"name": "x", "shape": values.shape, "datatype": "FP64"}
    if not binary:
        inputs = [tensor | {"data": values.ravel().tolist()}]
        return Request(_INFER, orjson.dumps({"inputs": inputs, "outputs": [{"name": output}]}))
    inputs = [tensor | {"parameters": {"binary_data_size": values.nbytes}}]
    outputs = [{"name": output, "parameters": {"binary_data": True}}]
    head = orjson.dumps({"inputs": inputs, "outputs": outputs})
    return Request(
        _INFER, head + values.tobytes(), {"Inference-Header-Content-Length": str(len(head))}
    )


def probabilities(request: Request, body: bytes, rows: int) -> Floats:
    if "Inference-Header-Content-Length" in request.headers:
        return np.frombuffer(body[-8 * rows :])
    answer = orjson.loads(body)
    if "outputs" in answer:
        return np.reshape(answer["outputs"][0]["data"], (rows, -1))[:, -1]
    return np.array([row["probability"] for row in answer.get("predictions", [answer])])


def run() -> list[Comparison]:
    servers.export_model()
    model = logitserve.load(sample.ARTIFACT)
    launchers = {
        OURS: our_server(sample.ARTIFACT),
        ONNX: servers.uvicorn("onnx_service"),
        SKLEARN: servers.uvicorn("sklearn_service"),
        MLSERVER: servers.mlserver,
    }
    single = dict.fromkeys(launchers, rows_request(1)) | {
        MLSERVER: tensor_request(1, "predict_proba")
    }

    def start_up(launcher: Launcher, request: Request) -> tuple[float, float]:
        with serving(launcher, request) as (server, elapsed):
            return elapsed, server.megabytes()

    starts = in_turn({name: partial(start_up, launchers[name], single[name]) for name in single}, 5)
    with ExitStack() as stack:
        live: dict[str, Server] = {
            name: stack.enter_context(serving(launchers[name], single[name]))[0] for name in single
        }

        def race(
            requests: dict[str, Request], rows: int, connections: int
        ) -> dict[str, list[Throughput]]:
            expected = model.predict(dict(zip(("exam1", "exam2"), scores(rows).T, strict=True)))
            runs: dict[str, Callable[[], Throughput]] = {}
            for name, request in requests.items():
                found = probabilities(request, live[name].ask(request), rows)
                np.testing.assert_allclose(found, expected.probability, atol=1e-5, err_msg=name)
                runs[name] = partial(live[name].load, request, connections)
            return in_turn(runs, 3)

        def row_rates(requests: dict[str, Request], rows: int) -> dict[str, float]:
            return medians(race(requests, rows, 4), lambda reading: reading.per_second * rows)

        busy, alone = race(single, 1, 32), race(single, 1, 1)
        found = [
            Comparison(
                "`/predict`, 32 connections", "requests/s", medians(busy, lambda x: x.per_second)
            ),
            Comparison("`/predict`, 32 connections, p99", "ms", medians(busy, lambda x: x.p99_ms)),
            Comparison(
                "`/predict`, 1 connection",
                "requests/s",
                medians(alone, lambda x: x.per_second),
            ),
        ]
        for rows in (1000, 10_000):
            request, work = rows_request(rows), f"`/predict/batch`, {rows:,} rows"
            tuned = row_rates(dict.fromkeys((OURS, ONNX, SKLEARN), request), rows)
            plain = row_rates({OURS: request, ONNX: replace(request, path="/plain/batch")}, rows)
            found.append(Comparison(f"{work}, tuned peer", "rows/s", tuned))
            found.append(Comparison(f"{work}, plain peer", "rows/s", plain))
        # MLServer has no binary tensors, so both of ours are set against its JSON.
        for form in ("JSON", "binary"):
            ours = tensor_request(10_000, "probability", binary=form == "binary")
            rates = row_rates(
                {OURS: ours, MLSERVER: tensor_request(10_000, "predict_proba")}, 10_000
            )
            found.append(Comparison(f"`/v2` infer, 10,000 rows, {form}", "rows/s", rates))
    return [
        *found,
        Comparison("Start to first answer", "s", medians(starts, lambda start: start[0])),
        Comparison("Resident memory", "MB", medians(starts, lambda start: start[1])),
    ]
