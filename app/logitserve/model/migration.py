"""Bringing the artifacts of earlier releases to the current format."""

from typing import Any


def from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    """Spells out the spec, and drops the covariance in the file's units, which follows."""
    new = dict(old)
    degree, redundant = new.pop("degree"), new.pop("redundant_terms")
    del new["covariance"]
    numeric = [item for item in old["inputs"] if item["type"] == "number"]
    names = [item["name"] for item in numeric]
    slopes = {"kind": "line"} if degree == 1 else {"kind": "polynomial", "degree": degree}
    effects: list[dict[str, Any]] = [{**slopes, "inputs": names}] if names else []
    effects += [{"kind": "flag", "input": item["name"]} for item in numeric if item["optional"]]
    effects += [
        {
            "kind": "levels",
            "input": item["name"],
            "levels": item["levels"][1:] + [None] * item["optional"],
        }
        for item in old["inputs"]
        if item["type"] == "category"
    ]
    strengths = [old["l2"]] if old["l2"] else []
    spec = {
        "effects": [x | {"strengths": strengths} for x in effects],
        "redundant_terms": redundant,
    }
    return new | {"format_version": 2, "trained_format": 1, "spec": spec}
