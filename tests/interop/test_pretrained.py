"""The published networks give timm's and transformers' features, and their exports give our answers."""

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import sklearn.datasets
import timm
import torch
import transformers
from conftest import Run, espalier, train
from outside import assert_all_exports_agree, torch_source
from PIL import Image
from safetensors.torch import load_file

MEAN, DEVIATION = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])


@pytest.fixture(scope="module")
def photographs(tmp_path_factory):
    """Parts of scikit-learn's two photographs, of many sizes, and a picture that is like neither."""
    folder, random = tmp_path_factory.mktemp("photographs"), np.random.default_rng(0)
    samples = sklearn.datasets.load_sample_images()
    for name, pixels in zip(samples.filenames, samples.images, strict=True):
        home = folder / "set" / Path(name).stem
        home.mkdir(parents=True)
        for number in range(16):
            top, left, height, width = random.integers([0, 0, 150, 150], [150, 250, 270, 380])
            Image.fromarray(pixels[top : top + height, left : left + width]).save(home / f"{number}.jpg")
    (folder / "few").mkdir()
    for number, file in enumerate(sorted(folder.glob("set/*/1[0-2].jpg"))):
        shutil.copy(file, folder / f"few/{number}.jpg")
    Image.fromarray(random.integers(0, 256, (200, 200, 3), np.uint8)).save(folder / "few/noise.png")
    return folder


def published_features(name, pixels):
    weights = load_file(json.loads(espalier("pretrained", name, "--json"))["pretrained"][0]["file"])
    x = (torch.from_numpy(pixels) - MEAN[:, None, None]) / DEVIATION[:, None, None]
    if name == "dinov2_small":
        config = transformers.Dinov2Config(
            hidden_size=384, num_attention_heads=6, image_size=518, patch_size=14
        )
        network = transformers.Dinov2Model(config).eval()
        network.load_state_dict(weights)
        tokens = network(x).last_hidden_state
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], 1)
    network = timm.create_model(name.replace("_small", "_small_100")).eval()
    network.load_state_dict(weights)
    return network.forward_head(network.forward_features(x), pre_logits=True)


def output_of(run, layer, data):
    espalier("predict", run.folder, data, "--layer", layer, "-o", run.folder.with_name(f"{layer}.npy"))
    return np.load(run.folder.with_name(f"{layer}.npy"))


def pixels_of(run):
    read = torch_source(run).read_picture
    files = [row["file"] for row in csv.DictReader(io.StringIO(espalier("predict", run.folder, run.data)))]
    return np.stack([read(run.data / file).numpy() for file in files])


@pytest.mark.parametrize(
    ("name", "size"),
    [("mobilenetv3_small", 224), ("efficientnet_b0", 224), ("resnet18", 224), ("dinov2_small", [224, 140])],
)
def test_features_are_the_published_ones(name, size, photographs, tmp_path):
    run = train(tmp_path, photographs / "set", "--pretrained", name, "--set", f"data.size={size}")
    with torch.no_grad():
        expected = published_features(name, output_of(run, "x", photographs / "few")).numpy()
    assert expected.std() > 0.1
    np.testing.assert_allclose(output_of(run, "features", photographs / "few"), expected, rtol=0, atol=1e-3)


@pytest.mark.parametrize(("name", "size"), [("mobilenetv3_small", 224), ("dinov2_small", 56)])
def test_a_fine_tuned_model_agrees_from_the_files_bytes(name, size, photographs, tmp_path):
    first = train(tmp_path, photographs / "set", "--pretrained", name, "--set", f"data.size={size}")
    run = Run(tmp_path / "second", photographs / "few")
    espalier("train", tmp_path / "project.espalier", "-o", run.folder, "--from", first.folder, "--unfreeze")
    usage = json.loads(espalier("export", run.folder, "-o", tmp_path / "m.onnx", "--json"))["usage"]
    lines = usage.split('path = "picture.jpg"\n')[1].split("feeds =")[0]
    session, source = onnxruntime.InferenceSession(tmp_path / "m.onnx"), torch_source(run)
    network = source.load()
    rows = list(csv.DictReader(io.StringIO(espalier("predict", run.folder, run.data))))
    assert {row["unfamiliar"] for row in rows} == {"0", "1"}
    for row in rows:
        names = {"path": run.data / row["file"], "np": np, "Image": Image}
        exec(lines, names)
        in_onnx = session.run(["probabilities", "unfamiliar"], {"input": names["pixels"][None]})
        in_torch = network.outputs(source.read_picture(names["path"])[None])
        for chances, unfamiliar in (in_onnx, [value.detach() for value in in_torch.values()]):
            np.testing.assert_allclose(chances[0], [float(row["p_china"]), float(row["p_flower"])], atol=1e-4)
            assert unfamiliar.item() == int(row["unfamiliar"])


def test_mirrored_views_and_members_are_exported(photographs, tmp_path):
    options = ["data.size=16", "training.mirrored_views=true", "training.members=2"]
    run = train(tmp_path, photographs / "set", *(word for option in options for word in ("--set", option)))
    assert_all_exports_agree(run, [pixels_of(run)])
