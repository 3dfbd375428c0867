"""The few plain sentences that a reader with no statistics needs."""

from logitserve.errors import counted
from logitserve.evaluation.calibration import face_value
from logitserve.model.fitted import FittedModel
from logitserve.model.metrics import Change, Influence, Quality
from logitserve.report.effect_sections import CLEAR_P
from logitserve.report.sections import Section, guessing_accuracy
from logitserve.report.words import (
    chance_of,
    in_words,
    percent,
    quoted_classes,
    setting,
    some_of,
    units,
)
from logitserve.training.pipeline import Training

_MOST_INPUTS = 3
_LOOSE_MARGIN = 0.15
_MANY_LEFT_OUT = 0.1
_FAULTS = {
    "high": "run high",
    "low": "run low",
    "bold": "overstate how much cases differ",
    "timid": "understate how much cases differ",
    "uneven": "are off in places",
}


def worth_of_a_person(training: Training) -> float:
    """Uneven sampling weights make a table as sure as a smaller one."""
    data = training.fit.design.data
    return data.total / data.people


def what_is_missing(read: int, left_out: dict[str, int]) -> str:
    """A rate among some of the rows must not pass for the whole table's."""
    if (share := sum(left_out.values()) / read) < _MANY_LEFT_OUT:
        return ""
    reasons = [f"{counted(count, 'row')} with {why}" for why, count in left_out.items()]
    return f" That leaves out {percent(share)} of the table: {in_words(reasons)}."


def training_opening(training: Training) -> Section:
    model = training.model
    metrics, unit = model.artifact.metrics, units(model)
    purpose = (
        f"The model gives the {chance_of(model)}. It learned from {metrics.rows:,} {unit}, of "
        f"which {percent(metrics.base_rate)} had that outcome"
        f"{', by weight' * bool(model.artifact.weighting.weights)}."
    ) + what_is_missing(training.prepared.rows_read, training.prepared.rows_left_out)
    if unseen := metrics.out_of_sample:
        right = how_often_right(unseen, model, f"Tried on {unit} that it had not seen")
        trust = whether_to_trust(unseen, model, worth_of_a_person(training))
    else:
        right = how_often_right(metrics.training, model, f"On the {unit} that it learned from")
        right += " New cases will go less well."
        trust = f"Unknown. How it does on new cases was {metrics.out_of_sample_method}."
    rows = [
        ["What is it?", purpose],
        ["How often is it right?", right],
        ["Can its chances be taken at face value?", trust],
        *(["What matters most?", sentence] for sentence in what_matters(model)),
    ]
    if model.artifact.misfit:
        better = "Probably. The data has patterns that this model misses: try --flexible."
        rows.append(["Could it do better?", better])
    return Section("In short", [], rows)


def how_often_right(quality: Quality, model: FittedModel, where: str) -> str:
    no, yes = quoted_classes(model)
    commoner = yes if quality.positive.rows > quality.negative.rows else no
    ours, guess = (round(100 * x, 1) for x in (quality.accuracy, guessing_accuracy(quality)))
    said = (
        f"{where}, it is right {ours:.1f}% of the time. "
        f"Always guessing {commoner} is right {guess:.1f}% of the time"
    )
    if ours > guess + min(1, (100 - guess) / 10):
        return f"{said}."
    verdict = "worse than" if ours < guess else "no better than" if ours == guess else "close to"
    said += f", so as a plain yes or no the model is {verdict} that guess."
    if quality.auc and quality.auc >= 0.6 and quality.log_loss < quality.base_rate.log_loss:
        said += (
            f" Its chances still tell cases apart: given one {yes} and one {no}, it rates "
            f"the first higher {percent(quality.auc)} of the time (a coin would manage 50%)."
        )
    return said


def whether_to_trust(quality: Quality, model: FittedModel, worth: float = 1.0) -> str:
    found, yes = face_value(quality.calibration, worth), quoted_classes(model)[1]
    example = (
        f"where it said about {percent(found.worst.predicted)}, "
        f"{percent(found.worst.observed)} turned out {yes}"
    )
    if found.fault:
        if found.slight:
            return f"Nearly. They {_FAULTS[found.fault]}, but only a little: {example}."
        return f"Not everywhere. They {_FAULTS[found.fault]}, beyond what luck explains: {example}."
    agree = "Its chances match what happened, give or take luck"
    if found.margin > _LOOSE_MARGIN:
        return (
            f"As far as can be told. {agree}, but with so few {units(model)} an error of "
            f"{100 * found.margin:.0f} points could go unseen."
        )
    usual = min(quality.calibration.curve, key=lambda x: abs(x.predicted - 0.5))
    return (
        f"Yes. {agree}: where it said about {percent(usual.predicted)}, "
        f"{percent(usual.observed)} turned out {yes}."
    )


def _surest(entry: Influence) -> Change:
    """The change whose interval lies furthest from none."""
    return max(entry.changes, key=lambda x: max(x.lower, -x.upper))


def what_matters(model: FittedModel) -> list[str]:
    clear = [x for x in model.artifact.influence if x.p < CLEAR_P and x.changes]
    if not clear:
        return ["No one input stands out from what luck could give."]
    # An input may matter and yet have no clear average, as when it rises and then falls.
    steady = [(x.input, c) for x in clear if (c := _surest(x)).lower * c.upper > 0][:_MOST_INPUTS]
    said = []
    for name, change in steady:
        item, size = model.encoding.by_name[name], abs(100 * change.change)
        said.append(
            f"{name}: {setting(item, change.to)} rather than {setting(item, change.start)} "
            f"{'raises' if change.change > 0 else 'lowers'} the chance by "
            f"{size:.{2 if size < 99 else 3}g} points."
        )
    if rest := [entry.input for entry in clear if entry.input not in dict(steady)]:
        said.append(f"{'Also' if said else 'With no one direction'}: {some_of(rest)}.")
    return [*said, "These are average patterns in the data, and need not be causes."]
