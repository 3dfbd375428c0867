"""A FastAPI service around any scorer. It gives no intervals, warnings, limits or metrics.

/predict/batch is tuned: TypedDict rows, and orjson for the answer. /plain/batch is the same
route as FastAPI's documentation would have it, with a model for each row in and out.
A scorer gets the numbers, with NaN for a gap, and then each category's code.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import orjson
from fastapi import FastAPI, Response
from pydantic import BaseModel, create_model
from typing_extensions import TypedDict

from benchmarks.peers.exported import CATEGORIES, NUMBERS

_NAMES = [item["name"] for item in NUMBERS]
_CODES = {x["name"]: {level: code for code, level in enumerate(x["levels"])} for x in CATEGORIES}
_TYPES = {x["name"]: float | None if x["optional"] else float for x in NUMBERS}
_TYPES |= dict.fromkeys(_CODES, str)

Row = TypedDict("Row", _TYPES)
PlainRow = create_model("PlainRow", **_TYPES)


class Batch(BaseModel):
    rows: list[Row]


class PlainBatch(BaseModel):
    rows: list[PlainRow]


class Answer(BaseModel):
    probability: float
    prediction: int


class Answers(BaseModel):
    predictions: list[Answer]


def build(score: Callable[[Any], list[float]], dtype: type) -> FastAPI:
    app = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False})

    def chances(rows: list[dict[str, Any]]) -> list[float]:
        columns = [[row[name] for row in rows] for name in _NAMES]
        columns += [[codes[row[name]] for row in rows] for name, codes in _CODES.items()]
        return score(np.array(columns, dtype).T)

    @app.post("/predict")
    async def predict(row: PlainRow) -> Response:
        [p] = chances([vars(row)])
        answer = {"probability": p, "prediction": int(p >= 0.5)}
        return Response(orjson.dumps(answer), media_type="application/json")

    @app.post("/predict/batch")
    async def tuned(batch: Batch) -> Response:
        answers = [{"probability": p, "prediction": int(p >= 0.5)} for p in chances(batch.rows)]
        return Response(orjson.dumps({"predictions": answers}), media_type="application/json")

    @app.post("/plain/batch")
    async def plain(batch: PlainBatch) -> Answers:
        found = chances(list(map(vars, batch.rows)))
        return Answers(predictions=[Answer(probability=p, prediction=p >= 0.5) for p in found])

    return app
