"""A table for the terminal and the HTML report, and those that training and evaluation share."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from logitserve.errors import counted
from logitserve.model.fitted import FittedModel
from logitserve.model.metrics import Quality, Scores
from logitserve.report.bars import Bars
from logitserve.report.words import class_labels, class_names, figure, units

_FIGURES = re.compile(r"([-+<\d.,%e()]|exp| to ){0,30}")
_QUALITY_MEANS = {
    "log loss": "How surprised the model is by what happened. Lower is better.",
    "Brier score": "The mean squared error of its chances. Lower is better.",
    "AUC": "How well it ranks: 0.5 is a coin toss, and 1 is perfect.",
    "accuracy": "How often its yes or no is right. Higher is better.",
    "calibration slope": "1 is best. Under 1, its chances are too bold; over 1, too timid.",
    "calibration intercept": "0 is best. Under 0, its chances run high; over 0, low.",
}


@dataclass(frozen=True)
class Section:
    """Without a header, the rows are pairs of a name and a sentence.

    Only the HTML report shows what comes after `note`.
    """

    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    hints: Mapping[str, str] = field(default_factory=dict)  # a line under a row's name
    bars: Bars | None = None
    shades: list[list[float]] | None = None  # from 0 to 1, for each cell after a row's name

    @property
    def wordy_columns(self) -> set[int]:
        """Those that hold words and may wrap, where a figure may not."""
        cells = ((place, cell) for row in self.rows for place, cell in enumerate(row) if place)
        return {place for place, cell in cells if not _FIGURES.fullmatch(cell)} | {
            place for place, name in enumerate(self.header) if name == "going from"
        }

    @property
    def is_wide(self) -> bool:
        """Too wide for a phone."""
        extras = self.bars, self.shades, self.hints, self.wordy_columns
        return len(self.header) > 4 or any(extras)


def row_account(read: int, used: int, left_out: dict[str, int]) -> list[list[str]]:
    return [["Rows", f"{used:,} used, of {read:,} read"]] + [
        ["Left out", f"{counted(count, 'row')} with {why}"] for why, count in left_out.items()
    ]


def guessing_accuracy(quality: Quality) -> float:
    """Of always guessing the commoner outcome."""
    return max(quality.positive.rows, quality.negative.rows) / quality.rows


def quality_table(columns: dict[str, Quality], base_rate: Scores, note: str) -> Section:
    """The base rate is for the first column's rows."""
    sets = list(columns.values())
    scores: list[Scores] = [*sets, base_rate]
    accuracies = [*(x.accuracy for x in sets), guessing_accuracy(sets[0])]
    rows = [
        ["log loss", *(figure(x.log_loss) for x in scores)],
        ["Brier score", *(figure(x.brier) for x in scores)],
        ["AUC", *(figure(x.auc) for x in scores)],
        ["accuracy", *(figure(x, ".1%") for x in accuracies)],
        ["calibration slope", *(figure(x.calibration.slope, "z.3f") for x in sets), ""],
        ["calibration intercept", *(figure(x.calibration.intercept, "z.3f") for x in sets), ""],
    ]
    return Section("Quality", ["", *columns, "base rate"], rows, note, _QUALITY_MEANS)


def classes(quality: Quality, model: FittedModel, rows_are: str) -> list[Section]:
    counts, artifact = quality.confusion, model.artifact
    (no, yes), labels = class_names(artifact.target), class_labels(artifact.target)
    confusion = [
        [no, f"{counts.true_negative:,}", f"{counts.false_positive:,}"],
        [yes, f"{counts.false_negative:,}", f"{counts.true_positive:,}"],
    ]
    per_class = [
        [name, f"{scores.rows:,}", *map(figure, (scores.precision, scores.recall, scores.f1))]
        for name, scores in ((no, quality.negative), (yes, quality.positive))
    ]
    right = counts.true_negative + counts.true_positive
    wrong = counts.false_negative + counts.false_positive
    return [
        Section(
            f"Confusion matrix, on {rows_are}, at threshold {artifact.threshold:g}",
            ["actual", *(f"predicted {label}" for label in labels)],
            confusion,
            f'The model predicts "{labels[1]}" where its chance is {100 * artifact.threshold:g}% '
            f"or more. Where row and column agree it is right ({right:,} {units(model)}); "
            f"the other two cells are its mistakes ({wrong:,}).",
        ),
        Section(
            f"Per class, on {rows_are}",
            ["class", units(model), "precision", "recall", "F1"],
            per_class,
            "Precision: of those predicted to have this outcome, the share that had it. Recall: of "
            "those that had it, the share predicted. F1 blends the two. For each, 1 is best.",
        ),
    ]


def calibration(quality: Quality, model: FittedModel, rows_are: str) -> Section:
    rows = [
        [str(number), f"{part.rows:,}", f"{part.predicted:.1%}", f"{part.observed:.1%}"]
        for number, part in enumerate(quality.calibration.curve, 1)
    ]
    header = ["band", units(model), "predicted", "observed"]
    note = "From the lowest chances to the highest. The closer the two columns, the better."
    return Section(f"Calibration, {rows_are}", header, rows, note)
