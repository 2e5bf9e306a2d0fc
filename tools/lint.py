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
from functools import cache
from pathlib import Path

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


def digest_of(source: Path, flags: list[str]) -> str:
    files = [source]
    for path in files:
        files.extend(header for header in own_includes(path) if header not in files)
    contents = [path.read_bytes() for path in [*files, ROOT / ".clang-tidy"]]
    return hashlib.sha256(b"".join(contents) + shlex.join(flags).encode()).hexdigest()


def clang_flags(command: str) -> list[str]:
    """The compiler's flags, less its output and GCC's precompiled header, which clang cannot read."""
    # GCC still reports our own uses of deprecated names; clang also reports those inside libstdc++ 12.
    command = re.sub(r" -include \S*cmake_pch\S*| -o \S+ -c \S+", "", command)
    return [*shlex.split(command)[1:], "-Wno-unknown-warning-option", "-Wno-deprecated-declarations"]


def tidy(source: Path, command: str) -> bool:
    flags = clang_flags(command)
    stamp = PASSED / digest_of(source, flags)
    if stamp.exists():
        return True
    result = subprocess.run(
        ["clang-tidy-19", "--quiet", source, "--", *flags], capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def tidy_all(wanted: list[Path]) -> bool:
    PASSED.mkdir(exist_ok=True)
    entries = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in entries}
    chosen = [source for source in wanted if source in commands]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: tidy(source, commands[source]), chosen))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return all(results)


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
