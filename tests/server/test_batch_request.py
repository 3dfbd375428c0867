"""The batch parser and the row reader must agree on every body that the parser takes."""

import json

import numpy as np
import orjson
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import logitserve
from logitserve.model.rows import RowReader
from logitserve.server.api.batch_request import BatchParser

NUMBERS = st.floats() | st.integers() | st.integers(2**62, 10**400)
LEVELS = st.sampled_from(["a", " A", "2", 2, 2.0, True, "é", "", None, "x" * 10_001, "\ud800"])
VALUES = NUMBERS | LEVELS | st.sampled_from([[], {}])
ROWS = (
    st.fixed_dictionaries({"né": NUMBERS, "kind": LEVELS}, optional={"gap": VALUES})
    | st.dictionaries(st.sampled_from(["né", "kind", "gap", "x0"]), VALUES)
    | VALUES
)


def encoding_with(name):
    random = np.random.default_rng(0)
    table = {
        name: random.normal(size=400),
        "kind": random.choice(["a", "2", "é"], 400).tolist(),
        "gap": np.where(random.random(400) < 0.2, np.nan, random.normal(size=400)),
        "y": random.integers(0, 2, 400),
    }
    return logitserve.train(pl.DataFrame(table), target="y")._fitted.encoding


@pytest.fixture(scope="module")
def ways():
    encoding = encoding_with("né")
    return BatchParser(encoding.inputs), RowReader(encoding)


@given(st.lists(ROWS, max_size=2))
def test_what_is_parsed_is_what_the_reader_would_read(ways, rows):
    parser, reader = ways
    body = json.dumps({"rows": rows}).encode()
    if (columns := parser.columns(body, 10)) is not None:
        found = reader.from_checked_columns(columns)
        expected = reader.from_rows(orjson.loads(body)["rows"])
        np.testing.assert_array_equal(found.numbers, expected.numbers)
        np.testing.assert_array_equal(found.codes, expected.codes)


def test_rows_are_parsed_up_to_the_limit(ways):
    body = orjson.dumps({"rows": [{"kind": 2, "né": 1}] * 3})
    assert ways[0].columns(body, 3) == {"né": [1.0] * 3, "kind": [2] * 3, "gap": [None] * 3}
    assert ways[0].columns(body, 2) is None


def test_a_name_with_a_quote_is_left_to_the_reader():
    body = orjson.dumps({"rows": [{'height (")': 1, "kind": "a"}]})
    assert BatchParser(encoding_with('height (")').inputs).columns(body, 10) is None
