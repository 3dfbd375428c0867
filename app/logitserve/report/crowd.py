"""Where the training people are, for plots. A row counts for as many as it stands for."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from logitserve.fitting.observations import Observations
from logitserve.model.inputs import NumberInput
from logitserve.model.numerics import Flags, Floats
from logitserve.report.drawing import NEGATIVE, POSITIVE

MOST_DOTS = 2000
_MOST_VECTOR_DOTS = 250
_CELLS = 48
_MOST_ROWS_SORTED = 50_000


@dataclass(frozen=True)
class Spread:
    """The distinct values of a number, apart from its gaps and codes, and each one's people."""

    item: NumberInput
    values: Floats
    people: Floats

    @classmethod
    def of(cls, item: NumberInput, values: Floats, mass: Floats | None) -> "Spread":
        kept = item.on_the_line(values).nonzero()[0]
        if len(kept) > _MOST_ROWS_SORTED:
            odds = None if mass is None else mass[kept] / mass[kept].sum()
            drawn = np.random.default_rng(0).choice(kept, _MOST_ROWS_SORTED, p=odds)
            # The ends keep a rare flag from looking like a constant.
            ends = kept[[values[kept].argmin(), values[kept].argmax()]]
            kept, mass = np.append(drawn, ends), None
        distinct, which = np.unique(values[kept], return_inverse=True)
        people = np.bincount(which, None if mass is None else mass[kept])
        return cls(item, distinct, people.astype(float))

    def quantiles(self, *shares: float) -> list[float]:
        ends = np.cumsum(self.people)
        return [
            float(x) for x in self.values[ends[:-1].searchsorted(np.multiply(shares, ends[-1]))]
        ]

    @property
    def span(self) -> tuple[float, float]:
        """The training range, less a long thin tail that would squeeze everyone else."""
        (first, last), (low, high) = self.item.training_range, self.quantiles(0.01, 0.99)
        if first == last:
            return first - 1, last + 1
        reach = high - low or last - first
        return (low if low - first > reach else first), (high if last - high > reach else last)


def people_among(data: Observations, rows: Flags) -> int:
    return int(np.count_nonzero(rows) if data.counts is None else data.counts[rows].sum())


def _mixed(share: Floats) -> Floats:
    colours = share[:, None] * to_rgb(POSITIVE) + (1 - share[:, None]) * to_rgb(NEGATIVE)
    return np.asarray(colours.clip(0, 1), float)


def draw_people(axes: Axes, x: Floats, y: Floats, outcomes: Flags, mass: Floats | None) -> str:
    """Those at one spot share a mark, so that neither outcome hides the other. Gives a caption."""
    mass = np.ones(len(x)) if mass is None else mass
    spots = x + 1j * y
    if len(np.unique(spots[: 10 * MOST_DOTS])) <= MOST_DOTS:
        spots, which = np.unique(spots, return_inverse=True)
    if len(spots) > MOST_DOTS:
        _draw_density(axes, x, y, outcomes, mass)
        return (
            "The rows are drawn as a density: a deeper colour is more of them, and grey is a mix."
        )
    people, positives = np.bincount(which, mass), np.bincount(which, mass * outcomes)
    usual = 22 if len(spots) < 300 else 9
    areas = people * min(usual / float(np.median(people)), 12 * usual / people.max())
    order = np.lexsort((np.random.default_rng(0).random(len(spots)), -areas))
    axes.scatter(
        spots.real[order],
        spots.imag[order],
        np.maximum(areas, 3)[order],
        _mixed(positives / people)[order],
        alpha=0.8,
        linewidths=0,
        rasterized=len(spots) > _MOST_VECTOR_DOTS,
    )
    if np.ptp(people) == 0 and np.isin(positives / people, (0, 1)).all():
        return ""
    return "A larger dot stands for more, and a greyer one for a mix of outcomes."


def _draw_density(axes: Axes, x: Floats, y: Floats, outcomes: Flags, mass: Floats) -> None:
    cells, sizes, extent = np.zeros(len(x), int), [], []
    for values in (y, x):
        low, high = float(values.min()), float(values.max())
        # Cells that straddle whole numbers unevenly would show as stripes.
        width = (high - low) / (_CELLS - 1) or 1.0
        width = float(np.ceil(width)) if (values[:1000] % 1 == 0).all() else width
        places = ((values - low) / width + 0.5).astype(int)
        sizes.append(int(places.max()) + 1)
        cells = cells * sizes[-1] + places
        extent.append((low - width / 2, low + (sizes[-1] - 0.5) * width))
    people, positives = (
        np.bincount(cells, w, sizes[0] * sizes[1]) for w in (mass, mass * outcomes)
    )
    depth = np.where(people > 0, 0.25 + 0.75 * np.sqrt(people / people.max()), 0)
    image = np.column_stack([_mixed(positives / np.where(people > 0, people, 1)), depth])
    axes.imshow(
        image.reshape(*sizes, 4),
        origin="lower",
        extent=(*extent[1], *extent[0]),
        aspect="auto",
        interpolation="none",
    )


def draw_piles(
    axes: Axes, x: Floats, outcomes: Flags, mass: Floats | None, span: tuple[float, float]
) -> None:
    """Positives hang from 100% and negatives stand on 0%. Those beyond `span` are at its ends."""
    edges = np.linspace(*span, 41)
    places = ((x.clip(*span) - span[0]) * (39.999 / (span[1] - span[0]))).astype(int)
    no, yes = np.bincount(2 * places + outcomes, mass, 80).reshape(40, 2).T
    scale = 0.4 / max(no.max(), yes.max())
    axes.stairs(no * scale, edges, fill=True, color=NEGATIVE, alpha=0.7)
    axes.stairs(1 - yes * scale, edges, baseline=1, fill=True, color=POSITIVE, alpha=0.7)
    axes.set_ylim(0, 1)
