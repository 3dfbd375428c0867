"""Choosing and fitting a model, and doing it again on part of the rows to see how well it does."""

import zlib
from dataclasses import dataclass

import numpy as np

from logitserve.evaluation.folds import FOLDS, HeldOut, is_worth_refitting, out_of_sample
from logitserve.fitting.design import Design
from logitserve.fitting.estimation import Estimate
from logitserve.fitting.observations import Observations
from logitserve.fitting.strengths import MANY_TERMS
from logitserve.model.numerics import Floats, Integers
from logitserve.training.effects import plan_effects, shrink_flags, with_thin_levels
from logitserve.training.flexible import fit_flexibly
from logitserve.training.layout import Layout, lay_out
from logitserve.training.modelling import Fit, fit_layout
from logitserve.training.options import ModelOptions

# Beyond this many people, a flexible model's shape is chosen on a sample, and then fitted to all.
_MOST_PEOPLE_TO_SHAPE, _SAMPLED_OF_A_CLASS = 40_000, 25_000
_FEW_FOLDS = 5
_FOLD_TOLERANCE = 0.01


@dataclass(frozen=True)
class Chosen:
    fit: Fit
    # Where a sample chose the shape: what each row counts for among those that it left unseen.
    unseen_share: Floats | None = None


def choose_model(layout: Layout, options: ModelOptions) -> Chosen:
    design, data = layout.design, layout.design.data
    if not options.flexible:
        return Chosen(fit_layout(_with_flags_shrunk(layout, options), options))
    if data.people <= _MOST_PEOPLE_TO_SHAPE or data.events < 2:
        return Chosen(fit_flexibly(layout, options))
    order, inputs = _own_order(design), design.encoding.inputs
    parts, unseen = [], np.ones(len(data))
    for outcome, people in ((False, data.people - data.positives), (True, data.positives)):
        members, wanted = (
            order[data.outcomes[order] == outcome],
            min(people // 2, _SAMPLED_OF_A_CLASS),
        )
        rows, counts = data.evenly(members, wanted)
        unseen[rows] -= counts / (1 if data.counts is None else data.counts[rows])
        unseen[members] *= people / (people - wanted)
        parts.append((rows, counts))
    rows, counts = (np.concatenate(part) for part in zip(*parts, strict=True))
    sample = data.take(rows, None if data.counts is None else counts)
    shaped = fit_flexibly(lay_out(inputs, sample, options, layout.plan), options)
    whole = lay_out(inputs, data, options, shaped.layout.plan)
    near = shaped.with_rate(data.rate)
    return Chosen(fit_layout(whole, options, near, tolerance=np.inf), unseen)


def _with_flags_shrunk(layout: Layout, options: ModelOptions) -> Layout:
    """The fit would find a one-sided 0/1 column too, but only after many passes over the rows."""
    design = layout.design
    flags = [x.name for x in design.encoding.numeric if x.whole and np.ptp(x.training_range) == 1]
    plan = shrink_flags(layout.plan, design, flags) if options.shrinks else None
    return lay_out(design.encoding.inputs, design.data, options, plan) if plan else layout


def _own_order(design: Design) -> Integers:
    """An order of the rows that does not depend on the file's, its columns' or its units."""
    blend = [zlib.crc32(name.encode(errors="replace")) / 2**32 for name in design.encoding.names]
    return np.argsort(design.logits(np.array(blend)))


def hold_out(chosen: Chosen, order: Integers, options: ModelOptions) -> tuple[HeldOut | None, str]:
    """Each refit makes every choice again: what is redundant, shrunk, curved or paired.

    With very many terms there are fewer folds, and what the full fit shrank stays shrunk.
    """
    fit, inputs = chosen.fit, chosen.fit.estimate.design.encoding.inputs
    by_newton = options.by_newton()

    costly = fit.estimate.design.size > MANY_TERMS and not options.flexible

    def refit(data: Observations) -> Estimate:
        plan = plan_effects(inputs, data, by_newton)
        plan = with_thin_levels(fit.layout.plan, plan) if costly else plan
        layout = lay_out(inputs, data, by_newton, plan)
        if options.flexible:
            return fit_flexibly(layout, by_newton).estimate
        return fit_layout(layout, by_newton, fit, _FOLD_TOLERANCE).estimate

    if not options.flexible:
        if not is_worth_refitting(fit.estimate):
            return out_of_sample(fit.estimate, order, None)
        return out_of_sample(fit.estimate, order, refit, _FEW_FOLDS if costly else FOLDS)
    if chosen.unseen_share is None:
        held_out, method = out_of_sample(fit.estimate, order, refit, _FEW_FOLDS)
        return held_out, method + ", each choosing its own curves and pairs" * bool(held_out)
    held_out, method = out_of_sample(fit.estimate, order, None)
    if held_out is None:
        return None, method
    mass = chosen.unseen_share[held_out.rows] * (1.0 if held_out.mass is None else held_out.mass)
    kept = mass > 0
    method += ", on the rows that had no part in choosing its curves and pairs"
    return HeldOut(held_out.rows[kept], held_out.logits[kept], mass[kept]), method
