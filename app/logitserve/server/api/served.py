"""One version of one model, as the server holds it."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from logitserve.errors import InputError, Problem
from logitserve.model.cases import Cases
from logitserve.model.fitted import FittedModel
from logitserve.model.rows import Row
from logitserve.model.scoring import Predictions
from logitserve.server.api.batch_request import BatchParser
from logitserve.server.api.replies import Reply
from logitserve.server.wording import Wording

Answer = dict[str, Any]


class _Group(NamedTuple):
    rows: list[Row]
    outcomes: list[Answer | list[Problem]]


class Served:
    """A request keeps the instance that it started with, so no answer mixes two versions."""

    def __init__(
        self, model: FittedModel, count_rows: Callable[[Predictions], None], wording: Wording
    ) -> None:
        self.model, self._count_rows, self.wording = model, count_rows, wording
        self.identity = {"model": model.name, "version": model.version}
        # Inputs that a row leaves out still take memory and time, so its body counts for more.
        self.swelling = 1 + sum(item.optional for item in model.encoding.inputs) // 8
        self.description: Reply | None = None  # written when it is first asked for
        self._gathering: _Group | None = None

    @cached_property
    def batch_parser(self) -> BatchParser:
        return BatchParser(self.model.encoding.inputs)

    def score(self, cases: Cases, interval: bool = True) -> Predictions:
        scored = self.model.score_all(cases, interval)
        self._count_rows(scored)
        return scored

    async def score_row(self, row: Row, alone: bool) -> Answer:
        """Rows that arrive in one turn of the event loop are scored together. None waits longer."""
        if (group := self._gathering) is None:
            group = self._gathering = _Group([], [])
        place = len(group.rows)
        group.rows.append(row)
        if not alone:
            await asyncio.sleep(0)
        if not group.outcomes:  # the first to wake does the work, and should it fail, the next
            if self._gathering is group:
                self._gathering = None
            group.outcomes.extend(self._outcomes(self.model.reader.from_checked(group.rows)))
        if isinstance(outcome := group.outcomes[place], list):
            raise InputError(outcome)
        return outcome

    def _outcomes(self, cases: Cases) -> Sequence[Answer | list[Problem]]:
        scored = self.model.scorer.score(cases)
        if not scored.errors:
            self._count_rows(scored)
            return scored.as_dicts()
        problems: list[list[Problem]] = [[] for _ in range(len(cases))]
        for error in scored.errors:
            for row in error.rows.tolist():
                problems[row].append(Problem(error.field or "", error.message))
        answers = iter(self._outcomes(cases[[n for n, x in enumerate(problems) if not x]]))
        return [found or next(answers) for found in problems]
