"""The strongest peer: plain ASGI, msgspec and numpy, for one model of lines, gaps and levels.

It checks its input and gives our whole answer: probability, interval, prediction and warnings. It
has no limits, deadlines, metrics or reloading, and does not say what is wrong with a request.
One matrix product gives the logit and its standard error, and a lone row needs no other array
call. onnxruntime is left out, as calling it costs more than that product does.
"""

import math
from operator import attrgetter
from typing import Annotated, Literal

import msgspec
import numpy as np

from benchmarks.peers.exported import CATEGORIES, MODEL, NUMBERS

Z = 1.959963984540054
MATRIX = np.array(MODEL["matrix"])
PLACES = {term: place for place, term in enumerate(MODEL["terms"])}
SPARE = len(PLACES)  # a column of zeros, for a reference level or an input that is always given
MATRIX = np.column_stack([MATRIX, np.zeros(len(MATRIX))])
NAME, VERSION = MODEL["name"], MODEL["version"]


def _field(item):
    low, high = item["bounds"] or (None, None)
    kind = Annotated[float, msgspec.Meta(ge=low, le=high)]
    return (item["name"], kind | None, None) if item["optional"] else (item["name"], kind)


def _number(item):
    name, (low, high) = item["name"], item["training_range"]
    note = f"outside the training range, {low:.10g} to {high:.10g}: the answer is an extrapolation"
    warning = {"code": "outside_training_range", "field": name, "message": note}
    gap = PLACES.get(f"{name}[not given]", SPARE)
    return attrgetter(name), PLACES[name], gap, item["typical"], low, high, warning


def _category(item):
    places = {x: PLACES.get(f"{item['name']}[{x}]", SPARE) for x in item["levels"]}
    return attrgetter(item["name"]), places


_fields = [*map(_field, NUMBERS), *((x["name"], Literal[tuple(x["levels"])]) for x in CATEGORIES)]
Row = msgspec.defstruct("Row", _fields, kw_only=True, forbid_unknown_fields=True, gc=False)
NUMBER_PLAN, CATEGORY_PLAN = list(map(_number, NUMBERS)), list(map(_category, CATEGORIES))
BLANK = [1.0] + [0.0] * SPARE


class Batch(msgspec.Struct, forbid_unknown_fields=True):
    rows: list[Row]


class Scored(msgspec.Struct, gc=False):
    probability: float
    lower: float
    upper: float
    prediction: int
    warnings: tuple


class Answer(Scored):
    model: str
    version: str


read_row, read_batch = msgspec.json.Decoder(Row).decode, msgspec.json.Decoder(Batch).decode
write = msgspec.json.Encoder().encode


def predict(body):
    row, x, warnings = read_row(body), BLANK.copy(), ()
    for get, place, gap, typical, low, high, warning in NUMBER_PLAN:
        if (value := get(row)) is None:
            x[place], x[gap] = typical, 1.0
        else:
            x[place] = value
            if not low <= value <= high:
                warnings += (warning,)
    for get, places in CATEGORY_PLAN:
        x[places[get(row)]] = 1.0
    logit, *errors = MATRIX.dot(x).tolist()
    odds, reach = math.exp(-logit), math.exp(Z * math.hypot(*errors))
    p, lower, upper = 1 / (1 + odds), 1 / (1 + odds * reach), 1 / (1 + odds / reach)
    return write(Answer(p, lower, upper, int(p >= 0.5), warnings, NAME, VERSION))


def predict_batch(body):
    rows = read_batch(body).rows
    count = len(rows)
    X, every, warnings = np.zeros((SPARE + 1, count)), np.arange(count), [()] * count
    X[0] = 1.0
    for get, place, gap, typical, low, high, warning in NUMBER_PLAN:
        X[place] = values = np.fromiter(map(get, rows), float, count)
        if gap != SPARE:
            X[gap] = missing = np.isnan(values)
            X[place, missing] = typical
        for row in ((values < low) | (values > high)).nonzero()[0].tolist():
            warnings[row] += (warning,)
    for get, places in CATEGORY_PLAN:
        X[np.fromiter(map(places.__getitem__, map(get, rows)), np.intp, count), every] = 1.0
    product = MATRIX @ X
    logits, margins = product[0], Z * np.sqrt(np.einsum("ij,ij->j", product[1:], product[1:]))
    chances = 1 / (1 + np.exp([-logits, margins - logits, -margins - logits]))
    labels = (chances[0] >= 0.5).view(np.int8).tolist()
    answers = list(map(Scored, *chances.tolist(), labels, warnings))
    return write({"model": NAME, "version": VERSION, "predictions": answers})


ROUTES = {"/predict": predict, "/predict/batch": predict_batch}
JSON = (b"content-type", b"application/json")


async def app(scope, receive, send):
    message = await receive()
    body = message["body"]
    if message["more_body"]:
        parts = [body]
        while message["more_body"]:
            message = await receive()
            parts.append(message["body"])
        body = b"".join(parts)
    try:
        status, answer = 200, ROUTES[scope["path"]](body)
    except (msgspec.DecodeError, KeyError, OverflowError):
        status, answer = 422, b"{}"
    headers = [JSON, (b"content-length", b"%d" % len(answer))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": answer})
