"""The tables that say what each input does: in points, as odds ratios and as coefficients."""

import math

from logitserve.errors import counted
from logitserve.model.coefficients import Coefficient
from logitserve.model.encoding import Term
from logitserve.model.factors import Hat, Level, Value
from logitserve.model.fitted import FittedModel
from logitserve.model.inputs import NumberInput
from logitserve.model.metrics import Influence
from logitserve.model.numerics import Z_95
from logitserve.report.bars import Bar, as_ratios, in_points
from logitserve.report.sections import Section
from logitserve.report.words import chance_of, p_value, setting, step

CLEAR_P = 0.05
_MOST_CHANGES = 6
_MOST_ODDS_RATIOS = 45


def _evidence(entry: Influence) -> str:
    if entry.p >= CLEAR_P:
        return "could be luck"
    return "clear evidence" if entry.p < CLEAR_P / 5 else "some evidence"


def influence(model: FittedModel) -> Section:
    """Of a category's many levels, only those that differ most from the reference."""
    entries = model.artifact.influence
    rows: list[list[str]] = []
    bars: list[Bar | None] = []
    for entry in entries:
        largest = sorted(entry.changes, key=lambda x: -abs(x.change))[:_MOST_CHANGES]
        lead = [entry.input, p_value(entry.p)]
        for x in (change for change in entry.changes if change in largest):
            interval = f"{100 * x.lower:+z.1f} to {100 * x.upper:+z.1f}"
            going = step(model.encoding.by_name[entry.input], x.start, x.to)
            if x.lower == x.upper == 0:  # its term was redundant, which is not to say harmless
                rows.append([*lead, going, "-", "cannot be told"])
                bars.append(None)
            else:
                rows.append([*lead, going, f"{100 * x.change:+z.1f}", interval])
                bars.append(Bar(x.change, x.lower, x.upper, x.lower * x.upper > 0))
            lead = ["", ""]
        if more := len(entry.changes) - len(largest):
            rows.append(["", "", f"and {counted(more, 'smaller change')}", "", ""])
            bars.append(None)
    note = (
        f"Points are the mean change in the {chance_of(model)} when that input alone changes: "
        "from 20% to 25% is +5. A number goes from a fairly low value to a fairly high one (its "
        "quartiles). The true change is probably in the interval, so one that spans 0 could be no "
        "change. p tests the whole input: the smaller, the surer that it matters."
    )
    return Section(
        "What matters",
        ["input", "p", "going from", "points", "95% interval"],
        rows,
        note,
        {entry.input: _evidence(entry) for entry in entries},
        in_points(bars),
    )


def misfit(model: FittedModel) -> list[Section]:
    if (found := model.artifact.misfit) is None:
        return []
    rows = [["Bends", ", ".join(found.bends)]] * bool(found.bends)
    rows += [["Go together", ", ".join(map(" with ".join, found.pairs))]] * bool(found.pairs)
    hints = {
        "Bends": "The effect is not a steady rise or fall.",
        "Go together": "The effect of one depends on the other.",
    }
    note = "--flexible fits curves and pairs, and is likely to predict better here."
    return [Section("The model is the wrong shape", [], rows, note, hints)]


def _odds(log_odds: float, digits: int, reach: float) -> str:
    """With small units every ratio would look like 1, so the digits follow the interval's reach."""
    if abs(log_odds) > 700:
        return f"exp({log_odds:.4g})"
    if reach < 1e-7:
        return f"1{log_odds:+.1e}"
    ratio, decimals = math.exp(log_odds), 1 - math.floor(math.log10(reach))
    if decimals >= digits:
        return f"{ratio:.{decimals}f}"
    if not 1e-4 <= ratio < 1e7:
        return f"{ratio:.1e}"
    return f"{ratio:,.0f}" if ratio >= 10 ** (digits - 1) - 0.5 else f"{ratio:#.{digits}g}"


def _log_odds(model: FittedModel, row: Coefficient, times: float = 1.0) -> Bar:
    lower, upper = row.coefficient - Z_95 * row.se, row.coefficient + Z_95 * row.se
    if profile := model.artifact.profiles.get(row.name):
        lower, upper = profile.lower, profile.upper
    return Bar(row.coefficient * times, lower * times, upper * times, lower * upper > 0)


def _odds_cells(bar: Bar, digits: int) -> list[str]:
    reach = max(abs(bar.lower), abs(bar.upper))
    ratio, lower, upper = (_odds(x, digits, reach) for x in (bar.value, bar.lower, bar.upper))
    return [ratio, f"{lower} to {upper}"]


def coefficients(model: FittedModel) -> Section:
    artifact, spec = model.artifact, model.spec
    # A knot's value, and the slope beneath a curve, mean nothing by themselves.
    drawn = [
        any(isinstance(x, Value | Hat) and spec.shape(x.input).knots for x in term.factors)
        or (artifact.flexible and len(term.factors) > 1)
        for term in model.encoding.terms
    ]
    rows = [
        [
            row.name,
            f"{row.coefficient:.6g}",
            f"{row.se:.6g}",
            f"{row.z:z.2f}",
            p_value(row.p),
            *_odds_cells(_log_odds(model, row), 5),
        ]
        for row, hidden in zip(model.terms, drawn, strict=True)
        if not hidden
    ]
    header = ["term", "estimate", "std. error", "z", "p", "odds ratio", "95% interval"]
    notes = {
        "A positive estimate raises the chance. A number's estimate and odds ratio are for one "
        "of its units, so their sizes cannot be compared between inputs.": True,
        "Under a penalty, standard errors, p-values and intervals are approximate.": (
            artifact.method in ("l2", "shrunk")
        ),
        "p-values and intervals are from the profile likelihood.": bool(artifact.profiles),
        "Curves and pairs are drawn in the HTML report (--report), and not listed.": any(drawn),
    }
    return Section("Coefficients", header, rows, " ".join(x for x in notes if notes[x]))


def is_against_average(model: FittedModel, name: str) -> bool:
    """Whether a category has a term for every level, and so no reference."""
    item = model.encoding.by_name[name]
    first = () if isinstance(item, NumberInput) else (Level(name, item.levels[0]),)
    return bool(first) and any(term.factors == first for term in model.encoding.all_terms)


def _quartiles_by_guess(item: NumberInput) -> tuple[float, float]:
    """Format 1 kept none."""
    low, high = item.training_range
    if item.whole and high - low <= 1:
        return low, high
    return max(low, item.mean - 0.67 * item.sd), min(high, item.mean + 0.67 * item.sd)


def _comparison(model: FittedModel, term: Term, starts: dict[str, str]) -> tuple[str, float]:
    """What a term's odds ratio compares, and how many of the term's units that is."""
    item = model.encoding.by_name[term.inputs[0]]
    if isinstance(item, NumberInput) and isinstance(term.factors[0], Value):
        low, high = item.contrast or _quartiles_by_guess(item)
        return step(item, low, high), high - low
    return f"{starts[item.name]} to {term.name[len(item.name) + 1 : -1]}", 1.0


def odds_ratios(model: FittedModel) -> list[Section]:
    terms = model.encoding.terms
    # A term means nothing by itself if its input bends, or is in a pair.
    entangled = {name for term in terms if len(term.factors) > 1 for name in term.inputs}
    entangled |= {x.name for x in model.encoding.numeric if not model.spec.is_flat(x.name)}
    starts = {x.name: setting(x, x.typical) for x in model.encoding.numeric} | {
        x.name: "the average" if is_against_average(model, x.name) else x.levels[0]
        for x in model.encoding.categories
    }
    found = [
        (term, row)
        for term, row in zip(terms[1:], model.terms[1:], strict=True)
        if entangled.isdisjoint(term.inputs)
    ]
    clearest = {row.name for _, row in sorted(found, key=lambda x: x[1].p)[:_MOST_ODDS_RATIOS]}
    rows, bars, last = [], [], ""
    for term, row in (entry for entry in found if entry[1].name in clearest):
        words, times = _comparison(model, term, starts)
        bars.append(_log_odds(model, row, times))
        rows.append([term.inputs[0] * (term.inputs[0] != last), words, *_odds_cells(bars[-1], 3)])
        last = term.inputs[0]
    note = (
        "Above 1 the odds rise, and below 1 they fall: 2 doubles them, and 0.5 halves them. A grey "
        "interval spans 1, and could be no change. Each number goes from fairly low to fairly "
        "high, so that inputs can be compared. The coefficients give it for one unit instead."
    )
    if len(rows) < len(found):
        note += f" These are the {len(rows)} clearest of {len(found):,} terms."
    if entangled:
        note += " An input with a curve or in a pair has no single ratio, and is left out."
    header = ["input", "going from", "odds ratio", "95% interval"]
    return [Section("Odds ratios", header, rows, note, bars=as_ratios(bars))] if rows else []
