"""The model that a peer serves, as `servers.export` wrote it. $MODEL names it."""

import json
import os

from benchmarks.results import WORK

STEM = WORK / os.environ["MODEL"]
MODEL = json.loads(STEM.with_suffix(".peer").read_text())
NUMBERS = [item for item in MODEL["inputs"] if item["type"] == "number"]
CATEGORIES = [item for item in MODEL["inputs"] if item["type"] == "category"]
