"""A FastAPI service around any scorer. It gives no intervals, warnings, limits or metrics.

/predict/batch is tuned: TypedDict rows, and orjson for the answer. /plain/batch is the same
route as FastAPI's documentation would have it, with a model for each row in and out.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import orjson
from fastapi import FastAPI, Response
from pydantic import BaseModel
from typing_extensions import TypedDict


class Row(TypedDict):
    exam1: float
    exam2: float


class Batch(BaseModel):
    rows: list[Row]


class Scores(BaseModel):
    exam1: float
    exam2: float


class PlainBatch(BaseModel):
    rows: list[Scores]


class Answer(BaseModel):
    probability: float
    prediction: int


class Answers(BaseModel):
    predictions: list[Answer]


def build(score: Callable[[Any], list[float]], dtype: type) -> FastAPI:
    app = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False})

    @app.post("/predict")
    async def predict(row: Scores) -> Response:
        [p] = score(np.array([[row.exam1, row.exam2]], dtype))
        answer = {"probability": p, "prediction": int(p >= 0.5)}
        return Response(orjson.dumps(answer), media_type="application/json")

    @app.post("/predict/batch")
    async def tuned(batch: Batch) -> Response:
        columns = [[row["exam1"] for row in batch.rows], [row["exam2"] for row in batch.rows]]
        chances = score(np.array(columns, dtype).T)
        answers = [{"probability": p, "prediction": int(p >= 0.5)} for p in chances]
        return Response(orjson.dumps({"predictions": answers}), media_type="application/json")

    @app.post("/plain/batch")
    async def plain(batch: PlainBatch) -> Answers:
        chances = score(np.array([[row.exam1, row.exam2] for row in batch.rows], dtype))
        return Answers(predictions=[Answer(probability=p, prediction=p >= 0.5) for p in chances])

    return app
