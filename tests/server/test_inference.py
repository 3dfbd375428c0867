"""The Open Inference Protocol, through NVIDIA's client and by hand."""

import json

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.support import SCORES

PATH = "/v2/models/admissions/infer"


@pytest.fixture
def client(server):
    with triton.InferenceServerClient(server.url.removeprefix("http://")) as connected:
        yield connected


def tensor(name, values, binary):
    made = triton.InferInput(name, values.shape, np_to_triton_dtype(values.dtype))
    return made.set_data_from_numpy(values, binary_data=binary)


def test_health_and_metadata(client, models):
    assert (client.is_server_live(), client.is_server_ready()) == (True, True)
    assert client.is_model_ready("college", models["college"].version)
    assert not client.is_model_ready("college", "0")
    assert not client.is_model_ready("nothing")
    assert client.get_server_metadata()["extensions"] == ["binary_tensor_data"]
    metadata = client.get_model_metadata("college")
    assert [(x["name"], x["datatype"]) for x in metadata["inputs"]] == [
        ("gpa", "FP64"), ("sat", "FP64"), ("region", "BYTES")
    ]  # fmt: skip
    assert [x["name"] for x in metadata["outputs"]] == [
        "probability",
        "lower",
        "upper",
        "prediction",
    ]


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32, np.uint8])
def test_one_matrix(client, binary, dtype):
    inputs = [tensor("x", np.array([[45, 85], [40, 40]], dtype), binary)]
    outputs = [triton.InferRequestedOutput(name, binary) for name in ("prediction", "probability")]
    result = client.infer("admissions", inputs, outputs=outputs, request_id="r1")
    assert result.as_numpy("probability")[0] == pytest.approx(0.776291, abs=1e-6)
    assert result.as_numpy("prediction").tolist() == [1, 0]
    assert (result.get_response()["id"], result.as_numpy("lower")) == ("r1", None)


@pytest.mark.parametrize("binary", [True, False])
def test_named_tensors(client, models, binary):
    columns = {
        "region": np.array(["Süd", "east"], object),
        "sat": np.array([1300, np.nan]),
        "gpa": np.array([3.5, 3.0]),
    }
    inputs = [tensor(name, values[:, None], binary) for name, values in columns.items()]
    result = client.infer("college", inputs, model_version=models["college"].version)
    assert result.as_numpy("upper") == pytest.approx(models["college"].predict(columns).upper)


def test_the_client_sees_errors(client):
    with pytest.raises(InferenceServerException, match="row 1, exam2: must be between 0 and 100"):
        client.infer("admissions", [tensor("x", np.array([[45.0, 85], [45, 850]]), True)])


def matrix(data, shape=(1, 2), datatype="FP64", **more):
    return {"inputs": [{"name": "x", "shape": shape, "datatype": datatype, "data": data, **more}]}


def test_nested_data_extra_keys_and_warnings(server):
    body = matrix([[45, 85], [5, 85]], (2, 2)) | {"model_name": "admissions"}
    answer = server.post(PATH, json=body).json()
    assert (
        answer["outputs"][0]["data"][0]
        == server.post("/predict", json=SCORES).json()["probability"]
    )
    assert "outside_training_range (exam1)" in answer["parameters"]["warnings"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (matrix([45, True]), "row 0, exam2: must be a number"),
        (matrix([45, "85"]), "exam2: must be a number"),
        (matrix([45, None]), "exam2: a value is required"),
        (matrix([45, float("inf")]), "exam2: must be between"),
        (matrix([45, 85.5], datatype="INT32"), "not of its datatype"),
        (matrix([True, False], datatype="BOOL"), "must be a number"),
        (matrix([45, 85, 1]), "do not fill its shape"),
        (matrix([[45], [85]]), "not nested like its shape"),
        (matrix([45, 85, 1], (1, 3)), "[N, 2]"),
        (matrix([], (10**9, 2)), "limit is 100,000"),
        (matrix(None, parameters={"binary_data_size": 16}), "binary_data_size"),
        (matrix([45, 85]) | {"outputs": [{"name": "odds"}]}, "outputs.0.name"),
        ({"inputs": [{"name": "exam1", "shape": [1], "datatype": "FP64", "data": [1]}]}, "exam2"),
        ({}, "inputs: a value is required"),
    ],
)
def test_errors_have_the_protocols_shape(server, body, message):
    response = server.post(PATH, content=json.dumps(body))
    assert (response.status_code, list(response.json())) == (400, ["error"])
    assert message in response.json()["error"]


@pytest.mark.parametrize(
    ("datatype", "data", "length"),
    [
        ("FP64", b"\0" * 15, None),
        ("BYTES", b"\xff" * 8, None),
        ("FP64", b"\0" * 16, "-1"),
        ("FP64", b"", "999"),
    ],
)
def test_broken_binary(server, datatype, data, length):
    head = json.dumps(matrix(None, datatype=datatype, parameters={"binary_data_size": len(data)}))
    headers = {"Inference-Header-Content-Length": length or str(len(head))}
    assert server.post(PATH, content=head.encode() + data, headers=headers).status_code == 400
