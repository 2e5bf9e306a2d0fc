"""Scores and times the default settings on folders of pictures with masks or boxes."""

import argparse
import os
import tempfile
import time
from pathlib import Path

from command_line import espalier, print_heading, print_row


def trial(data: Path, options: list[str], scratch: Path) -> None:
    os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
    start = time.perf_counter()
    espalier("new", data, "-o", scratch / "p.espalier", *options)
    peak = espalier("train", scratch / "p.espalier", "-o", scratch / "run")["peak_mb"]
    seconds = time.perf_counter() - start
    scores = espalier("evaluate", scratch / "run")
    figures = [f"{scores[key]:.3f}" if key in scores else "" for key in ("dice", "iou", "map50")]
    colour = f"{scores['colour']['dice']:.3f}" if "colour" in scores else ""
    print_row(data.name, str(scores["samples"]), *figures, colour, f"{seconds:.0f}", f"{peak:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Further options go to espalier-cli new.")
    parser.add_argument("folders", type=Path, nargs="+")
    args, options = parser.parse_known_args()
    print_heading("Data", "Test pictures", "Dice", "IoU", "AP50", "Dice by colour", "Seconds", "MB")
    for data in args.folders:
        with tempfile.TemporaryDirectory() as scratch:
            trial(data, options, Path(scratch))


if __name__ == "__main__":
    main()
