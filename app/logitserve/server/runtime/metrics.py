"""Prometheus metrics. Labels come from routes and artifacts, never from a request."""

import os
from collections.abc import Callable

import numpy as np
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector

from logitserve.model.checks import OUTSIDE_RANGE
from logitserve.model.scoring import Predictions

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_BANDS = 10


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, "logitserve", registry=registry)

        self._requests = counter("requests", "Requests answered.", "route", "status")
        self._rows = counter("rows", "Rows scored.", "model")
        self._outside = counter(
            "out_of_range_inputs", "Values scored outside the training range.", "model", "input"
        )
        self.reloads = counter("reloads", "Changed artifacts, as each worker saw them.", "result")
        for result in ("loaded", "failed", "removed"):
            self.reloads.labels(result)
        self._seconds = Histogram(
            "logitserve_request_duration_seconds",
            "From a request's headers to its answer.",
            ["route"],
            registry=registry,
            buckets=_SECONDS,
        )
        self._probability = Histogram(
            "logitserve_probability",
            "The probabilities given.",
            ["model"],
            registry=registry,
            buckets=[band / _BANDS for band in range(1, _BANDS + 1)],
        )
        self._series: dict[tuple[str, int], tuple[Counter, Histogram]] = {}

    def count_request(self, route: str, status: int, seconds: float) -> None:
        if (series := self._series.get((route, status))) is None:
            series = self._requests.labels(route, str(status)), self._seconds.labels(route)
            self._series[route, status] = series
        series[0].inc()
        series[1].observe(seconds)

    def row_counter(self, model: str) -> Callable[[Predictions], None]:
        rows, histogram = self._rows.labels(model), self._probability.labels(model)

        def count(scored: Predictions) -> None:
            chances = scored.probability
            rows.inc(len(chances))
            # A band includes its upper edge. The client has no call that observes many values.
            bands = np.bincount((chances * (_BANDS - 1e-14)).astype(np.intp))
            for bucket, amount in zip(histogram._buckets, bands.tolist(), strict=False):
                if amount:
                    bucket.inc(amount)
            histogram._sum.inc(float(chances.sum()))
            for finding in scored.findings:
                if finding.code == OUTSIDE_RANGE:
                    self._outside.labels(model, finding.field).inc(len(finding.rows))

        return count

    def exposition(self) -> bytes:
        if SHARED_FOLDER_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        summed = CollectorRegistry()
        MultiProcessCollector(summed)  # type: ignore[no-untyped-call]
        return generate_latest(summed)
