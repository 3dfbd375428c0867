"""What each input does: one test for all of its terms, and its mean change in probability."""

import numpy as np

from logitserve.fitting.design import Design
from logitserve.fitting.estimation import Estimate
from logitserve.fitting.linear import inverse, inverse_root
from logitserve.fitting.observations import Observations
from logitserve.fitting.restricted import Holding
from logitserve.model.cases import Cases
from logitserve.model.encoding import Encoding
from logitserve.model.inputs import Input, NumberInput
from logitserve.model.metrics import Change, Influence
from logitserve.model.numerics import Z_95, Floats, Integers, chi_squared_tail, sigmoid

# Likelihood-ratio tests take a refit for each input. Beyond this much work, the tests are Wald's.
_MOST_WORK_TO_REFIT = 3e8
# A larger table is averaged over a sample: a smaller one where there are very many levels.
_MOST_ROWS_AVERAGED, _FEWEST_SAMPLED, _MOST_SCORINGS = 20_000, 4_000, 2_000_000

Setting = float | str | None


def measure_influence(fit: Estimate, order: Integers) -> list[Influence]:
    """Strongest first."""
    design, encoding = fit.design, fit.design.encoding
    columns: dict[str, list[int]] = {item.name: [] for item in encoding.inputs}
    for place, term in enumerate(encoding.terms):
        for name in term.inputs:
            columns[name].append(place)
    root = inverse_root(inverse(fit.inverse_information)) if uses_refits(fit) else None
    rows = _rows_to_average(design, order)
    logits = rows.logits(fit.theta)
    found = []
    for item in encoding.inputs:
        own = np.array(columns[item.name])
        statistic, df, p = _test(fit, own, root)
        changes = _changes(fit, rows, logits, item, own)
        found.append((p, -statistic, Influence(input=item.name, p=p, df=df, changes=changes)))
    return [entry[2] for entry in sorted(found, key=lambda entry: entry[:2])]


def uses_refits(fit: Estimate) -> bool:
    design = fit.design
    work = len(design.encoding.inputs) * design.size * (design.rows + design.size**2)
    return fit.converged and design.data.weights is None and work <= _MOST_WORK_TO_REFIT


def _test(fit: Estimate, own: Integers, root: Floats | None) -> tuple[float, float, float]:
    """The statistic, its degrees of freedom and p."""
    square = own[:, None], own
    if root is None:
        statistic = float(fit.theta[own] @ inverse(fit.covariance[square]) @ fit.theta[own])
    else:
        holding = Holding(fit, root, np.eye(len(root))[own])
        statistic = holding.deviance_lost(np.zeros(len(own)))
    penalty = fit.objective.penalty_matrix[square]
    if not penalty.any():
        return statistic, len(own), chi_squared_tail(statistic, len(own))
    # Under a penalty it is a sum of chi-squares, each weighted by the freedom left in its
    # direction. Satterthwaite's scaled chi-square has the same mean and variance.
    freedom = np.eye(len(own)) - fit.inverse_information[square] @ penalty
    mean, half_variance = float(freedom.trace()), float((freedom * freedom.T).sum())
    if not mean > 1e-9 or not half_variance > 0:
        return 0.0, 0.0, 1.0
    scale = half_variance / mean
    return statistic / scale, mean, chi_squared_tail(statistic / scale, mean / scale)


def _rows_to_average(design: Design, order: Integers) -> Design:
    if design.rows <= _MOST_ROWS_AVERAGED:
        return design
    data, steps = design.data, sum(len(_steps(item)) for item in design.encoding.inputs)
    people = min(max(_MOST_SCORINGS // steps, _FEWEST_SAMPLED), _MOST_ROWS_AVERAGED)
    return Design(design.encoding, data.take(*data.evenly(order, people)))


def _steps(item: Input) -> list[tuple[float | str, Setting]]:
    gap = [None] * item.optional
    if isinstance(item, NumberInput):
        apart = [(item.typical, value) for value in [*item.codes, *gap]]
        return [item.contrast, *apart] if item.contrast else [*apart]
    return [(item.levels[0], level) for level in [*item.levels[1:], *gap]]


def _changes(
    fit: Estimate, rows: Design, logits: Floats, item: Input, own: Integers
) -> list[Change]:
    """Only the input's own terms are encoded again. The intervals are by the delta method."""
    whole, mass = rows.encoding, rows.data.mass
    terms = [whole.terms[place] for place in own]
    involved = {name for term in terms for name in term.inputs}
    encoding = Encoding(
        [x for x in whole.inputs if x.name in involved], [(), *(term.factors for term in terms)]
    )
    cases = Cases(
        rows.cases.numbers[[x.name in involved for x in whole.numeric]],
        rows.cases.codes[[x.name in involved for x in whole.categories]],
    )
    data, theta = Observations(cases, rows.outcomes), np.append(0.0, fit.theta[own])
    rest = logits - Design(encoding, data).logits(theta)
    shares = np.full(rows.rows, 1 / rows.rows) if mass is None else mass / mass.sum()

    def with_everyone_at(value: Setting) -> Floats:
        """The mean probability, and then its gradient."""
        if isinstance(item, NumberInput):
            cases.numbers[encoding.numeric.index(item)] = np.nan if value is None else value
        else:
            cases.codes[encoding.categories.index(item)] = item.code(value)
        changed = Design(encoding, data)
        chances = sigmoid(rest + changed.logits(theta))
        slopes = shares * chances * (1 - chances)
        gradient = rows.sums(slopes)
        gradient[own] = changed.sums(slopes)[1:]
        return np.append(chances @ shares, gradient)

    steps = _steps(item)
    means = {value: with_everyone_at(value) for value in {x for step in steps for x in step}}
    moves = np.array([means[to] - means[start] for start, to in steps])
    gradients, covariance = moves[:, 1:], fit.covariance_for_intervals
    margins = Z_95 * np.sqrt(abs(((gradients @ covariance) * gradients).sum(axis=1)))
    return [
        Change(start=start, to=to, change=x, lower=max(x - margin, -1), upper=min(x + margin, 1))
        for (start, to), x, margin in zip(
            steps, moves[:, 0].tolist(), margins.tolist(), strict=True
        )
    ]
