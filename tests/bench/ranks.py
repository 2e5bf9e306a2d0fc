"""Times training on one rank and on two, and predicts more ranks from the time spent in sums."""

import statistics
import tempfile
from pathlib import Path
from typing import Any

from command_line import ROOT, WORKLOADS, espalier, measured

MPIRUN = ["mpirun", "--allow-run-as-root", "--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"]
SAMPLES = {"table-mlp": 200_000, "fashion-mlp": 50_000, "fashion-cnn": 10_000, "resnet": 3000}


def train(workload: str, ranks: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        project, run = WORKLOADS / f"{workload}.espalier", Path(scratch) / "run"
        options = ["--threads", "1", "--set", f"data.samples={SAMPLES[workload]}"]
        if ranks == 1:
            return espalier("train", project, "-o", run, *options)
        program = ROOT / "build/bin/espalier-cli"
        return measured(*MPIRUN, "-n", str(ranks), program, "train", project, "-o", run, *options, "--json")


def predicted_speed(two: float, share: float, ranks: int) -> float:
    """With one rank's time as 1: work is a + b / ranks, and a ring's sum takes 2 (ranks - 1) / ranks."""
    talking = share / two
    fixed = max(0.0, 2 * (1 / two - talking) - 1)
    return 1 / (fixed + (1 - fixed) / ranks + talking * 2 * (ranks - 1) / ranks)


def main() -> None:
    print("| Workload | Speed on 2 ranks | Time in sums | Predicted on 8 | On 64 |\n|---|---|---|---|---|")
    for workload in SAMPLES:
        rounds = [(train(workload, 1), train(workload, 2)) for _ in range(3)]
        two = statistics.median(b["samples_per_second"] / a["samples_per_second"] for a, b in rounds)
        share = statistics.median(b["communication_share"] for _, b in rounds)
        more = " | ".join(f"{predicted_speed(two, share, ranks):.2g}×" for ranks in (8, 64))
        print(f"| {workload} | {two:.2f}× | {share:.0%} | {more} |", flush=True)


if __name__ == "__main__":
    main()
