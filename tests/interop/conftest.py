"""Small runs, trained once by the real command line, for outside programs to judge."""

import csv
import json
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
ROWS = json.loads((ROOT / "core/checks/layers.json").read_text())


def espalier(*arguments):
    command = [ROOT / "build/bin/espalier-cli", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


@dataclass
class Run:
    folder: Path
    data: Path

    def exported(self, ending, *options):
        path = self.folder.with_suffix(ending)
        espalier("export", self.folder, "-o", path, "--force", *options)
        return path

    def predictions(self, data=None):
        path = self.folder.with_suffix(".npy")
        espalier("predict", self.folder, data or self.data, "-o", path, "--force")
        return np.load(path)


def train(folder, data, *options, network=None, blocks=None):
    project = folder / "project.espalier"
    espalier("new", data, "-o", project, *options)
    if network:
        project.write_text(
            json.dumps({**json.loads(project.read_text()), "network": network, "blocks": blocks or {}})
        )
    espalier("train", project, "-o", folder / "run", "--set", "training.epochs=5")
    return Run(folder / "run", data)


def imported(model, folder):
    espalier("import", model, "-o", folder)
    return Run(folder, None)


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture(scope="session")
def penguins(tmp_path_factory):
    data = ROOT / "resources/examples/penguins.csv"
    return train(tmp_path_factory.mktemp("penguins"), data, "--target", "species")


@pytest.fixture(scope="session")
def numbers(tmp_path_factory):
    """A regression on a table of numbers with gaps: (run, its inputs)."""
    folder = tmp_path_factory.mktemp("numbers")
    random = np.random.default_rng(0)
    x = random.normal([0, 500, -3], [1, 40, 0.1], (200, 3)).astype(np.float32)
    y = 3 * x[:, 0] + x[:, 1] / 50
    x[random.random(x.shape) < 0.1] = np.nan
    rows = [["a", 'b "/"', "c", "y"], *np.column_stack([x, y]).tolist()]
    return train(folder, write_csv(folder / "numbers.csv", rows), "--set", "data.bins=3"), x


IMAGE_NETWORK = [
    {"name": "input", "type": "input"},
    {"name": "conv", "type": "conv2d", "filters": 6, "kernel": [2, 3], "stride": [2, 1], "padding": "same"},
    {"name": "norm", "type": "batch_norm"},
    {"name": "act", "type": "relu"},
    {"name": "branch", "type": "conv2d", "filters": 6, "padding": 1, "bias": False},
    {"name": "squeeze", "type": "tanh"},
    {"name": "skip", "type": "add", "from": ["act", "squeeze"]},
    {"name": "pool", "type": "max_pool2d", "size": 3, "stride": 2, "padding": "same"},
    {"name": "flat", "type": "flatten"},
    {"name": "drop", "type": "dropout"},
    {"name": "wide", "type": "dense", "units": 6},
    {"name": "mean", "type": "global_avg_pool2d", "from": ["skip"]},
    {"name": "both", "type": "add", "from": ["wide", "mean"]},
    {"name": "gate", "type": "sigmoid"},
    {"name": "probabilities", "type": "dense", "units": "auto"},
    {"name": "loss", "type": "softmax_cross_entropy"},
]


BLOCKS = {
    "unit": {
        "settings": {"filters": 4},
        "network": [
            {"name": "in", "type": "input"},
            {"name": "conv", "type": "conv2d", "filters": "$filters", "padding": "same"},
            {"name": "norm", "type": "batch_norm"},
            {"name": "sum", "type": "add", "from": ["norm", "in"]},
            {"name": "act", "type": "relu"},
        ],
    }
}
NETWORK_OF_BLOCKS = [
    {"name": "x", "type": "input"},
    {"name": "stem", "type": "conv2d", "filters": 3},
    {"name": "stage", "type": "block", "block": "unit", "filters": 3, "repeat": 2},
    {"name": "again", "type": "block", "block": "unit", "share": "stage"},
    {"name": "pool", "type": "max_pool2d", "bypass": True},
    {"name": "flat", "type": "flatten"},
    {"name": "out", "type": "dense", "units": "auto"},
    {"name": "loss", "type": "softmax_cross_entropy"},
]


@pytest.fixture(
    scope="session", params=[None, IMAGE_NETWORK, NETWORK_OF_BLOCKS], ids=["suggested", "branched", "blocks"]
)
def images(request, tmp_path_factory):
    """A classifier of 9×12 pictures: (run, its inputs)."""
    folder = tmp_path_factory.mktemp("images")
    random = np.random.default_rng(0)
    labels = (np.arange(200) % 3).astype(np.uint8)
    pixels = random.integers(0, 120, (200, 9, 12), dtype=np.uint8)
    pixels[np.arange(200), 3 * labels] += 130
    data = folder / "data"
    data.mkdir()
    (data / "train-images-idx3-ubyte").write_bytes(struct.pack(">4I", 0x803, 200, 9, 12) + pixels.tobytes())
    (data / "train-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, 200) + labels.tobytes())
    return train(folder, data, network=request.param, blocks=BLOCKS), (pixels[:, None] / 255).astype(
        np.float32
    )
