"""What a user can ask of a fit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Literal

from logitserve.errors import LogitserveError
from logitserve.model.artifact import SolverName
from logitserve.model.encoding import MAX_DEGREE
from logitserve.model.inputs import Bounds

MAX_ITERATIONS = 2_000_000


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise LogitserveError(message)


def _is_between(value: object, low: float, high: float) -> bool:
    return isinstance(value, Real) and low < float(value) < high


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    l2: float | Literal["auto"] = 0.0
    standardize: bool = False
    solver: SolverName = "newton"
    learning_rate: float | None = None
    iterations: int | None = None
    init: Sequence[float] | None = None

    def __post_init__(self) -> None:
        _require(
            self.l2 in (0, "auto") or _is_between(self.l2, 0, math.inf),
            '--l2 takes a number of 0 or more, or "auto".',
        )
        _require(self.solver in ("newton", "slsqp", "gd"), "--solver takes newton, slsqp or gd.")
        schedule = (self.learning_rate, self.iterations, self.init)
        if self.solver != "gd":
            _require(
                all(part is None for part in schedule),
                "--learning-rate, --iterations and --init are for gradient descent.\n"
                "Add --solver gd, or leave them out: the other solvers need no tuning.",
            )
            return
        _require(
            self.learning_rate is not None and self.iterations is not None,
            "--solver gd needs --learning-rate and --iterations.\n"
            "For example: --standardize --learning-rate 1 --iterations 5000.",
        )
        _require(_is_between(self.learning_rate, 0, math.inf), "--learning-rate must be above 0.")
        _require(
            isinstance(self.iterations, Integral)
            and _is_between(self.iterations, 0, MAX_ITERATIONS + 1),
            f"--iterations takes a whole number from 1 to {MAX_ITERATIONS:,}.",
        )
        _require(
            self.init is None or all(_is_between(x, -math.inf, math.inf) for x in self.init),
            "--init takes finite numbers.",
        )

    @property
    def standardized(self) -> bool:
        return self.standardize or self.l2 == "auto"


@dataclass(frozen=True, kw_only=True)
class TrainOptions(FitOptions):
    target: str | None = None
    positive: Sequence[str] | None = None
    negative: Sequence[str] | None = None
    features: Sequence[str] | None = None
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    missing: Literal["indicator", "drop"] = "indicator"
    bounds: Mapping[str, Bounds] = field(default_factory=dict)
    degree: int = 1
    threshold: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        _require(self.missing in ("indicator", "drop"), "--missing takes indicator or drop.")
        _require(
            isinstance(self.degree, Integral) and _is_between(self.degree, 0, MAX_DEGREE + 1),
            f"--degree takes a whole number from 1 to {MAX_DEGREE}.",
        )
        _require(_is_between(self.threshold, 0, 1), "--threshold must lie between 0 and 1.")
        for name, ends in self.bounds.items():
            given = [end for end in ends if end is not None]
            _require(
                len(ends) == 2
                and all(_is_between(end, -math.inf, math.inf) for end in given)
                and sorted(set(given)) == given,
                f"--bounds {name} needs finite ends, the lower first, as in {name}=0:100.",
            )
