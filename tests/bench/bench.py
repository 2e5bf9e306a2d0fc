"""Times training in Espalier and in its peers, in turn, and prints tables of the medians."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from command_line import FASHION_MNIST, ROOT, WORKLOADS, espalier, measured, print_heading, print_row
from made_up import write_table

Figures = dict[str, Any]

PEERS = ("torch-eager", "torch-compile", "jax")
WITH_JAX_TWIN = ("table-mlp", "fashion-mlp", "fashion-cnn", "resnet", "nnue")
STANDARD = (*WITH_JAX_TWIN, "transformer", "lstm")
OTHER_SHAPES = ("odd-mlp", "odd-cnn", "separable", "wide-cnn")
USERS = ("adult", "sparse", "long-lstm", "unet", "unet-template")


def python_with_peers() -> Path:
    environment = ROOT / "build" / "peers"
    if not (environment / "bin/python").exists():
        installer = shutil.which("micromamba") or shutil.which("conda")
        if installer is None:
            raise SystemExit("PyTorch and JAX come from conda-forge. Install micromamba, or give --python.")
        print("Installing PyTorch and JAX from conda-forge into build/peers")
        packages = ["-c", "conda-forge", "pytorch=*=cpu*", "jaxlib=*=cpu*", "jax", "numpy"]
        subprocess.run([installer, "create", "-y", "-q", "-p", environment, *packages], check=True)
    return environment / "bin/python"


def medians(rounds: int, jobs: dict[str, Callable[[], Figures]]) -> dict[str, Figures]:
    """Runs the jobs in turn, so that a slow spell of the machine falls on all of them."""
    results = [{name: job() for name, job in jobs.items()} for _ in range(rounds)]
    return {
        name: {
            key: statistics.median(result[name][key] for result in results)
            for key, value in results[0][name].items()
            if isinstance(value, int | float)
        }
        for name in jobs
    }


def peer_job(python: Path, peer: str, workload: str, *more: str) -> Callable[[], Figures]:
    script = Path(__file__).with_name("peers.py")
    return lambda: measured(python, script, "--peer", peer, "--workload", workload, *more)


def our_job(project: Path, *more: str) -> Callable[[], Figures]:
    return lambda: espalier("bench", project, *more)


def project_of(workload: str, folder: Path) -> Path:
    if workload != "adult":
        return WORKLOADS / f"{workload}.espalier"
    # It has the size and the kinds of column of the UCI adult table.
    table = write_table(folder / "adult.csv", 32_000, numbers=6, categories=(9, 16, 7, 15, 6, 5, 2, 42))
    espalier("new", table, "--template", "mlp", "-o", folder / "adult.espalier")
    return folder / "adult.espalier"


def takes(peer: str, workload: str) -> bool:
    """torch.compile has no sparse gradients, and leaves an LSTM to eager PyTorch."""
    if peer == "jax":
        return workload in WITH_JAX_TWIN
    return peer != "torch-compile" or workload not in ("sparse", "long-lstm")


def compare(arguments: argparse.Namespace, workloads: tuple[str, ...], folder: Path) -> None:
    python = arguments.python or python_with_peers()
    peak = float(subprocess.check_output([ROOT / "build/tests/peak_bench"]))
    print(f"\nThe processor's peak is {2 * peak / 1e9:.0f} GFLOP/s.")
    peers = arguments.peer or PEERS
    print_heading(
        "Workload",
        "Espalier, ms",
        *peers,
        "Ratio to the fastest",
        "Share of peak",
        "Peak MB",
        "First step, s",
    )
    for workload in arguments.workload or workloads:
        jobs = {p: peer_job(python, p, workload) for p in peers if takes(p, workload)}
        theirs = medians(arguments.rounds, {"": our_job(project_of(workload, folder)), **jobs})
        ours = theirs.pop("")
        best = min(theirs.values(), key=lambda figures: figures["step_ms"])
        print_row(
            workload,
            f"{ours['step_ms']:.3g}",
            *(f"{theirs[peer]['step_ms']:.3g}" if peer in theirs else "" for peer in peers),
            f"{best['step_ms'] / ours['step_ms']:.2f}×",
            f"{ours['multiply_adds'] / ours['step_ms'] * 1e3 / peak:.0%}",
            f"{ours['peak_mb']:.0f} / {best['peak_mb']:.0f}",
            f"{ours['first_step_s']:.3f} / {best['first_step_s']:.2f}",
        )


def train_job(project: Path, *more: str) -> Callable[[], Figures]:
    def train() -> Figures:
        with tempfile.TemporaryDirectory() as scratch:
            start = time.perf_counter()
            result = espalier("train", project, "-o", Path(scratch) / "run", *more)
            return {**result, "wall_s": time.perf_counter() - start}

    return train


def edited(workload: str, path: Path, **parts: Any) -> Path:
    path.write_text(json.dumps({**json.loads((WORKLOADS / f"{workload}.espalier").read_text()), **parts}))
    return path


def real_run(arguments: argparse.Namespace, folder: Path) -> None:
    project = edited("fashion-cnn", folder / "real.espalier", data={"kind": "images", "path": FASHION_MNIST})
    python = arguments.python or python_with_peers()
    jobs = {
        "bench": our_job(WORKLOADS / "fashion-cnn.espalier"),
        "train": train_job(project, "--set", "training.epochs=3"),
        "PyTorch's step": peer_job(python, "torch-eager", "fashion-cnn"),
    }
    print_heading("fashion-cnn", "Samples a second", "Peak MB")
    for name, figures in medians(arguments.rounds, jobs).items():
        print_row(name, f"{figures['samples_per_second']:,.0f}", f"{figures['peak_mb']:.0f}")


def growth(arguments: argparse.Namespace, folder: Path) -> None:
    def of_samples(count: int) -> Callable[[], Figures]:
        return train_job(WORKLOADS / "table-mlp.espalier", "--set", f"data.samples={count}")

    def of_depth(depth: int) -> Callable[[], Figures]:
        block: list[Figures] = [{"type": "dense", "units": 64}, {"type": "layer_norm"}, {"type": "relu"}]
        head: list[Figures] = [{"type": "dense", "units": "auto"}, {"type": "softmax_cross_entropy"}]
        layers = [{"name": f"l{place}", **layer} for place, layer in enumerate(block * depth + head)]
        network = [{"name": "x", "type": "input"}, *layers]
        project = edited("table-mlp", folder / f"{depth}.espalier", network=network)
        return train_job(project, "--set", "data.samples=20000")

    print_heading("All of `train`", "Seconds", "At ten times that", "Ratio")
    for name, job, size in (("200,000 samples", of_samples, 200_000), ("20 blocks deep", of_depth, 20)):
        figures = medians(arguments.rounds, {"small": job(size), "large": job(10 * size)})
        small, large = (figures[key]["wall_s"] for key in ("small", "large"))
        print_row(name, f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}")


def busy_core(arguments: argparse.Namespace) -> None:
    def beside_a_loop(job: Callable[[], Figures]) -> Callable[[], Figures]:
        def run() -> Figures:
            with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as loop:
                try:
                    return job()
                finally:
                    loop.kill()

        return run

    print_heading("Workload", "Alone, ms", "Beside a busy program", "Ratio")
    for workload in arguments.workload or WITH_JAX_TWIN:
        job = our_job(WORKLOADS / f"{workload}.espalier", "--seconds", "2")
        figures = medians(arguments.rounds, {"alone": job, "beside": beside_a_loop(job)})
        alone, beside = (figures[key]["step_ms"] for key in ("alone", "beside"))
        print_row(workload, f"{alone:.3g}", f"{beside:.3g}", f"{beside / alone:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "part", nargs="?", default="peers", choices=("peers", "shapes", "users", "run", "growth", "busy")
    )
    parser.add_argument("--workload", action="append", choices=STANDARD + OTHER_SHAPES + USERS)
    parser.add_argument("--peer", action="append", choices=PEERS)
    parser.add_argument("--rounds", type=int, default=3, help="the median of this many is shown")
    parser.add_argument("--python", type=Path, help="a Python that has the peers")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.part == "run":
            real_run(arguments, Path(scratch))
        elif arguments.part == "growth":
            growth(arguments, Path(scratch))
        elif arguments.part == "busy":
            busy_core(arguments)
        else:
            compare(
                arguments,
                {"shapes": OTHER_SHAPES, "users": USERS}.get(arguments.part, STANDARD),
                Path(scratch),
            )


if __name__ == "__main__":
    main()
