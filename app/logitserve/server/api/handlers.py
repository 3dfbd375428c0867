"""What the model routes do."""

from functools import partial

import orjson
from starlette.datastructures import QueryParams

from logitserve.errors import InputError, Problem, printable
from logitserve.model.analysis.boundary import trace_boundary
from logitserve.model.analysis.explain import explain as explain_case
from logitserve.model.analysis.forecast import forecast_cases
from logitserve.model.cases import Cases
from logitserve.model.rows import Row
from logitserve.server.api import schemas
from logitserve.server.api.batch_answer import write_batch
from logitserve.server.api.bodies import parse_json
from logitserve.server.api.call import LARGE_BODY_BYTES, Call
from logitserve.server.api.replies import Reply, as_reply
from logitserve.server.api.served import Served


def _read_row(served: Served, body: bytes) -> Row:
    return served.model.reader.check_one(parse_json(body))


async def predict(call: Call) -> Reply:
    """The probability for one row, with its 95% interval."""
    served, body = call.find_served(), call.body
    if len(body) < LARGE_BODY_BYTES:
        row = _read_row(served, body)
    else:
        row = await call.run(partial(_read_row, served, body))
    return Reply(orjson.dumps(await served.score_row(row, call.is_alone()) | served.identity))


async def predict_batch(call: Call) -> Reply:
    """Probabilities for many rows, in order. One wrong row refuses the whole batch."""
    served = call.find_served()

    def work() -> Reply:
        return Reply(write_batch(served.identity, served.score(_read_batch(call, served))))

    return await call.run(work)


async def forecast(call: Call) -> Reply:
    """The expected number of positives among the rows, with its 95% range."""
    served = call.find_served()

    def work() -> Reply:
        cases = _read_batch(call, served)
        found = forecast_cases(served.model.scorer, cases, served.score(cases, interval=False))
        return Reply(orjson.dumps(served.identity | found.model_dump()))

    return await call.run(work)


def _read_batch(call: Call, served: Served) -> Cases:
    if columns := served.batch_parser.columns(call.body, call.row_limit(served)):
        return served.model.reader.from_checked_columns(columns)
    rows = schemas.validate(schemas.BatchRequest, parse_json(call.body)).rows
    call.check_row_count(served, len(rows), "rows")
    return served.model.reader.from_rows(rows)


async def boundary(call: Call) -> Reply:
    """Where the probability equals the threshold, with the other inputs held at `at`."""
    served = call.find_served()

    def work() -> Reply:
        request = schemas.validate(schemas.BoundaryRequest, parse_json(call.body or b"{}"))
        return _trace(served, request)

    return await call.run(work, _is_slow(served))


async def boundary_line(call: Call) -> Reply:
    """Where the probability equals the threshold, with the other inputs typical."""
    served, query = call.find_served(), QueryParams(call.scope["query_string"])
    if repeated := [name for name in query if len(query.getlist(name)) > 1]:
        raise InputError([Problem(printable(repeated[0]), "is given more than once")])
    given = {name: value for name, value in query.items() if value}
    request = schemas.validate(schemas.BoundaryQuery, given, strict=False)
    return await call.run(partial(_trace, served, request), _is_slow(served))


def _trace(served: Served, request: schemas.BoundaryQuery) -> Reply:
    return as_reply(trace_boundary(served.model, **dict(request)))


async def explain(call: Call) -> Reply:
    """What each input does to this chance, and what value of each would reach a threshold."""
    served = call.find_served()

    def work() -> Reply:
        request = schemas.validate(schemas.ExplainRequest, parse_json(call.body))
        return as_reply(explain_case(served.model, request.inputs, request.threshold))

    return await call.run(work, _is_slow(served))


def _is_slow(served: Served) -> bool:
    """A search along curves, or among many inputs, would hold up the event loop."""
    return served.model.encoding.work_size > 100 or not served.model.spec.is_straight
