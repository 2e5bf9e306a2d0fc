"""Times the whole `predict` command on imported networks, beside a warm ONNX Runtime on the same arrays."""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import torchvision
from command_line import espalier, print_heading, print_row

NETWORKS = ("resnet18", "mobilenet_v2", "mobilenet_v3_small", "efficientnet_b0")
# ONNX Runtime gets whichever suits it best.
BATCHES = (1, 8, 32)


def export(name: str, pictures: Any, path: Path) -> None:
    """With random weights, and batch norms that have seen some pictures and are left for us to fold."""
    network = getattr(torchvision.models, name)()
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        network(torch.from_numpy(pictures[:8]))
    torch.onnx.export(
        network.eval(),
        torch.from_numpy(pictures[:1]),
        path,
        input_names=["x"],
        dynamic_axes={"x": {0: "batch"}},
        do_constant_folding=False,
    )


def peer_answers(session: Any, pictures: Any, batch: int) -> tuple[float, Any]:
    start = time.perf_counter()
    answers = [
        session.run(None, {"x": pictures[first : first + batch]})[0]
        for first in range(0, len(pictures), batch)
    ]
    return time.perf_counter() - start, np.concatenate(answers)


def compare(name: str, pictures: Any, folder: Path, rounds: int) -> None:
    model, run = folder / f"{name}.onnx", folder / name
    export(name, pictures, model)
    espalier("import", model, "-o", run)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(str(model), options)
    peer_answers(session, pictures[:32], 32)
    batch = min(BATCHES, key=lambda size: peer_answers(session, pictures[:32], size)[0])
    ours, theirs = [], []
    for _ in range(rounds):
        start = time.perf_counter()
        espalier("predict", run, folder / "pictures.npy", "-o", folder / "answers.npy", "--force")
        ours.append(time.perf_counter() - start)
        seconds, expected = peer_answers(session, pictures, batch)
        theirs.append(seconds)
    error = np.abs(np.load(folder / "answers.npy") - expected).max() / np.abs(expected).max()
    own, other = statistics.median(ours), statistics.median(theirs)
    print_row(name, f"{own:.2f}", f"{other:.2f}", f"{other / own:.2f}×", f"{error:.0e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--network", action="append", choices=NETWORKS)
    parser.add_argument("--pictures", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=3, help="the median of this many is shown")
    arguments = parser.parse_args()
    pictures = np.random.default_rng(0).standard_normal((arguments.pictures, 3, 224, 224), dtype=np.float32)
    print(f"{arguments.pictures} pictures, ONNX Runtime {onnxruntime.__version__}")
    print_heading("Network", "predict, s", "ONNX Runtime, s", "Ratio", "Largest difference")
    with tempfile.TemporaryDirectory() as scratch:
        np.save(Path(scratch) / "pictures.npy", pictures)
        for name in arguments.network or NETWORKS:
            compare(name, pictures, Path(scratch), arguments.rounds)


if __name__ == "__main__":
    main()
