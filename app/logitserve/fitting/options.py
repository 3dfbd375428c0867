"""What a user can ask of a fit."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Literal, Self

from logitserve.errors import LogitserveError, listed, quoted
from logitserve.model.artifact import SolverName

MAX_ITERATIONS = 2_000_000


def require(condition: bool, message: str) -> None:
    if not condition:
        raise LogitserveError(message)


def refuse_unknown(given: Collection[str], known: Collection[str]) -> None:
    for name in (name for name in given if name not in known):
        near = get_close_matches(name, known, 1)
        remedy = f"Did you mean {quoted(near[0])}?" if near else f"They are {listed(known, 40)}."
        raise LogitserveError(f"{quoted(name)} is not one of the options.\n{remedy}")


def is_between(value: object, low: float, high: float) -> bool:
    return isinstance(value, Real) and low < float(value) < high


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    l2: float | Literal["auto"] = 0.0
    standardize: bool = False
    firth: bool = False
    solver: SolverName = "newton"
    learning_rate: float | None = None
    iterations: int | None = None
    init: Sequence[float] | None = None

    def __post_init__(self) -> None:
        for name in (x.name for x in fields(self) if x.type is bool):
            require(getattr(self, name) in (True, False, None), f"{name} takes True or False.")
        require(
            self.l2 in (0, "auto") or is_between(self.l2, 0, math.inf),
            '--l2 takes a number of 0 or more, or "auto".',
        )
        require(self.solver in ("newton", "slsqp", "gd"), "--solver takes newton, slsqp or gd.")
        require(
            not (self.firth and (self.l2 or self.solver == "gd")),
            "--firth is a penalty of its own, for newton or slsqp.\n"
            "Leave out --firth, or else --l2 and --solver gd.",
        )
        schedule = (self.learning_rate, self.iterations, self.init)
        if self.solver != "gd":
            require(
                all(part is None for part in schedule),
                "--learning-rate, --iterations and --init are for gradient descent.\n"
                "Add --solver gd, or leave them out: the other solvers need no tuning.",
            )
            return
        require(
            self.learning_rate is not None and self.iterations is not None,
            "--solver gd needs --learning-rate and --iterations.\n"
            "For example: --standardize --learning-rate 1 --iterations 5000.",
        )
        require(is_between(self.learning_rate, 0, math.inf), "--learning-rate must be above 0.")
        require(
            isinstance(self.iterations, Integral)
            and is_between(self.iterations, 0, MAX_ITERATIONS + 1),
            f"--iterations takes a whole number from 1 to {MAX_ITERATIONS:,}.",
        )
        require(
            self.init is None or all(is_between(x, -math.inf, math.inf) for x in self.init),
            "--init takes finite numbers.",
        )

    def by_newton(self) -> Self:
        return replace(self, solver="newton", learning_rate=None, iterations=None, init=None)

    @property
    def standardized(self) -> bool:
        return self.standardize or self.l2 == "auto"
