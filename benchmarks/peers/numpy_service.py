"""FastAPI + numpy, for a model with gaps and levels."""

import numpy as np

from benchmarks.peers.exported import CATEGORIES, MODEL, NUMBERS
from benchmarks.peers.fastapi_app import build

theta = dict(zip(MODEL["terms"], MODEL["matrix"][0], strict=True))
slopes = np.array([theta[x["name"]] for x in NUMBERS])
for_gaps = slopes * [x["typical"] for x in NUMBERS]
for_gaps += [theta.get(f"{x['name']}[not given]", 0) for x in NUMBERS]
levels = np.array([theta.get(f"{x['name']}[{y}]", 0) for x in CATEGORIES for y in x["levels"]])
starts = np.cumsum([0, *(len(x["levels"]) for x in CATEGORIES)])[:-1]


def score(X):
    numbers, codes = X[:, : len(slopes)], X[:, len(slopes) :].astype(int)
    logits = np.where(np.isnan(numbers), for_gaps, numbers * slopes).sum(axis=1)
    logits += levels[codes + starts].sum(axis=1) + theta["intercept"]
    return (1 / (1 + np.exp(-logits))).tolist()


app = build(score, float)
