"""Trains the two examples with the settings that `new` chooses, and scores them on their test sets."""

import statistics
import tempfile
from pathlib import Path

from command_line import FASHION_MNIST, ROOT, espalier


def penguins(folder: Path) -> None:
    project = folder / "penguins.espalier"
    espalier("new", ROOT / "resources/examples/penguins.csv", "--target", "species", "-o", project)
    scores = []
    for seed in range(1, 6):
        espalier("train", project, "-o", folder / f"penguins-{seed}", "--set", f"data.split.seed={seed}")
        scores.append(espalier("evaluate", folder / f"penguins-{seed}")["accuracy"])
    each = ", ".join(f"{score:.1%}" for score in scores)
    print(f"Penguins: {statistics.mean(scores):.1%} over five split seeds ({each})", flush=True)


def fashion_mnist(folder: Path, template: str) -> None:
    created = espalier("new", FASHION_MNIST, "--template", template, "-o", folder / "fashion.espalier")
    trained = espalier("train", folder / "fashion.espalier", "-o", folder / "fashion")
    scored = espalier("evaluate", folder / "fashion")
    peak = max(result["peak_mb"] for result in (created, trained, scored))
    print(
        f"Fashion-MNIST, {template}: {scored['accuracy']:.2%} on {scored['samples']} test images, trained in "
        f"{trained['seconds']:.0f} s at {trained['samples_per_second']:.0f} samples/s, peak {peak:.0f} MB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        penguins(Path(scratch))
    for name in ("cnn", "deep_cnn"):
        with tempfile.TemporaryDirectory() as scratch:
            fashion_mnist(Path(scratch), name)
