"""ONNX Runtime, fed raw values, gives the workbench's own predictions."""

import csv
import json

import numpy as np
import onnxruntime
import pytest
from conftest import train, write_csv

pytestmark = pytest.mark.parametrize("batch", [1, 5, 64])


def check(run, feeds, expected, batch, output):
    """Returns the model's metadata."""
    model = onnxruntime.InferenceSession(run.exported(".onnx"))
    parts = [
        model.run([output], {name: values[start : start + batch] for name, values in feeds.items()})[0]
        for start in range(0, len(expected), batch)
    ]
    assert expected.std(axis=0).min() > 1e-3, "a constant model would prove nothing"
    np.testing.assert_allclose(np.concatenate(parts), expected, rtol=0, atol=1e-4)
    return model.get_modelmeta().custom_metadata_map


def test_images(images, batch):
    run, pixels = images
    metadata = check(run, {"input": pixels}, run.predictions(), batch, "probabilities")
    assert json.loads(metadata["classes"]) == ["0", "1", "2"]


def test_table_of_numbers(numbers, batch):
    run, x = numbers
    metadata = check(run, {"input": x}, run.predictions(), batch, "value")
    assert json.loads(metadata["columns"]) == ["a", 'b "/"', "c"]


def test_table_with_categories(penguins, batch, tmp_path):
    with penguins.data.open() as file:
        header, *rows = csv.reader(file)
    rows += [["", "Atlantis", "40", "", "190", "4000", "MALE", "2030"]]
    feeds = {}
    for place, name in enumerate(header[1:], 1):
        cells = [[row[place].replace("NA", "")] for row in rows]
        if name in ("island", "sex"):
            feeds[name] = np.array(cells, dtype=object)
        else:
            feeds[name] = np.array([[float(cell or "nan")] for (cell,) in cells], dtype=np.float32)
    expected = penguins.predictions(write_csv(tmp_path / "more.csv", [header, *rows]))
    metadata = check(penguins, feeds, expected, batch, "probabilities")
    assert json.loads(metadata["classes"]) == ["Adelie", "Chinstrap", "Gentoo"]


def test_sparse(batch, tmp_path):
    random = np.random.default_rng(0)
    indices = np.sort(random.permuted(np.tile(np.arange(20), (90, 1)), axis=1)[:, :6])
    values = random.normal(size=indices.shape).astype(np.float32)
    indices[:, 2:][random.random((90, 4)) < 0.4] = -1
    lines = [
        " ".join(
            [str(int(numbers[0] > 0)), *(f"{i}:{v}" for i, v in zip(row, numbers, strict=True) if i >= 0)]
        )
        for row, numbers in zip(indices, values, strict=True)
    ]
    (tmp_path / "data.svm").write_text("\n".join(lines))
    run = train(tmp_path, tmp_path / "data.svm")
    check(run, {"input": indices, "values": values}, run.predictions(), batch, "probabilities")
