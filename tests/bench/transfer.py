"""Fine-tunes a pretrained ResNet-18 on 20 pictures a class, beside training from scratch on them."""

import gzip
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file

CLI = Path(__file__).resolve().parents[2] / "build/bin/espalier-cli"
FASHION = Path("/usr/share/datasets/fashion-mnist")


def espalier(*arguments: str | Path) -> Any:
    command = [str(word) for word in (CLI, *arguments, "--json")]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def write_pictures(part: str, each: int, folder: Path) -> None:
    def read(name: str, skipped: int) -> Any:
        return np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8, offset=skipped)

    pixels, labels = read(f"{part}-images-idx3-ubyte.gz", 16), read(f"{part}-labels-idx1-ubyte.gz", 8)
    for label in range(10):
        (folder / str(label)).mkdir(parents=True)
        for row in np.flatnonzero(labels == label)[:each]:
            Image.fromarray(pixels.reshape(-1, 28, 28)[row]).save(folder / str(label) / f"{row}.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_pictures("train", 20, folder / "few")
        write_pictures("t10k", 100, folder / "test")
        network = torchvision.models.resnet18()
        network.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
        torch.onnx.export(network.eval(), torch.zeros(1, 3, 224, 224), folder / "body.onnx")
        espalier("import", folder / "body.onnx", "-o", folder / "body")
        ways: dict[str, list[str | Path]] = {
            "fine-tuned, frozen": ["--from", folder / "body"],
            "from scratch, the suggested network": [],
            "from scratch, resnet18": ["--template", "resnet18"],
        }
        for way, options in ways.items():
            espalier(
                "new",
                folder / "few",
                "--test",
                folder / "test",
                *options,
                "-o",
                folder / "p.espalier",
                "--force",
            )
            seconds = espalier("train", folder / "p.espalier", "-o", folder / way)["seconds"]
            accuracy = espalier("evaluate", folder / way, folder / "test")["accuracy"]
            print(f"{way}: {accuracy:.1%}, {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
