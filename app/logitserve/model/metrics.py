"""How good a model is: the figures that an artifact and an evaluation carry."""

from pydantic import Field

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
    """Slope and intercept are those of the outcome regressed on the logit: ideally 1 and 0."""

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
    df: int
    p: float


class Metrics(Record):
    rows: int = Field(gt=0)
    positives: int = Field(gt=0)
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
