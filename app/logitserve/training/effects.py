"""The effects of a plain model, and which of them thin data calls to be shrunk.

An effect with strengths is shrunk. They are only where the search for the best ones starts.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from logitserve.fitting.design import Design
from logitserve.fitting.observations import Observations
from logitserve.fitting.separation import Separation
from logitserve.model.factors import name_of
from logitserve.model.inputs import CategoryInput, Input, NumberInput
from logitserve.model.spec import Effect, Flag, Levels, Line, Pair, Polynomial, inputs_of
from logitserve.training import causes
from logitserve.training.options import ModelOptions

Kind = TypeVar("Kind", bound=Effect)


@dataclass(frozen=True)
class Plan:
    effects: list[Effect]
    separated: list[str] = field(default_factory=list)  # why there is no plain optimum


def shrunk(effect: Kind, *strengths: float) -> Kind:
    return effect.model_copy(update={"strengths": list(strengths or [1.0])})  # type: ignore[return-value]


def groups_of(item: CategoryInput) -> list[str | None]:
    return [*item.levels, *[None] * item.optional]


def plan_effects(inputs: Sequence[Input], data: Observations, options: ModelOptions) -> Plan:
    numeric = [item for item in inputs if isinstance(item, NumberInput)]
    categories = [item for item in inputs if isinstance(item, CategoryInput)]
    effects: list[Effect] = []
    separated: list[str] = []
    if names := [item.name for item in numeric]:
        curved = options.degree > 1
        effects.append(
            Polynomial(inputs=names, degree=options.degree) if curved else Line(inputs=names)
        )
    for row, number in enumerate(numeric):
        for value in [*number.codes, *[None] * number.optional]:
            found = causes.one_sided_value(number, data.cases.numbers[row], value, data)
            flag = Flag(input=number.name, value=value)
            effects.append(shrunk(flag) if found and options.shrinks else flag)
            separated += found
    for item, codes in zip(categories, data.cases.codes, strict=True):
        found, groups = causes.one_sided_levels(item, codes, data), groups_of(item)
        if options.flexible or (options.shrinks and (found or item.pooled)):
            # With a term for every level, each is drawn towards their average.
            paired = options.flexible and any(item.name in pair for pair in options.pairs)
            is_flag = len(groups) == 2 and not paired
            effects.append(shrunk(Levels(input=item.name, levels=groups[is_flag:])))
        else:
            effects.append(Levels(input=item.name, levels=groups[1:]))
        separated += found
    effects += _pairs(effects, categories, options)
    if options.flexible:
        return Plan([shrunk(effect) for effect in effects])
    return Plan(effects, separated)


def _pairs(
    effects: list[Effect], categories: list[CategoryInput], options: ModelOptions
) -> list[Pair]:
    """As R's A * B. A pair is shrunk if one of its categories is.

    Two categories then have terms for every cell, so that the reference changes nothing.
    """
    levels = {effect.input: effect for effect in effects if isinstance(effect, Levels)}
    groups = {item.name: groups_of(item) for item in categories}
    pairs = []
    for names in options.pairs:
        if options.degree > 1 and not levels.keys() & set(names):
            continue  # the polynomial has it
        thin = any(levels[name].strengths for name in names if name in levels)
        every_cell = thin and levels.keys() >= set(names)
        sides: list[Line | Levels] = [
            Levels(input=name, levels=groups[name] if every_cell else levels[name].levels)
            if name in levels
            else Line(inputs=[name])
            for name in names
        ]
        pair = Pair(first=sides[0], second=sides[1])
        pairs.append(shrunk(pair) if thin else pair)
    return pairs


def with_thin_levels(plan: Plan, other: Plan) -> Plan:
    """Shrink the categories that the other plan shrinks, too."""
    thin = {x.input: x for x in other.effects if isinstance(x, Levels) and x.strengths}
    effects = [
        thin.get(x.input, x) if isinstance(x, Levels) and not x.strengths else x
        for x in plan.effects
    ]
    return Plan(effects, plan.separated)


def shrink_flags(plan: Plan, design: Design, among: Collection[str]) -> Plan | None:
    """Take each one-sided number of two values out of the plain slopes, to be shrunk by itself."""
    line = next((x for x in plan.effects if isinstance(x, Line) and not x.strengths), None)
    numbers = zip(design.encoding.numeric, design.cases.numbers, strict=True)
    found = {
        item.name: why
        for item, values in numbers
        if line and item.name in line.inputs and item.name in among
        if (why := causes.one_sided_flag(item, values, design.data))
    }
    if not (line and found):
        return None
    rest = [name for name in line.inputs if name not in found]
    lines = ([Line(inputs=rest)] if rest else []) + [shrunk(Line(inputs=[x])) for x in found]
    others = [effect for effect in plan.effects if effect is not line]
    return Plan([*lines, *others], plan.separated + [x for why in found.values() for x in why])


def shrink_separating(plan: Plan, design: Design, found: Separation) -> Plan:
    """Of the effects that separate the outcome: the pairs, or else the numbers, or else all."""
    inputs: Mapping[str, Input] = design.encoding.by_name
    involved = [
        effect
        for effect in plan.effects
        if not set(found.terms).isdisjoint(name_of(x, inputs) for x in effect.products())
    ]
    chosen: Sequence[Effect] = (
        [x for x in involved if isinstance(x, Pair)]
        or [x for x in involved if isinstance(x, Line | Polynomial)]
        or involved
    )
    effects = [shrunk(effect) if effect in chosen else effect for effect in plan.effects]
    said = [x for x in causes.explain_separation(design, found) if x not in plan.separated]
    return Plan(effects, plan.separated + said)


def shrunk_inputs(effects: Sequence[Effect]) -> list[str]:
    """What is shrunk, by the names that a user knows."""
    names = (
        name
        for effect in effects
        if effect.strengths
        for name in (
            [":".join(inputs_of(effect))] if isinstance(effect, Pair) else inputs_of(effect)
        )
    )
    return list(dict.fromkeys(names))
