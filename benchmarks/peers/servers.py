"""Exporting models to the serving peers, and starting them."""

import json
import sys
from pathlib import Path

import joblib
import numpy as np
import polars as pl
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression

from benchmarks.peers import learners
from benchmarks.processes import Launcher, free_port
from benchmarks.results import WORK
from logitserve import sample
from logitserve.model.fitted import load_fitted
from logitserve.model.numerics import Floats

_ROOT = Path(__file__).parents[2]
_MLSERVER = _ROOT / ".venv-mlserver" / "bin" / "mlserver"


def export(path: Path) -> None:
    """The matrix is theta above a root of the covariance, so that one product gives both."""
    model = load_fitted(path)
    artifact = model.artifact
    exported = {
        "name": model.name,
        "version": model.version,
        "inputs": [item.model_dump() for item in artifact.inputs],
        "terms": artifact.terms,
        "matrix": [artifact.theta, *np.linalg.cholesky(artifact.covariance).T.tolist()],
    }
    (WORK / f"{model.name}.peer").write_text(json.dumps(exported))


def export_trees(name: str, table: pl.DataFrame, rows: pl.DataFrame) -> Floats:
    """Fits LightGBM as the accuracy benchmark does, and returns its chances for `rows`."""
    seen, unseen = learners.as_pandas(table, rows)
    trees = learners.boosted_trees(seen, table["y"].to_numpy())
    trees.save_model(WORK / f"{name}.trees")
    return np.asarray(trees.predict(unseen))


def export_sample_fit() -> None:
    table = np.loadtxt(sample.TABLE, delimiter=",", skiprows=1)
    X, y = table[:, :2], table[:, 2].astype(int)
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(X, y)
    joblib.dump(model, WORK / "model.joblib")
    graph = to_onnx(model, X[:1].astype(np.float32), options={"zipmap": False})
    (WORK / "model.onnx").write_bytes(graph.SerializeToString())


def uvicorn(module: str, model: str = "admissions") -> Launcher:
    flags = "--no-access-log --no-proxy-headers --no-server-header --loop uvloop --lifespan off"
    flags += f" --http benchmarks.peers.protocol:Tuned benchmarks.peers.{module}:app"
    command = ["env", f"MODEL={model}", sys.executable, "-m", "uvicorn", *flags.split()]
    return lambda port: [*command, "--port", str(port)]


def mlserver(port: int) -> list[str]:
    folder = WORK / "mlserver"
    folder.mkdir(exist_ok=True)
    settings = {
        "host": "127.0.0.1",
        "http_port": port,
        "grpc_port": free_port(),
        "parallel_workers": 0,
        "debug": False,
        "metrics_endpoint": None,
        "metrics_dir": str(folder / "metrics"),
        "environments_dir": str(folder / "environments"),
        "gzip_enabled": False,
    }
    model = {"name": "admissions", "implementation": "benchmarks.peers.mlserver_runtime.Runtime"}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(json.dumps(model))
    return ["env", "MODEL=admissions", f"PYTHONPATH={_ROOT}", str(_MLSERVER), "start", str(folder)]
