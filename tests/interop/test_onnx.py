"""ONNX Runtime, fed raw values, gives the workbench's own predictions."""

import csv
import json

import numpy as np
import onnxruntime
import pytest
from conftest import write_csv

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
