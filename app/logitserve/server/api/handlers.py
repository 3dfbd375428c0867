"""What the model routes do."""

import asyncio
from functools import partial

import numpy as np
import orjson
from starlette.datastructures import QueryParams

from logitserve.errors import InputError, Problem, printable
from logitserve.model.analysis.boundary import trace_boundary
from logitserve.model.analysis.explain import explain as explain_case
from logitserve.model.checks import combinations
from logitserve.model.rows import Row
from logitserve.model.scoring import Predictions
from logitserve.server.api import schemas
from logitserve.server.api.bodies import LARGE_BODY_BYTES, by_size, parse_json
from logitserve.server.api.call import Call
from logitserve.server.api.replies import Reply, as_reply, check_row_count
from logitserve.server.api.served import Served


def _read_row(served: Served, body: bytes) -> Row:
    return served.model.reader.check_one(parse_json(body))


async def predict(call: Call) -> Reply:
    """The probability for one row, with its 95% interval."""
    served, body = call.find_served(), call.body
    if len(body) < LARGE_BODY_BYTES:
        row = _read_row(served, body)
    else:
        row = await by_size(body, partial(_read_row, served, body))
    return Reply(orjson.dumps(await served.score_soon(row) | served.identity))


async def predict_batch(call: Call) -> Reply:
    """Probabilities for many rows, in order. One wrong row refuses the whole batch."""
    served, body = call.find_served(), call.body

    def work() -> Reply:
        rows = schemas.validate(schemas.BatchRequest, parse_json(body)).rows
        check_row_count(len(rows), call.service.settings.max_rows, "rows")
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


async def boundary(call: Call) -> Reply:
    """Where the probability equals the threshold, with the other inputs held at `at`."""
    served, body = call.find_served(), call.body
    request = await by_size(
        body, lambda: schemas.validate(schemas.BoundaryRequest, parse_json(body or b"{}"))
    )
    return await _boundary_for(served, request)


async def boundary_line(call: Call) -> Reply:
    """Where the probability equals the threshold, with the other inputs typical."""
    served, query = call.find_served(), QueryParams(call.scope["query_string"])
    if repeated := [name for name in query if len(query.getlist(name)) > 1]:
        raise InputError([Problem(printable(repeated[0]), "is given more than once")])
    given = {name: value for name, value in query.items() if value}
    return await _boundary_for(served, schemas.validate(schemas.BoundaryQuery, given, strict=False))


async def _boundary_for(served: Served, request: schemas.BoundaryQuery) -> Reply:
    def work() -> Reply:
        return as_reply(trace_boundary(served.model, **dict(request)))

    return await asyncio.to_thread(work) if _is_slow(served) else work()


async def explain(call: Call) -> Reply:
    """What each input does to this chance, and what value of each would reach a threshold."""
    served, body = call.find_served(), call.body
    request = await by_size(
        body, lambda: schemas.validate(schemas.ExplainRequest, parse_json(body))
    )

    def work() -> Reply:
        return as_reply(explain_case(served.model, request.inputs, request.threshold))

    return await asyncio.to_thread(work) if _is_slow(served) else await by_size(body, work)


def _is_slow(served: Served) -> bool:
    """A search along curves, or among many inputs, would hold up the event loop."""
    return served.model.encoding.degree > 1 or len(served.model.encoding.inputs) > 100
