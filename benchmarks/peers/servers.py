"""Exporting the admissions model to the serving peers, and starting them."""

import json
import sys
from pathlib import Path

import joblib
import numpy as np
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression

from benchmarks.processes import Launcher, free_port
from benchmarks.results import WORK
from logitserve import sample

_MLSERVER = Path(__file__).parents[2] / ".venv-mlserver" / "bin" / "mlserver"


def export_model() -> None:
    table = np.loadtxt(sample.TABLE, delimiter=",", skiprows=1)
    X, y = table[:, :2], table[:, 2].astype(int)
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(X, y)
    joblib.dump(model, WORK / "model.joblib")
    graph = to_onnx(model, X[:1].astype(np.float32), options={"zipmap": False})
    (WORK / "model.onnx").write_bytes(graph.SerializeToString())


def uvicorn(module: str) -> Launcher:
    flags = "--no-access-log --no-proxy-headers --no-server-header --loop uvloop --http httptools"
    app = f"benchmarks.peers.{module}:app"
    return lambda port: [sys.executable, "-m", "uvicorn", app, "--port", str(port), *flags.split()]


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
    model = {
        "name": "admissions",
        "implementation": "mlserver_sklearn.SKLearnModel",
        "parameters": {"uri": str(WORK / "model.joblib")},
    }
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(json.dumps(model))
    return [str(_MLSERVER), "start", str(folder)]
