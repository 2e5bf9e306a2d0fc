"""Times the loading of a large CSV file beside pandas, and of many photographs, with the memory taken."""

import argparse
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from command_line import ROOT, espalier

COLUMNS = 50
READ_WITH_PANDAS = (
    "import pandas, sys, time; start = time.perf_counter(); pandas.read_csv(sys.argv[1]);"
    "print(time.perf_counter() - start)"
)


def write_table(path: Path, rows: int, spelling: str) -> None:
    import numpy as np

    random = np.random.default_rng(0)
    line = ",".join([spelling] * COLUMNS) + "\n"
    with path.open("w") as file:
        file.write(",".join(f"c{column}" for column in range(COLUMNS)) + "\n")
        for _ in range(rows // 10_000):
            file.writelines(line % tuple(row) for row in random.normal(size=(10_000, COLUMNS)).tolist())


def write_photographs(folder: Path, count: int) -> None:
    """JPEG files of 500×375 and about 40 KB, each with its own coloured patch."""
    import numpy as np
    from PIL import Image

    random = np.random.default_rng(0)
    ground = Image.fromarray(random.integers(0, 256, (38, 50, 3), dtype=np.uint8)).resize((500, 375), 3)
    for number in range(count):
        picture = ground.copy()
        left, top = random.integers(0, 300, 2).tolist()
        picture.paste(tuple(random.integers(0, 256, 3).tolist()), (left, top, left + 90, top + 70))
        encoded = io.BytesIO()
        picture.save(encoded, "JPEG", quality=70)
        path = folder / f"class {number % 10}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded.getvalue())


def load(data: Path) -> tuple[float, float]:
    """Seconds and peak MB of `new`, which reads, studies, splits, fits, encodes and audits."""
    start = time.perf_counter()
    result = espalier("new", data, "-o", data.with_suffix(".espalier"), "--force")
    return time.perf_counter() - start, result["peak_mb"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photographs", type=int, default=30_000)
    parser.add_argument("--python", default=sys.executable, help="a Python with the pandas to compare with")
    arguments = parser.parse_args()
    # Files are made in another process, since a child's peak memory starts at its parent's.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as maker:
        print("| Rows | Numbers | File, MB | Espalier, s | pandas, s | Peak, MB | Peak / float32 size |")
        print("|---" * 7 + "|")
        table = Path(scratch) / "table.csv"
        for spelling, digits in (("%.4f", "4 decimals"), ("%r", "17 digits")):
            for rows in (100_000, 1_000_000):
                maker.submit(write_table, table, rows, spelling).result()
                pandas = [arguments.python, "-c", READ_WITH_PANDAS, str(table)]
                rounds = [(*load(table), float(subprocess.check_output(pandas))) for _ in range(3)]
                ours, peak, theirs = (statistics.median(figures) for figures in zip(*rounds, strict=True))
                print(
                    f"| {rows:,} | {digits} | {table.stat().st_size / 1e6:.0f} | {ours:.2f} | {theirs:.2f} "
                    f"| {peak:.0f} | {peak / (rows * COLUMNS * 4e-6):.1f} |",
                    flush=True,
                )
        if arguments.photographs == 0:
            return
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        folder = Path(scratch) / "photographs"
        maker.submit(write_photographs, folder, arguments.photographs).result()
        for occasion in ("decoded", "from the cache"):
            seconds, peak = load(folder)
            print(f"{arguments.photographs:,} photographs, {occasion}: {seconds:.1f} s, peak {peak:.0f} MB")
        settings = {"XDG_CACHE_HOME": f"{scratch}/empty", "QT_QPA_PLATFORM": "offscreen"}
        subprocess.run([ROOT / "build/tests/opening_bench", folder], env=os.environ | settings, check=True)


if __name__ == "__main__":
    main()
