"""Formats or checks the sources: clang-format and clang-tidy for C++, ruff and mypy for Python.

clang-tidy is slow, so a file that has passed is skipped until it, a header of ours that it
includes, or the list of checks changes.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
PASSED = ROOT / "build" / "lint-passed"
TOOLS = Path(sys.executable).parent
FOLDERS = ("app", "core", "gpu", "ui", "tests", "tools")


def sources(*endings: str) -> list[Path]:
    return sorted(path for folder in FOLDERS for path in (ROOT / folder).rglob("*") if path.suffix in endings)


def passes(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


@cache
def own_includes(path: Path) -> list[Path]:
    names = re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    return [ROOT / name for name in names if (ROOT / name).is_file()]


def digest_of(source: Path, flags: tuple[str, ...]) -> str:
    files = [source]
    for path in files:
        files.extend(header for header in own_includes(path) if header not in files)
    contents = [path.read_bytes() for path in [*files, ROOT / ".clang-tidy"]]
    return hashlib.sha256(b"".join(contents) + shlex.join(flags).encode()).hexdigest()


@dataclass(frozen=True)
class Recipe:
    """How clang reads the files of one target: the compiler's flags, and the header that it precompiles."""

    flags: tuple[str, ...]
    header: str | None

    @staticmethod
    def of(command: str) -> "Recipe":
        header = re.search(r" -include (\S*cmake_pch\S*)", command)
        flags = shlex.split(re.sub(r" -include \S*cmake_pch\S*| -o \S+ -c \S+", "", command))[1:]
        # GCC still reports our own uses of deprecated names; clang also reports those inside libstdc++ 12.
        flags += ["-Wno-unknown-warning-option", "-Wno-deprecated-declarations"]
        return Recipe(tuple(flags), header[1] if header else None)

    def precompile(self, output: Path) -> list[str]:
        """Returns the flags that use the header. Clang cannot read the one that GCC made."""
        if self.header is None:
            return []
        options = ["-fpch-instantiate-templates", "-w", "-x", "c++-header", self.header, "-o", output]
        subprocess.run(["clang++-22", *self.flags, *options], check=True)
        return ["-include-pch", str(output)]


def tidy(source: Path, flags: list[str], stamp: Path) -> bool:
    command = ["clang-tidy-22", "--quiet", str(source), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def tidy_all(wanted: list[Path]) -> bool:
    PASSED.mkdir(exist_ok=True)
    entries = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    recipes = {Path(entry["file"]): Recipe.of(entry["command"]) for entry in entries}
    stamps = {path: PASSED / digest_of(path, recipes[path].flags) for path in wanted if path in recipes}
    due = [path for path, stamp in stamps.items() if not stamp.exists()]
    with TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        headers = {
            recipe: pool.submit(recipe.precompile, Path(folder) / f"{index}.pch")
            for index, recipe in enumerate({recipes[path] for path in due})
        }
        flags = {recipe: [*recipe.flags, *header.result()] for recipe, header in headers.items()}
        faults = list(pool.map(lambda path: tidy(path, flags[recipes[path]], stamps[path]), due)).count(False)
    print(f"clang-tidy: {len(stamps) - faults} of {len(stamps)} files are clean")
    return faults == 0


def main() -> int:
    action, *named = sys.argv[1:]
    cpp, python = sources(".cpp", ".cu", ".h"), sources(".py")
    if action == "format":
        results = [passes("clang-format-19", "-i", *cpp), passes(TOOLS / "ruff", "format", *python)]
    else:
        typed = [path for path in python if "interop" not in path.parts]
        results = [
            passes("clang-format-19", "--dry-run", "--Werror", *cpp),
            passes(TOOLS / "ruff", "check", *python),
            passes(TOOLS / "ruff", "format", "--check", *python),
            passes(TOOLS / "mypy", *typed),
            tidy_all([Path(name).resolve() for name in named] or sources(".cpp")),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
