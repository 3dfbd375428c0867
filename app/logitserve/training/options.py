"""What a user can ask of training."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Literal

from logitserve.fitting.options import FitOptions, is_between, require
from logitserve.model.inputs import Bounds
from logitserve.model.spec import MAX_DEGREE


@dataclass(frozen=True, kw_only=True)
class ModelOptions(FitOptions):
    """What decides a model's effects."""

    degree: int = 1
    flexible: bool = False
    pairs: Sequence[tuple[str, str]] = ()  # by the inputs' own names

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            isinstance(self.degree, Integral) and is_between(self.degree, 0, MAX_DEGREE + 1),
            f"--degree takes a whole number from 1 to {MAX_DEGREE}.",
        )
        require(
            not self.flexible or (self.shrinks and self.degree == 1),
            "--flexible chooses its own shape and penalties.\n"
            "Leave it out, or else leave out --degree, --l2, --firth and --solver gd.",
        )

    @property
    def shrinks(self) -> bool:
        """Whether thin data is met by shrinking, as no other remedy was asked for."""
        return not (self.l2 or self.firth or self.solver == "gd")


@dataclass(frozen=True, kw_only=True)
class TrainOptions(ModelOptions):
    target: str | None = None
    positive: Sequence[str] | None = None
    negative: Sequence[str] | None = None
    features: Sequence[str] | None = None
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    missing: Literal["indicator", "drop"] = "indicator"
    bounds: Mapping[str, Bounds] = field(default_factory=dict)
    counts: str | None = None
    trials: str | None = None
    weights: str | None = None
    min_level: int | None = None
    interact: Sequence[str] = ()
    reference: Mapping[str, str] = field(default_factory=dict)
    threshold: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.missing in ("indicator", "drop"), "--missing takes indicator or drop.")
        require(
            self.min_level is None or (isinstance(self.min_level, Integral) and self.min_level > 0),
            "--min-level takes a whole number of 1 or more.",
        )
        require(
            self.counts is None or self.trials is None,
            "--counts and --trials both say how many people a row stands for. Give one of them.",
        )
        require(
            self.trials is None
            or (self.target is not None and not (self.positive or self.negative)),
            "With --trials, name the number of yeses with --target, and leave out --positive and "
            "--negative.",
        )
        require(
            not (self.firth and self.weights is not None),
            "Firth's method is not defined for sampling weights. Leave out --firth.",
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
