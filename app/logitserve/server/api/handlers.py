"""What the model routes do."""

import asyncio
from functools import partial

import numpy as np
import orjson
from pydantic import BaseModel
from starlette.types import Scope

from logitserve.model.analysis.boundary import trace_boundary
from logitserve.model.analysis.explain import explain as explain_case
from logitserve.model.checks import combinations
from logitserve.model.rows import Row
from logitserve.model.scoring import Predictions
from logitserve.server.api import schemas
from logitserve.server.api.bodies import LARGE_BODY_BYTES, by_size, parse_json
from logitserve.server.api.replies import Reply, check_row_count
from logitserve.server.api.served import Served
from logitserve.server.settings import Settings


def as_reply(answer: BaseModel) -> Reply:
    return Reply(answer.__pydantic_serializer__.to_json(answer))


def _read_row(served: Served, body: bytes) -> Row:
    return served.model.reader.check_one(parse_json(body))


async def predict(served: Served, body: bytes, _scope: Scope, _settings: Settings) -> Reply:
    """The probability for one row, with its 95% interval."""
    if len(body) < LARGE_BODY_BYTES:
        row = _read_row(served, body)
    else:
        row = await by_size(body, partial(_read_row, served, body))
    return Reply(orjson.dumps(await served.score_soon(row) | served.identity))


async def predict_batch(served: Served, body: bytes, _scope: Scope, settings: Settings) -> Reply:
    """Probabilities for many rows, in order. One wrong row refuses the whole batch."""

    def work() -> Reply:
        rows = schemas.validate(schemas.BatchRequest, parse_json(body)).rows
        check_row_count(len(rows), settings.max_rows, "rows")
        cases = served.model.reader.from_rows(rows)
        del rows
        start = orjson.dumps(served.identity)[:-1]
        return Reply(b'%b,"predictions":[%b]}' % (start, _rows_as_json(served.score(cases))))

    return await by_size(body, work)


def _rows_as_json(scored: Predictions) -> bytes:
    """orjson writes the numbers in one call, and a template for each kind of row takes them."""
    if not len(scored):
        return b""
    sets, places = combinations(scored.findings, len(scored))
    warnings = (
        orjson.dumps([x.as_warning() for x in found]).replace(b"%", b"%%") for found in sets
    )
    form = b'{"probability":%%b,"lower":%%b,"upper":%%b,"prediction":%d,"warnings":%b}'
    templates = np.array([form % (label, text) for text in warnings for label in (0, 1)], object)
    figures = np.column_stack([scored.probability, scored.lower, scored.upper]).ravel()
    numbers = orjson.dumps(figures, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")
    return b",".join(templates[2 * places + scored.prediction].tolist()) % tuple(numbers)


async def boundary(served: Served, body: bytes, _scope: Scope, _settings: Settings) -> Reply:
    """Where the probability equals the threshold, with the other inputs held at `at`."""
    request = await by_size(
        body, lambda: schemas.validate(schemas.BoundaryRequest, parse_json(body or b"{}"))
    )
    return await boundary_for(served, request)


async def boundary_for(served: Served, request: schemas.BoundaryQuery) -> Reply:
    def work() -> Reply:
        return as_reply(trace_boundary(served.model, **dict(request)))

    return await asyncio.to_thread(work) if _is_slow(served) else work()


async def explain(served: Served, body: bytes, _scope: Scope, _settings: Settings) -> Reply:
    """What each input does to this chance, and what value of each would reach a threshold."""
    request = await by_size(
        body, lambda: schemas.validate(schemas.ExplainRequest, parse_json(body))
    )

    def work() -> Reply:
        return as_reply(explain_case(served.model, request.inputs, request.threshold))

    return await asyncio.to_thread(work) if _is_slow(served) else await by_size(body, work)


def _is_slow(served: Served) -> bool:
    """A search along curves, or among many inputs, would hold up the event loop."""
    return served.model.encoding.degree > 1 or len(served.model.encoding.inputs) > 100
