"""An MLServer runtime that gives our four output tensors, for a model of lines alone."""

import numpy as np
from mlserver import MLModel
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceResponse

from benchmarks.peers.exported import MODEL
from benchmarks.peers.tuning import tune_memory

MATRIX = np.array(MODEL["matrix"])


class Runtime(MLModel):
    async def predict(self, payload):
        tune_memory()
        product = MATRIX[:, 1:] @ NumpyCodec.decode_input(payload.inputs[0]).T + MATRIX[:, :1]
        logits, margins = product[0], 1.959963984540054 * np.linalg.norm(product[1:], axis=0)
        p, lower, upper = 1 / (1 + np.exp([-logits, margins - logits, -margins - logits]))
        found = {"probability": p, "lower": lower, "upper": upper, "prediction": (p >= 0.5) * 1}
        outputs = [NumpyCodec.encode_output(name, values) for name, values in found.items()]
        return InferenceResponse(model_name=self.name, outputs=outputs)
