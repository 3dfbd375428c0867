"""Each curve with its band, and each pair as lines or a map. Other inputs are held as typical."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from matplotlib.axes import Axes

from logitserve.model.inputs import CategoryInput, Input, NumberInput
from logitserve.model.numerics import Floats
from logitserve.model.spec import Pair, inputs_of
from logitserve.report.crowd import Spread
from logitserve.report.drawing import (
    FAINT,
    NEGATIVE,
    POSITIVE,
    Key,
    Plot,
    as_numbers,
    as_percent,
    as_svg,
    new_figure,
)
from logitserve.report.sections import Section
from logitserve.report.words import (
    Setting,
    chance_of,
    in_words,
    percent,
    rounded,
    setting,
    step,
    units,
)
from logitserve.training.pipeline import Training

_MOST_CURVES = 40
_FEW_VALUES = 5
_MAP_ROWS, _MAP_COLUMNS, _COLUMNS_A_TABLE = 40, 18, 6
# Told apart by their dashes too, for readers who do not see the colours.
_LINES = [
    Key("", POSITIVE, "solid"),
    Key("", NEGATIVE, "dashed"),
    Key("", "#12805c", "dotted"),
    Key("", "#b0418a", "solid"),
    Key("", "#55616f", "dashed"),
    Key("", "#8a5a14", "dotted"),
]


class Effects:
    def __init__(self, training: Training) -> None:
        self._model, self._data = training.model, training.fit.design.data
        self._encoding = self._model.encoding
        self._typical = self._model.score_one(self._model.typical)[0]
        self._spread = cache(self._measure_spread)
        joined = (inputs_of(x) for x in self._model.spec.effects if isinstance(x, Pair))
        self._pairs = list({frozenset(names): names for names in joined}.values())

    def parts(self) -> list[Section | list[Plot]]:
        """The curves, strongest first, and then the pairs."""
        spec, by_name = self._model.spec, self._encoding.by_name
        ranked = [by_name[entry.input] for entry in self._model.artifact.influence]
        bent = [x for x in ranked if isinstance(x, NumberInput) and not spec.is_flat(x.name)]
        plots: list[Plot] = [self._curve(item) for item in bent[:_MOST_CURVES]]
        tables: list[Section] = []
        for names in self._pairs:
            # The input with more values goes along the axis.
            other, along = sorted((by_name[name] for name in names), key=self._richness)
            if isinstance(along, NumberInput) and len(self._settings(other)) <= len(_LINES):
                plots.append(self._lines(along, other))
            else:
                tables += self._map(along, other)
        if unseen := [item.name for item in bent[_MOST_CURVES:]]:
            note = f"Only the {_MOST_CURVES} strongest are drawn, and not {', '.join(unseen)}."
            tables.append(Section("More curves", [], [], note))
        return [plots, *tables] if plots else [*tables]

    def _measure_spread(self, name: str) -> Spread:
        row = [item.name for item in self._encoding.numeric].index(name)
        return Spread.of(
            self._encoding.numeric[row], self._data.cases.numbers[row], self._data.mass
        )

    def _richness(self, item: Input) -> tuple[bool, int]:
        if isinstance(item, CategoryInput):
            return False, len(item.levels)
        return True, len(self._spread(item.name).values)

    def _settings(self, item: Input, shares: Sequence[float] = (0.1, 0.5, 0.9)) -> list[Setting]:
        """Every level, or a few values of a number; and then what stands apart."""
        if isinstance(item, CategoryInput):
            return [*item.levels, *[None] * item.optional]
        spread = self._spread(item.name)
        values = set(spread.values[: _FEW_VALUES + 1].tolist())
        if len(values) > _FEW_VALUES:
            low, high = item.training_range
            values = {min(max(rounded(item, x), low), high) for x in spread.quantiles(*shares)}
            values = values if len(values) > 1 else {*values, *(item.contrast or ())}
        return [*sorted(values), *_apart(item)]

    def _chances(self, *sides: tuple[Input, Sequence[Setting]]) -> Floats:
        """The probability, its lower limit and its upper one, with an axis for each side."""
        shape = [len(values) for _, values in sides]
        cases = self._typical.repeated(int(np.prod(shape)))
        for (item, values), places in zip(sides, np.indices(shape), strict=True):
            if isinstance(item, NumberInput):
                row = self._encoding.numeric.index(item)
                cases.numbers[row] = np.array(values, float)[places.ravel()]
            else:
                row = self._encoding.categories.index(item)
                cases.codes[row] = np.array([item.code(x) for x in values])[places.ravel()]
        scored = self._model.scorer.score(cases)
        return np.array([scored.probability, scored.lower, scored.upper]).reshape(3, *shape)

    def _grid(self, item: NumberInput) -> list[float]:
        spread = self._spread(item.name)
        if len(spread.values) <= _FEW_VALUES:
            return [float(x) for x in spread.values]
        low, high = spread.span
        corners = [x for x in self._model.spec.shape(item.name).knots if low < x < high]
        return sorted({*np.linspace(low, high, 80).tolist(), *corners} - {*item.codes})

    def _curve(self, item: NumberInput) -> Plot:
        grid = self._grid(item)
        chances = self._chances((item, [*grid, *_apart(item)]))[:, None]
        caption = (
            "The line is the model's chance, and the band its 95% interval: wider is less sure."
        )
        partners = [x for pair in self._pairs if item.name in pair for x in pair if x != item.name]
        if partners:
            caption += f" It also depends on {in_words(partners)}: see the pairs."
        return self._plot(f"The effect of {item.name}", caption, item, grid, chances, [])

    def _lines(self, along: NumberInput, other: Input) -> Plot:
        grid, settings = self._grid(along), self._settings(other)
        chances = self._chances((other, settings), (along, [*grid, *_apart(along)]))
        keys = [
            key._replace(name=f"{other.name}: {setting(other, value)}")
            for key, value in zip(_LINES, settings, strict=False)
        ]
        caption = f"Each line is for one value of {other.name}, and its band is the 95% interval."
        return self._plot(f"{along.name} with {other.name}", caption, along, grid, chances, keys)

    def _plot(
        self,
        title: str,
        caption: str,
        item: NumberInput,
        grid: list[float],
        chances: Floats,
        keys: list[Key],
    ) -> Plot:
        spread, apart = self._spread(item.name), _apart(item)
        widths = [4, min(len(apart), 2)] if apart else [1]
        row = new_figure().subplots(1, len(widths), sharey=True, squeeze=False, width_ratios=widths)
        axes, lines = row[0, 0], chances.swapaxes(0, 1)
        for key, (middle, lower, upper) in zip(_LINES, lines[:, :, : len(grid)], strict=False):
            alpha, marker = 0.2 / len(lines) ** 0.5, "o" * (len(grid) <= _FEW_VALUES)
            axes.fill_between(grid, lower, upper, color=key.colour, alpha=alpha, linewidth=0)
            axes.plot(grid, middle, color=key.colour, linestyle=key.mark, marker=marker, ms=4)
        if apart:
            _draw_apart(row[0, 1], [setting(item, x) for x in apart], lines[:, :, len(grid) :])
        top = min(1.0, max(float(np.nanmax(chances)) * 1.05, 1e-4))
        _draw_spread(axes, spread, grid, top)
        axes.set_ylim(-0.09 * top, 1.02 * top)
        as_percent(axes.yaxis)
        axes.set_yticks([x for x in axes.get_yticks() if 0 <= x <= top])
        axes.grid(axis="y")
        as_numbers(axes.xaxis, grid[0], grid[-1], item.whole, 36 - 8 * sum(widths[1:]))
        caption += f" The grey strip shows where the {units(self._model)} are."
        if spread.span != item.training_range:
            whole = step(item, *item.training_range)
            caption += f" The rarest values are not drawn: the whole range is {whole}."
        return Plot(title, caption, item.name, chance_of(self._model), as_svg(axes), keys)

    def _commonest(self, item: Input, most: int) -> tuple[list[Setting], str]:
        settings = self._settings(item, (0.1, 0.3, 0.5, 0.7, 0.9))
        if isinstance(item, NumberInput) or len(settings) <= most:
            return settings, ""
        shares = np.array([*item.shares, item.not_given_share][: len(settings)])
        kept = np.sort(np.argsort(-shares, kind="stable")[:most])
        said = f" These are the {most} commonest of the {len(settings):,} levels of {item.name}."
        return [settings[place] for place in kept], said

    def _map(self, *items: Input) -> list[Section]:
        """Levels go down the page, where their names have room."""
        down, across = items[::-1] if isinstance(items[0], NumberInput) else items
        rows, fewer_rows = self._commonest(down, _MAP_ROWS)
        columns, fewer_columns = self._commonest(across, _MAP_COLUMNS)
        chances = self._chances((down, rows), (across, columns))
        shades = np.nan_to_num(chances[0] / np.nanmax(chances[0]))
        note = (
            f"The {chance_of(self._model)}, with its 95% interval. Darker is likelier."
            f"{fewer_rows}{fewer_columns}"
        )
        tables = []
        for part in np.array_split(range(len(columns)), -(-len(columns) // _COLUMNS_A_TABLE)):
            cells = [
                [setting(down, value), *(_cell(*chances[:, row, column]) for column in part)]
                for row, value in enumerate(rows)
            ]
            header = [down.name, *(f"{across.name}: {setting(across, columns[x])}" for x in part)]
            title = f"{down.name} with {across.name}{', continued' * bool(part[0])}"
            tables.append(Section(title, header, cells, note, shades=shades[:, part].tolist()))
        return tables


def _apart(item: NumberInput) -> list[Setting]:
    return [*item.codes, *[None] * item.optional]


def _cell(chance: float, lower: float, upper: float) -> str:
    return f"{percent(chance)}\n{percent(lower)[:-1]} to {percent(upper)}"


def _draw_apart(axes: Axes, names: list[str], lines: Floats) -> None:
    """Gaps and codes are no points on the line, so each gets a mark of its own beside it."""
    shifts = np.linspace(-0.5, 0.5, len(lines) + 2)[1:-1]
    for key, shift, (middle, lower, upper) in zip(_LINES, shifts, lines, strict=False):
        places = np.arange(len(names)) + shift
        axes.vlines(places, lower, upper, color=key.colour, alpha=0.45, linewidth=2)
        axes.plot(places, middle, "o", color=key.colour, markersize=4)
    upright = len(names) > 2 or (len(names) > 1 and len(names[0]) > 5)
    names = names if upright else [name.replace(" ", "\n") for name in names]
    axes.set_xticks(range(len(names)), names, rotation=90 * upright)
    axes.set_xlim(-0.5, len(names) - 0.5)
    axes.spines["left"].set_visible(False)
    axes.tick_params(left=False)
    axes.grid(axis="y")


def _draw_spread(axes: Axes, spread: Spread, grid: list[float], top: float) -> None:
    low, high = grid[0], grid[-1]
    shown = spread.values[(spread.values >= low) & (spread.values <= high)]
    # Where values come in steps, bins of any other width would show as stripes.
    least = float(np.diff(shown).min(initial=high - low)) or 1.0
    width = least * np.ceil((high - low) / 50 / least) if len(shown) > _FEW_VALUES else least / 8
    width = max(width, (high - low) / 100) or 1.0
    edges = low - min(least, width) / 2 + width * np.arange(int((high - low) / width) + 3)
    people = np.histogram(spread.values, edges, weights=spread.people)[0]
    heights = top * (0.08 * people / people.max() - 0.09)
    axes.stairs(heights, edges, baseline=-0.09 * top, fill=True, color=FAINT, alpha=0.6)
