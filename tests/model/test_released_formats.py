"""Artifacts that releases wrote, with the answers that those releases gave."""

import json
from dataclasses import asdict

import pytest

import logitserve
from tests.support import ROOT, assert_alike

FIXTURES = ROOT / "tests" / "fixtures"
PINNED = {
    f"{path.stem.removesuffix('-answers')}/{name}": pinned
    for path in sorted(FIXTURES.glob("*-answers.json"))
    for name, pinned in json.loads(path.read_bytes()).items()
}


@pytest.mark.parametrize("name", PINNED)
def test_answers_and_version_hold_also_after_saving_again(name, tmp_path):
    pinned = PINNED[name]
    logitserve.load(FIXTURES / f"{name}.json").save(tmp_path / "again.json")
    for path in (FIXTURES / f"{name}.json", tmp_path / "again.json"):
        model = logitserve.load(path)
        explained, boundary = model.explain(pinned["rows"][0], 0.7), model.boundary()
        found = {
            "version": model.version,
            "rows": pinned["rows"],
            "answers": [asdict(model.predict(row)) for row in pinned["rows"]],
            "se": [term.se for term in model.terms],
            "effects": explained.effects,
            "needed": explained.needed,
            "line": boundary.line,
            "cutoffs": boundary.cutoffs,
        }
        assert_alike(found, pinned)
