"""The decision boundary in the plane of two numeric inputs."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from logitserve.errors import InputError, Problem, listed
from logitserve.model.analysis.crossings import Crossings, grid
from logitserve.model.encoding import Cases
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import Record
from logitserve.model.numerics import Floats, logit

DEFAULT_POINTS = 200
MAX_POINTS = 2000
_GRID = 200


class Line(TypedDict):
    slope: float
    intercept: float


class Boundary(Record):
    model: str
    version: str
    threshold: float
    x: str
    y: str | None
    at: dict[str, Any] = Field(description="The values at which the other inputs are held.")
    theta: dict[str, float]
    line: Line | None = Field(description="y = slope * x + intercept. Null if curved or vertical.")
    curves: list[list[list[float]]] = Field(description="Polylines of [x, y] points.")
    cutoffs: list[float] | None = Field(description="With one numeric input, its crossing values.")
    warnings: list[dict[str, str | None]]


def trace_boundary(
    model: FittedModel,
    threshold: float | None = None,
    x: str | None = None,
    y: str | None = None,
    at: Mapping[str, Any] | None = None,
    points: int = DEFAULT_POINTS,
) -> Boundary:
    threshold = model.artifact.threshold if threshold is None else threshold
    names = [item.name for item in model.encoding.numeric]
    x, y = _choose_axes(names, x, y)
    held = {k: value for k, value in {**model.typical, **(at or {})}.items() if k not in (x, y)}
    try:
        case, scored = model.score_one(model.typical | held)
    except InputError as error:
        raise InputError([p._replace(field=f"at.{p.field}") for p in error.problems]) from None
    search = Crossings(model.scorer, case, threshold)
    line, curves, cutoffs = None, [], None
    if y is None:
        [cutoffs] = search.along([0])
    else:
        plane = _Plane(model, search, names.index(x), names.index(y))
        if model.encoding.degree == 1:
            line, curves = _line(model, case, plane.axes, threshold), plane.straight(points)
        else:
            curves = plane.curved(points)
    return Boundary(
        model=model.name,
        version=model.version,
        threshold=threshold,
        x=x,
        y=y,
        at=held,
        theta=model.theta,
        line=line,
        curves=[curve.T.tolist() for curve in curves],
        cutoffs=cutoffs,
        warnings=scored.warnings[0],
    )


def _choose_axes(names: list[str], x: str | None, y: str | None) -> tuple[str, str | None]:
    if not names:
        raise InputError([Problem("x", "this model has no numeric input, so it has no boundary")])
    for field, axis in (("x", x), ("y", y)):
        if axis is not None and axis not in names:
            raise InputError([Problem(field, f"must be a numeric input: {listed(names)}")])
    spare = iter(name for name in names if name not in (x, y))
    x = x or next(spare, names[0])
    if x == y:
        raise InputError([Problem("y", "must differ from x")])
    return x, y or next(spare, None)


def _line(model: FittedModel, case: Cases, axes: list[int], threshold: float) -> Line | None:
    x, y = (model.encoding.numeric[axis] for axis in axes)
    theta_x, theta_y = (model.theta.get(item.name, 0.0) for item in (x, y))
    if theta_y == 0:
        return None
    # The case sits at the typical x and y.
    rise = (logit(threshold) - float(model.scorer.logits(case)[0])) / theta_y
    slope = -theta_x / theta_y
    intercept = y.typical + rise - slope * x.typical
    return Line(slope=slope, intercept=intercept) if math.isfinite(intercept) else None


class _Plane:
    """The rectangle that two inputs span. Curves are arrays of shape (2, points)."""

    def __init__(self, model: FittedModel, search: Crossings, x: int, y: int) -> None:
        self.axes, self._search = [x, y], search
        self._inputs = [model.encoding.numeric[axis] for axis in self.axes]
        self._spans = np.array([item.span for item in self._inputs])

    def _numbers(self, xs: Floats, ys: Floats) -> Floats:
        return self._search.varied(dict(zip(self.axes, (xs, ys), strict=True)))

    def straight(self, points: int) -> list[Floats]:
        xs, ys = self._spans
        corners = self._numbers(xs[[0, 1, 1, 0, 0]], ys[[0, 0, 1, 1, 0]])
        sides = np.diff(self._search.excess(corners) >= 0).nonzero()[0]
        if len(sides) < 2:
            return []
        ends = self._search.between(corners[:, sides], corners[:, sides + 1])[self.axes]
        start, end = sorted(ends.T.tolist())[:: len(sides) - 1]
        return [np.linspace(start, end, points).T.clip(self._spans[:, :1], self._spans[:, 1:])]

    def curved(self, points: int) -> list[Floats]:
        from contourpy import contour_generator

        xs, ys = (grid(item, _GRID) for item in self._inputs)
        heights = np.concatenate(
            [
                self._search.excess(self._numbers(np.tile(xs, len(band)), band.repeat(_GRID)))
                for band in np.split(ys, 4)
            ]
        )
        # Signs alone put each vertex midway along a grid edge, whose ends then bracket the curve.
        signs = np.where(heights >= 0, 1.0, -1.0).reshape(_GRID, _GRID)
        curves = []
        for traced in contour_generator(z=signs, line_type="Separate").lines(0.0):
            vertices = np.asarray(traced)
            kept = np.linspace(0, len(vertices) - 1, min(points, len(vertices))).round().astype(int)
            low, high = (end(vertices[kept].T).astype(int) for end in (np.floor, np.ceil))
            ends = self._numbers(xs[low[0]], ys[low[1]]), self._numbers(xs[high[0]], ys[high[1]])
            curve = self._search.between(*ends)[self.axes]
            if (vertices[0] == vertices[-1]).all():
                curve[:, -1] = curve[:, 0]
            curves.append(curve)
        return curves
