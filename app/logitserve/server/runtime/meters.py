"""Prometheus metrics. Labels come from routes and artifacts, never from a request."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

import numpy as np
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from logitserve.model.checks import OUTSIDE_RANGE
from logitserve.model.scoring import Predictions

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_BANDS = 10
_TALLY = "logitserve_tally"


class Meters:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, "logitserve", registry=registry)

        self._requests = counter("requests", "Requests answered.", "route", "status")
        self._tally = counter("tally", "Restated by _Restated.", "model", "part")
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
        self._seconds.labels("other")  # opens its shared file now, where a failure stops the start
        self._series: dict[tuple[str, int], tuple[Counter, Histogram]] = {}

    def count_request(self, route: str, status: int, seconds: float) -> None:
        if (series := self._series.get((route, status))) is None:
            series = self._requests.labels(route, str(status)), self._seconds.labels(route)
            self._series[route, status] = series
        series[0].inc()
        series[1].observe(seconds)

    def row_counter(self, model: str) -> Callable[[Predictions], None]:
        *bands, total = (self._tally.labels(model, x).inc for x in [*range(_BANDS), "sum"])

        def count(scored: Predictions) -> None:
            chances = scored.probability
            # A band includes its upper edge.
            amounts = np.bincount((chances * (_BANDS - 1e-14)).astype(np.intp))
            for band, amount in enumerate(amounts.tolist()):
                if amount:
                    bands[band](amount)
            total(float(np.add.reduce(chances)))
            for finding in scored.findings:
                if finding.code == OUTSIDE_RANGE:
                    self._outside.labels(model, finding.field).inc(len(finding.rows))

        return count

    def exposition(self) -> bytes:
        shared = SHARED_FOLDER_VARIABLE in os.environ
        source = MultiProcessCollector(None) if shared else self._registry  # type: ignore[no-untyped-call]
        return generate_latest(_Restated(source.collect()))


class _Restated(Collector):
    """A Histogram takes one value a call, so probabilities are tallied by band and restated."""

    def __init__(self, families: Iterable[Metric]) -> None:
        self._families = families

    def collect(self) -> Iterator[Metric]:
        tallies: dict[str, dict[str, float]] = {}
        for family in self._families:
            if family.name != _TALLY:
                yield family
                continue
            for sample in family.samples:
                tallies.setdefault(sample.labels["model"], {})[sample.labels["part"]] = sample.value
        rows = CounterMetricFamily("logitserve_rows", "Rows scored.", labels=["model"])
        histogram = HistogramMetricFamily(
            "logitserve_probability", "The probabilities given.", labels=["model"]
        )
        for model, tally in tallies.items():
            counts = list(accumulate(tally.get(str(band), 0.0) for band in range(_BANDS)))
            buckets = [(str(band / _BANDS), count) for band, count in enumerate(counts, 1)]
            histogram.add_metric([model], [*buckets, ("+Inf", counts[-1])], tally.get("sum", 0.0))
            rows.add_metric([model], counts[-1])
        yield from (rows, histogram)
