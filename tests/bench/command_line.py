"""Runs a program that prints JSON, and measures it."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "tests/bench/workloads"
FASHION_MNIST = "/usr/share/datasets/fashion-mnist"


def measured(*command: str | Path) -> dict[str, Any]:
    """The command's JSON result, with its peak memory added as "peak_mb"."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"This failed; run it to see why: {' '.join(map(str, command))}")
    return {**json.loads(output), "peak_mb": usage.ru_maxrss * 1024 / 1e6}


def espalier(*arguments: str | Path) -> dict[str, Any]:
    return measured(ROOT / "build/bin/espalier-cli", *arguments, "--json")


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
