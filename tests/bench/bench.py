"""Times a training step of each workload in Espalier and in PyTorch, in turn, and prints the ratios."""

import argparse
import json
import shutil
import statistics
import subprocess
from pathlib import Path

from command_line import ROOT, espalier

HERE = Path(__file__).parent
WORKLOADS = ("table-mlp", "fashion-mlp", "fashion-cnn", "resnet", "nnue")


def python_with_pytorch() -> Path:
    environment = ROOT / "build" / "peers"
    if not (environment / "bin/python").exists():
        installer = shutil.which("micromamba") or shutil.which("conda")
        if installer is None:
            raise SystemExit("PyTorch comes from conda-forge. Install micromamba, or give --python.")
        print("Installing PyTorch from conda-forge into build/peers")
        packages = ["-c", "conda-forge", "pytorch=*=cpu*", "numpy"]
        subprocess.run([installer, "create", "-y", "-q", "-p", environment, *packages], check=True)
    return environment / "bin/python"


def peer_ms(python: Path, peer: str, workload: str) -> float:
    command: list[str | Path] = [python, HERE / "peers.py", "--peer", peer, "--workload", workload]
    return float(json.loads(subprocess.check_output(command))["step_ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", action="append", choices=WORKLOADS)
    parser.add_argument("--peer", default="torch-eager", choices=("torch-eager", "torch-compile"))
    parser.add_argument("--rounds", type=int, default=3, help="the median of this many is shown")
    parser.add_argument("--python", type=Path, help="a Python that has PyTorch")
    arguments = parser.parse_args()
    python = arguments.python or python_with_pytorch()
    print(f"| Workload | Espalier, ms | {arguments.peer}, ms | Ratio |\n|---|---|---|---|")
    for workload in arguments.workload or WORKLOADS:
        project = HERE / "workloads" / f"{workload}.espalier"
        rounds = [
            (espalier("bench", project)["step_ms"], peer_ms(python, arguments.peer, workload))
            for _ in range(arguments.rounds)
        ]
        ours, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
        print(f"| {workload} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
