"""The figures that say how good a fit is, and how sure."""

from concurrent.futures import Executor

import numpy as np

from logitserve.errors import counted
from logitserve.evaluation.folds import HeldOut
from logitserve.evaluation.quality import measure
from logitserve.fitting.estimation import Estimate, base_rate_loss
from logitserve.fitting.linear import inverse, inverse_root
from logitserve.fitting.restricted import Holding, profile_limit
from logitserve.model.artifact import Profile
from logitserve.model.metrics import LikelihoodRatio, Metrics
from logitserve.model.numerics import Floats, chi_squared_tail
from logitserve.progress import progress
from logitserve.training.modelling import Fit

EVENTS_PER_TERM = 10
# A term's profile takes about seventy passes, each of rows times terms squared.
_MOST_PROFILE_WORK = 1e9


def measure_fit(
    fit: Fit,
    held_out: HeldOut | None,
    method: str,
    threshold: float,
    background: Executor,
) -> Metrics:
    found, data = fit.estimate, fit.estimate.design.data
    unseen = None
    if held_out:
        rows, held_logits, mass = held_out
        quietly = np.errstate(all="ignore")(measure)
        against = data.outcomes[rows], threshold, data.rate, mass
        unseen = background.submit(quietly, held_logits, *against)
    training = measure(found.logits, data.outcomes, threshold, data.rate, data.shares)
    deviance = 2 * training.log_loss * data.people
    null_deviance = 2 * base_rate_loss(found.design) * data.people
    gain, inflation = null_deviance - deviance, _design_effect(found)
    df = float(found.freedom.sum()) - 1 if found.objective.penalties else found.design.size - 1
    statistic = _firth_test(found) if fit.method == "firth" else gain / inflation
    return Metrics(
        rows=data.people,
        positives=data.positives,
        weighted_rate=None if data.weights is None else data.rate,
        cost=training.log_loss if fit.method == "firth" else found.cost_history[-1],
        log_likelihood=-deviance / 2,
        deviance=deviance,
        null_deviance=null_deviance,
        aic=deviance + 2 * (df + 1) * inflation,
        likelihood_ratio=LikelihoodRatio(
            statistic=statistic, df=df, p=chi_squared_tail(statistic, df)
        ),
        pseudo_r2=gain / null_deviance,
        training=training,
        out_of_sample=unseen.result() if unseen else None,
        out_of_sample_method=method,
    )


def _design_effect(fit: Estimate) -> float:
    """How much sampling weights inflate a deviance (Rao and Scott's first-order correction)."""
    data = fit.design.data
    if data.weights is None:
        return 1.0
    ratios = inverse(fit.inverse_information[1:, 1:]) * fit.covariance[1:, 1:]
    # The penalties' share of each direction is the same with and without the weights.
    freedom = float(fit.freedom[1:].sum())
    inflated = float(ratios.sum()) - (len(ratios) - freedom)
    return data.people / data.total * (inflated / freedom if min(inflated, freedom) > 1e-6 else 1)


def _root(fit: Estimate) -> Floats:
    return inverse_root(inverse(fit.inverse_information))


def _firth_test(fit: Estimate) -> float:
    slopes = np.eye(fit.design.size)[1:]
    return Holding(fit, _root(fit), slopes).deviance_lost(np.zeros(len(slopes)))


def profile_terms(fit: Estimate) -> dict[str, Profile]:
    """As R's logistf. On a large table, only the least sure terms, where Wald's figures mislead."""
    design, root = fit.design, _root(fit)
    convert = design.encoding.conversion()
    affordable = int(_MOST_PROFILE_WORK // (design.size**2 * (design.rows + design.size)))
    doubt = fit.covariance.diagonal()
    chosen = sorted(np.argsort(-doubt, kind="stable")[:affordable].tolist())
    profiles = {}
    with progress("Profiling", "terms", len(chosen)) as advance:
        for place in chosen:
            lost = Holding(fit, root, convert[place][None]).deviance_lost(np.zeros(1))
            lower, upper = (profile_limit(fit, root, convert[place], side) for side in (-1, 1))
            name = design.encoding.names[place]
            profiles[name] = Profile(p=chi_squared_tail(lost, 1), lower=lower, upper=upper)
            advance(1)
    return profiles


def cautions(fit: Fit, metrics: Metrics, profiled: int) -> list[str]:
    found, said = fit.estimate, []
    events, terms = found.design.data.events, round(float(found.freedom.sum()) - 1)
    if events < EVENTS_PER_TERM * terms:
        penalised = bool(found.objective.penalties)
        remedy = " Use fewer inputs, or --l2 auto." * bool((found.freedom[1:] == 1).any())
        said.append(
            f"Too few events: the rarer outcome has {counted(events, 'row')} for "
            f"{counted(terms, 'effective term' if penalised else 'term')}, and {EVENTS_PER_TERM} a "
            "term is the usual least. Trust the out-of-sample figures over the training ones."
            + remedy
        )
    unseen = metrics.out_of_sample
    if unseen and unseen.log_loss >= unseen.base_rate.log_loss:
        said.append("Out of sample, this model does no better than always giving the base rate.")
    if fit.method == "firth" and profiled < found.design.size:
        said.append(
            f"The table is too large to profile every term: the {profiled} least sure of "
            f"{found.design.size} have profile intervals and tests, and the others have Wald's."
        )
    return said
