"""What the user is told about the columns that became inputs."""

import numpy as np

from logitserve.errors import counted, quoted
from logitserve.model.factors import NOT_GIVEN
from logitserve.model.inputs import OTHER, CategoryInput, Input, NumberInput
from logitserve.model.numerics import Flags
from logitserve.model.text import number_text
from logitserve.tables.identifiers import may_be_an_id
from logitserve.training.columns.features import Feature
from logitserve.training.columns.gaps import gap_words
from logitserve.training.columns.wording import as_argument, as_word
from logitserve.training.options import TrainOptions


def input_notices(
    features: list[Feature], inputs: list[Input], used: Flags, options: TrainOptions
) -> list[str]:
    return [
        *(
            f"{quoted(x.column.name)} has a different whole number in every row. If it is an ID, "
            f"give --exclude {as_argument(x.column)}."
            for x in features
            if options.features is None and may_be_an_id(x.column)
        ),
        *_gap_notices(features, inputs, used),
        *_code_notices(features, inputs, used),
        *_pooling_notices(features, inputs, used, options),
    ]


def _code_notices(features: list[Feature], inputs: list[Input], used: Flags) -> list[str]:
    notices = []
    for feature, item in zip(features, inputs, strict=True):
        for code in item.codes if isinstance(item, NumberInput) else ():
            rows = int(np.count_nonzero(used & (feature.column.numbers().values == code)))
            notices.append(
                f"{quoted(item.name)} is {number_text(code)} in {counted(rows, 'row')}, far from "
                "its other values, so that value gets a term of its own. If it means "
                f'"{NOT_GIVEN}", you can give --gaps {as_word(f"{item.name}={number_text(code)}")}.'
            )
    return notices


def _gap_notices(features: list[Feature], inputs: list[Input], used: Flags) -> list[str]:
    notices = []
    for feature, item in zip(features, inputs, strict=True):
        if item.optional:
            gaps = feature.column.gaps() & used
            words = gap_words(feature.column, gaps) if isinstance(item, CategoryInput) else ""
            notices.append(
                f"{quoted(item.name)} has {counted(int(gaps.sum()), 'gap')} ({words}those rows are "
                f'kept). It gets a "{NOT_GIVEN}" term, and is optional at prediction.'
            )
    return notices


def _pooling_notices(
    features: list[Feature], inputs: list[Input], used: Flags, options: TrainOptions
) -> list[str]:
    """They name no rare level, as the artifact keeps them."""
    notices = []
    for feature, item in zip(features, inputs, strict=True):
        if isinstance(item, CategoryInput) and item.pooled:
            present = np.count_nonzero(np.bincount(feature.column.labels.codes[used] + 1)[1:])
            rare = counted(int(present) - len(item.levels) + 1, "rare level")
            shrunk = " Its levels are shrunk towards their average." * options.shrinks
            notices.append(
                f"{quoted(item.name)} has {rare}, pooled as {quoted(OTHER)}, which also takes any "
                f"new one.{shrunk} --min-level 1 keeps every level."
            )
    return notices
