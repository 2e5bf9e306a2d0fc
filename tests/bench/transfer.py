"""Scores and times the pretrained networks on class folders of photographs, beside PyTorch."""

import argparse
import csv
import os
import random
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import timm
import torch
from command_line import espalier, print_heading, print_row
from numpy.typing import NDArray
from PIL import Image

NAMES = ("mobilenetv3_small", "resnet18", "efficientnet_b0", "dinov2_small")


def divide(source: Path, folder: Path) -> None:
    """Every fifth file of a class is for the test. "few" has the first 100 of the rest."""
    for home in sorted(path for path in source.iterdir() if path.is_dir()):
        files = sorted(home.iterdir())
        rest = [file for number, file in enumerate(files) if number % 5 != 0]
        for part, chosen in {"test": files[::5], "all": rest, "few": rest[:100]}.items():
            (folder / part / home.name).mkdir(parents=True)
            for file in chosen:
                (folder / part / home.name / file.name).symlink_to(file.resolve())


def unfamiliar_share(run: Path, data: Path) -> str:
    espalier("predict", run, data, "-o", run.with_suffix(".csv"), "--force")
    with run.with_suffix(".csv").open() as file:
        return f"{np.mean([row['unfamiliar'] == '1' for row in csv.DictReader(file)]):.1%}"


def swaps_found(project: Path, data: Path) -> str:
    """With 5% of the labels swapped, the share of those that is in the top tenth of the suspects."""
    draw = random.Random(1)
    files, classes = sorted(data.glob("*/*")), sorted(home.name for home in data.iterdir())
    swaps = {
        f"{file.parent.name}/{file.name}": draw.choice([name for name in classes if name != file.parent.name])
        for file in draw.sample(files, len(files) // 20)
    }
    options = [word for file, label in swaps.items() for word in ("--set", f"data.labels.{file}={label}")]
    suspects = espalier("labels", project, *options)["pictures"][: len(files) // 10]
    return f"{sum(suspect['file'] in swaps for suspect in suspects) / len(swaps):.0%}"


def trial(folder: Path, part: str, name: str | None, strangers: Path | None) -> float:
    """Returns the seconds from the files to the score of the test pictures."""
    shutil.rmtree(folder / "cache/espalier/pictures", ignore_errors=True)
    project, run = folder / f"{part}-{name}.espalier", folder / f"{part}-{name}"
    if name:
        espalier("pretrained", name)
    start = time.perf_counter()
    options = ["--pretrained", name] if name else []
    espalier("new", folder / part, *options, "--set", "data.split.test=0", "-o", project)
    espalier("train", project, "-o", run)
    trained = time.perf_counter() - start
    accuracy = espalier("evaluate", run, folder / "test")["accuracy"]
    seconds = time.perf_counter() - start
    flagged = [unfamiliar_share(run, data) if data else "" for data in (folder / "test", strangers)]
    found = swaps_found(project, folder / part) if name else ""
    print_row(name or "from scratch", part, f"{accuracy:.1%}", f"{trained:.0f}", *flagged, found)
    return seconds


def pytorch_seconds(files: list[Path], batch: int, layout: torch.memory_format) -> float:
    """To decode them on all cores, and compute EfficientNet's features."""

    def decode(file: Path) -> NDArray[np.uint8]:
        return np.asarray(Image.open(file).convert("RGB").resize((224, 224), Image.BILINEAR))

    network = timm.create_model("efficientnet_b0", num_classes=0).eval().to(memory_format=layout)
    start = time.perf_counter()
    with torch.inference_mode(), ThreadPoolExecutor(os.cpu_count()) as pool:
        for first in range(0, len(files), batch):
            pixels = torch.from_numpy(np.stack(list(pool.map(decode, files[first : first + batch]))))
            network((pixels.permute(0, 3, 1, 2) / 255).contiguous(memory_format=layout))
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path)
    parser.add_argument("--strangers", type=Path, help="pictures of something else, to be found unfamiliar")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        divide(args.photographs, folder)
        print_heading(
            "Network",
            "Pictures",
            "Accuracy",
            "Seconds",
            "Test unfamiliar",
            "Strangers unfamiliar",
            "Swaps found",
        )
        for name in (None, *NAMES):
            trial(folder, "few", name, args.strangers)
        ours = trial(folder, "all", "efficientnet_b0", args.strangers)
        files = [*folder.glob("all/*/*"), *folder.glob("test/*/*")]
        print(f"\nAll {len(files)} pictures with EfficientNet-B0, from the files to the score: {ours:.0f} s")
        for batch, layout in ((32, torch.contiguous_format), (4, torch.channels_last)):
            seconds = pytorch_seconds(files, batch, layout)
            print(f"PyTorch, batch {batch}, {layout}: {seconds:.0f} s, {seconds / ours:.2f} times as long")


if __name__ == "__main__":
    main()
