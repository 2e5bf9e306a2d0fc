"""Graphs as Keras and scikit-learn write them give ONNX Runtime's answers, or are refused with the reason."""

import csv
import json
import subprocess

import h5py
import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import ROOT, espalier, imported
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

RANDOM = np.random.default_rng(0)
OF_SCIKIT_LEARN = {"Scaler", "Imputer", "Normalizer", "Binarizer", "ArrayFeatureExtractor", "ZipMap"}


def node(kind, inputs, outputs, **attributes):
    domain = "ai.onnx.ml" if kind in OF_SCIKIT_LEARN else ""
    return helper.make_node(kind, inputs.split(","), outputs.split(","), domain=domain, **attributes)


def normal(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def port(name, kind=TensorProto.FLOAT, shape=None):
    return helper.make_tensor_value_info(name, kind, shape)


def saved(folder, nodes, shape, constants=None, outputs=None, opset=13):
    tensors = [numpy_helper.from_array(np.asarray(value), name) for name, value in (constants or {}).items()]
    graph = helper.make_graph(nodes, "g", [port("x", shape=shape)], outputs or [port("y")], tensors)
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("ai.onnx.ml", 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), folder / "m.onnx")
    return folder / "m.onnx"


def assert_agrees(path, x, output="y"):
    (expected,) = onnxruntime.InferenceSession(path).run([output], {"x": x})
    if isinstance(expected, list):
        expected = np.array([list(row.values()) for row in expected])
    np.save(path.with_name("x.npy"), x)
    run = imported(path, path.with_name("run"))
    np.testing.assert_allclose(run.predictions(path.with_name("x.npy")).ravel(), expected.ravel(), atol=1e-5)
    return run


def refusal(*arguments):
    command = [ROOT / "build/bin/espalier-cli", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    return result.stderr


def refusal_of(path):
    return refusal("import", path, "-o", path.with_name("run"))


FOLDED = {
    "product": ([node("Mul", "a,b", "c")], np.float32(10), np.float32(0.7)),
    "quotient": ([node("Div", "a,b", "c")], np.float32(1), np.float32(0.1)),
    "doubles": ([node("Mul", "a,b", "c")], np.float64(10), np.float64(np.float32(0.7))),
    "whole number": ([node("Cast", "a", "d", to=1), node("Mul", "d,b", "c")], np.int64(10), np.float32(0.7)),
    "narrowed": (
        [node("Cast", "b", "d", to=1), node("Sub", "a,d", "c")],
        np.float32(1),
        np.float64(1 + 1e-12),
    ),
    "rearranged": (
        [node("Concat", "a,b", "d", axis=0), node("Transpose", "d", "e"), node("ReduceProd", "e", "c")],
        np.float32([10]),
        np.float32([0.7]),
    ),
    "attribute": (
        [
            helper.make_node("Constant", [], ["d"], value_float=0.7),
            node("Cast", "d", "e", to=11),
            node("Mul", "e,b", "c"),
        ],
        np.float32(0),
        np.float64(10),
    ),
}


@pytest.mark.parametrize("name", FOLDED)
def test_constants_are_folded_in_their_own_type(name, tmp_path):
    nodes, a, b = FOLDED[name]
    rest = [node("Floor", "c", "f"), node("Cast", "f", "g", to=1), node("Add", "x,g", "y")]
    assert_agrees(saved(tmp_path, nodes + rest, ["N", 2], {"a": a, "b": b}), normal(3, 2))


def test_an_opset_with_other_rules_of_broadcasting_is_refused(tmp_path):
    path = saved(tmp_path, [node("PRelu", "x,s", "y")], ["N", 3, 3, 3], {"s": normal(3)}, opset=6)
    assert "opset 6" in refusal_of(path)


MIXING = {
    "maximum": [node("ReduceMax", "x", "m"), node("Div", "x,m", "y")],
    "minimum": [node("ReduceMin", "x", "m"), node("Sub", "x,m", "y")],
    "faint": [node("ReduceMean", "x", "m", axes=[0]), node("Mul", "m,tiny", "n"), node("Add", "x,n", "y")],
    "only when negative": [
        node("Neg", "x", "n"),
        node("Relu", "n", "r"),
        node("ReduceMax", "r", "m", axes=[0]),
        node("Add", "x,m", "y"),
    ],
    "first sample": [node("Gather", "x,first", "m"), node("Mul", "m,tiny", "n"), node("Add", "x,n", "y")],
    "product": [
        node("Mul", "x,tiny", "n"),
        node("Transpose", "n", "t"),
        node("MatMul", "n,t", "m"),
        node("MatMul", "m,x", "y"),
    ],
}


@pytest.mark.parametrize("name", MIXING)
def test_samples_that_are_mixed_are_never_taken_apart(name, tmp_path):
    constants = {"tiny": np.float32(1e-6), "first": np.int64([0])}
    assert "mixes the samples" in refusal_of(saved(tmp_path, MIXING[name], ["N", 5000], constants))
    run = imported(saved(tmp_path, MIXING[name], [3, 5000], constants), tmp_path / "run")
    (field,) = json.loads((run.folder / "project.espalier").read_text())["data"]["inputs"].values()
    assert "[3, 5000]" in json.dumps(field)


def recurrent(folder, kind, activations, passes):
    rows = 4 * (4 if kind == "LSTM" else 3)
    options = {"direction": "bidirectional"} if passes == 2 else {}
    options |= {"linear_before_reset": 1} if kind == "GRU" else {}
    nodes = [
        node("Transpose", "x", "t", perm=[1, 0, 2]),
        node(kind, "t,w,r,b", ",h", hidden_size=4, activations=activations * passes, **options),
        node("Transpose", "h", "y", perm=[1, 0, 2]),
    ]
    weights = {"w": normal(passes, rows, 3), "r": normal(passes, rows, 4), "b": normal(passes, 2 * rows)}
    return saved(folder, nodes, ["N", 6, 3], weights)


@pytest.mark.parametrize("passes", [1, 2])
@pytest.mark.parametrize(
    ("kind", "usual"), [("LSTM", ["Sigmoid", "Tanh", "Tanh"]), ("GRU", ["sigmoid", "tanh"])]
)
def test_recurrent_layers_may_spell_out_their_activations(kind, usual, passes, tmp_path):
    assert "Relu" in refusal_of(recurrent(tmp_path, kind, [*usual[:-1], "Relu"], passes))
    assert_agrees(recurrent(tmp_path, kind, usual, passes), normal(5, 6, 3))


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("classes", [[3, 5, 8], ["no", "yes"]], ids=["numbers", "words"])
def test_a_classifier_of_scikit_learn(classes, zipped, tmp_path):
    is_binary = len(classes) == 2
    kind = TensorProto.STRING if is_binary else TensorProto.INT64
    pair = [node("Sigmoid", "z", "q"), node("Sub", "one,q", "r"), node("Concat", "r,q", "p", axis=1)]
    names = {"classlabels_strings" if is_binary else "classlabels_int64s": classes}
    nodes = [
        node("Scaler", "x", "s", offset=normal(4).tolist(), scale=normal(4).tolist()),
        node("MatMul", "s,w", "z"),
        *(pair if is_binary else [node("Softmax", "z", "p")]),
        node("ArgMax", "p", "best", axis=1),
        node("ZipMap", "p", "y", **names) if zipped else node("Identity", "p", "y"),
        node("ArrayFeatureExtractor", "classes,best", "found"),
        node("Reshape", "found,flat", "label"),
    ]
    constants = {
        "w": normal(4, 1 if is_binary else 3),
        "one": np.float32(1),
        "classes": np.array(classes, object if is_binary else np.int64),
        "flat": np.int64([-1]),
    }
    maps = onnx.ValueInfoProto(name="y")
    entry = maps.type.sequence_type.elem_type.map_type
    entry.key_type, entry.value_type.tensor_type.elem_type = kind, TensorProto.FLOAT
    path = saved(tmp_path, nodes, [None, 4], constants, [port("label", kind), maps if zipped else port("y")])
    x = 5 * normal(20, 4)
    run = assert_agrees(path, x)
    (labels,) = onnxruntime.InferenceSession(path).run(["label"], {"x": x})
    rows = csv.DictReader(espalier("predict", run.folder, tmp_path / "x.npy").splitlines())
    assert [row["prediction"] for row in rows] == [*map(str, labels)]


@pytest.mark.parametrize("norm", ["L1", "L2"])
def test_a_regressor_of_scikit_learn_with_its_pipeline(norm, tmp_path):
    nodes = [
        node("Imputer", "x", "a", imputed_value_floats=[1.0, 2.0, 3.0], replaced_value_float=np.nan),
        node("ArrayFeatureExtractor", "a,columns", "b"),
        node("Normalizer", "b", "c", norm=norm),
        node("Binarizer", "a", "d", threshold=0.5),
        node("Concat", "c,d", "e", axis=1),
        node("MatMul", "e,w", "z"),
        node("Reshape", "z,column", "y"),
    ]
    constants = {"columns": np.int64([2, 0]), "w": normal(5, 2), "column": np.int64([-1, 1])}
    x = normal(6, 3)
    x[0], x[1, 2] = 0, np.nan
    assert_agrees(saved(tmp_path, nodes, [None, 3], constants), x)


SCALINGS = {
    "none": lambda pixels: pixels / 255,
    "imagenet": lambda pixels: (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225],
    "bytes": lambda pixels: pixels,
    "caffe": lambda pixels: pixels[..., ::-1] - [103.939, 116.779, 123.68],
}


@pytest.mark.parametrize("scaling", SCALINGS)
def test_a_channels_last_model_is_fine_tuned(scaling, tmp_path):
    nodes = [
        node("Transpose", "x", "t", perm=[0, 3, 1, 2]),
        node("Conv", "t,k", "c"),
        node("Transpose", "c", "u", perm=[0, 2, 3, 1]),
        node("Flatten", "u", "features"),
        node("Gemm", "features,w", "y"),
    ]
    weights = {"k": normal(2, 3, 3, 3), "w": normal(4 * 6 * 2, 5)}
    path = saved(tmp_path, nodes, ["N", 6, 8, 3], weights, [port("y"), port("features")])
    for number in range(30):
        pixels = RANDOM.integers(0, 256, (6, 8, 3), dtype=np.uint8)
        picture = tmp_path / "data" / "ab"[number % 2] / f"{number}.png"
        picture.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(picture)
    body, project = imported(path, tmp_path / "body").folder, tmp_path / "p.espalier"
    espalier("new", tmp_path / "data", "--from", body, "--normalisation", scaling, "-o", project)
    espalier("train", project, "-o", tmp_path / "run", "--set", "training.epochs=1")
    features = json.loads(project.read_text())["network"][-3]["name"]
    espalier("predict", tmp_path / "run", picture, "--layer", features, "-o", tmp_path / "f.npy")
    x = SCALINGS[scaling](pixels)[None].astype(np.float32)
    (expected,) = onnxruntime.InferenceSession(path).run(["features"], {"x": x})
    np.testing.assert_allclose(np.load(tmp_path / "f.npy"), expected, atol=1e-4 * expected.std())


@pytest.mark.parametrize("store", ["models--a--b/blobs", "blobs/0f"], ids=["own blobs", "shared blobs"])
def test_weights_behind_the_links_of_hugging_face_s_cache(store, tmp_path):
    blobs, snapshot = tmp_path / "models--a--b/blobs", tmp_path / "models--a--b/snapshots/1f/onnx"
    for folder in (blobs, snapshot, tmp_path / store):
        folder.mkdir(parents=True, exist_ok=True)
    model = onnx.load(saved(tmp_path, [node("Add", "x,w", "y")], ["N", 3], {"w": np.float32([1, 2, 3])}))
    (weight,) = model.graph.initializer
    (tmp_path / store / "weights").write_bytes(weight.raw_data)
    (tmp_path / "private").write_bytes(weight.raw_data)
    weight.ClearField("raw_data")
    weight.data_location = TensorProto.EXTERNAL
    weight.external_data.add(key="location", value="m.onnx_data")
    (blobs / "graph").write_bytes(model.SerializeToString())
    (snapshot / "m.onnx").symlink_to("../../../blobs/graph")
    (snapshot / "m.onnx_data").symlink_to("../../../blobs/link")
    (blobs / "link").symlink_to(tmp_path / store / "weights")
    np.save(tmp_path / "x.npy", np.zeros((1, 3), np.float32))
    run = imported(snapshot / "m.onnx", tmp_path / "run")
    assert run.predictions(tmp_path / "x.npy").tolist() == [[1, 2, 3]]
    (blobs / "link").unlink()
    (blobs / "link").symlink_to(tmp_path / "private")
    assert "model's own folder" in refusal_of(snapshot / "m.onnx")


@pytest.mark.parametrize(
    ("name", "groups"),
    [
        ("m.keras", []),
        ("m.h5", ["model_weights"]),
        ("m.hdf5", ["model_weights"]),
        ("m.weights.h5", ["layers", "vars"]),
    ],
)
def test_keras_s_own_files_are_refused_with_the_way_to_convert(name, groups, numbers, tmp_path):
    path, run = tmp_path / name, numbers[0]
    with h5py.File(path, "w") as file:
        for group in groups:
            file.create_group(group)
    into = ["--into", run.folder.with_name("project.espalier"), "-o", tmp_path / "run"]
    for message in (refusal_of(path), refusal("predict", path, run.data), refusal("import", path, *into)):
        assert "is a Keras model" in message
        assert 'format="onnx"' in message
