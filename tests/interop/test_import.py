"""Networks that PyTorch has exported give its outputs here, and bad files are refused."""

import json
import struct
import subprocess

import numpy as np
import onnx
import pytest
import torch
import torch.nn.functional as F
import torchvision
from conftest import ROOT, Run, espalier, imported
from onnx import helper
from PIL import Image
from safetensors.numpy import load_file
from safetensors.torch import save_file
from torch import nn


class Calls(nn.Module):
    def __init__(self, work, part=None):
        super().__init__()
        self.work, self.part = work, part

    def forward(self, x):
        return self.work(x) if self.part is None else self.work(self.part, x)


def chain(*parts):
    return nn.Sequential(*(part if isinstance(part, nn.Module) else Calls(part) for part in parts))


def causal(attention, x):
    return attention(x, x, x, attn_mask=torch.ones(5, 5).triu(1).bool())[0]


torch.manual_seed(0)
NETWORKS = {
    "activations": (
        chain(
            nn.Linear(6, 8),
            nn.ELU(1.5),
            nn.LeakyReLU(0.2),
            nn.SiLU(),
            nn.GELU(),
            nn.Mish(),
            nn.Softplus(),
            nn.Tanh(),
            nn.Hardswish(),
            nn.ReLU6(),
            nn.PReLU(),
            nn.Dropout(),
            nn.LogSoftmax(1),
        ),
        [6],
    ),
    "signals": (
        chain(
            nn.Conv1d(2, 4, 3, 2, 1),
            nn.BatchNorm1d(4),
            nn.MaxPool1d(2),
            nn.AvgPool1d(3, 1, 1),
            nn.ConvTranspose1d(4, 3, 3, 2, 1, 1),
            lambda x: x.amax(2),
            nn.Flatten(),
        ),
        [2, 17],
    ),
    "images": (
        chain(
            nn.ReflectionPad2d(1),
            nn.Conv2d(3, 6, (2, 3), padding=1, groups=3),
            nn.MaxPool2d(3, 2, ceil_mode=True),
            nn.Upsample(scale_factor=2),
            nn.ReplicationPad2d((1, 0, 2, 0)),
            nn.AvgPool2d(3, 2, 1),
            nn.ConvTranspose2d(6, 2, 2, 2),
            lambda x: x.view(x.size(0), -1),
        ),
        [3, 8, 8],
    ),
    "shapes": (
        chain(
            lambda x: torch.cat(x.chunk(2, 2)[::-1], 1),
            lambda x: x.permute(0, 2, 1)[:, ::2, 1:],
            lambda x: torch.stack([x, x.flip(1)], 3).flatten(2),
            lambda x: x @ x.transpose(1, 2) / x.abs().amax((1, 2), True),
            lambda x: F.pad(x, (1, 2)).sum(1),
        ),
        [3, 8],
    ),
    "lstm": (
        Calls(lambda part, x: part(x)[0][:, -1], nn.LSTM(3, 4, 2, batch_first=True, bidirectional=True)),
        [5, 3],
    ),
    "gru": (Calls(lambda part, x: part(x)[0], nn.GRU(3, 4, batch_first=True)), [5, 3]),
    "attention": (Calls(causal, nn.MultiheadAttention(6, 2, batch_first=True)), [5, 6]),
    "transformer": (
        chain(nn.TransformerEncoderLayer(6, 2, 8, batch_first=True), nn.LayerNorm([5, 6])),
        [5, 6],
    ),
    "embedding": (chain(nn.Embedding(9, 4), lambda x: x.mean(1), nn.Linear(4, 2)), [5]),
}


# Debian's PyTorch has only the older exporter; ./dev exporters runs this file with one that has both.
HAS_DYNAMO = torch.__version__ >= "2.6"
WAYS = [(11, 1, False), (13, 2, True), (17, 1, True), *[(18, 3, False), (22, 2, True)] * HAS_DYNAMO]


def exported(network, x, path, opset=17, free=True):
    """By the newer exporter from opset 18 on."""
    options = {"dynamo": opset >= 18} if HAS_DYNAMO else {}
    if free:
        options |= {"dynamic_shapes": ({0: "N"},)} if opset >= 18 else {"dynamic_axes": {"x": {0: "N"}}}
    torch.onnx.export(network.eval(), (x,), path, input_names=["x"], opset_version=opset, **options)
    return path


def assert_same(network, run, x, tolerance=1e-4):
    np.save(run.folder.with_name("x.npy"), x.numpy())
    expected = network(x).detach().numpy()
    assert expected.std() > 10 * tolerance
    np.testing.assert_allclose(
        run.predictions(run.folder.with_name("x.npy")), expected, rtol=0, atol=tolerance
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("opset", "batch", "free"), WAYS)
@pytest.mark.parametrize("name", NETWORKS)
def test_layers(name, opset, batch, free, tmp_path):
    network, shape = NETWORKS[name]
    x = torch.randint(9, (7, *shape)) if name == "embedding" else torch.randn(7, *shape)
    opset = max(opset, 14) if name in ("attention", "transformer") else opset  # PyTorch needs that.
    assert_same(
        network, imported(exported(network, x[:batch], tmp_path / "m.onnx", opset, free), tmp_path / "run"), x
    )


def with_statistics(network):
    """Without them, what comes out of an untrained network is all but zero."""
    for part in network.modules():
        if isinstance(part, nn.BatchNorm2d):
            part.momentum = 1
    network.train()(torch.randn(8, 3, 64, 64))
    return network.eval()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("opset", [17, 20] if HAS_DYNAMO else [17])
@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v2"])
def test_torchvision(name, opset, tmp_path):
    network, x = with_statistics(getattr(torchvision.models, name)()), torch.randn(3, 3, 224, 224)
    run = imported(exported(network, x[:2], tmp_path / "m.onnx", opset), tmp_path / "run")
    assert_same(network, run, x, 1e-3)
    types = {layer["type"] for layer in json.loads((run.folder / "project.espalier").read_text())["network"]}
    assert types <= {
        "input",
        "conv2d",
        "relu",
        "clamp",
        "add",
        "max_pool2d",
        "global_avg_pool2d",
        "dense",
        "mean_loss",
    }


def stripes(folder, size):
    random = np.random.default_rng(0)
    for label in ("across", "down"):
        (folder / label).mkdir(parents=True)
        for number in range(20):
            pixels = random.integers(0, 100, (size, size, 3), dtype=np.uint8)
            pixels[np.s_[::4] if label == "across" else np.s_[:, ::4]] += 150
            Image.fromarray(pixels).save(folder / label / f"{number}.png")
    return folder


def test_fine_tuning_keeps_the_body_and_feeds_it_as_it_expects(tmp_path):
    body = chain(nn.Conv2d(3, 16, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    exported(
        nn.Sequential(body, nn.Linear(16, 2), nn.Softmax(1)), torch.zeros(1, 3, 16, 16), tmp_path / "m.onnx"
    )
    data, project = stripes(tmp_path / "data", 16), tmp_path / "p.espalier"
    espalier("new", data, "--from", imported(tmp_path / "m.onnx", tmp_path / "body").folder, "-o", project)
    assert (
        json.loads(espalier("train", project, "-o", tmp_path / "run", "--json"))["validation"]["accuracy"]
        == 1
    )
    features = json.loads(project.read_text())["network"][-3]["name"]
    espalier("predict", tmp_path / "run", data / "down/0.png", "--layer", features, "-o", tmp_path / "f.npy")
    pixels = torchvision.transforms.functional.to_tensor(Image.open(data / "down/0.png"))
    scaled = torchvision.transforms.functional.normalize(pixels, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    np.testing.assert_allclose(np.load(tmp_path / "f.npy"), body(scaled[None]).detach(), atol=1e-4)


def test_torchvision_s_weights_load_into_the_template(tmp_path):
    network, project = with_statistics(torchvision.models.resnet18()), tmp_path / "p.espalier"
    save_file(network.state_dict(), tmp_path / "w.safetensors")
    espalier("new", stripes(tmp_path / "data", 64), "--template", "resnet18", "-o", project)
    result = espalier(
        "import", tmp_path / "w.safetensors", "--into", project, "-o", tmp_path / "run", "--json"
    )
    assert {row["name"] for row in json.loads(result)["tensors"] if row["outcome"] != "taken"} == {
        "fc.weight",
        "fc.bias",
    }
    ours = load_file(Run(tmp_path / "run", None).exported(".safetensors"))
    np.testing.assert_array_equal(
        ours["layer2_0_downsample_1.running_var"], network.layer2[0].downsample[1].running_var
    )


def refusal(path):
    command = [ROOT / "build/bin/espalier-cli", "import", path, "-o", path.with_name("run")]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert not path.with_name("run").exists()
    return result.stderr


def saved(path, nodes, initializers=(), shape=("N", 3)):
    ports = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)] for name in "xy"]
    path.write_bytes(
        helper.make_model(helper.make_graph(nodes, "g", *ports, initializers)).SerializeToString()
    )
    return path


def test_all_unknown_operators_are_listed_at_once(tmp_path):
    nodes = [
        helper.make_node(kind, [a], [b])
        for kind, a, b in zip(["Det", "Relu", "Atan"], "xab", "aby", strict=True)
    ]
    assert '"Atan", "Det"' in refusal(saved(tmp_path / "m.onnx", nodes))


def test_a_model_that_mixes_its_samples_is_refused(tmp_path):
    assert "mixes the samples" in refusal(
        saved(tmp_path / "m.onnx", [helper.make_node("Softmax", ["x"], ["y"], axis=0)])
    )


def test_damaged_onnx_files(tmp_path):
    path, add = tmp_path / "m.onnx", helper.make_node("Add", ["x", "w"], ["y"])
    weight = helper.make_tensor("w", onnx.TensorProto.FLOAT, [3], [1, 2, 3])
    whole = saved(path, [add], [weight]).read_bytes()
    for length in (len(whole) // 2, len(whole) - 3):
        path.write_bytes(whole[:length])
        assert "cut off" in refusal(path)
    assert 'makes "w"' in refusal(saved(path, [add]))
    weight.dims[0] = 10**12
    assert "holds 3 values" in refusal(saved(path, [add], [weight]))
    size = helper.make_tensor("s", onnx.TensorProto.INT64, [2], [10**6, 10**6])
    assert "limit" in refusal(saved(path, [helper.make_node("ConstantOfShape", ["s"], ["w"]), add], [size]))
    with path.open("wb") as file:
        file.truncate(3 << 30)
    assert "limit" in refusal(path)


def test_external_data_comes_only_from_the_model_s_folder(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    for place in (tmp_path / "outside", folder / "inside"):
        np.float32([1, 2, 3]).tofile(place)
    (folder / "link").symlink_to(tmp_path / "outside")

    def model(location):
        weight = onnx.TensorProto(name="w", dims=[3], data_type=1, data_location=onnx.TensorProto.EXTERNAL)
        weight.external_data.add(key="location", value=str(location))
        return saved(folder / "m.onnx", [helper.make_node("Add", ["x", "w"], ["y"])], [weight])

    for location in ("../outside", tmp_path / "outside", "link"):
        assert "model's own folder" in refusal(model(location))
    assert_same(
        lambda x: x + torch.tensor([1, 2, 3]), imported(model("inside"), tmp_path / "run"), torch.zeros(2, 3)
    )


def test_safetensors_may_be_unaligned_but_not_damaged(numbers, tmp_path):
    run, path = numbers[0], tmp_path / "m.safetensors"
    whole = run.exported(".safetensors").read_bytes()
    (length,) = struct.unpack("<Q", whole[:8])
    header, data = whole[8 : 8 + length], whole[8 + length :]
    spans = sorted(entry["data_offsets"] for entry in json.loads(header).values() if "dtype" in entry)
    assert length % 8 == 0
    assert [0, *(end for _, end in spans)] == [*(begin for begin, _ in spans), len(data)]
    for damaged, reason in (
        (whole[:-5], "cut off"),
        (struct.pack("<Q", 2**60) + whole[8:], "cut off"),
        (whole.replace(b'"shape": [64]', b'"shape": [65]', 1), "does not fit"),
        (whole.replace(b'"out.bias"', b'"out.bent"'), 'no tensor "out.bias"'),
    ):
        path.write_bytes(damaged)
        assert reason in refusal(path)
    path.write_bytes(struct.pack("<Q", length + 1) + header + b" " + data)
    np.testing.assert_array_equal(imported(path, tmp_path / "run").predictions(run.data), run.predictions())
