"""ONNX's own conformance cases: each is imported with the right answer, or refused by name."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
from conftest import ROOT, Run, espalier
from onnx import numpy_helper

CASES = sorted(Path("/usr/share/libonnx-testdata/data/node").glob("test_*"))
FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE, onnx.TensorProto.FLOAT16)
# Those whose further inputs are data, and not weights or shapes.
ON_SEVERAL_INPUTS = {
    "Add",
    "Sub",
    "Mul",
    "Div",
    "Pow",
    "Min",
    "Max",
    "Sum",
    "Mean",
    "Concat",
    "MatMul",
    "Equal",
    "Less",
    "Greater",
}


def prepared(case, folder):
    """Binds the weights and shapes as constants. Returns the model and the inputs that are left."""
    model, feeds = onnx.load(case / "model.onnx"), {}
    for index, port in enumerate(model.graph.input):
        if not port.type.HasField("tensor_type"):
            continue
        tensor = onnx.load_tensor(case / f"test_data_set_0/input_{index}.pb")
        tensor.name = port.name
        is_data = not feeds or model.graph.node[0].op_type in ON_SEVERAL_INPUTS
        if is_data and tensor.data_type in FLOATS:
            feeds[port.name] = numpy_helper.to_array(tensor)
        elif index > 0 or model.graph.node[0].op_type == "Where":
            model.graph.initializer.append(tensor)
    # Operators that have not changed since an opset that is refused are tried in the oldest that is not.
    for opset in model.opset_import:
        opset.version = opset.version if opset.domain else max(opset.version, 7)
    onnx.save(model, folder / "model.onnx")
    return model, feeds


def outcome_of(case, folder):
    """None if it is imported and right, or else the refusal."""
    model, feeds = prepared(case, folder)
    command = [
        ROOT / "build/bin/espalier-cli",
        "import",
        folder / "model.onnx",
        "-o",
        folder / "run",
        "--json",
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        assert result.returncode == 1, case.name
        names = [
            *(node.op_type for node in model.graph.node),
            "the input",
            "its input",
            "the output",
            "its output",
            "the tensor",
            "no inputs",
        ]
        assert re.search("|".join(names), result.stderr), (case.name, result.stderr)
        return result.stderr
    layers = json.loads(result.stdout)
    np.savez(
        folder / "x.npz", **{layer: np.atleast_1d(feeds[name]) for name, layer in layers["inputs"].items()}
    )
    for index, port in enumerate(model.graph.output):
        expected = numpy_helper.to_array(onnx.load_tensor(case / f"test_data_set_0/output_{index}.pb"))
        espalier(
            "predict",
            folder / "run",
            folder / "x.npz",
            "--layer",
            layers["outputs"][port.name],
            "-o",
            folder / "y.npy",
            "--force",
        )
        found = np.load(folder / "y.npy")
        assert [n for n in found.shape if n != 1] == [n for n in expected.shape if n != 1], case.name
        np.testing.assert_allclose(found.reshape(expected.shape), expected, 1e-3, 1e-5, err_msg=case.name)
    assert Run(folder / "run", folder / "x.npz").predictions().size > 0
    return None


def test_node_cases(tmp_path):
    refusals = {}
    for case in CASES:
        (tmp_path / case.name).mkdir()
        if refusal := outcome_of(case, tmp_path / case.name):
            refusals[case.name] = refusal
    print("".join(f"{name}: {refusal}" for name, refusal in refusals.items()))
    assert len(CASES) - len(refusals) >= 389
