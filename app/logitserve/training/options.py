"""What a user can ask of training."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Literal

from logitserve.fitting.options import FitOptions, is_between, require
from logitserve.model.encoding import MAX_DEGREE
from logitserve.model.inputs import Bounds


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
        require(self.missing in ("indicator", "drop"), "--missing takes indicator or drop.")
        require(
            isinstance(self.degree, Integral) and is_between(self.degree, 0, MAX_DEGREE + 1),
            f"--degree takes a whole number from 1 to {MAX_DEGREE}.",
        )
        require(is_between(self.threshold, 0, 1), "--threshold must lie between 0 and 1.")
        for name, ends in self.bounds.items():
            given = [end for end in ends if end is not None]
            require(
                len(ends) == 2
                and all(is_between(end, -math.inf, math.inf) for end in given)
                and sorted(set(given)) == given,
                f"--bounds {name} needs finite ends, the lower first, as in {name}=0:100.",
            )
