"""Each template gives our outputs in ONNX Runtime and OpenCV 4, as PyTorch source and as C."""

import re
import struct

import cv2
import numpy as np
import onnx
import pytest
from conftest import ROOT, Run, espalier, train, write_csv
from outside import assert_all_exports_agree, assert_close

REFERENCE = (ROOT / "docs/reference.md").read_text()
TEMPLATES = re.findall(r"^\*\*`(\w+)`", REFERENCE.split("## Templates")[1].split("\n## ")[0], re.MULTILINE)
RANDOM = np.random.default_rng(0)


def table(folder):
    x = RANDOM.normal(5, 2, (100, 8)).astype(np.float32)
    rows = [[*"abcdefgh", "y"], *np.column_stack([x, x[:, 0] * x[:, 1]]).tolist()]
    return write_csv(folder / "data.csv", rows), [x]


def pictures(folder):
    pixels = RANDOM.integers(0, 256, (100, 8, 8, 3), dtype=np.uint8)
    np.savez(folder / "data.npz", x=pixels, y=np.arange(100) % 3)
    return folder / "data.npz", [(pixels.transpose(0, 3, 1, 2) / 255).astype(np.float32).copy()]


def sparse(folder):
    indices = np.sort(RANDOM.permuted(np.tile(np.arange(20), (100, 1)), axis=1)[:, :4])
    values = RANDOM.normal(size=indices.shape).astype(np.float32)
    lines = [" ".join([str(row % 2), *map("{}:{}".format, indices[row], values[row])]) for row in range(100)]
    (folder / "data.svm").write_text("\n".join(lines))
    return folder / "data.svm", [indices, values]


def chess(folder, count=100):
    """Positions with two kings and some other pieces, scored by what those are worth."""
    records, views = b"", np.full((2, count, 32), -1)
    for row in range(count):
        squares = np.sort(RANDOM.choice(64, 2 * RANDOM.integers(1, 17), replace=False))
        pieces = RANDOM.permutation(
            [5, 13, *RANDOM.choice([0, 1, 2, 3, 4, 8, 9, 10, 11, 12], len(squares) - 2)]
        )
        sides, kinds = pieces // 8, pieces % 8
        views[:, row, : len(squares)] = (
            384 * np.array([sides, 1 - sides]) + 64 * kinds + [squares, squares ^ 56]
        )
        score = ((1 - 2 * sides) * np.array([30, 90, 90, 150, 270, 0])[kinds]).sum()
        nibbles = bytes((pieces[::2] + 16 * pieces[1::2]).tolist())
        kings = squares[pieces == 5][0], squares[pieces == 13][0] ^ 56
        records += struct.pack("<Q16sh3B3x", sum(1 << int(s) for s in squares), nibbles, score, 1, *kings)
    (folder / "data.bf").write_bytes(records)
    return folder / "data.bf", [*views, np.zeros((count, 1), np.int64)]


def data_for(template):
    if template in ("nnue", "sparse_classifier"):
        return chess if template == "nnue" else sparse
    return table if template in ("mlp", "tabular", "signal_cnn", "transformer", "autoencoder") else pictures


def test_the_templates_were_found():
    assert {"mlp", "nnue", "resnet18", "transformer"} < set(TEMPLATES)


def assert_opencv_agrees(run, feeds):
    expected, path = run.predictions(), str(run.exported(".onnx"))
    for batch in (1, 5):
        network = cv2.dnn.readNetFromONNX(path)
        for name, values in feeds.items():
            network.setInput(values[:batch].astype(np.float32), name)
        assert_close(network.forward(onnx.load(path).graph.output[0].name), expected[:batch])


# Series, sounds, texts and scenes have their own files.
ELSEWHERE = {
    "forecaster",
    "residual_1d",
    "gesture_spotter",
    "recurrent",
    "anomaly_detector",
    "unet",
    "detector",
    "sound_cnn",
    "keyword_spotter",
    "text",
    "text_transformer",
    "text_recurrent",
}


@pytest.mark.parametrize("template", sorted(set(TEMPLATES) - ELSEWHERE))
def test_template(template, tmp_path):
    data, arrays = data_for(template)(tmp_path)
    target = ["--target", "y"] if data.suffix == ".csv" else []
    run = train(tmp_path, data, "--template", template, *target)
    assert_all_exports_agree(run, arrays)
    # OpenCV must not be given an input that nothing reads, as the bucket of a network with only one.
    ports = ["us", "them"] if template == "nnue" else ["input", "values"]
    assert_opencv_agrees(run, dict(zip(ports, arrays, strict=False)))


@pytest.mark.parametrize(
    "layer",
    [
        {"type": "add", "from": ["x", "constant"]},
        {"type": "concat", "from": ["x", "parameter"]},
        {"type": "attention", "from": ["rows"], "heads": 2, "causal": True},
        {"type": "upsample", "from": ["x"]},
        {"type": "pad", "from": ["x"], "mode": "reflect", "before": [2, 0], "after": [1, 3]},
        {"type": "pad", "from": ["x"], "mode": "replicate", "before": [2, 0], "after": [1, 3]},
    ],
    ids=lambda layer: layer.get("mode", layer["type"]),
)
def test_opencv_takes_what_is_stretched(layer, tmp_path):
    network = [
        {"name": "x", "type": "input"},
        {"name": "rows", "type": "reshape", "shape": [24, 8]},
        {"name": "constant", "type": "constant", "value": [1, 2, 3], "shape": [3, 1, 1]},
        {"name": "parameter", "type": "parameter", "shape": [2, 8, 8]},
        {"name": "y", **layer},
        {"name": "flat", "type": "flatten"},
        {"name": "out", "type": "dense", "units": "auto"},
        {"name": "loss", "type": "softmax_cross_entropy"},
    ]
    data, (pixels,) = pictures(tmp_path)
    assert_opencv_agrees(train(tmp_path, data, network=network), {"input": pixels})


def centipawns(path, us, them, buckets):
    """As an engine reads the file, in integers."""
    values = np.fromfile(path, "<i2").astype(np.int64)
    neurons = (len(values) - buckets) // (769 + 2 * buckets)
    ends = np.cumsum([768 * neurons, neurons, 2 * neurons * buckets, buckets])
    features, biases, weights, last, padding = np.split(values, ends)
    assert len(values) % 32 == 0
    assert padding.astype("<i2").tobytes() == (b"bullet" * 11)[: 2 * len(padding)]
    rows = np.vstack([features.reshape(768, neurons), np.zeros(neurons, np.int64)])
    both = np.hstack([rows[view].sum(1) + biases for view in (us, them)]).clip(0, 255)
    bucket = ((us >= 0).sum(1) - 2) // -(-32 // buckets)
    total = (both**2 * weights.reshape(buckets, -1)[bucket]).sum(1)
    return np.trunc((np.trunc(total / 255) + last[bucket]) * 400 / 16320)


@pytest.mark.parametrize("buckets", [1, 4])
def test_an_engine_reads_the_nnue_file(buckets, tmp_path):
    data, (us, them, _) = chess(tmp_path, 3000)
    espalier("new", data, "-o", tmp_path / "p.espalier", "--set", f"data.buckets={buckets}")
    espalier("train", tmp_path / "p.espalier", "-o", tmp_path / "run")
    run = Run(tmp_path / "run", data)
    chances = run.predictions()[:, 0]
    expected = 400 * np.log(chances / (1 - chances))
    assert expected.std() > 100
    assert np.abs(centipawns(run.exported(".nnue"), us, them, buckets) - expected).mean() < 15
