"""FastAPI + LightGBM, which is given an array and so spared a data frame."""

import lightgbm

from benchmarks.peers.exported import STEM
from benchmarks.peers.fastapi_app import build

trees = lightgbm.Booster(model_file=STEM.with_suffix(".trees"))
app = build(lambda X: trees.predict(X, num_threads=1).tolist(), float)
