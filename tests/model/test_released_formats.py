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


def assert_kept(new, old):
    if isinstance(old, dict):
        for key in old:
            assert_kept(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_kept(*pair)
    else:
        assert new == old


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("format-1/*")), ids=lambda path: path.stem)
def test_format_1_opens_whole(path):
    old, artifact = json.loads(path.read_bytes()), logitserve.load(path).artifact
    assert_alike(artifact.covariance.tolist(), old.pop("covariance"))
    moved = {"degree": artifact.spec.degree, "redundant_terms": artifact.spec.redundant_terms}
    assert_kept(json.loads(artifact.to_bytes()) | moved | {"format_version": 1}, old)
