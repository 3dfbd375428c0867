"""pandas + scikit-learn as whole commands: {fit | train | predict} TABLE MODEL [OUT].

`train` does what `logitserve train` does: the fit, its covariance, and quality on the training
rows and out of sample (ten one-step folds). `fit` only fits. pyarrow reads and writes.
"""

import atexit
import gc
import pickle
import sys
from pathlib import Path

from benchmarks.peers.tuning import tune_memory

tune_memory()  # before the large imports, as in our own commands
atexit.register(gc.freeze)

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402


def train(table: pd.DataFrame, path: Path, whole: bool) -> None:
    from sklearn.linear_model import LogisticRegression

    y, X = table.pop("y").to_numpy(), table.to_numpy()
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-6)
    model.fit(X, y)
    saved = {"names": list(table), "theta": np.append(model.intercept_, model.coef_)}
    if whole:
        from sklearn import metrics

        # Ten folds, each by one Newton step from the full fit, as ours are.
        fitted, held_out = model.predict_proba(X)[:, 1], np.empty(len(y))
        folds = [slice(fold, None, 10) for fold in range(10)]
        terms = [np.column_stack([np.ones(len(y[rows])), X[rows]]) for rows in folds]
        roots = np.sqrt(fitted * (1 - fitted))[:, None]
        parts = [
            (scaled := x * roots[rows]).T @ scaled for x, rows in zip(terms, folds, strict=True)
        ]
        saved["covariance"] = np.linalg.inv(information := sum(parts))
        for x, rows, part in zip(terms, folds, parts, strict=True):
            step = np.linalg.solve(information - part, (fitted[rows] - y[rows]) @ x)
            held_out[rows] = 1 / (1 + np.exp(-x @ (saved["theta"] + step)))
        for p in (fitted, held_out):
            print(
                metrics.log_loss(y, p), metrics.brier_score_loss(y, p), metrics.roc_auc_score(y, p)
            )
    path.write_bytes(pickle.dumps(saved))


def predict(table: pd.DataFrame, path: Path, out: str) -> None:
    import pyarrow as pa
    from pyarrow import csv

    saved = pickle.loads(path.read_bytes())
    X = np.column_stack([np.ones(len(table)), table[saved["names"]]])
    logits = X @ saved["theta"]
    margin = 1.959963984540054 * np.sqrt(np.einsum("ij,ij->i", X @ saved["covariance"], X))
    for name, shift in (("probability", 0), ("lower", -margin), ("upper", margin)):
        table[name] = 1 / (1 + np.exp(-logits - shift))
    table["prediction"] = (logits >= 0).astype(int)
    csv.write_csv(pa.Table.from_pandas(table), out)


if __name__ == "__main__":
    job, file, model_path, *rest = sys.argv[1:]
    frame = pd.read_csv(file, engine="pyarrow")
    if job == "predict":
        predict(frame, Path(model_path), *rest)
    else:
        train(frame, Path(model_path), whole=job == "train")
