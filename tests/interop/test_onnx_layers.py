"""Every layer of the table of cases exports, and ONNX Runtime then gives our outputs."""

import json
import math

import numpy as np
import onnxruntime
import pytest
from conftest import ROWS, Run, espalier, write_csv

LOSSES = {
    layer["type"] for layer in json.loads(espalier("layers", "--json"))["layers"] if layer["family"] == "Loss"
}


def predicts_from_a_table(row):
    if any(isinstance(shape, dict) for shape in row["inputs"]):
        return False
    layer = row["layer"]
    mixes_samples = layer.get("axis") == "batch" or layer.get("with_batch")
    return not (layer["type"] in LOSSES or layer["type"] == "input" or row.get("large") or mixes_samples)


@pytest.mark.parametrize("row", filter(predicts_from_a_table, ROWS), ids=lambda row: row["layer"]["type"])
def test_layer(row, tmp_path):
    """The layer's inputs are cut from the columns of a table."""
    network, start = [{"name": "x", "type": "input"}], 0
    for place, shape in enumerate(row["inputs"]):
        stop = start + math.prod(shape)
        network.append({"name": f"cut{place}", "type": "slice", "from": ["x"], "start": start, "stop": stop})
        network.append({"name": f"x{place}", "type": "reshape", "shape": shape})
        start = stop
    network.append(
        {"name": "y", "from": [f"x{place}" for place in range(len(row["inputs"]))], **row["layer"]}
    )
    network.append({"name": "loss", "type": "mean_loss"})
    x = np.random.default_rng(0).uniform(*row.get("range", (-2, 2)), (64, start + 1)).astype(np.float32)
    header = [f"c{column}" for column in range(start + 1)]
    table = write_csv(tmp_path / "data.csv", [[*header, "unused"], *np.column_stack([x, x[:, 0]]).tolist()])
    data = {"kind": "table", "path": str(table), "scaling": "none"}
    project = {"format": "espalier-project", "version": 1, "data": data, "network": network}
    (tmp_path / "p.espalier").write_text(json.dumps(project))
    espalier("train", tmp_path / "p.espalier", "-o", tmp_path / "run", "--set", "training.epochs=1")

    run = Run(tmp_path / "run", table)
    model = onnxruntime.InferenceSession(run.exported(".onnx"))
    expected = run.predictions()
    for batch in (1, 5, 64):
        np.testing.assert_allclose(
            model.run(None, {"input": x[:batch]})[0], expected[:batch], rtol=0, atol=1e-4
        )
