import numpy as np
import pytest

import logitserve
from tests.evaluation.cohorts import draw


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture(scope="module")
def past():
    return draw(np.random.default_rng(1), 600)


@pytest.fixture(scope="module")
def model(past):
    return logitserve.train(past, target="y")
