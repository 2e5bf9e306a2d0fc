"""Writes made-up data, with a little to learn in it, for the benchmarks."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any


def apart(write: Callable[..., Path], *arguments: Any, **settings: Any) -> Path:
    """In another process, since a child's peak memory starts at its parent's."""
    with ProcessPoolExecutor(1) as maker:
        return maker.submit(write, *arguments, **settings).result()


def write_table(
    path: Path, rows: int, numbers: int, categories: tuple[int, ...] = (), classes: int = 2
) -> Path:
    import numpy as np

    random = np.random.default_rng(0)
    centres = random.normal(size=(classes, numbers)) * 2 / np.sqrt(numbers)
    names = [f"number {index}" for index in range(numbers)] + [
        f"kind {index}" for index in range(len(categories))
    ]
    line = ",".join(["%.4f"] * numbers + ["k%d"] * len(categories) + ["class %d"]) + "\n"
    with path.open("w") as file:
        file.write(",".join([*names, "target"]) + "\n")
        for first in range(0, rows, 10_000):
            labels = random.integers(0, classes, min(10_000, rows - first))
            values = random.normal(size=(len(labels), numbers)) + centres[labels]
            # A category tells of the class in a third of the rows.
            codes = [random.integers(0, count, len(labels)) for count in categories]
            told = [
                np.where(random.random(len(labels)) < 1 / 3, code - code % classes + labels, code)
                for code in codes
            ]
            cells = np.column_stack(
                [values, *(code % count for code, count in zip(told, categories, strict=True)), labels]
            )
            file.writelines(line % tuple(row) for row in cells.tolist())
    return path


def write_libsvm(path: Path, rows: int, features: int, active: int = 40) -> Path:
    """A few features are common and most are rare, as words are."""
    import numpy as np

    random = np.random.default_rng(0)
    weights = random.normal(size=features + 1)
    with path.open("w") as file:
        for _ in range(rows):
            common = np.exp(random.random(active // 2) * np.log(features)).astype(int)
            used = np.unique(np.concatenate([common, random.integers(1, features + 1, active // 2)]))
            file.write(f"{int(weights[common].sum() > 0)} " + " ".join(f"{index}:1" for index in used) + "\n")
    return path


def write_signals(path: Path, count: int, length: int) -> Path:
    import numpy as np

    random = np.random.default_rng(0)
    labels = random.integers(0, 3, count)
    waves = np.sin(np.arange(length) * 0.2 * (1 + labels[:, None, None]) + random.random((count, 4, 1)) * 6)
    np.savez(path, x=(waves + random.normal(size=waves.shape)).astype(np.float32), y=labels)
    return path


def write_pictures(folder: Path, count: int, side: int) -> Path:
    import numpy as np
    from PIL import Image

    random = np.random.default_rng(0)
    for number in range(count):
        coarse = random.integers(0, 200, (12, 12, 3), dtype=np.uint8)
        coarse[4:8, 4:8, number % 2] += 55
        path = folder / f"class {number % 2}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(coarse).resize((side, side), 3).save(path)
    return folder
