"""Times every command and every job of the window, at a usual size and at ten times that.

The part "growth" prints the worst growth first. The part "limits" runs jobs that are large in one way.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from command_line import ROOT, espalier, measured, print_heading, print_row
from made_up import apart, write_libsvm, write_pictures, write_signals, write_table

# Seconds and peak MB, by job.
Costs = dict[str, tuple[float, float]]

# Each writes its data into a folder, at some times the usual size.
DIMENSIONS: dict[str, Callable[[Path, int], Path]] = {
    "rows": lambda folder, times: apart(write_table, folder / "data.csv", 25_000 * times, 12, (5, 20)),
    "columns": lambda folder, times: apart(write_table, folder / "data.csv", 2000, 150 * times),
    "classes": lambda folder, times: apart(write_table, folder / "data.csv", 25_000, 12, classes=10 * times),
    "length": lambda folder, times: apart(write_signals, folder / "data.npz", 1000, 100 * times),
    "pictures": lambda folder, times: apart(write_pictures, folder / "data", 200 * times, 64),
}
SWEEP = {"trials": 2, "vary": {"training.learning_rate": [0.001, 0.003]}}


def cost_of(*arguments: str | Path) -> tuple[float, float]:
    start = time.perf_counter()
    result = espalier(*arguments)
    return time.perf_counter() - start, result["peak_mb"]


def all_jobs(data: Path, folder: Path, dimension: str) -> Costs:
    project, run = folder / "project.espalier", folder / "run"
    # The same network and the same number of epochs at both sizes, so that the job is ten times as large.
    costs = {"new": cost_of("new", data, "-o", project, "--set", "training.epochs=2")}
    project.write_text(json.dumps({**json.loads(project.read_text()), "sweep": SWEEP}))
    commands: dict[str, list[str | Path]] = {
        "check": ["check", project],
        "find-rate": ["find-rate", project],
        "bench": ["bench", project, "--seconds", "0.1"],
        "sweep": ["sweep", project, "-o", folder / "sweep"],
        "train": ["train", project, "-o", run],
        "resume": ["resume", run, "--epochs", "3"],
        "evaluate": ["evaluate", run],
        "evaluate DATA": ["evaluate", run, data],
        "predict": ["predict", run, data, "-o", folder / "predictions.csv"],
        **{
            f"export {end}": ["export", run, "-o", folder / f"{end[1:]}_model{end}"]
            for end in (".onnx", ".safetensors", ".h5", ".py", ".c", ".html")
        },
        "import": ["import", folder / "onnx_model.onnx", "-o", folder / "imported"],
        "pack": ["pack", project, run, "-o", folder / "pack.zip", "--with-data"],
    }
    if data.suffix == ".csv":
        commands["explain"] = ["explain", run]
    if dimension in ("rows", "columns", "pictures"):
        commands["threshold"] = ["threshold", run]
    costs |= {name: cost_of(*command) for name, command in commands.items()}
    window = measured(ROOT / "build/tests/jobs_bench", run)
    peak = window.pop("peak_mb")
    return costs | {f"window: {name}": (seconds, peak) for name, seconds in window.items()}


def growth(dimensions: list[str]) -> None:
    lines = []
    for dimension in dimensions:
        sizes = []
        for times in (1, 10):
            with tempfile.TemporaryDirectory() as scratch:
                sizes.append(all_jobs(DIMENSIONS[dimension](Path(scratch), times), Path(scratch), dimension))
        lines += [
            (large[0] / sizes[0][job][0], job, dimension, sizes[0][job], large)
            for job, large in sizes[1].items()
        ]
    print_heading("Job", "Ten times the", "Seconds", "Then", "Ratio", "Peak MB", "Then")
    for ratio, job, dimension, small, large in sorted(lines, reverse=True):
        print_row(
            job,
            dimension,
            f"{small[0]:.3f}",
            f"{large[0]:.3f}",
            f"{ratio:.1f}",
            f"{small[1]:.0f}",
            f"{large[1]:.0f}",
        )


def trained(data: Path, *settings: str) -> tuple[float, float]:
    espalier(
        "new", data, "-o", data.parent / "project.espalier", *(f"--set={setting}" for setting in settings)
    )
    return cost_of("train", data.parent / "project.espalier", "-o", data.parent / "run")


def judged(write: Callable[[Path], Path], settings: list[str], folder: Path) -> Costs:
    return {"train": trained(write(folder), *settings), "evaluate": cost_of("evaluate", folder / "run")}


def many_predictions(folder: Path) -> Costs:
    trained(apart(write_table, folder / "data.csv", 20_000, 10, classes=100), "training.epochs=1")
    many = apart(write_table, folder / "many.csv", 1_000_000, 10, classes=100)
    return {"predict": cost_of("predict", folder / "run", many, "-o", folder / "predictions.csv")}


ONE_EPOCH = ["training.epochs=1"]
LIMITS: dict[str, Callable[[Path], Costs]] = {
    "1,000 rows of 5,000 columns": partial(
        judged, lambda folder: apart(write_table, folder / "data.csv", 1000, 5000), []
    ),
    "40 pictures of 224 × 224": partial(
        judged, lambda folder: apart(write_pictures, folder / "data", 40, 224), ["data.size=[224,224]"]
    ),
    "50,000 rows with four columns of 10,000 categories, one epoch": partial(
        judged, lambda folder: apart(write_table, folder / "data.csv", 50_000, 2, (10_000,) * 4), ONE_EPOCH
    ),
    "50,000 rows of LIBSVM with a million features, one epoch": partial(
        judged, lambda folder: apart(write_libsvm, folder / "data.libsvm", 50_000, 1_000_000), ONE_EPOCH
    ),
    "A million rows of 10 columns and 100 classes": many_predictions,
    "40 pictures of 1024 × 1024, one epoch": lambda folder: {
        "train": trained(
            apart(write_pictures, folder / "data", 40, 1024), "data.size=[1024,1024]", *ONE_EPOCH
        )
    },
}


def limits(rounds: int, only: str) -> None:
    print_heading("Data", "Command", "Seconds", "Peak MB")
    for name, jobs in LIMITS.items():
        results = []
        for _ in range(rounds if only in name else 0):
            with tempfile.TemporaryDirectory() as scratch:
                results.append(jobs(Path(scratch)))
        for command in results[0] if results else ():
            seconds, peak = (
                statistics.median(result[command][part] for result in results) for part in (0, 1)
            )
            print_row(name, command, f"{seconds:.2f}", f"{peak:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", default="growth", choices=("growth", "limits"))
    parser.add_argument("--only", default="", help="a dimension, or some words of a limit's name")
    parser.add_argument("--rounds", type=int, default=3, help="for limits, the median of this many is shown")
    arguments = parser.parse_args()
    if arguments.part == "limits":
        limits(arguments.rounds, arguments.only)
    else:
        growth([dimension for dimension in DIMENSIONS if arguments.only in dimension])


if __name__ == "__main__":
    main()
