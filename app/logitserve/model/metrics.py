"""How good a model is: the figures that an artifact and an evaluation carry."""

from pydantic import ConfigDict, Field

from logitserve.model.inputs import Record


class Confusion(Record):
    true_negative: int
    false_positive: int
    false_negative: int
    true_positive: int


class ClassScores(Record):
    """A score is null where its denominator is zero."""

    rows: int
    precision: float | None
    recall: float | None
    f1: float | None


class CalibrationBin(Record):
    rows: int
    predicted: float
    observed: float


class Calibration(Record):
    """The outcome regressed on the logit: its slope, and its intercept with the slope held at 1."""

    slope: float | None
    intercept: float | None
    curve: list[CalibrationBin]


class Scores(Record):
    log_loss: float
    brier: float
    auc: float | None


class Quality(Scores):
    rows: int
    accuracy: float
    base_rate: Scores = Field(description="The scores of always answering the training rate.")
    confusion: Confusion
    negative: ClassScores
    positive: ClassScores
    calibration: Calibration


class LikelihoodRatio(Record):
    statistic: float
    df: int | float
    p: float


class Metrics(Record):
    rows: int = Field(gt=0, description="People, where a row stands for several.")
    positives: int = Field(gt=0)
    weighted_rate: float | None = Field(
        default=None, gt=0, lt=1, description="The share of positives under sampling weights."
    )
    cost: float
    log_likelihood: float
    deviance: float
    null_deviance: float
    aic: float
    likelihood_ratio: LikelihoodRatio
    pseudo_r2: float = Field(description="McFadden's.")
    training: Quality
    out_of_sample: Quality | None
    out_of_sample_method: str

    @property
    def base_rate(self) -> float:
        return self.weighted_rate or self.positives / self.rows


class Change(Record):
    """The mean change in probability, with its 95% interval. A null value is "not given"."""

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    start: float | str = Field(validation_alias="from", serialization_alias="from")
    to: float | str | None
    change: float
    lower: float
    upper: float


class Influence(Record):
    """What one input does, with one test for all of its terms."""

    input: str
    p: float
    df: int | float
    changes: list[Change]


class Misfit(Record):
    """Where a quick test found the model to be clearly the wrong shape, worst first."""

    bends: list[str]
    pairs: list[tuple[str, str]]
