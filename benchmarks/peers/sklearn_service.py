"""FastAPI + scikit-learn."""

import joblib
import sklearn

from benchmarks.peers.fastapi_app import build
from benchmarks.results import WORK

sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
model = joblib.load(WORK / "model.joblib")
app = build(lambda X: model.predict_proba(X)[:, 1].tolist(), float)
