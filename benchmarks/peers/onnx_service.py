"""FastAPI + onnxruntime."""

import numpy as np
import onnxruntime

from benchmarks.peers.fastapi_app import build
from benchmarks.results import WORK

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
session = onnxruntime.InferenceSession(WORK / "model.onnx", options, ["CPUExecutionProvider"])
app = build(lambda X: session.run(["probabilities"], {"X": X})[0][:, 1].tolist(), np.float32)
