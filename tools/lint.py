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
from tempfile import NamedTemporaryFile, TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
PASSED = ROOT / "build" / "lint-passed"
TOOLS = Path(sys.executable).parent
FOLDERS = ("app", "core", "gpu", "ui", "tests", "tools", "packaging")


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

    @property
    def header_key(self) -> tuple[str | None, ...]:
        """Recipes that differ only in their macros and include paths can share one precompiled header."""
        return (
            self.header,
            *(flag for flag in self.flags if not flag.startswith(("-D", "-I", "-isystem", "/"))),
        )

    def precompile(self, output: Path) -> list[str]:
        """Returns the flags that use the header. Clang cannot read the one that GCC made."""
        if self.header is None:
            return []
        options = ["-fpch-instantiate-templates", "-w", "-x", "c++-header", self.header, "-o", str(output)]
        subprocess.run(["clang++-22", *self.flags, *options], check=True)
        return ["-include-pch", str(output)]


def files_of(compiled: Path) -> list[Path]:
    """The source files that the build compiles as one."""
    if compiled.parent.name != "Unity":
        return [compiled]
    return [Path(name) for name in re.findall(r'#include "(.+)"', compiled.read_text())]


def faults_in(source: Path, flags: list[str]) -> str:
    command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(source), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return "" if result.returncode == 0 else result.stdout or result.stderr or f"{source}: clang-tidy failed"


def are_clean_together(files: list[Path], flags: list[str]) -> bool:
    """Their text is joined, and not included, because some checks look at the main file only."""
    with NamedTemporaryFile("w", suffix=".cpp") as joined:
        # At an #undef, the check for duplicate includes forgets those that it has seen.
        joined.write("\n#undef ESPALIER_NEXT_FILE\n".join(path.read_text() for path in files))
        joined.flush()
        return not faults_in(Path(joined.name), flags)


def tidy(files: list[Path], flags: list[str]) -> list[Path]:
    """Returns those that are clean. Together they are quicker; apart they say where a fault is."""
    if len(files) > 1 and are_clean_together(files, flags):
        return files
    faults = {path: faults_in(path, flags) for path in files}
    print(*faults.values(), sep="", end="", flush=True)
    return [path for path in files if not faults[path]]


def tidy_all(wanted: list[Path]) -> bool:
    PASSED.mkdir(exist_ok=True)
    entries = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    stamps: dict[Path, Path] = {}
    batches: list[tuple[Recipe, list[Path]]] = []
    for entry in entries:
        recipe = Recipe.of(entry["command"])
        files = [path for path in files_of(Path(entry["file"])) if path in wanted and path not in stamps]
        stamps |= {path: PASSED / digest_of(path, recipe.flags) for path in files}
        if due := [path for path in files if not stamps[path].exists()]:
            batches.append((recipe, due))
    with TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        sharers = {recipe.header_key: recipe for recipe, _ in reversed(batches)}
        headers = {
            key: pool.submit(recipe.precompile, Path(folder) / f"{index}.pch")
            for index, (key, recipe) in enumerate(sharers.items())
        }
        flags = {recipe: [*recipe.flags, *headers[recipe.header_key].result()] for recipe, _ in batches}
        for clean in pool.map(lambda batch: tidy(batch[1], flags[batch[0]]), batches):
            for path in clean:
                stamps[path].touch()
    count = sum(stamp.exists() for stamp in stamps.values())
    print(f"clang-tidy: {count} of {len(stamps)} files are clean")
    return count == len(stamps)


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
