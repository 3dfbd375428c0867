"""The decision boundary in the plane of two numeric inputs."""

import math
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from logitserve.errors import InputError, Problem, listed
from logitserve.model.analysis.crossings import HEADROOM, Crossings, grid
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import Record
from logitserve.model.numerics import Floats
from logitserve.model.spec import Shape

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
    search = Crossings(model.scorer, model.scorer.as_scored(case), threshold)
    line, curves, cutoffs = None, [], None
    if y is None:
        [cutoffs] = search.along([0])
    else:
        plane = _Plane(model, search, names.index(x), names.index(y))
        if model.spec.is_flat(x, y):
            line, curves = plane.line(), plane.straight(points)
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


@lru_cache(64)
def _interpolation(
    grid_values: bytes, shape: Shape, usual: tuple[float, float], step: float
) -> tuple[Floats, Floats]:
    """Nodes along an input, and the matrix that takes the logit at them to the logit on a grid.

    Between knots the logit is a polynomial, so a few nodes in each piece give it exactly.
    """
    values = np.frombuffer(grid_values)
    inner = shape.knots or (usual[0], max(usual[1], usual[0] + step))
    ends = np.array([inner[0] - step, *inner, inner[-1] + step] if shape.knots else inner)
    shares = (1 - np.cos(np.linspace(0, np.pi, shape.power + 1))) / 2  # Chebyshev's, for stability
    nodes = np.append(ends[:-1, None] + np.diff(ends)[:, None] * shares[:-1], ends[-1])
    first = shape.power * (ends.searchsorted(values) - 1).clip(0, len(ends) - 2)
    matrix = np.zeros((len(values), len(nodes)))
    for own in range(shape.power + 1):
        others = (nodes[first + other] for other in range(shape.power + 1) if other != own)
        parts = [(values - node) / (nodes[first + own] - node) for node in others]
        matrix[np.arange(len(values)), first + own] = np.prod(parts, axis=0)
    return nodes, matrix


@cache
def _places() -> tuple[Floats, Floats]:
    """Each grid point's column and row, which contourpy would otherwise make for every call."""
    rows, columns = np.indices((_GRID, _GRID), float)
    return columns, rows


class _Plane:
    """The rectangle that two inputs span. Curves are arrays of shape (2, points)."""

    def __init__(self, model: FittedModel, search: Crossings, x: int, y: int) -> None:
        self.axes, self._search = [x, y], search
        self._inputs = [model.encoding.numeric[axis] for axis in self.axes]
        self._shapes = [model.spec.shape(item.name) for item in self._inputs]
        self._spans = np.array([item.span for item in self._inputs])

    def _numbers(self, xs: Floats, ys: Floats) -> Floats:
        return self._search.varied(dict(zip(self.axes, (xs, ys), strict=True)))

    def line(self) -> Line | None:
        x, y = self._inputs
        xs = x.typical + x.spread * np.array([0.0, 1.0, 0.0])
        ys = y.typical + y.spread * np.array([0.0, 0.0, 1.0])
        here, right, above = (self._search.excess(self._numbers(xs, ys)) + HEADROOM).tolist()
        if above == here:
            return None
        rise = float(ys[2] - ys[0]) / (above - here)  # in y, for one unit of logit
        slope = -rise * (right - here) / float(xs[1] - xs[0])
        intercept = y.typical - rise * here - slope * x.typical
        return Line(slope=slope, intercept=intercept) if math.isfinite(intercept) else None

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

        self._search.hold_all_but(*(item.name for item in self._inputs))
        xs, ys = (grid(item, _GRID) for item in self._inputs)
        (x_nodes, to_xs), (y_nodes, to_ys) = (
            _interpolation(values.tobytes(), shape, item.training_range, item.spread)
            for values, shape, item in zip((xs, ys), self._shapes, self._inputs, strict=True)
        )
        at_nodes = self._numbers(np.tile(x_nodes, len(y_nodes)), y_nodes.repeat(len(x_nodes)))
        with np.errstate(all="ignore"):
            heights = to_ys @ self._search.excess(at_nodes).reshape(len(y_nodes), -1) @ to_xs.T
        # Signs alone put each vertex midway along a grid edge, whose ends then bracket the curve.
        reached = heights >= 0
        lines = []
        for traced in contour_generator(*_places(), reached, line_type="Separate").lines(0.5):
            vertices = np.asarray(traced)
            kept = np.linspace(0, len(vertices) - 1, min(points, len(vertices))).round().astype(int)
            lines.append(vertices[kept].T)
        if not lines:
            return []
        low, high = (end(np.hstack(lines)).astype(int) for end in (np.floor, np.ceil))
        ends = self._numbers(xs[low[0]], ys[low[1]]), self._numbers(xs[high[0]], ys[high[1]])
        starts = np.cumsum([line.shape[1] for line in lines[:-1]], dtype=int)
        curves = np.hsplit(self._search.between(*ends)[self.axes], starts)
        for curve, line in zip(curves, lines, strict=True):
            if (line[:, 0] == line[:, -1]).all():
                curve[:, -1] = curve[:, 0]
        return curves
