"""One version of one model, as the server holds it."""

import asyncio
from collections.abc import Callable
from typing import Any

from logitserve.errors import InputError, Problem
from logitserve.model.cases import Cases
from logitserve.model.fitted import FittedModel
from logitserve.model.rows import Row
from logitserve.model.scoring import Predictions
from logitserve.server.wording import Wording


class Served:
    """A request keeps the instance that it started with, so no answer mixes two versions."""

    def __init__(
        self, model: FittedModel, count_rows: Callable[[Predictions], None], wording: Wording
    ) -> None:
        self.model, self._count_rows, self.wording = model, count_rows, wording
        self.identity = {"model": model.name, "version": model.version}
        # Inputs that a row leaves out still take memory and time, so its body counts for more.
        self.swelling = 1 + sum(item.optional for item in model.encoding.inputs) // 8
        self._rows: list[Row] = []
        self._waiting: list[asyncio.Future[dict[str, Any]]] = []

    def score(self, cases: Cases, interval: bool = True) -> Predictions:
        scored = self.model.score_all(cases, interval)
        self._count_rows(scored)
        return scored

    def score_soon(self, row: Row) -> asyncio.Future[dict[str, Any]]:
        """Rows that arrive in one turn of the event loop are scored together. None waits longer."""
        loop = asyncio.get_running_loop()
        if not self._rows:
            loop.call_soon(self._score_waiting)
        answer = loop.create_future()
        self._rows.append(row)
        self._waiting.append(answer)
        return answer

    def _score_waiting(self) -> None:
        rows, waiting, self._rows, self._waiting = self._rows, self._waiting, [], []
        try:
            cases = self.model.reader.from_checked(rows)
            scored = self.model.scorer.score(cases)
            if scored.errors:
                problems: dict[int, list[Problem]] = {}
                for error in scored.errors:
                    for row in error.rows.tolist():
                        problems.setdefault(row, []).append(
                            Problem(error.field or "", error.message)
                        )
                for row, found in problems.items():
                    if not waiting[row].done():
                        waiting[row].set_exception(InputError(found))
                valid = [row for row in range(len(rows)) if row not in problems]
                waiting = [waiting[row] for row in valid]
                scored = self.model.scorer.score(cases[valid])
            self._count_rows(scored)
            for future, answer in zip(waiting, scored.as_dicts(), strict=True):
                if not future.done():
                    future.set_result(answer)
        except Exception as failure:  # each request must hear of it, or it would wait for ever
            for future in waiting:
                if not future.done():
                    future.set_exception(failure)
