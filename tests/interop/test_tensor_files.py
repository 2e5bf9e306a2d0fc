"""The safetensors and h5py packages open our files, and find weights in PyTorch's layouts."""

import json
import struct

import h5py
import numpy as np
from conftest import espalier
from safetensors import safe_open
from safetensors.numpy import load_file


def test_safetensors_alone_reproduce_the_model(numbers):
    run, x = numbers
    path = run.exported(".safetensors")
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
    schema = json.loads(metadata["espalier.schema"])
    columns, (target,) = schema["inputs"][0]["columns"], schema["target"]["columns"]
    origin, fill, scale = (
        np.array([column[key] for column in columns]) for key in ("origin", "fill", "scale")
    )
    centred = np.where(np.isnan(x), fill, x - origin)
    assert schema["inputs"][0]["squashes"]
    gaps = np.isnan(x) * [column.get("marks_gaps", False) for column in columns]
    edges = np.array([column["edges"] for column in columns])
    bins = np.clip((centred[..., None] - edges[:, :-1]) / np.diff(edges), 0, 1) - 0.5
    y = np.hstack([2 * np.arcsinh(centred * scale / 2), gaps, bins.reshape(len(x), -1)])
    weights = load_file(path)
    for layer in json.loads(metadata["espalier.project"])["network"]:
        if layer["type"] == "dense":
            y = y @ weights[layer["name"] + ".weight"].T + weights[layer["name"] + ".bias"]
        elif layer["type"] == "relu":
            y = np.maximum(y, 0)
    np.testing.assert_allclose(y * target["scale"] + target["origin"], run.predictions(), atol=1e-4)
    assert "numbers.csv" not in str(metadata)


def test_safetensors_whose_metadata_is_null(numbers, tmp_path):
    run, path = numbers[0], tmp_path / "w.safetensors"
    whole = run.exported(".safetensors").read_bytes()
    (length,) = struct.unpack("<Q", whole[:8])
    header = json.dumps(json.loads(whole[8 : 8 + length]) | {"__metadata__": None}).encode()
    path.write_bytes(struct.pack("<Q", len(header)) + header + whole[8 + length :])
    project = run.folder.with_name("project.espalier")
    tensors = json.loads(espalier("import", path, "--into", project, "-o", tmp_path / "run", "--json"))[
        "tensors"
    ]
    assert {row["name"] for row in tensors if row["outcome"] == "taken"} == set(load_file(path))


def test_h5py_reads_a_checkpoint(images):
    run, pixels = images
    exported = load_file(run.exported(".safetensors"))
    with h5py.File(run.folder / "best.h5") as file:
        assert set(file["weights"]) == set(exported)
        for name, values in exported.items():
            np.testing.assert_array_equal(file["weights"][name], values)
        assert json.loads(file["header"][0])["format"] == "espalier-checkpoint"
        network = json.loads(file["project"][0])["network"]
        first = file["weights"][network[1]["name"] + ".weight"]
        assert first.shape[:2] == (network[1]["filters"], 1)
        assert file["optimizer"][network[1]["name"] + ".weight.first_moment"].shape == first.shape
        rows = np.concatenate([file["split"][part] for part in ("training", "validation", "test")])
        assert sorted(rows) == list(range(len(pixels)))
