"""HTTP, against a service written by hand for the model, FastAPI services and MLServer.

The hand-written service and MLServer give our figures: probability, interval and prediction, and
the first our warnings too. The FastAPI peers give only the probability and the prediction. Every
answer is checked before it is timed. A figure is the median of three rounds of two seconds, taken
in turn. Batches use four connections.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import orjson
import polars as pl

import logitserve
from benchmarks import data
from benchmarks.peers import servers
from benchmarks.processes import Launcher, Request, Server, Throughput, our_server, serving
from benchmarks.results import OURS, WORK, Comparison, in_turn, medians, print_table, rounded
from logitserve import sample
from logitserve.model.numerics import Floats

BY_HAND, MLSERVER, LIMIT = "hand-written", "MLServer", "empty app"
ONNX, SKLEARN = "FastAPI + onnxruntime", "FastAPI + scikit-learn"
NUMPY, LIGHTGBM, PLAIN = "FastAPI + numpy", "FastAPI + LightGBM", "the same with plain models"
_INFER = "/v2/models/admissions/infer"
_FIGURES = ("probability", "lower", "upper", "prediction")
_JSON_LENGTH = "Inference-Header-Content-Length"

Rows = list[dict[str, Any]]


def scores(count: int) -> Rows:
    values = np.random.default_rng(count).uniform(31, 98, (count, 2)).round(2)
    return [{"exam1": a, "exam2": b} for a, b in (values.tolist() if count > 1 else [(45.0, 85.0)])]


def request_for(rows: Rows) -> Request:
    if len(rows) == 1:
        return Request("/predict", orjson.dumps(rows[0]))
    return Request("/predict/batch", orjson.dumps({"rows": rows}))


def rows_request(count: int) -> Request:
    return request_for(scores(count))


def tensor_request(count: int, binary: bool = False) -> Request:
    """It names no output, so it gets all four."""
    values = pl.DataFrame(scores(count)).to_numpy(order="c")
    tensor: dict[str, object] = {"name": "x", "shape": values.shape, "datatype": "FP64"}
    if not binary:
        inputs = [tensor | {"data": values.ravel().tolist()}]
        return Request(_INFER, orjson.dumps({"inputs": inputs}))
    inputs = [tensor | {"parameters": {"binary_data_size": values.nbytes}}]
    head = orjson.dumps({"inputs": inputs, "parameters": {"binary_data_output": True}})
    return Request(_INFER, head + values.tobytes(), {_JSON_LENGTH: str(len(head))})


def columns_of(request: Request, body: bytes, count: int) -> dict[str, Any]:
    if _JSON_LENGTH in request.headers:
        *chances, labels = np.frombuffer(body[-32 * count :]).reshape(4, count)
        return dict(zip(_FIGURES, [*chances, labels.view(np.int64)], strict=True))
    answer = orjson.loads(body)
    if "outputs" in answer:
        return {tensor["name"]: tensor["data"] for tensor in answer["outputs"]}
    rows = answer.get("predictions", [answer])
    return {key: [row[key] for row in rows] for key in rows[0]}


@dataclass(frozen=True)
class Field:
    """The servers of one model. `tree_chances` are LightGBM's for the rows, from the first on."""

    model: logitserve.Model
    live: Mapping[str, Server]
    tree_chances: Floats | None

    def check(self, name: str, request: Request, rows: Rows) -> None:
        found = columns_of(request, self.live[name].ask(request), len(rows))
        expected = self.model.predict(rows)
        if name == LIGHTGBM:
            np.testing.assert_allclose(found["probability"], self.tree_chances[: len(rows)])
        elif name in (OURS, BY_HAND, MLSERVER):
            for figure in _FIGURES:
                np.testing.assert_allclose(found[figure], getattr(expected, figure), 0, 1e-9)
            assert request.path == _INFER or found["warnings"] == expected.warnings, name
        elif name != LIMIT:  # onnxruntime works in single precision
            np.testing.assert_allclose(found["probability"], expected.probability, 0, 1e-5)

    def race(
        self, requests: Mapping[str, Request], rows: Rows, connections: int
    ) -> dict[str, list[Throughput]]:
        for name, request in requests.items():
            self.check(name, request, rows)
        loads = {x: partial(self.live[x].load, requests[x], connections, 2) for x in requests}
        return in_turn(loads, 3)

    def rates(
        self, requests: Mapping[str, Request], rows: Rows, connections: int
    ) -> dict[str, float]:
        return medians(self.race(requests, rows, connections), lambda x: x.per_second * len(rows))

    def singles(self, label: str, row: dict[str, Any]) -> list[Comparison]:
        requests = dict.fromkeys(self.live, request_for([row]))
        return [
            Comparison(f"`/predict`, {label}, {who}", "requests/s", self.rates(requests, [row], n))
            for who, n in (("32 connections", 32), ("1 connection", 1))
        ]

    def batch(self, label: str, rows: Rows, *names: str) -> Comparison:
        request = request_for(rows)
        requests = dict.fromkeys((OURS, *names), request)
        if PLAIN in requests:
            requests[PLAIN] = replace(request, path="/plain/batch")
        work = f"`/predict/batch`, {label}, {len(rows):,} rows"
        return Comparison(work, "rows/s", self.rates(requests, rows, 4))


@contextmanager
def running(
    launchers: Mapping[str, Launcher], firsts: Mapping[str, Request]
) -> Iterator[dict[str, Server]]:
    with ExitStack() as stack:
        yield {x: stack.enter_context(serving(launchers[x], firsts[x]))[0] for x in launchers}


def two_scores() -> list[Comparison]:
    servers.export(sample.ARTIFACT)
    servers.export_sample_fit()
    launchers = {
        OURS: our_server(sample.ARTIFACT),
        BY_HAND: servers.uvicorn("hand_written"),
        ONNX: servers.uvicorn("onnx_service"),
        SKLEARN: servers.uvicorn("sklearn_service"),
        MLSERVER: servers.mlserver,
    }
    single = dict.fromkeys([*launchers, LIMIT], rows_request(1)) | {MLSERVER: tensor_request(1)}

    def start_up(name: str) -> tuple[float, float]:
        with serving(launchers[name], single[name]) as (server, elapsed):
            return elapsed, server.megabytes()

    starts = in_turn({name: partial(start_up, name) for name in launchers}, 3)
    with running(launchers | {LIMIT: servers.uvicorn("empty_app")}, single) as live:
        field = Field(logitserve.load(sample.ARTIFACT), live | {PLAIN: live[ONNX]}, None)
        far = [{"exam1": 5.0, "exam2": 10.0}]
        field.check(BY_HAND, request_for(far), far)
        found, limits = [], []
        for who, connections in (("32 connections", 32), ("1 connection", 1)):
            readings, work = field.race(single, scores(1), connections), f"`/predict`, {who}"
            rates = medians(readings, lambda x: x.per_second)
            limit = rates.pop(LIMIT)
            shares = (f"{rates[name] / limit:.0%}" for name in (OURS, BY_HAND, ONNX))
            limits.append([work, rounded(limit), *shares])
            found.append(Comparison(work, "requests/s", rates))
            if connections > 1:
                del readings[LIMIT]
                found.append(
                    Comparison(f"{work}, p99", "ms", medians(readings, lambda x: x.p99_ms))
                )
        print_table(["Share of the limit", "uvicorn's empty app", OURS, BY_HAND, ONNX], limits)
        found.append(field.batch("2 scores", scores(1000), BY_HAND, ONNX, PLAIN))
        found.append(field.batch("2 scores", scores(10_000), BY_HAND, ONNX))
        # MLServer has no binary tensors, so both of ours are set against its JSON.
        as_json = dict.fromkeys((OURS, MLSERVER), tensor_request(10_000))
        rates = field.rates(as_json, scores(10_000), 4)
        found.append(Comparison("`/v2` infer, 10,000 rows, JSON", "rows/s", rates))
        rates = rates | field.rates({OURS: tensor_request(10_000, binary=True)}, scores(10_000), 4)
        found.append(Comparison("`/v2` infer, 10,000 rows, binary against JSON", "rows/s", rates))
    return [
        *found,
        Comparison("Start to first answer", "s", medians(starts, lambda start: start[0])),
        Comparison("Resident memory", "MB", medians(starts, lambda start: start[1])),
    ]


def twenty_inputs(flexible: bool) -> list[Comparison]:
    """12 numbers, two with gaps, and 8 categories. Training never saw the rows that are sent."""
    table = data.mixed_table(21_000, 12, data.LEVELS, gaps=0.1, bent=flexible)
    table, unseen = table[:20_000], table[20_000:]
    rows = unseen.drop("y").to_dicts()
    name, label = ("flexible", "flexible") if flexible else ("mixed", "20 inputs")
    model, path = logitserve.train(table, target="y", flexible=flexible), WORK / f"{name}.json"
    model.save(path)
    servers.export(path)
    peers = {BY_HAND: "hand_written", NUMPY: "numpy_service"}
    peers = {LIGHTGBM: "lightgbm_service"} if flexible else peers
    chances = servers.export_trees(name, table, unseen) if flexible else None
    launchers = {OURS: our_server(path)} | {x: servers.uvicorn(peers[x], name) for x in peers}
    with running(launchers, dict.fromkeys(launchers, request_for(rows[:1]))) as live:
        field = Field(model, live, chances)
        if BY_HAND in peers:
            far = [rows[0] | {"x0": None, "x2": 500.0}, rows[1] | {"x1": -9.0, "x5": 0.0}]
            for some in (far[:1], far):
                field.check(BY_HAND, request_for(some), some)
        return [*field.singles(label, rows[0]), field.batch(label, rows, *peers)]


def run() -> list[Comparison]:
    return [*two_scores(), *twenty_inputs(flexible=False), *twenty_inputs(flexible=True)]
