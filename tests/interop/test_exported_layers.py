"""Every layer of the table of cases gives our outputs in each export, and when its ONNX is imported again."""

import json
import math

import numpy as np
import pytest
from conftest import ROWS, Run, espalier, train, write_csv
from outside import as_a_stranger_s, assert_all_exports_agree, assert_close

LOSSES = {
    layer["type"] for layer in json.loads(espalier("layers", "--json"))["layers"] if layer["family"] == "Loss"
}


def predicts_from_a_table(row):
    if any(isinstance(shape, dict) for shape in row["inputs"]):
        return False
    layer = row["layer"]
    mixes_samples = layer.get("axis") == "batch" or layer.get("with_batch")
    return not (layer["type"] in LOSSES or layer["type"] == "input" or row.get("large") or mixes_samples)


@pytest.mark.parametrize("row", [*filter(predicts_from_a_table, ROWS)], ids=lambda row: row["layer"]["type"])
def test_layer(row, tmp_path):
    """The layer's inputs are cut from the columns of a table."""
    network, start = [{"name": "x", "type": "input"}], 0
    for place, shape in enumerate(row["inputs"]):
        stop = start + math.prod(shape)
        network.append({"name": f"cut{place}", "type": "slice", "from": ["x"], "start": start, "stop": stop})
        network.append({"name": f"x{place}", "type": "reshape", "shape": shape})
        start = stop
    network += row.get("before", [])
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
    assert_all_exports_agree(run, [x])
    if row["inputs"]:
        np.save(tmp_path / "x.npy", x)
        assert_close(as_a_stranger_s(run).predictions(tmp_path / "x.npy"), run.predictions())


@pytest.mark.parametrize(
    "layer",
    [{"type": "embedding", "units": 3}, {"type": "sparse_dense", "activation": "screlu"}],
    ids=lambda layer: layer["type"],
)
def test_layer_on_indices(layer, tmp_path):
    random = np.random.default_rng(0)
    indices = np.sort(random.permuted(np.tile(np.arange(9), (64, 1)), axis=1)[:, :4])
    values = random.normal(size=indices.shape).astype(np.float32)
    indices[1::2, -1] = -1
    lines = [
        [row % 2, *(f"{i}:{v}" for i, v in zip(indices[row], values[row], strict=True) if i >= 0)]
        for row in range(64)
    ]
    (tmp_path / "data.svm").write_text("\n".join(" ".join(map(str, line)) for line in lines))
    network = [{"name": "x", "type": "input"}, {"name": "y", **layer}, {"name": "loss", "type": "mean_loss"}]
    assert_all_exports_agree(train(tmp_path, tmp_path / "data.svm", network=network), [indices, values])
